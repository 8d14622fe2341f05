"""Headers that send a message elsewhere than the design's URI says."""

import pytest

from camel_kit_design.loader import parse_design
from tests.support import write_files
from tests.support.designs import format_design_text, format_flow_text
from tests.support.reviews import build_design, build_header, build_route, build_send, review_route

MAIL = "smtp://{{host}}?to=payroll@example.com"
MONGO = "mongodb:client?database=shop&collection=orders&operation=insert"
HTTP = "http://{{host}}/invoices"
SET_TO = build_header("To", "all-staff@example.com")
OLD_CAMEL = "camelVersion: 4.17.0\n"


def list_severities(root, design, route):
    return [finding.severity for finding in review_route(root, design, route, "spec-header", "spec-sink")]


@pytest.mark.parametrize("project", ["", OLD_CAMEL])
@pytest.mark.parametrize(
    ("sink", "name", "value", "is_refused"),
    [
        *[(MAIL, name, "all-staff@example.com", True) for name in ("To", "to", "TO", "Cc", "bCC")],
        (MAIL, "To", "${body[email]}", True),
        (MAIL, "To", "payroll@example.com", False),
        (MAIL, "Subject", "Payslip", False),
        (MAIL, "Reply-To", "hr@example.com", False),
        ("smtp://{{host}}", "To", "${body[email]}", False),
        ("smtp://{{host}}", "Bcc", "audit@example.com", True),
        ("kafka:out", "To", "all-staff@example.com", False),
        ("kafka:out", "camelkafkaoverridetopic", "other", True),
        ("jms:out", "CAMELJMSDESTINATIONNAME", "other", True),
        ("jms:out", "CamelJmsDestination", "${header.JMSReplyTo}", True),
        ("jms:out", "JMSCorrelationID", "1", False),
        ("file:out", "CamelFileName", "../other/a.txt", True),
        ("ftp://{{host}}/out", "camelfilename", "/etc/${body[id]}", True),
        ("sftp://{{host}}/out", "CamelFileName", "other/a.txt", True),
        ("sftp://{{host}}/out/*", "CamelFileName", "${date:now:yyyy}/a.txt", False),
        ("sftp://{{host}}/out", "CamelFileName", "${date:now:yyyy/MM}.txt", False),
        ("sftp://{{host}}/out?fileName=a.txt", "CamelOverruleFileName", "b.txt", True),
        ("aws2-s3:scans", "CamelAwsS3OverrideBucketName", "other", True),
        ("aws2-s3:scans", "CamelAwsS3Operation", "deleteObject", True),
        ("aws2-s3:scans", "CamelAwsS3Key", "${body[id]}.pdf", False),
        ("aws2-s3:scans?keyName=a.pdf", "CamelAwsS3Key", "b.pdf", True),
        ("spring-rabbitmq:orders?routingKey=new", "CamelSpringRabbitmqRoutingOverrideKey", "old", True),
        ("spring-rabbitmq:orders?routingKey=*", "CamelSpringRabbitmqRoutingOverrideKey", "${body[a]}", False),
        ("spring-rabbitmq:orders", "CamelSpringRabbitmqExchangeOverrideName", "other", True),
        ("paho:out", "CamelPahoOverrideTopic", "other", True),
        ("paho-mqtt5:out/*", "CamelPahoMqtt5OverrideTopic", "out/${body[room]}", False),
        ("paho-mqtt5:out", "CamelPahoMqtt5Qos", "0", True),
        (MONGO, "CamelMongoDbCollection", "other", True),
        (MONGO, "CamelMongoDbDatabase", "other", True),
        (MONGO, "CamelMongoDbOperation", "remove", True),
        (MONGO, "CamelMongoDbUpsert", "true", False),
        ("sql:insert into t values (1)", "CamelSqlQuery", "delete from t", True),
        (HTTP, "CamelRestHttpUri", "http://other/invoices", True),
        (HTTP, "CamelHttpQuery", "dryRun=true", True),
        (HTTP, "CamelHttpMethod", "DELETE", True),
        (HTTP, "CamelHttpMethod", "PUT", False),
    ],
)
def test_review_rejects_header_that_overrides_sink(tmp_path, project, sink, name, value, is_refused):
    route = build_route("file:in", build_header(name, value), build_send(sink.replace("*", "a")))
    severities = list_severities(tmp_path, build_design("file:in", sink, project=project), route)
    assert severities == (["important"] if is_refused else [])


@pytest.mark.parametrize(
    ("steps", "is_refused"),
    [
        (["setHeaders: {headers: [{name: Subject, constant: a}, {name: Bcc, constant: b}]}"], True),
        ([build_header("{{name:Cc}}", "b")], True),
        ([build_header("${body[name]}", "b")], True),
        ([build_header("X-${body[name]}", "b")], False),
        ([f"filter: {{simple: 'true', steps: [{{{SET_TO}}}]}}"], True),
        ([SET_TO, "removeHeader: {name: to}"], False),
        ([SET_TO, "removeHeaders: {pattern: '*'}"], False),
        ([SET_TO, "removeHeaders: {pattern: '*', excludePattern: To}"], True),
        ([SET_TO, "filter: {simple: 'true', steps: [{removeHeader: {name: To}}]}"], True),
        ([SET_TO, "removeHeader: {name: To, disabled: true}"], True),
        ([f"filter: {{simple: 'true', steps: [{{{SET_TO}}}, {{stop: {{}}}}]}}"], False),
        (["to: direct:inner"], True),
    ],
)
def test_review_follows_header_through_steps(tmp_path, steps, is_refused):
    route = build_route("file:in", *steps, build_send(MAIL)) + build_route("direct:inner", SET_TO, route_id="inner")
    assert list_severities(tmp_path, build_design("file:in", MAIL), route) == (["important"] if is_refused else [])


@pytest.mark.parametrize(("expected", "severities"), [("a@example.com", []), ("'@absent@'", ["important"])])
def test_review_accepts_header_that_examples_expect(tmp_path, expected, severities):
    example = f"{{name: mails, given: {{body: a}}, expect: {{out: {{body: a, headers: {{cc: {expected}}}}}}}}}"
    route = build_route("file:in", build_header("Cc", "${body}"), build_send(MAIL))
    assert list_severities(tmp_path, build_design("file:in", MAIL, examples=[example]), route) == severities


def test_review_follows_header_into_called_flow(tmp_path):
    caller = format_flow_text("order-intake", extra_keys="calls: [order-mail]\n")
    design = parse_design(format_design_text(caller, format_flow_text("order-mail", source="direct:mail", to=MAIL)))
    called = build_route("direct:mail", build_send(MAIL), route_id="order-mail")
    write_files(tmp_path, {design.flows["order-mail"].route_file: called})
    assert list_severities(tmp_path, design, build_route("kafka:in", SET_TO, "to: direct:mail")) == ["important"]


@pytest.mark.parametrize(
    ("project", "source", "sink", "given", "steps", "expected"),
    [
        (OLD_CAMEL, "kafka:in", MAIL, "{body: a}", [], ["suggestion"]),
        (OLD_CAMEL, "kafka:in", MAIL, "{body: a, headers: {bcc: b@example.com}}", [], ["important"]),
        (OLD_CAMEL, "kafka:in", MAIL, "{body: a}", ["removeHeaders: {pattern: 'To|Cc|Bcc'}"], []),
        (OLD_CAMEL, "kafka:in", MAIL, "{body: a}", ["removeHeader: {name: To}"], ["suggestion"]),
        (OLD_CAMEL, "file:in", MAIL, "{body: a}", [], []),
        ("", "kafka:in", MAIL, "{body: a}", [], []),
        (OLD_CAMEL, "platform-http:/orders", "kafka:out", "{body: a}", [], ["suggestion"]),
        (OLD_CAMEL, "kafka:in", "kafka:out", "{body: a}", [], []),
        ("", "platform-http:/orders", "kafka:out", "{body: a}", [], []),
    ],
)
def test_review_reports_inbound_header_that_sink_honours(tmp_path, project, source, sink, given, steps, expected):
    example = f"{{name: passes, given: {given}, expect: {{out: {{body: a}}}}}}"
    design = build_design(source, sink, examples=[example], project=project)
    assert list_severities(tmp_path, design, build_route(source, *steps, build_send(sink))) == expected
