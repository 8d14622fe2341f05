"""Message data in a URI, SQL, JSON or XML, and the forms that are safe."""

import json
import re
from collections import ChainMap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_checks.analysis.escaping import get_regex_syntaxes
from camel_kit_checks.analysis.taint import BODY, MESSAGE_VALUE, UNSET_HEADERS, TaintScope
from camel_kit_checks.api import run_static_check
from camel_kit_core.bootstrap import create_context
from camel_kit_syntax.yaml_tree import MAX_DEPTH
from tests.support.routes import FIRST_STEP_LINE, ROUTE_PATH, build_route, validate_route, write_project

OTHER_ROUTE = "src/main/resources/camel/b.camel.yaml"
TOPIC = 'toD: "kafka:orders-${header.country}"'
CONSTANT = "setHeader: {name: country, constant: de}"
JDBC = "to: jdbc:database"
ENCODE = """method: {beanType: java.net.URLEncoder, method: "encode(String.class ${body}, String.class 'UTF-8')"}"""
VALID = "${header.country} regex '[A-Za-z0-9_-]+'"


def build_step(name, expression, extra=""):
    return f"{name}: {{{extra}simple: {json.dumps(expression)}}}"


def set_body(expression):
    return build_step("setBody", expression)


def set_value(step, name, expression):
    return build_step(step, expression, f"name: {name}, ")


def build_filter(predicate, step):
    return build_step("filter", predicate, f"steps: [{{{step}}}], ")


def find_injections(root, steps, files=None, source="platform-http:/a"):
    """Return the rule, the step's index and whether it blocks a run, for each injection in `steps`."""
    write_project(root, build_route(*steps, source=source), files)
    findings = run_static_check(root, create_context(root), blocking_harms={ROUTE_PATH: {"leak"}}).findings
    assert not {"yaml", "structure", "unknown-key", "simple-syntax"} & {finding.rule for finding in findings}
    return [
        (finding.rule.removesuffix("-injection"), finding.line - FIRST_STEP_LINE, finding.blocks)
        for finding in findings
        if finding.rule.endswith("-injection")
    ]


UNSAFE = [
    ("uri", [TOPIC]),
    ("uri", [f"setProperty: {{name: a, {ENCODE}}}", 'toD: "http://{{host}}/${exchangeProperty.a}"']),
    ("uri", ['toD: "http://{{host}}/stock/${body}?httpMethod=GET"']),
    ("uri", ["toD: {uri: kafka, parameters: {topic: '${body[topic]}'}}"]),
    ("uri", ['wireTap: {uri: "file:out?fileName=${header.name}"}']),
    ("uri", ['toD: "log:a?marker=RAW(${header.a})"']),
    ("uri", [build_step("enrich", "http://{{host}}/${header.id}")]),
    ("uri", [build_step("pollEnrich", "file:in?fileName=${body}")]),
    ("uri", ["recipientList: {header: targets}"]),
    ("uri", ["routingSlip: {jsonpath: $.next}"]),
    ("uri", [set_value("setHeader", "CamelHttpUri", "http://{{host}}/${body}")]),
    (
        "uri",
        [
            set_value("setVariable", "a", "${body[id]}"),
            set_value("setProperty", "b", "x${variable.a}"),
            'toD: "log:${exchangeProperty.b}"',
        ],
    ),
    ("uri", ["setHeader: {name: country, jsonpath: $.country}", TOPIC]),
    ("uri", ["setHeaders: {headers: [{name: COUNTRY, simple: '${body}'}]}", TOPIC]),
    ("uri", [build_filter("${body} == 'a'", CONSTANT), TOPIC]),
    ("uri", [build_step("validate", "${header.country} regex '.+'"), TOPIC]),
    ("uri", [build_step("validate", f"{VALID} || ${{body}} == 'a'"), TOPIC]),
    ("uri", [build_step("validate", "${header.country} != null"), TOPIC]),
    ("uri", [build_step("validate", VALID), set_value("setHeader", "country", "${body}"), TOPIC]),
    ("uri", [build_filter(VALID, "log: a"), TOPIC]),
    ("uri", [build_step("validate", "${body[a]} in 'x,y'"), 'toD: "log:${body[b]}"']),
    ("uri", ['toD: "log:${uppercase(${header.a})}"']),
    ("sql", ["""toD: "sql:select * from t where id = '${header.id}'" """]),
    ("sql", ['toD: "sql:select * from t where id = :#${header.id}"']),
    ("sql", [set_body("insert into t values ('${body[name]}')")]),
    ("sql", [JDBC, set_body("SELECT * FROM ${header.table}")]),
    ("sql", [set_value("setHeader", "CamelSqlQuery", "${header.query} limit 1")]),
    ("sql", ["setHeader: {name: CamelSqlQuery, header: query}"]),
    ("sql", [f"setProperty: {{name: a, {ENCODE}}}", set_body("delete from t where id = ${exchangeProperty.a}")]),
    ("sql", [set_body("${variable.base} where id = '${header.id}'")]),
    ("sql", [JDBC, set_body("drop table ${header.table}")]),
    ("json", [set_body('{"note": "${header.note}"}')]),
    ("json", [build_step("transform", '[{"amount": ${header.amount}, "id": "${uuid}"}]')]),
    ("json", [set_body('{"error": "${exception.message}"}')]),
    ("json", [set_body('{"name": "${jsonpath($.name)}"}')]),
    ("json", [set_value("setVariable", "reply", '["${file:name}"]')]),
    ("json", ["marshal: {json: {}}", set_body('{"text": "${body}"}')]),
    ("xml", [set_body("<note>${body}</note>")]),
    ("xml", [set_body('<?xml version="1.0"?><note id="${header.id}"/>')]),
]
SAFE = [
    ['toD: "file:out/${date:now:yyyyMMdd}/${uuid}-${exchangeId}-${random(1,9)}"'],
    ['toD: "kafka:part-${exchangeProperty.CamelSplitIndex}-${header.CamelKafkaPartition}"'],
    ['to: "file:out?fileName=${header.name}"'],
    ['wireTap: {uri: "file:out?fileName=${header.name}", dynamicUri: false}'],
    [CONSTANT, TOPIC],
    [build_step("validate", VALID), TOPIC],
    [build_step("validate", VALID), 'toD: "kafka:${header.country.toLowerCase()}"'],
    [build_step("validate", "${body} != null && ${header.country} in 'de,fr'"), TOPIC],
    [build_step("validate", "${header.country} == 'de' || ${header.country} == 'fr'"), TOPIC],
    [build_filter(VALID, TOPIC)],
    [build_filter(VALID.replace("regex", "!regex"), "stop: {}"), TOPIC],
    [
        f"choice: {{when: [{{simple: 'true', steps: [{{{CONSTANT}}}]}}], otherwise: {{steps: [{{{CONSTANT}}}]}}}}",
        TOPIC,
    ],
    [build_step("validate", "${body[id]} regex '\\d{1,9}'"), set_value("setHeader", "country", "${body[id]}"), TOPIC],
    [
        f"setProperty: {{name: a, {ENCODE}}}",
        set_value("setHeader", "CamelHttpPath", "${exchangeProperty.a.replace('+','%20')}"),
        "to: http://{{host}}/stock",
    ],
    [f"setProperty: {{name: a, {ENCODE}}}", set_body('{"link": "/stock/${exchangeProperty.a}"}')],
    ["""toD: "log:${header.a.replaceAll('[^a-z]','')}" """],
    ["toD: \"log:${iif(${header.a} == 'x',first,second)}\""],
    ["convertHeaderTo: {name: country, type: java.lang.Integer}", TOPIC],
    ["setHeader: {name: country, simple: {expression: '${body[n]}', resultType: java.lang.Long}}", TOPIC],
    ["split: {constant: 'de,fr', steps: [{toD: 'kafka:${body}'}]}"],
    ["dynamicRouter: {method: {beanType: a.Router}}"],
    ['to: "sql:select * from t where id = :#${header.id}"'],
    ["setBody: {constant: 'select * from t where id = :?id'}", JDBC],
    [set_body("Select a plan from the list, ${header.name}")],
    [set_body("${map('note',${header.note})}"), "marshal: {json: {}}"],
    [set_body('{"size": ${body.size()}, "n": ${headerAs(n,Integer)}, "at": "${date:now:yyyy}", "host": "{{host}}"}')],
    ["marshal: {json: {}}", set_body('{"order": ${body}}')],
    [set_body('{"data": "${base64Encode(${body})}"}')],
    [JDBC, set_body("Call ${header.name} today"), set_body("With love from ${header.name}")],
    [set_body("[${header.id}] was received")],
    ["""log: '{"note": "${header.note}"}'"""],
    ["to: xslt:a.xsl", set_body("<envelope>${body}</envelope>")],
    [
        "setVariable: {name: a, method: {beanType: org.apache.commons.text.StringEscapeUtils, method: escapeXml11}}",
        set_body("<note>${variable.a}</note>"),
    ],
]


@pytest.mark.parametrize(("syntax", "steps"), UNSAFE)
def test_injection_blocks_last_step_with_message_data(syntax, steps, tmp_path):
    assert find_injections(tmp_path, steps) == [(syntax, len(steps) - 1, True)]


@pytest.mark.parametrize("steps", SAFE)
def test_injection_accepts_safe_value(steps, tmp_path):
    assert find_injections(tmp_path, steps) == []


def test_injection_only_warns_on_result_of_code(tmp_path):
    assert find_injections(tmp_path, ["process: {ref: a}", TOPIC]) == [("uri", 1, False)]


def test_injection_ignores_validation_that_failed(tmp_path):
    catch = f"doCatch: [{{exception: [java.lang.Exception], steps: [{{{TOPIC}}}]}}]"
    step = f"doTry: {{steps: [{{{build_step('validate', VALID)}}}], {catch}}}"
    assert find_injections(tmp_path, [step]) == [("uri", 0, True)]


@pytest.mark.parametrize(
    ("caller_step", "expected"),
    [
        (CONSTANT, []),
        (build_step("validate", VALID), []),
        (set_value("setHeader", "country", "${body}"), [("uri", 0, True)]),
        ("log: a", [("uri", 0, True)]),
    ],
)
def test_injection_follows_value_from_calling_file(caller_step, expected, tmp_path):
    files = {OTHER_ROUTE: build_route(caller_step, "to: direct:called", source="platform-http:/a", name="a-b")}
    assert find_injections(tmp_path, [TOPIC], files, source="direct:called") == expected


def test_injection_reports_header_with_default_value_in_called_route(tmp_path):
    default = build_filter("${header.country} == null", CONSTANT)
    assert find_injections(tmp_path, [default, TOPIC], source="direct:called") == [("uri", 1, True)]


def test_injection_ignores_assignment_in_unrelated_route(tmp_path):
    files = {OTHER_ROUTE: build_route(CONSTANT, "log: a", name="a-b")}
    assert find_injections(tmp_path, [TOPIC], files, source="direct:called") == [("uri", 0, True)]


@pytest.mark.parametrize("block", ["filter: {simple: 'true'}", "doTry: {}", "step: {}", "multicast: {}"])
def test_injection_traces_blocks_nested_to_the_limit(block, tmp_path):
    steps = [*[block] * (MAX_DEPTH - 5), TOPIC]
    assert find_injections(tmp_path, steps, source="file:in") == [("uri", MAX_DEPTH - 5, True)]


@pytest.mark.parametrize(("version", "names_environment"), [("4.17.0", True), ("4.22.3", False)])
def test_uri_injection_names_placeholder_leak_and_validation(version, names_environment, tmp_path):
    [violation] = validate_route(tmp_path, build_route(TOPIC, source="platform-http:/a"), version=version)
    assert ("{{env:NAME}}" in violation.message) is names_environment
    assert violation.fix == f'add `- validate: {{simple: "{VALID}"}}` before this step'


REGEX_PARTS = [
    "[a-z]",
    "[^a]",
    "[ -~]",
    "\\d",
    "\\w",
    "\\S",
    "\\x26",
    ".",
    "a",
    "\\?",
    "&",
    "+",
    "*",
    "{2}",
    "|",
    "(",
    ")",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(REGEX_PARTS), max_size=4).map("".join), st.text("a1?&{", max_size=3))
def test_get_regex_syntaxes_never_accepts_pattern_that_matches_metacharacter(pattern, text):
    try:
        is_match = re.fullmatch(pattern, text)
    except re.error:
        is_match = False
    assert not ("uri" in get_regex_syntaxes(pattern) and is_match and re.search("[?&{]", text))


SIMPLE_PARTS = ["${", "}", "header.a", "body", "[a]", "iif(", ",", ")", " regex ", "'[", "'a'", " && ", " || ", " == "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SIMPLE_PARTS), max_size=12).map("".join), st.booleans())
def test_scope_keeps_unrelated_header_unsafe_for_any_expression(text, outcome):
    scope = TaintScope(ChainMap({BODY: MESSAGE_VALUE, UNSET_HEADERS: MESSAGE_VALUE}))
    scope.assume_outcome(text, outcome)
    assert scope.evaluate_text(f"${{header.other}}{text}").get_unescaped_sources("uri") == {"message"}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ('{name: "${header.name}"}', ["json-injection"]),
        ("{'name': '${header.name}'}", ["json-injection"]),
        ("{amount: {$gt: ${header.amount}} }", ["json-injection"]),
        ("{note: ${header.name}} was received", []),
    ],
)
def test_json_injection_recognises_keys_without_double_quotes(tmp_path, template, expected):
    violations = validate_route(tmp_path, build_route(set_body(template), "to: log:out"))
    assert [violation.rule for violation in violations] == expected
