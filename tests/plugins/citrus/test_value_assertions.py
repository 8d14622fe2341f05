"""`bodyParts`, `@present@`, `variables`, `unchecked` and the mapping form of `expect.error`, on real Camel."""

import json

import pytest

from camel_kit_citrus.harness_result import parse_harness_result
from camel_kit_citrus.result_formatter import format_actual_messages
from camel_kit_design.loader import parse_design
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

ORDER = {"id": "A-1", "items": [{"price": 9.5}, {"price": 2}], "note": None, "a.b": True}
ENVELOPE = "<s:Envelope xmlns:s='urn:s'><s:Body><order id='7'><n>1.50</n><n>2</n><note/></order></s:Body></s:Envelope>"
ORDER_PATH = "/Envelope/Body/order"
FAILURE = {"error": {"type": "java.io.FileNotFoundException", "message": "no file 7"}}
SET_VARIABLE = {"setVariable": {"name": "seen", "simple": "${variable.user}!"}}
TRANSPORT_PROPERTIES = "properties: {camel.rest.component: netty-http, camel.component.kafka.brokers: 'localhost:1'}\n"
JMS_FACTORY = "beans: [{name: factory, type: org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory}]"
UNMARSHAL = {"unmarshal": {"json": {"library": "Jackson"}}}


def build_design(steps, examples, source="direct:in", sink="mock:out", project=""):
    examples = [{"name": f"case {number}", **example} for number, example in enumerate(examples)]
    flow = {"from": source, "to": {"out": sink}, "steps": [*steps, {"to": {"uri": sink}}], "examples": examples}
    return build_design_text("\n".join(f"{key}: {json.dumps(value)}" for key, value in flow.items()), project=project)


def check_cases(harness, steps, cases, **options):
    """Run each (example, failure text) of `cases`, and return the results. An example with no text must pass."""
    results = list(harness.run_examples(build_design(steps, [example for example, _ in cases], **options)).values())
    for result, (example, text) in zip(results, cases, strict=True):
        assert (result.status, text in str(result)) == ("FAIL" if text else "PASS", True), (example, str(result))
    return results


def build_parts_example(body, parts):
    return {"given": {"body": body}, "expect": {"out": {"bodyParts": parts}}}


def format_diff(result):
    return [(line.kind, line.text) for line in result.criterion.diff if line.kind != "note"]


def test_json_paths_select_values(harness):
    matching = {
        "$.id": "@matches('A-\\d')@",
        "$.id.length()": 3,
        "$.items[0]": {"price": 9.5},
        "$.items[-1].price": 2.0,
        "$.items.length()": 2,
        "$.items": "@present@",
        "$.note": None,
        "$['a.b']": True,
        "$.items[2]": "@absent@",
    }
    results = check_cases(
        harness,
        [{"convertBodyTo": {"type": "byte[]"}}],
        [
            (build_parts_example(ORDER, matching), ""),
            (build_parts_example(ORDER, {"$.items[1].price": "2"}), '$.items[1].price is 2, not "2"'),
            (build_parts_example(ORDER, {"$.note": "@present@"}), '$.note is null, not "@present@"'),
            (build_parts_example(ORDER, {"$.id.code": None}), "$.id.code is missing"),
            (build_parts_example(ORDER, {"$.id": "@absent@"}), "must be absent"),
            (build_parts_example("text", {"$.id": "@absent@"}), "the body is not JSON"),
            ({"given": {"body": ""}, "expect": {"out": {"body": "@present@"}}}, "it is empty"),
        ],
    )
    assert format_diff(results[1]) == [("expected", '$.items[1].price: "2"'), ("actual", "$.items[1].price: 2")]


def test_json_paths_read_java_maps(harness):
    cases = [
        (build_parts_example(ORDER, {"$.items[0].price": 9.5, "$.note": None}), ""),
        (build_parts_example([ORDER], {"$.length()": 2}), "$.length() is 1, not 2"),
    ]
    check_cases(harness, [UNMARSHAL], cases)


def test_xml_paths_use_local_names_and_read_no_external_entity(harness, tmp_path):
    (tmp_path / "entity.txt").write_text("external")
    with_entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "entity.txt").as_uri()}">]><a>&e;</a>'
    matching = {"/@id": 7, "/n": 1.5, "/n[2]": "2", "/note": "", "": "@present@", "/n[3]": "@absent@"}
    matching = {ORDER_PATH + path: value for path, value in matching.items()} | {f"count({ORDER_PATH}/n)": 2}
    cases = [
        (build_parts_example(ENVELOPE, matching), ""),
        (build_parts_example(with_entity, {"/a": ""}), ""),
        (build_parts_example(ENVELOPE, {f"{ORDER_PATH}/@id": 8}), "/order/@id is 7, not 8"),
        (build_parts_example(ENVELOPE, {f"count({ORDER_PATH}/n)": 1}), "/order/n) is 2, not 1"),
        (build_parts_example(ENVELOPE, {f"{ORDER_PATH}/note": "@present@"}), "/order/note is null"),
        (build_parts_example(ORDER, {"count(/a)": 0}), "the body is not XML"),
    ]
    check_cases(harness, [], cases)


def test_variables_keep_their_types(harness):
    steps = [UNMARSHAL, {"setVariable": {"name": "order", "simple": "${body}"}}]
    variables = {"count": 5, "price": 9.5, "isNew": True, "tags": ["a"], "text": "${x}"}

    def build_example(expected):
        return {"given": {"body": ORDER, "variables": variables}, "expect": {"out": {"variables": expected}}}

    cases = [
        (build_example(variables | {"order": ORDER, "other": None}), ""),
        (build_example({"tags": '["a"]', "count": 5.0, "order": "@present@", "other": "@absent@"}), ""),
        (build_example({"count": "5"}), 'variable count is 5, not "5"'),
        (build_example({"order": ORDER | {"id": "B-2"}}), 'variable order.id is "A-1", not "B-2"'),
        (build_example({"tags": ["b"]}), 'variable tags[0] is "a", not "b"'),
        (build_example({"other": "@present@"}), "variable other is missing"),
    ]
    assert format_diff(check_cases(harness, steps, cases)[2]) == [("expected", 'count: "5"'), ("actual", "count: 5")]


def mark_extended(*values):
    return pytest.param(*values, marks=pytest.mark.extended)


@pytest.mark.parametrize(
    ("source", "sink"),
    [
        ("direct:in", "direct:out"),
        ("rest:post:/orders", "http://stock.example/stock"),
        mark_extended("file:in", "file:out"),
        mark_extended("direct:in", "http://stock.example/stock?skipRequestHeaders=true"),
        mark_extended("kafka:in", "kafka:out"),
        mark_extended("jms:queue:in", "jms:queue:out?disableReplyTo=true"),
    ],
)
def test_variables_pass_through_each_transport(harness, source, sink):
    def build_example(at_sink, in_reply):
        return {
            "given": {"body": "a", "variables": {"user": "kim"}},
            "replies": {"out": {"variables": {"stock": 3}}},
            "expect": {
                "out": {"variables": {"seen": at_sink, "stock": "@absent@"}, "headers": {"HarnessCallId": "@absent@"}},
                "reply": {"variables": {"seen": "kim!", "stock": in_reply}},
            },
        }

    cases = [
        (build_example("kim!", 3), ""),
        (build_example("lee!", 3), 'out, message 1: variable seen is "kim!", not "lee!"'),
        (build_example("kim!", 4), "The reply: variable stock is 3, not 4"),
    ]
    steps = [SET_VARIABLE, {"removeHeaders": {"pattern": "CamelHttp*"}}]
    project = TRANSPORT_PROPERTIES + (JMS_FACTORY if source.startswith("jms:") else "")
    check_cases(harness, steps, cases, source=source, sink=sink, project=project)


@pytest.mark.extended
def test_parallel_requests_keep_their_own_variables(harness):
    flow = """
    from: direct:in
    to: {out: "http://stock.example/stock"}
    steps:
      - split:
          tokenize: ","
          parallelProcessing: true
          steps: [{setVariable: {name: item, simple: "${body}"}}, {to: {uri: "http://stock.example/stock"}}]
    examples:
      - name: parallel
        given: {body: "a,b,c,d"}
        unordered: [out]
        expect: {out: MESSAGES}
    """
    messages = [{"body": item, "variables": {"item": item}} for item in "abcd"]
    assert harness.get_failures(build_design_text(flow.replace("MESSAGES", json.dumps(messages)))) == {}


@pytest.mark.extended
def test_poll_has_variables(harness):
    flow = """
    from: direct:in
    to: {rates: "file:rates"}
    steps: [{pollEnrich: {constant: "file:rates", timeout: 1000}}]
    examples:
      - name: poll
        given: {body: a, variables: {user: kim}}
        replies: {rates: {file: a.txt, body: b, variables: {rate: 2}}}
        expect: {rates: {variables: {user: kim}}, reply: {body: b, variables: {rate: 2}}}
    """
    assert harness.get_failures(build_design_text(flow)) == {}


def test_expected_error_matches_type_and_message(harness):
    def build_example(error, reply=FAILURE):
        return {"given": {"body": "a"}, "replies": {"out": reply}, "expect": {"out": {}, "error": error}}

    cases = [
        (build_example({"type": "java.io.IOException", "message": "@matches('no file \\d')@"}), ""),
        (build_example({"type": "java.lang.IllegalStateException"}), "its type is java.io.FileNotFoundException"),
        (build_example({"message": "no file"}), "its message is 'no file 7', not 'no file'"),
        (build_example({"type": "java.lang.Exception"}, reply={}), "The failure did not reach the source"),
    ]
    results = check_cases(harness, [], cases)
    assert format_diff(results[2]) == [("expected", "message: no file"), ("actual", "message: no file 7")]


def test_expected_error_matches_cause(harness):
    steps = [{"convertBodyTo": {"type": "java.lang.Integer"}}]
    example = {"given": {"body": "a"}, "expect": {"error": {"type": "java.lang.NumberFormatException"}}}
    (result,) = check_cases(harness, steps, [(example, "")])
    assert result.result.failures[0].exceptions[0].type != "java.lang.NumberFormatException"


def test_unchecked_sink_accepts_any_messages(harness):
    example = {"given": {"body": "a", "times": 2}}
    check_cases(harness, [], [(example | {"unchecked": ["out"]}, ""), (example, "out has 2 messages instead of none")])


def test_summary_shows_only_expected_variables_and_hides_matched_ones():
    expected = {"variables": {"user": "kim", "token": "@present@"}}
    design = parse_design(build_design([], [{"given": {}, "expect": {"out": expected}}]))
    variables = {"user": "lee", "token": "t-1", "other": "o-1"}
    result = parse_harness_result({"arrivals": [{"place": "out", "body": "a", "headers": {}, "variables": variables}]})

    summary = format_actual_messages(design.flows["trial-run"].examples[0], result)

    assert summary == "out: a [variables: user=lee, token=@ignore@]"
