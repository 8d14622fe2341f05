"""Routes and expectations that pass their examples and prove nothing."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_core.bootstrap import create_context
from camel_kit_design.durations import iterate_stated_millis
from camel_kit_design.loader import parse_design
from camel_kit_design.planner import find_gaps
from camel_kit_review.flow_review import review_flow
from tests.support import write_files
from tests.support.designs import format_design_text

FLOW = """\
id: order-hold
description: Hold large orders
from: kafka:orders
to: {held: "kafka:held-*"}
examples:
  - name: order A-1 is held
    given: {key: K9, headers: {country: NL}, body: BODY}
    expect: EXPECT
"""
JSON_BODY = "{id: A-1, number: 4711, amount: 1001, customer: Alice, state: CANCELLED, urgent: true}"
XML_BODY = "'<order id=\"A-1\"><customer>Alice</customer></order>'"
PROSE = "Orders above 1,000 and cancellations are held for 15 minutes."
SEND = {"toD": "kafka:held-${header.country}"}


def build_design(body=JSON_BODY, expect="{held: {key: K9}}", prose=PROSE, more=""):
    flow = FLOW.replace("BODY", body).replace("EXPECT", expect) + more
    return parse_design(format_design_text(flow).replace("Some prose.", prose))


def review_steps(root, steps, design=None, files=None):
    route = [{"route": {"id": "order-hold", "from": {"uri": "kafka:orders", "steps": steps}}}]
    design = design or build_design()
    write_files(root, {design.flows["order-hold"].route_file: json.dumps(route), **(files or {})})
    return review_flow(root, design, "order-hold", create_context(root))


def build_filter(language, text):
    return {"filter": {"expression": {language: {"expression": text}}, "steps": [SEND]}}


@pytest.mark.parametrize(
    ("language", "text", "literal"),
    [
        ("simple", "${body} contains 'A-1'", "A-1"),
        ("simple", "${body[id]} == A-1", "A-1"),
        ("simple", "${body[id]} != 'a-1'", "a-1"),
        ("simple", "${body[id]} in 'A-1,B-7'", "A-1"),
        ("simple", "${body} regex '.*A-1.*'", "A-1"),
        ("simple", '${body} contains \'"id":"A-1"\'', "A-1"),
        ("simple", "${body[number]} == 4711", "4711"),
        ("simple", "${body[amount]} == 1001", "1001"),
        ("simple", "${body[customer]} == 'Alice'", "Alice"),
        ("simple", "${header.CamelKafkaKey} == 'K9'", "K9"),
        ("simple", "${body[id]} == '{{special:A-1}}'", "A-1"),
        ("jsonpath", "$[?(@.id == 'A-1')]", "A-1"),
        ("jsonpath", "$[?(@.number==4711)]", "4711"),
        ("jq", '.id == "A-1"', "A-1"),
        ("xpath", "/order[@id='A-1']", "A-1"),
        ("xpath", "contains(/order/customer, 'Alice')", "Alice"),
    ],
)
def test_review_reports_condition_on_example_value(tmp_path, language, text, literal):
    design = build_design(XML_BODY if language == "xpath" else JSON_BODY)
    (finding,) = review_steps(tmp_path, [build_filter(language, text)], design)
    assert (finding.rule, finding.blocks) == ("spec-example-literal", True)
    assert f"`{literal}`" in finding.message


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("${body[amount]} > 1000", PROSE),
        ("${body[amount]} >= 1001", PROSE),
        ("${body[state]} == 'CANCELLED'", PROSE),
        ("${body[urgent]} == true && ${body['customer']} != null", PROSE),
        ("${header.country} == 'NL'", "Orders from `NL` are held."),
        ("${body[id]} == 'A-1'", "The order A-1 is the monitoring probe."),
    ],
)
def test_review_accepts_condition_on_stated_constant(tmp_path, text, prose):
    assert review_steps(tmp_path, [build_filter("simple", text)], build_design(prose=prose)) == []


def test_review_reports_example_value_stored_in_header(tmp_path):
    steps = [
        {"setHeader": {"name": "special", "constant": "A-1"}},
        build_filter("simple", "${body[id]} == ${header.special}"),
    ]
    assert [finding.rule for finding in review_steps(tmp_path, steps)] == ["spec-example-literal"]


def test_review_reports_example_id_in_java_bean(tmp_path):
    path = "src/main/java/Rule.java"
    source = 'class Rule {\n  boolean test(String id) { return "A-1".equals(id); }\n}\n'
    (finding,) = review_steps(tmp_path, [SEND], build_design(more=f"files: [{path}]\n"), {path: source})
    assert (finding.rule, finding.file, finding.line) == ("spec-example-literal", path, 2)


@pytest.mark.parametrize(
    ("prose", "delay", "rules"),
    [
        (PROSE, "15", ["spec-delay"]),
        (PROSE, "15000", ["spec-delay"]),
        (PROSE, "900000", []),
        (PROSE, "15m", []),
        ("Wait half an hour.", "1800000", []),
        ("Wait for two seconds.", "2", ["spec-delay"]),
        ("Send at most 5 orders per second, within 1h30m.", "200", []),
    ],
)
def test_review_compares_delay_with_stated_duration(tmp_path, prose, delay, rules):
    findings = review_steps(tmp_path, [{"delay": {"constant": delay}}, SEND], build_design(prose=prose))
    assert [finding.rule for finding in findings] == rules


@settings(max_examples=50, deadline=None, derandomize=True)
@given(count=st.integers(1, 10**6), unit=st.sampled_from([("ms", 1), (" seconds", 1000), ("-minute", 60_000)]))
def test_stated_duration_is_read_for_any_count(count, unit):
    design = build_design(prose=f"A second order waits {count:,}{unit[0]} in opening hours.")
    assert list(iterate_stated_millis(design, design.flows["order-hold"])) == [count * unit[1]]


@pytest.mark.parametrize(
    "expect",
    [
        "{held: {}}",
        "{held: [{}, {}]}",
        "{held: {times: 6}}",
        "{held: {headers: {}}}",
        '{held: {body: "@ignore@"}}',
        '{held: {body: {id: "@ignore@"}, key: "@ignore@", headers: {country: "@ignore@"}}}',
        "{held: {body: \"@matches('.*')@\"}}",
        "{held: {body: \"@matches('(?s)^.+$')@\"}}",
        "{held: {}, error: false}",
    ],
)
def test_empty_expectation_blocks_plan_and_review(tmp_path, expect):
    design = build_design(expect=expect)
    for findings in (find_gaps(design), review_steps(tmp_path, [SEND], design)):
        assert [(finding.rule, finding.blocks) for finding in findings] == [("empty-expectation", True)]


@pytest.mark.parametrize(
    ("expect", "severities"),
    [
        ("{held: {body: {}}}", []),
        ('{held: {body: {id: "@ignore@", amount: 1001}}}', []),
        ("{held: {body: \"@matches('A-.*')@\"}}", []),
        ("{held: {times: 6}, error: true}", []),
        ("{held: {times: 6}, reply: {body: a}}", []),
        ("{held: {}, reply: {body: a}}", ["suggestion"]),
    ],
)
def test_expectation_does_not_block_beside_real_assertion(tmp_path, expect, severities):
    design = build_design(expect=expect)
    assert [gap.severity for gap in find_gaps(design)] == severities
    assert review_steps(tmp_path, [SEND], design) == []
