"""The spec review reports a catch-all handler that Camel prefers to the handler for a wrapper exception."""

import json
import re

import pytest
from attrs import evolve

from camel_kit_core.bootstrap import create_context
from camel_kit_design.catch_all import build_exclusion_predicate
from camel_kit_design.loader import parse_design
from camel_kit_project.route_builder import build_route_definitions
from camel_kit_review.flow_review import review_flow
from tests.support import write_files
from tests.support.reviews import ROUTE_FILE, build_design, review_route
from tests.support.shipped import SHIPPED_DIRECTORY

DATA_ACCESS_EXCEPTION = "org.springframework.dao.DataAccessException"
JMS_EXCEPTION = "org.springframework.jms.JmsException"
RULES = ("spec-error-handling", "spec-retry", "spec-original-message")


def build_flow_design(class_name=DATA_ACCESS_EXCEPTION, other_entry="{retries: unlimited}"):
    entries = f"[{{exception: {class_name}, deadLetter: dead}}, {other_entry}]"
    return build_design(sink="sql:insert into orders values (1)", more=f"  dead: kafka:dead\nonError: {entries}\n")


def format_route(design, predicate=None):
    """Return the generated route file, with `predicate` as the `onWhen` of its last handler."""
    flow = design.flows["order-intake"]
    definitions = build_route_definitions(design, flow, [{"to": flow.sinks["out"]}])
    handler = definitions[-2]["onException"]
    del handler["onWhen"]
    if predicate:
        handler["onWhen"] = {"expression": {"simple": {"expression": predicate}}}
    return "".join(f"- {json.dumps(definition)}\n" for definition in definitions)


@pytest.mark.parametrize(
    ("class_name", "other_entry"),
    [
        (DATA_ACCESS_EXCEPTION, "{retries: unlimited}"),
        (DATA_ACCESS_EXCEPTION, "{retries: 2, deadLetter: dead}"),
        (DATA_ACCESS_EXCEPTION, "{exception: java.net.ConnectException, retries: unlimited}"),  # adds Throwable
        ("org.springframework.dao.TransientDataAccessException", "{retries: unlimited}"),
        (JMS_EXCEPTION, "{retries: unlimited}"),
        ("jakarta.mail.MessagingException", "{retries: unlimited}"),
        ("org.apache.camel.RuntimeCamelException", "{retries: unlimited}"),
    ],
)
def test_plain_catch_all_is_reported_until_fix_is_applied(tmp_path, class_name, other_entry):
    design = build_flow_design(class_name, other_entry)
    route = format_route(design)
    [finding] = review_route(tmp_path, design, route, *RULES)
    assert f"overrides the handler for {class_name}" in finding.message
    lines = route.splitlines(keepends=True)
    assert finding.line == len(lines) - 1
    option = re.fullmatch("give it `(.+)`", finding.fix)[1]
    assert build_exclusion_predicate([class_name]) in option
    lines[-2] = lines[-2].replace('{"exception"', f'{{{option}, "exception"')
    assert review_route(tmp_path, design, "".join(lines), *RULES) == []


@pytest.mark.parametrize(
    ("class_name", "other_entry"),
    [
        (DATA_ACCESS_EXCEPTION, "{retries: 0, delay: 5s, deadLetter: dead}"),  # equal actions
        ("org.springframework.dao.DuplicateKeyException", "{retries: unlimited}"),  # exact match
        ("org.springframework.dao.DataIntegrityViolationException", "{retries: unlimited}"),  # distance 1 against 2
        (JMS_EXCEPTION, "{exception: java.lang.Throwable, retries: unlimited}"),  # distance 1 against 2
        ("org.apache.camel.ValidationException", "{retries: 2, deadLetter: dead}"),
        ("java.lang.IllegalStateException", "{retries: unlimited}"),
    ],
)
def test_plain_catch_all_with_correct_behaviour_is_accepted(tmp_path, class_name, other_entry):
    design = build_flow_design(class_name, other_entry)
    assert review_route(tmp_path, design, format_route(design), *RULES) == []


@pytest.mark.parametrize(
    ("predicate", "expected_count"),
    [
        (build_exclusion_predicate(["java.lang.IllegalStateException"]), 1),
        (f"${{exception}} !is '{DATA_ACCESS_EXCEPTION}'", 0),
    ],
)
def test_predicate_must_exclude_named_class(tmp_path, predicate, expected_count):
    design = build_flow_design()
    findings = review_route(tmp_path, design, format_route(design, predicate), *RULES)
    assert sum("overrides" in finding.message for finding in findings) == expected_count


def test_stored_orders_route_is_accepted(tmp_path):
    source = SHIPPED_DIRECTORY / "orders"
    design = parse_design((source / "design-spec.md").read_text("utf-8"))
    assert review_route(tmp_path, design, (source / ROUTE_FILE).read_text("utf-8"), *RULES) == []


def test_adopted_route_is_accepted(tmp_path):
    design = build_flow_design()
    route = format_route(design)
    flow = evolve(design.flows["order-intake"], existing_route_file=ROUTE_FILE)
    write_files(tmp_path, {f"edited/{ROUTE_FILE}": route, f"base/{ROUTE_FILE}": route.splitlines()[-1]})
    design = evolve(design, flows={flow.id: flow})
    findings = review_flow(tmp_path / "edited", design, flow.id, create_context(tmp_path), base=tmp_path / "base")
    assert [finding for finding in findings if finding.rule in RULES] == []
