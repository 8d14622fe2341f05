"""One error at a time, and the correct forms that resemble one."""

import json

import pytest

from tests.benchmarks.real_camel import build_pom_text
from tests.support.routes import FIRST_STEP_LINE, PROPERTIES_PATH, build_route, summarize_violations, validate_route

STRATEGY = 'aggregationStrategy: "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"'
KAFKA = "kafka:in?groupId=g&autoOffsetReset=earliest&breakOnFirstError=true"
TIMEOUT = "responseTimeout=5000"
STEPS = "steps: [{log: x}]"
UNMARSHAL = "unmarshal: {json: {}}"


def build_when(predicate):
    return f"filter: {{simple: {json.dumps(predicate)}, {STEPS}}}"


def build_set_body(expression):
    return f"setBody: {{simple: {json.dumps(expression)}}}"


INVALID_STEPS = [
    ("stop", "structure", "- stop: {}"),
    ("setBodi: {constant: a}", "unknown-step", "setBody"),
    ("kafka: {topic: a}", "unknown-step", 'uri: "kafka:'),
    ("log: {mesage: a}", "unknown-key", "write message"),
    ("log: {message: {{host}}}", "yaml", "quotes"),
    ("log: {message: a, message: b}", "duplicate-key", "keep one"),
    ("log: {message: a, loggingLevel: WARNING}", "invalid-value", "write WARN"),
    ("setBody: hello", "structure", "constant"),
    ("setBody: {}", "incomplete-step", "simple"),
    ("setBody: {constant: a, simple: b}", "conflicting-options", "keep one"),
    ("setBody: {expression: {simpel: a}}", "unknown-language", "write simple"),
    ("setHeader: {constant: a}", "incomplete-step", "name"),
    ("marshal: {jackson: {}}", "unknown-dataformat", "json, with library: Jackson"),
    ("marshal: json", "structure", "{json: {}}"),
    ("marshal: {json: {library: Jakson}}", "invalid-value", "write Jackson"),
    ("marshal: {csv: {}}", "missing-dependency", "camel-csv"),
    (f"when: {{simple: 'true', {STEPS}}}", "structure", "under `choice:`"),
    (f"otherwise: {{{STEPS}}}", "structure", "level with `when:`"),
    (f"doCatch: {{exception: [java.lang.Exception], {STEPS}}}", "structure", "under `doTry:`"),
    (f"choice: {{when: {{simple: 'true', {STEPS}}}}}", "structure", "start each item"),
    ("filter: {simple: 'true'}", "incomplete-step", "steps"),
    (f"split: {{simple: '${{body}}', streaming: yes, {STEPS}}}", "invalid-value", "true or false"),
    (
        f"aggregate: {{{STRATEGY}, correlationExpression: {{constant: a}}, completeAllOnStop: true, {STEPS}}}",
        "incomplete-step",
        "completionSize",
    ),
    (
        f"aggregate: {{completionSize: 2, correlationExpression: {{constant: a}}, completeAllOnStop: true, {STEPS}}}",
        "incomplete-step",
        "Strategy",
    ),
    ("delay: {constant: 1s}", "invalid-value", "1000"),
    ("to: kafak:a", "unknown-component", "write kafka:"),
    ("to: jms:a", "missing-dependency", "camel-jms"),
    ("to: timer:a", "endpoint-role", "from"),
    ("to: kafka", "endpoint-required", "kafka:topic"),
    ("to: 'sql:select 1'", "endpoint-required", "dataSource"),
    ("to: {uri: 'log:a', level: WARN}", "unknown-key", "parameters"),
    ("to: {uri: 'log:a?showAll=true', parameters: {level: WARN}}", "endpoint-syntax", "parameters"),
    ("to: {uri: 'file:out', parameters: {directoryName: b}}", "endpoint-syntax", "uri: file"),
    ("to: log:a?showAll=true&", "endpoint-syntax", "one &"),
    ("to: log:a?showAl=true", "unknown-option", "write showAll"),
    ("to: log:a?showAll=yes", "option-value", "true or false"),
    ("to: log:a?level={{host}}", "option-value", "WARN"),
    ("to: log:a?groupInterval=5 seconds", "option-value", "whole"),
    ("to: file:out?fileExist=Overwrite", "option-value", "write Override"),
    ("to: dataformat:jackson:marshall", "option-value", "write marshal"),
    ("to: sql:select 1?dataSource=db", "option-value", '"#db"'),
    ("to: sql:select 1?dataSource=#db", "unknown-bean", "name: db"),
    ("to: kafka:${header.topic}", "dynamic-uri", "toD"),
    ("to: http://{{host}}/a?responseTimeout=5000&id=${header.id}", "dynamic-uri", "toD"),
    ("to: file:out/${header.shelf}", "dynamic-uri", "fileName"),
    ("to: file:out?fileName=${headr.shelf}", "simple-function", "${header.shelf}"),
    ("to: seda:audit", "no-consumer", "seda:audit"),
    ("to: xslt:order.xsl", "missing-resource", "src/main/resources/order.xsl"),
    ("process: {ref: checker}", "unknown-bean", "name: checker"),
    ("bean: {beanType: org.example.Checker}", "unknown-class", "src/main/java/org/example/Checker.java"),
    ("throwException: {exceptionType: IllegalStateException}", "unknown-class", "java.lang.IllegalStateException"),
    ("log: '{{hots}}'", "undefined-placeholder", "{{host}}"),
    ("log: '{{header.shelf}}'", "undefined-placeholder", "${header.shelf}"),
    ("log: {id: parcel-intake, message: a}", "duplicate-id", "id of its own"),
    ("log: '${body'", "simple-syntax", "}"),
    ("setBody: {header: '${header.a}'}", "unevaluated-expression", "name alone"),
    ("setBody: {jsonpath: '$.a[0'}", "expression-syntax", "]"),
    (build_set_body("${header.a} + 1"), "unevaluated-expression", "no arithmetic"),
    (build_set_body("${header.a} > 1"), "unevaluated-expression", "resultType"),
    (build_set_body("${property.a}"), "simple-function", "${exchangeProperty.a}"),
    (build_set_body("${date:yyyy}"), "simple-function", "date:now"),
    (build_set_body("${ body }"), "simple-syntax", "${body}"),
    (build_set_body("header.shelf"), "unevaluated-expression", "write ${header.shelf}"),
    (build_set_body("Dear $header.name"), "unevaluated-expression", "write ${header.name}"),
    ("log: 'Got {body[id]}'", "unevaluated-expression", "write ${body[id]}"),
    (f"split: {{simple: body, {STEPS}}}", "unevaluated-expression", "write ${body}"),
    ("setBody: {constant: '${limit}'}", "unevaluated-expression", "write {{limit}}"),
    ("setBody: {constant: '${header.a * 2}'}", "unevaluated-expression", "write simple"),
    ("setBody: {expression: {exchange-property: a}}", "unknown-key", "write exchangeProperty"),
    ("setBody: {ref: greeting}", "unknown-bean", "name: greeting"),
    ("step: {steps: [{onCompletion: {steps: [{log: x}]}}]}", "declaration-order", "directly under `from:`"),
    ("to: log:a?level=WARN&level=INFO", "endpoint-syntax", "keep one"),
    (build_when("${header.a} = 1"), "simple-syntax", "write =="),
    (build_when("${header.a}==1"), "simple-syntax", "${header.a} == 1"),
    (build_when("${header.a} > 1 and ${header.b}"), "simple-syntax", "write &&"),
    (build_when("${header.a} == gold"), "simple-syntax", "'text'"),
    (build_when("${header.a > 1}"), "simple-syntax", "${header.a} >"),
    (build_when("(${header.a} > 1)"), "simple-syntax", "remove them"),
    (build_when("${header.a} is null"), "simple-syntax", "== null"),
    (build_when("${header.a} startWith 'a'"), "simple-syntax", "write startsWith"),
]
VALID_STEPS = [
    "stop: {}",
    "log: {message: a, loggingLevel: warn}",
    "log: {message: off, description: '{{not.resolved}}'}",
    "log: '{{nope:fallback}} {{?nope}} {{env:HOME}} {{host}}'",
    "to: {uri: kafka, parameters: {topic: a, additionalProperties.linger.ms: 5}}",
    "to: log:a?show-all=TRUE&groupInterval=1h30m",
    "to: file:out?fileName=${date:now:yyyyMMdd}-${file:name.noext}.txt",
    "to: http://{{host}}/a?page=2&limit={{limit}}&responseTimeout=5000",
    "toD: kafka:day-${date:now:yyyyMMdd}",
    "setBody: {constant: 'echo ${HOME}'}",
    "setHeader: {name: CamelFileName, simple: header.csv}",
    "setHeader: {name: part, simple: body}",
    "setHeader: {name: CamelVelocityTemplate, simple: 'Dear $headers.name'}",
    "to: log:a?marker=a&marker=b",
    "routingSlip: log:a",
    "recipientList: {simple: 'log:a,log:${routeId}'}",
    f"resequence: {{simple: '${{body}}', batchConfig: {{batchSize: 1}}, {STEPS}}}",
    f"doTry: {{steps: [{{log: x}}, {{doCatch: {{exception: java.lang.Exception, {STEPS}}}}}]}}",
    "setHeader: {name: CamelVelocityTemplate, constant: 'Dear ${headers.name}'}",
    "setHeader: {name: big, simple: {expression: '${header.a} > 1', resultType: boolean}}",
    'setBody: {constant: \'{"a":{"b":1}}\'}',
    build_set_body("${header.last}, ${header.first}"),
    build_set_body("${bodyAs(String).replace('(', '')} ${uuid} ${in.header[a]} ${hostname} ${variable.global:a}"),
    build_when("${header.a} != null && ${body} contains ' && ' || ${header.a} not in 'a,b'"),
    build_when("${header.a} regex '^B\\d{1}$'"),
    build_when("${header.a} > {{limit}}"),
    build_when("${body[amount]} >= 1000"),
    build_when("${body[quantity]} > 0"),
    build_when("${body[amount]} > 0.0"),
]
PITFALLS = [
    ([build_when("${body[amount]} > {{limit}}")], "decimal-comparison", "write 30.0"),
    (
        ["setHeader: {name: price, jsonpath: $.price}", build_when("${header.price} <= 0")],
        "decimal-comparison",
        "write 0.0",
    ),
    ([UNMARSHAL, "to: kafka:a"], "unmarshalled-body", "marshal"),
    (
        [UNMARSHAL, "validate: {simple: \"${body[id]} in '1,2'\"}", "toD: http://{{host}}/c/${body[id]}"],
        "http-method",
        "httpMethod: GET",
    ),
    ([UNMARSHAL, "to: http://{{host}}/c", "log: ${body[id]}"], "http-replaces-body", "variableReceive"),
    (["to: http://{{host}}/c?httpMetod=GET"], "option-near-miss", "write httpMethod"),
    (["to: http://{{host}}/c?automaticRetriesDisabled=true"], "option-near-miss", "camel.component.http."),
    (["to: kafka:a?groupId=b"], "option-role", "remove"),
    (["log: {message: a, log-name: b}"], "kebab-case", "write logName"),
]


@pytest.mark.parametrize("version", ["4.22.3", "4.17.0"])
@pytest.mark.parametrize(("step", "rule", "fix"), INVALID_STEPS)
def test_validate_reports_invalid_step_once_with_line_and_fix(step, rule, fix, version, tmp_path):
    [violation] = validate_route(tmp_path, build_route(step), version=version)
    assert (violation.rule, violation.severity, violation.line) == (rule, "error", FIRST_STEP_LINE)
    assert fix in violation.fix


@pytest.mark.parametrize("version", ["4.22.3", "4.17.0"])
@pytest.mark.parametrize("step", VALID_STEPS)
def test_validate_accepts_valid_step(step, version, tmp_path):
    assert validate_route(tmp_path, build_route(step), version=version) == []


@pytest.mark.parametrize(("steps", "rule", "fix"), PITFALLS)
def test_validate_warns_on_runtime_pitfall(steps, rule, fix, tmp_path):
    [violation] = validate_route(
        tmp_path, build_route(*steps, source=KAFKA), {"application.properties": f"camel.component.http.{TIMEOUT}"}
    )
    assert (violation.rule, violation.severity, violation.line) == (rule, "warning", FIRST_STEP_LINE + len(steps) - 1)
    assert fix in violation.fix


def test_validate_reports_all_errors_in_one_pass(tmp_path):
    violations = validate_route(tmp_path, build_route("set-body: {simple: '${bdy}'}", "to: log:a?x=1", "to: direct:b"))
    assert [violation.rule for violation in violations] == [
        "unknown-step",
        "simple-function",
        "unknown-option",
        "no-consumer",
    ]


def test_unquoted_reference_suppresses_consequent_errors(tmp_path):
    violations = validate_route(tmp_path, build_route("to:\n  uri: sql:select 1\n  parameters:\n    dataSource: #db"))
    assert [(violation.rule, violation.line, violation.fix) for violation in violations] == [
        ("unquoted-reference", FIRST_STEP_LINE + 3, 'put it in quotes: dataSource: "#db"')
    ]


def test_simple_function_depends_on_camel_version(tmp_path):
    text = build_route(build_set_body("${uppercase()}"))
    assert validate_route(tmp_path, text, version="4.22.3") == []
    assert summarize_violations(validate_route(tmp_path, text, version="4.17.0")) == [("simple-function", "error")]


@pytest.mark.parametrize(
    ("version", "wrong", "right"), [("4.22.3", "kafka.KEY", "CamelKafkaKey"), ("4.17.0", "CamelKafkaKey", "kafka.KEY")]
)
def test_header_name_reports_header_of_other_version(version, wrong, right, tmp_path):
    steps = [f"setHeader: {{name: {name}, constant: a}}" for name in (wrong, right, "fileName")]
    [violation] = validate_route(tmp_path, build_route(*steps, "to: kafka:a"), version=version)
    assert (violation.rule, violation.line, violation.fix) == ("header-name", FIRST_STEP_LINE, f"write {right}")


def test_http_double_retry_warns_unless_client_retries_are_disabled(tmp_path):
    policy = "{maximumRedeliveries: 2, retryAttemptedLogLevel: WARN}"
    handler = f"- errorHandler: {{defaultErrorHandler: {{redeliveryPolicy: {policy}}}}}\n"
    text = handler + build_route("to: http://{{host}}/c?" + TIMEOUT)
    assert summarize_violations(validate_route(tmp_path, text)) == [("http-double-retry", "warning")]
    strategy = "httpClient.retryStrategy=#class:org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy"
    assert validate_route(tmp_path, text.replace(TIMEOUT, f"{TIMEOUT}&{strategy}")) == []
    assert (
        validate_route(tmp_path, text, {"application.properties": "camel.component.http.automaticRetriesDisabled=true"})
        == []
    )


def test_http_header_leak_warns_unless_headers_are_removed(tmp_path):
    call, source = "to: http://{{host}}/c?" + TIMEOUT, "platform-http:/in"
    assert summarize_violations(validate_route(tmp_path, build_route(call, source=source))) == [
        ("http-header-leak", "warning")
    ]
    assert validate_route(tmp_path, build_route("removeHeaders: '*'", call, source=source)) == []


@pytest.mark.parametrize(
    "step", ["serviceCall: orders", "serviceCall: {name: a, dnsServiceDiscovery: {}, defaultLoadBalancer: {}}"]
)
def test_validate_accepts_service_call_with_any_number_of_alternatives(step, tmp_path):
    assert validate_route(tmp_path, build_route(step), version="4.17.0") == []


@pytest.mark.parametrize("in_a_file", [False, True])
@pytest.mark.parametrize(
    ("statement", "fixes"),
    [
        ("select :weight", ["write :#weight"]),
        ("select {weight}", ["write :#weight"]),
        ("select :#header.weight", ["write :#${header.weight}"]),
        ("select :#weight::int, '12:a', {d '2020-01-01'} /* :a */ -- :b", []),
    ],
)
def test_sql_parameter_reports_unbound_parameter(statement, fixes, in_a_file, tmp_path):
    uri = json.dumps(f"sql:{'classpath:q.sql' if in_a_file else statement}?dataSource=#db")
    text = "- beans: [{name: db, type: org.h2.jdbcx.JdbcDataSource}]\n" + build_route(f"to: {uri}")
    assert [
        violation.fix for violation in validate_route(tmp_path, text, {"src/main/resources/q.sql": statement})
    ] == fixes


@pytest.mark.parametrize(
    ("entry", "rule", "fix"),
    [
        ("- errorHandler: {no-error-handler: {}}", "unknown-key", "write noErrorHandler"),
        ("- templatedRoute: {routeTemplateRef: relay}", "unknown-template", "id: relay"),
        (
            "{apiVersion: camel.apache.org/v1, kind: Integration, spec: {flows: []}}",
            "structure",
            "starts with `- route:`",
        ),
    ],
)
def test_validate_reports_invalid_top_level_entry(entry, rule, fix, tmp_path):
    [violation] = validate_route(tmp_path, entry)
    assert (violation.rule, violation.severity, violation.line) == (rule, "error", 1)
    assert fix in violation.fix


def test_missing_dependency_reports_rest_service_without_server(tmp_path):
    text = build_route("log: a", source="direct:a") + "- rest: {get: [{path: /a, to: 'direct:a'}]}"
    assert validate_route(tmp_path, text) == []
    [violation] = validate_route(tmp_path, text, {"pom.xml": build_pom_text("4.22.3", ("main", "yaml-dsl", "core"))})
    assert (violation.severity, "camel-platform-http-main" in violation.fix) == ("error", True)


@pytest.mark.parametrize(
    ("properties", "rule"),
    [
        ("host={{nope}}", "undefined-placeholder"),
        ("host={{a}}\na={{host}}", "undefined-placeholder"),
        ("camel.main.runController=true", "unknown-property"),
        ("camel.main.name.first=a", "unknown-property"),
        ("camel.dataformat.jackson.prettyPrnt=true", "unknown-property"),
        ("camel.server.enabled=true", "missing-dependency"),
        ("camel.component.sql.data-source=#db", "unknown-bean"),
        ("camel.beans.checker=#class:org.example.Checker", "unknown-class"),
    ],
)
def test_property_rules_report_property_that_stops_camel(properties, rule, tmp_path):
    violations = validate_route(tmp_path, build_route("log: '{{host}}'"), {PROPERTIES_PATH: f"host=a\n{properties}\n"})
    assert summarize_violations(violations) == [(rule, "error")]
