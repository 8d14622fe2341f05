"""Options that a route adds to the design's endpoints."""

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.defaults.model import KafkaPosition
from camel_kit_review.flow_review import review_flow
from tests.support import write_files
from tests.support.reviews import EXAMPLE, ROUTE_FILE, build_design, build_route, build_send, review_route

HTTP = "http://{{host}}/invoices"
FILE_EXAMPLE = "{name: copies, given: {file: a.txt, body: a}, expect: {out: {file: a.txt, body: a}}%s}"
NOT_FOUND = "{name: unknown, given: {body: a}, replies: {out: {status: 404}}, expect: {out: {body: a}}}"
OUTAGE = "{name: outage, given: {body: a}, replies: {out: {status: 503}}, expect: {out: {body: a}, error: true}}"
ON_ERROR = "onError: {retries: 0}\n"


def list_messages(root, design, route):
    return [finding.message for finding in review_route(root, design, route, "spec-option", "spec-sink", "spec-source")]


def append_query(uri, query):
    return f"{uri}{'&' if '?' in uri else '?'}{query}"


def assert_refused_only_if(is_refused, query, messages):
    assert len(messages) == int(is_refused), messages
    assert all(f"adds {query.partition('=')[0]}" in message for message in messages)


@pytest.mark.parametrize(
    ("sink", "query", "is_refused"),
    [
        (HTTP, "throwExceptionOnFailure=false", True),
        (HTTP, "throw-exception-on-failure={{off}}", True),
        (HTTP, "throwExceptionOnFailure={{env:STRICT:false}}", True),
        (HTTP, "throwExceptionOnFailure=true", False),
        (HTTP, "okStatusCodeRange=200-599", True),
        (HTTP, "proxyHost=other", True),
        (HTTP, "followRedirects=true", True),
        (HTTP, "httpClient.proxy=#other", True),
        (HTTP, "dryRun=true", True),
        (f"{HTTP}/*", "verbose=true", False),
        (HTTP, "httpMethod=DELETE", True),
        (HTTP, "httpMethod=POST&bridgeEndpoint=true&responseTimeout=2000", False),
        (HTTP, "responseTimeout=0", True),
        ("netty-http:http://{{host}}/a", "sync=false", True),
        ("file:out", "fileExist=Ignore", True),
        ("file:out", "fileExist=Append", True),
        ("file:out", "fileExist=Override&charset=UTF-8&tempPrefix=.", False),
        ("file:out", "fileName=latest.txt", True),
        ("file:out", "fileName=${date:now:yyyyMMdd}.txt", True),
        ("file:out", "fileName=../${exchangeId}", True),
        ("file:out", "fileName=other/${exchangeId}", True),
        ("file:out", "fileName=${exchangeId}.json", False),
        ("file:out", "jailStartingDirectory=false", True),
        ("sftp://{{host}}/out", "fileExist=Ignore", True),
        ("sftp://{{host}}/out", "binary=true", False),
        ("seda:out", "discardWhenFull=true", True),
        ("seda:out", "discardIfNoConsumers=true", True),
        ("seda:out", "blockWhenFull=true", False),
        ("direct:out", "failIfNoConsumers=false", True),
        ("kafka:out", "requestRequiredAcks=0", True),
        ("kafka:out", "brokers=other:9092", True),
        ("kafka:out", "requestRequiredAcks=all&compressionCodec=gzip", False),
        ("jms:out", "timeToLive=5", True),
        ("jms:out", "deliveryPersistent=false", True),
        ("smtp://{{host}}?to=a@example.com", "bcc=b@example.com", True),
        ("sql:insert into t values (1)", "useMessageBodyForSql=true", True),
    ],
)
def test_review_rejects_added_sink_option_unless_harmless(tmp_path, sink, query, is_refused):
    route = build_route("kafka:in", build_send(append_query(sink.replace("*", "1"), query)))
    assert_refused_only_if(is_refused, query, list_messages(tmp_path, build_design(sink=sink), route))


@pytest.mark.parametrize(
    ("source", "query", "example", "is_refused"),
    [
        ("file:in", "delete=true", FILE_EXAMPLE % "", True),
        ("file:in", "delete=true", FILE_EXAMPLE % ", filesAfter: []", False),
        ("file:in", "noop=true", FILE_EXAMPLE % "", True),
        ("file:in", "move=done", FILE_EXAMPLE % "", True),
        ("file:in", "move=done", FILE_EXAMPLE % ", filesAfter: [done/a.txt]", False),
        ("file:in", "moveFailed=failed", FILE_EXAMPLE % ", filesAfter: [done/a.txt]", True),
        ("file:in", "include=.*[.]txt", FILE_EXAMPLE % "", True),
        ("file:in", "exclude=.*[.]csv", FILE_EXAMPLE % "", True),
        ("file:in", "antInclude=*.txt", FILE_EXAMPLE % "", True),
        ("file:in", "fileName=a.txt", FILE_EXAMPLE % "", True),
        ("file:in", "repeatCount=1", FILE_EXAMPLE % "", True),
        ("file:in", "initialDelay=999999999", FILE_EXAMPLE % "", True),
        ("file:in", "delay=1000&sortBy=file:name&charset=UTF-8", FILE_EXAMPLE % "", False),
        (
            "file:in",
            "includeExt=txt",
            "{name: b, given: [{file: a.txt}, {file: b.tmp}], expect: {out: {body: a}}}",
            False,
        ),
        (
            "file:in",
            "exclude=.*tmp",
            "{name: b, given: [{file: a.txt}, {file: b.tmp}], expect: {out: {body: a}}}",
            False,
        ),
        ("sftp://{{host}}/in", "delete=true", FILE_EXAMPLE % "", True),
        ("kafka:in", "autoOffsetReset=earliest&breakOnFirstError=true", EXAMPLE, False),
        ("kafka:in", "autoOffsetReset=latest", EXAMPLE, True),
        ("kafka:in", "breakOnFirstError=false", EXAMPLE, True),
        ("kafka:in", "topicIsPattern=true", EXAMPLE, True),
        ("seda:in", "purgeWhenStopping=true", EXAMPLE, True),
        ("platform-http:/orders", "httpMethodRestrict=POST", EXAMPLE, False),
        ("jms:in", "selector=type%3D1", EXAMPLE, True),
        ("timer:tick", "repeatCount=1", EXAMPLE, True),
    ],
)
def test_review_rejects_added_source_option_unless_covered_by_examples(tmp_path, source, query, example, is_refused):
    route = build_route(append_query(source, query), build_send("file:out"))
    design = build_design(source, "file:out", examples=[example])
    assert_refused_only_if(is_refused, query, list_messages(tmp_path, design, route))


@pytest.mark.parametrize(
    "steps",
    [
        ["to: {uri: 'file:out', parameters: {fileExist: Ignore}}"],
        ["toD: {uri: file, parameters: {directoryName: out, fileExist: Ignore}}"],
        ["setHeader: {name: mode, constant: Ignore}", "toD: 'file:out?fileExist=${header.mode}'"],
        ["recipientList: {constant: 'file:out?fileExist=Ignore'}"],
    ],
)
def test_review_rejects_added_option_in_any_notation(tmp_path, steps):
    messages = list_messages(tmp_path, build_design(sink="file:out"), build_route("kafka:in", *steps))
    assert_refused_only_if(True, "fileExist", messages)


@pytest.mark.parametrize(
    ("producer", "consumer", "expected"),
    [
        ("seda:inner?discardWhenFull=true", "seda:inner", "discardWhenFull"),
        ("seda:inner", "seda:inner?purgeWhenStopping=true", "purgeWhenStopping"),
    ],
)
def test_review_rejects_discard_option_on_inner_endpoint(tmp_path, producer, consumer, expected):
    route = build_route("kafka:in", build_send(producer)) + build_route(
        consumer, "to: kafka:out", route_id="order-inner"
    )
    assert_refused_only_if(True, expected, list_messages(tmp_path, build_design(), route))


@pytest.mark.parametrize(
    ("query", "examples", "more", "step", "is_refused"),
    [
        ("okStatusCodeRange=200-299,404", [NOT_FOUND], ON_ERROR, "log: a", False),
        ("okStatusCodeRange=200-499", [NOT_FOUND, OUTAGE], ON_ERROR, "log: a", True),
        ("throwExceptionOnFailure=false", [NOT_FOUND], ON_ERROR, "log: a", True),
        ("throwExceptionOnFailure=false", [NOT_FOUND], "", "log: a", True),
        ("throwExceptionOnFailure=false", [NOT_FOUND, OUTAGE], ON_ERROR, "log: a", False),
        ("throwExceptionOnFailure=false", [NOT_FOUND], ON_ERROR, "validate: {simple: '${header.a} < 500'}", False),
        ("throwExceptionOnFailure=false", [NOT_FOUND], "", "filter: {simple: '${header.a} == 200'}", False),
    ],
)
def test_review_accepts_status_option_when_examples_need_it(tmp_path, query, examples, more, step, is_refused):
    route = build_route("kafka:in", build_send(f"{HTTP}?{query}"), step)
    design = build_design(sink=HTTP, examples=examples, more=more)
    assert_refused_only_if(is_refused, query, list_messages(tmp_path, design, route))


@pytest.mark.parametrize(
    ("uri", "is_refused"),
    [
        ("sftp://shop:{{env:PW}}@{{host}}/out", False),
        ("sftp://shop@{{host}}/out?password=RAW({{env:PW}})", False),
        ("sftp://shop@{{host}}/out?password=RAW({{env:OTHER}})", True),
        ("sftp://shop:{{env:OTHER}}@{{host}}/out", True),
        ("sftp://other:{{env:PW}}@{{host}}/out", True),
    ],
)
def test_review_accepts_designed_password_in_either_position(tmp_path, uri, is_refused):
    design = build_design(sink="sftp://shop:{{env:PW}}@{{host}}/out")
    assert bool(list_messages(tmp_path, design, build_route("kafka:in", build_send(uri)))) is is_refused


@pytest.mark.parametrize(("chosen_reset", "is_refused"), [("earliest", True), ("latest", False), (None, False)])
def test_review_accepts_latest_offset_only_when_run_chose_it(tmp_path, chosen_reset, is_refused):
    source = (
        "kafka:in?groupId=shop.order-intake&autoOffsetReset=latest&breakOnFirstError=true"
        "&autoCommitEnable=false&allowManualCommit=true"
    )
    write_files(tmp_path, {ROUTE_FILE: build_route(source, "to: kafka:out")})
    position = chosen_reset and KafkaPosition(frozenset({"in"}), "shop.order-intake", chosen_reset)
    findings = review_flow(tmp_path, build_design(), "order-intake", create_context(tmp_path), position)
    assert_refused_only_if(is_refused, "autoOffsetReset", [finding.message for finding in findings])


def test_review_rejects_status_option_that_only_another_flow_proves(tmp_path):
    other = f"id: order-other\ndescription: Post it\nfrom: kafka:other\nto: {{out: '{HTTP}'}}\nexamples: [{OUTAGE}]\n"
    design = parse_design(f"{build_design(sink=HTTP, more=ON_ERROR).text}\n```yaml flow\n{other}```\n")
    route = build_route("kafka:in", build_send(f"{HTTP}?throwExceptionOnFailure=false"))
    assert_refused_only_if(True, "throwExceptionOnFailure", list_messages(tmp_path, design, route))


def test_review_accepts_option_from_design_steps(tmp_path):
    step = build_send("file:out?fileExist=Ignore")
    design = build_design(sink="file:out", more=f"steps: [{{{step}}}]\n")
    assert list_messages(tmp_path, design, build_route("kafka:in", step)) == []


@pytest.mark.parametrize(
    ("group", "prose", "other_source", "is_refused"),
    [
        ("shop", "Copy, as consumer group shop.", "kafka:other?groupId=shop", False),
        ("billing", "Read as consumer group `billing`.", "timer:tick", False),
        ("order-intake-v1", "Some prose.", "timer:tick", False),
        ("billing", "The billing team reads it too.", "timer:tick", True),
        ("shop", "Copy, as consumer group shop.", "kafka:in?groupId=shop", True),
        ("shop-${uuid}", "Some prose.", "timer:tick", True),
    ],
)
def test_review_accepts_group_id_from_design_unless_shared(tmp_path, group, prose, other_source, is_refused):
    write_files(tmp_path, {"src/main/resources/camel/own.yaml": build_route(other_source, "log: a", route_id="own")})
    route = build_route(f"kafka:in?groupId={group}", "to: kafka:out")
    assert_refused_only_if(is_refused, "groupId", list_messages(tmp_path, build_design(prose=prose), route))


@pytest.mark.parametrize(
    ("step_name", "keys", "option"),
    [
        ("toD", "uri: 'kafka:out'", "ignoreInvalidEndpoint"),
        ("recipientList", "constant: 'kafka:out'", "ignoreInvalidEndpoints"),
        ("aggregate", "completionSize: 2, steps: [{to: 'kafka:out'}]", "ignoreInvalidCorrelationKeys"),
        ("aggregate", "completionSize: 2, steps: [{to: 'kafka:out'}]", "discardOnAggregationFailure"),
    ],
)
def test_step_option_that_discards_a_failed_message_must_be_in_the_design(tmp_path, step_name, keys, option):
    def list_error_messages(design, step):
        findings = review_route(tmp_path, design, build_route("kafka:in", step), "spec-error-handling")
        return [finding.message for finding in findings]

    enabled_step = f"{step_name}: {{{keys}, {option}: true}}"
    expected = f"with `{option}`, {step_name} discards a message instead of failing"
    assert list_error_messages(build_design(), enabled_step) == [expected]
    assert list_error_messages(build_design(), enabled_step.replace("true", "false")) == []
    assert list_error_messages(build_design(more=f"steps:\n  - {enabled_step}\n"), enabled_step) == []


@pytest.mark.parametrize(
    ("flow_keys", "expected"),
    [("", ["sample discards messages"]), ("delivery: at-most-once\n", []), ("steps: [{sample: {}}]\n", [])],
)
def test_sample_step_must_be_allowed_by_the_design(tmp_path, flow_keys, expected):
    route = build_route("kafka:in", "sample: {samplePeriod: 1s}", "to: kafka:out")
    findings = review_route(tmp_path, build_design(more=flow_keys), route, "spec-error-handling")
    assert [finding.message for finding in findings] == expected
