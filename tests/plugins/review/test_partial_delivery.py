"""The generated handler for a mail sink with `sendpartial`, and the checks that must accept it."""

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget
from camel_kit_citrus.resilience.sinks import profile_sinks
from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.route_builder import build_route_definitions, is_handler_safeguard
from camel_kit_review.flow_review import review_flow
from camel_kit_review.on_error.examples import list_recovered_failures
from camel_kit_routes.loader import parse_route_text
from camel_kit_syntax.yaml_writer import dump_yaml
from tests.support import write_files
from tests.support.designs import format_design_text

RELAY = "smtp://relay?to=a@example.org,b@example.org&mail.smtp.sendpartial=true"
BY_STATUS = "onError: [{smtpStatus: 5xx, deadLetter: dead}, {retries: unlimited}]"
FLOW = """\
id: alarm-mail
description: Mail each alarm
from: kafka:in
to: {{mail: "{uri}", audit: "kafka:audit", dead: "kafka:dead"}}
{on_error}
examples:
  - name: one rejected
    given: {{body: a}}
    replies: {{mail: {{status: 550, headers: {{To: a@example.org}}}}}}
    expect: {{mail: {{headers: {{Envelope-To: b@example.org}}}}, audit: {{body: a}}}}
"""


def build_design(on_error=BY_STATUS, uri=RELAY):
    return parse_design(format_design_text(FLOW.format(uri=uri, on_error=on_error)))


def build_definitions(design):
    flow = design.flows["alarm-mail"]
    return build_route_definitions(design, flow, [{"to": {"uri": flow.sinks[name]}} for name in ("mail", "audit")])


def review_definitions(root, design, definitions):
    write_files(root, {design.flows["alarm-mail"].route_file: dump_yaml(definitions)})
    return [finding.message for finding in review_flow(root, design, "alarm-mail", create_context(root))]


@pytest.mark.parametrize(
    ("uri", "has_handler"),
    [
        (RELAY, True),
        (RELAY.replace("smtp", "smtps"), True),
        (RELAY.replace("smtp:", "smtps:"), False),
        (RELAY.replace("true", "false"), False),
        ("smtp://relay", False),
    ],
)
def test_only_sendpartial_of_the_sink_protocol_changes_the_handlers(uri, has_handler):
    text = dump_yaml(build_definitions(build_design(uri=uri)))
    assert ("continued" in text, "!regex" in text) == (has_handler, has_handler)


@pytest.mark.parametrize("on_error", [BY_STATUS, "", "onError: {retries: unlimited}", "onError: {deadLetter: dead}"])
def test_review_requires_the_generated_handler(tmp_path, on_error):
    design = build_design(on_error)
    definitions = build_definitions(design)
    assert review_definitions(tmp_path, design, definitions) == []
    assert review_definitions(tmp_path, design, definitions[1:]) == [
        "a mail that `mail` delivers to only some recipients counts as a failure"
    ]


def test_digit_of_a_generated_condition_is_no_example_literal(tmp_path):
    flow_text = FLOW.format(uri=RELAY, on_error=BY_STATUS).replace(
        "given: {body: a}", "given: {body: {low: 4, high: 5}}"
    )
    design = parse_design(format_design_text(flow_text))
    assert review_definitions(tmp_path, design, build_definitions(design)) == []


def test_review_rejects_handler_that_continues_after_any_rejection(tmp_path):
    design = build_design()
    definitions = build_definitions(design)
    del definitions[0]["onException"]["onWhen"]
    assert "swallows SMTP status 451" in "\n".join(review_definitions(tmp_path, design, definitions))


@pytest.mark.parametrize(("inner_step_count", "is_accepted"), [(1, True), (2, False)])
def test_review_rejects_inner_route_with_steps_after_the_send(tmp_path, inner_step_count, is_accepted):
    design = build_design()
    definitions = build_definitions(design)
    steps = definitions[-1]["route"]["from"]["steps"]
    source = {"uri": "direct:alarm-send", "steps": steps[:inner_step_count]}
    steps[:inner_step_count] = [{"to": {"uri": "direct:alarm-send"}}]
    route = {"id": "alarm-send", "description": "Send", "errorHandler": {"noErrorHandler": {}}, "from": source}
    messages = review_definitions(tmp_path, design, [*definitions, {"route": route}])
    assert ["skips the rest" in message for message in messages] == ([] if is_accepted else [True])


@pytest.mark.parametrize(("added_steps", "is_exempt"), [([], True), ([{"to": {"uri": "kafka:audit"}}], False)])
def test_mutation_check_exempts_only_the_unchanged_handler(tmp_path, added_steps, is_exempt):
    definitions = build_definitions(build_design())
    definitions[0]["onException"]["steps"] += added_steps
    catalog = open_catalog(CamelTarget("main", "4.22.3"), create_context(tmp_path))
    nodes = parse_route_text(dump_yaml(definitions), catalog, tmp_path / "a.camel.yaml").elements
    expected = [node for node in nodes if is_exempt and node.get_root() is nodes[0].get_root()]
    assert list(filter(is_handler_safeguard, nodes)) == expected


def test_partial_rejection_in_an_example_is_no_failure():
    design = build_design()
    flow = design.flows["alarm-mail"]
    assert list_recovered_failures(design, flow) == set()
    assert not any(sink.is_fallback for sink in profile_sinks(design, flow))
