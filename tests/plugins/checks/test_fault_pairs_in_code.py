"""The fault pairs of `route_pairs/` and `reports/`, written in Java and XML. `«bad|good»` marks the difference."""

import json
import re

import pytest

from tests.support import run_cli
from tests.support.routes import (
    FIRST_STATEMENT_LINE,
    JAVA_PATH,
    PROPERTIES_PATH,
    XML_PATH,
    build_java_routes,
    build_xml_routes,
    validate_route,
    write_project,
)

KAFKA = "kafka:a?groupId=g&autoOffsetReset=earliest"
SAFE_KAFKA = f"{KAFKA}&breakOnFirstError=true"
HTTP = "http://{{host}}/a?httpMethod=GET"
STRATEGY = "org.apache.camel.processor.aggregate.StringAggregationStrategy"
YAML_ADVICE = r"`- |`\w+: |under `|steps:"
# The rule, the source, and the step in Java and in XML. The step is on the line after the source.
STEP_PAIRS = [
    ("unevaluated-expression", '.setBody(«constant|simple»("${header.a}"))',
     "<setBody><«constant|simple»>${header.a}</«constant|simple»></setBody>"),
    ("missing-dependency", ".marshal().«jacksonXml|json»()", "<marshal><«jacksonXml|json»/></marshal>"),
    ("simple-syntax", '.filter(simple("«header.a|${header.a}» > 30")).log("a")',
     '<filter><simple>«header.a|${header.a}» > 30</simple><log message="a"/></filter>'),
    ("undefined-placeholder", '.log("{{«depot.title|depot.name»}}")', '<log message="{{«depot.title|depot.name»}}"/>'),
    ("unknown-bean", '.bean("«pricer|tariff»")', '<bean ref="«pricer|tariff»"/>'),
    ("json-injection", '.setBody(«simple|constant»("{\\"a\\": \\"«${header.a}|b»\\"}"))',
     '<setBody><simple>{"a": "«${header.a}|b»"}</simple></setBody>'),
    ("aggregate-open-batch",
     f'.aggregate(constant("a"), new {STRATEGY}()).completionSize(3)«|.forceCompletionOnStop()».log("a")',
     (f'<aggregate aggregationStrategy="#class:{STRATEGY}" completionSize="3"«| forceCompletionOnStop="true"»>'
      '<correlationExpression><constant>a</constant></correlationExpression><log message="a"/></aggregate>')),
    ("split-streaming", '.split().tokenize(",")«|.streaming()».log("a")',
     '<split«| streaming="true"»><tokenize token=","/><log message="a"/></split>'),
    ("uri-injection", '.toD("log:«${header.a}|${routeId}»")', '<toD uri="log:«${header.a}|${routeId}»"/>'),
]  # fmt: skip
SINK_PAIRS = [
    ("no-consumer", "direct:«audits|audit»"),
    ("unknown-component", "«direct-vm|direct»:audit"),
    ("unknown-component", "«lgo|log»:a"),
    ("sql-parameter", "sql:SELECT «:a|:#a»?dataSource=#tariff"),
    ("unknown-option", "log:问候?«showAl|showAll»=true"),
    ("http-timeout", f"{HTTP}«|&responseTimeout=2000»"),
    ("secret-not-raw", f"{HTTP}&responseTimeout=2000&authPassword=«{{{{password}}}}|RAW({{{{password}}}})»"),
]
SOURCE_PAIRS = [
    ("unknown-option", "timer:a?«everyMillis|period»=5"),
    ("file-incomplete", "file:in?move=.done«|&readLock=changed»"),
    ("kafka-failed-record", f"«{KAFKA}|{SAFE_KAFKA}»"),
]
PROPERTIES = "host=a\ndepot.name=a\npassword={{env:PASSWORD}}\ncamel.beans.tariff=#class:java.lang.Object\n"


def build_routes(dsl, source, step):
    if dsl == "java":
        text = build_java_routes(f'from("{source}")', f"{step};", 'from("direct:audit").log("a");')
        return JAVA_PATH, text
    audit = '<route><from uri="direct:audit"/><log message="a"/></route>'
    return XML_PATH, build_xml_routes(f'<route><from uri="{source}"/>', f"{step}</route>", audit).replace("&", "&amp;")


def iter_pairs():
    for dsl, send in (("java", '.to("%s")'), ("xml", '<to uri="%s"/>')):
        step_line, file_source = FIRST_STATEMENT_LINE + 1, "file:in?readLock=changed"
        for rule, java, xml in STEP_PAIRS:
            step = java if dsl == "java" else xml
            yield pytest.param(rule, step_line, *build_routes(dsl, file_source, step), id=f"{dsl}-{rule}")
        for rule, uri in SINK_PAIRS:
            yield pytest.param(rule, step_line, *build_routes(dsl, "timer:a", send % uri), id=f"{dsl}-{rule}")
        for rule, uri in SOURCE_PAIRS:
            yield pytest.param(rule, step_line - 1, *build_routes(dsl, uri, send % "log:a"), id=f"{dsl}-{rule}")
    handler, route = 'onException(Exception.class).log("a");', 'from("timer:a").log("a");'
    text = build_java_routes(f"«{route}|{handler}»", f"«{handler}|{route}»")
    yield pytest.param("declaration-order", step_line, JAVA_PATH, text, id="java-declaration-order")
    handler = '<onException><exception>java.lang.Exception</exception><log message="a"/></onException>'
    route = '<route><from uri="timer:a"/><log message="a"/></route>'
    text = build_xml_routes(f"«{route}|{handler}»", f"«{handler}|{route}»", root="camelContext")
    yield pytest.param("declaration-order", step_line, XML_PATH, text, id="xml-declaration-order")
    text = build_routes("xml", "timer:a", "<«set-body|setBody»><constant>a</constant></«set-body|setBody»>")[1]
    yield pytest.param("unknown-step", step_line, XML_PATH, text, id="xml-unknown-step")
    text = build_java_routes(
        'from("timer:a")',
        "    .choice()",
        '        .when(header("zone").isEqualTo("abroad"))',
        "            .choice()",
        '                .when(header("speed").isEqualTo("express"))',
        '                    .log("9")',
        "            «|.end()».endChoice()",
        "        .otherwise()",
        '            .log("2")',
        "    .end()",
        '    .log("fee");',
    )
    yield pytest.param("nested-choice", FIRST_STATEMENT_LINE + 6, JAVA_PATH, text, id="java-nested-choice")
    tail = text.replace('        .otherwise()\n            .log("2")\n', "").replace(".endChoice()", "")
    yield pytest.param("nested-choice", FIRST_STATEMENT_LINE + 8, JAVA_PATH, tail, id="java-nested-choice-tail")


@pytest.mark.parametrize(("rule", "line", "path", "text"), list(iter_pairs()))
def test_validate_reports_fault_at_its_line_and_accepts_correction(rule, line, path, text, tmp_path):
    bad, good = (
        validate_route(
            tmp_path / side, None, {path: re.sub("«(.*?)\\|(.*?)»", group, text), PROPERTIES_PATH: PROPERTIES}
        )
        for side, group in (("bad", r"\1"), ("good", r"\2"))
    )
    assert [(violation.rule, violation.line) for violation in bad] == [(rule, line)]
    assert not re.search(YAML_ADVICE, bad[0].fix)
    assert good == []


def test_unknown_option_reports_its_own_line_of_concatenated_uri(tmp_path):
    text = build_java_routes('from("timer:a"', '+ "?delay=1"', '+ "&perod=2").log("perod=");')
    assert [violation.line for violation in validate_route(tmp_path, None, {JAVA_PATH: text})] == [
        FIRST_STATEMENT_LINE + 2
    ]


def test_validate_reports_java_and_xml_in_every_format_and_counts_opaque_items(tmp_path):
    java = build_java_routes('from("timer:a?perod=1").process(e -> login("password=hunter2")).to(getUri());')
    write_project(tmp_path, None, {JAVA_PATH: java, XML_PATH: "<routes><route><from uri='timer:a'/>\n</routes>"})
    text, as_json, sarif = (
        run_cli("validate", "--no-constitution", "--format", name, cwd=tmp_path) for name in ("text", "json", "sarif")
    )
    assert (text.returncode, text.stdout.splitlines()[-1]) == (1, "2 errors, 0 warnings in 3 files; 2 opaque items")
    report = json.loads(as_json.stdout)
    assert (report["opaque"], [item["line"] for item in report["unresolved"]]) == (2, [FIRST_STATEMENT_LINE] * 2)
    assert "hunter2" not in as_json.stdout
    assert [result["ruleId"] for result in json.loads(sarif.stdout)["runs"][0]["results"]] == ["unknown-option", "xml"]


@pytest.mark.parametrize(
    "step",
    [
        "«<marshal/><json/>|<marshal><json/></marshal>»",
        "<setBody>«${body}|<simple>${body}</simple>»</setBody>",
        '«<steps>|»<log message="a"/>«</steps>|»',
    ],
)
def test_validate_reports_misplaced_xml_at_its_line(step, tmp_path):
    bad, good = (
        validate_route(
            tmp_path, None, {XML_PATH: build_routes("xml", "timer:a", re.sub(r"«(.*?)\|(.*?)»", group, step))[1]}
        )
        for group in (r"\1", r"\2")
    )
    assert {(violation.severity, violation.line) for violation in bad} == {("error", FIRST_STATEMENT_LINE + 1)}
    assert "error" not in [violation.severity for violation in good]


@pytest.mark.parametrize(("dsl", "step"), [("java", '.log("a")'), ("xml", '<log message="a"/>')])
def test_validate_reports_unknown_main_property_beside_code(dsl, step, tmp_path):
    path, text = build_routes(dsl, "timer:a", step)
    [violation] = validate_route(tmp_path, None, {path: text, PROPERTIES_PATH: "camel.main.applicationTitle=a"})
    assert (violation.severity, violation.file, violation.line) == ("error", tmp_path / PROPERTIES_PATH, 1)


def test_validate_reports_xml_routes_under_wrong_root(tmp_path):
    text = build_xml_routes('<route><from uri="timer:a"/><log message="a"/></route>', root="flows")
    assert [violation.rule for violation in validate_route(tmp_path, None, {XML_PATH: text})] == ["unread-routes"]
