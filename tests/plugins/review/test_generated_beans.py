"""`unsafe-code` accepts the beans that the defaults write, and no variation of them."""

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_project.layout import PROPERTIES_FILE
from camel_kit_review.safety import find_unsafe_code
from tests.support.defaults import FLOW_ID, format_design, format_flow, format_route, open_defaults

SOURCE = "file:in?noop=true"
FILTER = "idempotentConsumer: {simple: '${body}', idempotentRepository: %s, steps: [{log: a}]}"
MEMORY = "'#class:org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository'"
RETRY_CLASS = "org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy"


def review_patched_route(root, old="", new="", *, properties="", repository=MEMORY):
    """Return the findings' messages for a route with every generated bean, after replacing `old` with `new`."""
    defaults = open_defaults(root, format_design(format_flow(SOURCE, "http://localhost/a")))
    defaults.shared_keys = frozenset()  # as in a project whose own routes a shared HTTP default would change
    flow = defaults.design.flows[FLOW_ID]
    text = defaults.patch_route(flow, format_route(SOURCE, FILTER % repository, "to: http://localhost/a"))
    assert all(part in text for part in (old, RETRY_CLASS, "processed-files-path", "processed-keys"))
    for name, content in ((flow.route_file, text.replace(old, new)), (PROPERTIES_FILE, properties)):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, encoding="utf-8")
    return [finding.message for finding in find_unsafe_code(root, defaults.design, FLOW_ID, create_context(root))]


@pytest.mark.parametrize(
    "properties", ["", "state.directory=data", "camel.component.http.automatic-retries-disabled=false"]
)
def test_generated_beans_are_accepted(tmp_path, properties):
    assert review_patched_route(tmp_path, properties=properties) == []


@pytest.mark.parametrize(
    ("old", "new", "expected_class"),
    [
        ("trimToNull", "sanitize", "org.apache.camel.util.StringHelper"),
        ("factoryMethod:", "initMethod: trim\n      factoryMethod:", "org.apache.camel.util.StringHelper"),
        ("#bean:order-relay-processed-files-path", "#bean:other", "java.io.File"),
        ("#bean:order-relay-processed-files-path", "''other.txt''", "java.io.File"),
        ("ofSeconds(1)", "ofSeconds(2)", RETRY_CLASS),
        ("no-http-retries", "own-strategy", RETRY_CLASS),
        (RETRY_CLASS, "com.example.Strategy", "com.example.Strategy"),
        ("- beans:", "- beans:\n    - {name: order-relay-no-http-retries, type: java.io.File}", "java.io.File"),
    ],
)
def test_changed_bean_is_refused(tmp_path, old, new, expected_class):
    assert any(f"the class {expected_class}," in message for message in review_patched_route(tmp_path, old, new))


def test_class_in_placeholder_of_generated_bean_is_refused(tmp_path):
    (message,) = review_patched_route(tmp_path, properties="state.directory=#class:com.example.Path")
    assert "the class com.example.Path," in message


def test_bean_named_after_reference_with_path_is_refused(tmp_path):
    messages = review_patched_route(tmp_path, repository=f"{FLOW_ID}-processed-keys/other")
    assert any("the class java.io.File," in message for message in messages)
