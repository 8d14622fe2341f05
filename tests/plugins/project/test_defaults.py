"""The defaults that a route gets, with no JVM."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_design.delivery import accepts_loss
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.defaults.components.kafka import is_in_commit_step
from camel_kit_project.defaults.design_errors import find_violations
from camel_kit_project.defaults.guarantees import describe_database, describe_delivery
from camel_kit_project.defaults.report import list_flow_defaults
from camel_kit_project.serialization.sources import DESERIALIZER_CLASS, SERIALIZER_CLASS
from camel_kit_routes.parsers.yaml.source_tree import get_yaml_root
from camel_kit_syntax.yaml_editor import YamlEditor
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from camel_kit_syntax.yaml_writer import dump_yaml
from camel_kit_verify.mutation.mutants import generate_mutants
from tests.support import write_files
from tests.support.defaults import FLOW_ID, format_design, format_flow, format_route, open_defaults

KAFKA = {
    "groupId": "shop.order-relay",
    "autoOffsetReset": "earliest",
    "breakOnFirstError": "true",
    "autoCommitEnable": "false",
    "allowManualCommit": "true",
}
READ_LOCK = {"readLock": "changed", "readLockMinLength": "0"}
LOCAL_LOCK = READ_LOCK | {"readLockMinAge": "10000"}
REMOTE_LOCK = READ_LOCK | {"readLockMinAge": "30000"}
REMEMBERED = {
    "idempotentRepository": "#order-relay-processed-files",
    "idempotentKey": "${file:name}-${file:size}-${file:modified}",
    "idempotentEager": "false",
}
TIMEOUTS = {"connectTimeout": "10000", "responseTimeout": "30000"}
TEMPORARY_FILE = {"tempFileName": ".${exchangeId}.part"}
CHARSET = {"contentType": "text/plain;charset=UTF-8"}
MAIL_DECODING = {"mimeDecodeHeaders": "true", "decodeFilename": "true"}
BYTES = "org.apache.kafka.common.serialization.ByteArray"
PDF = {"bodyBase64": "JVBERi0xLjcKJeLjz9MK"}
MEMORY = "org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository"
PLAIN_BEAN = {"name": "seen", "type": MEMORY}
CONFIGURED_BEAN = PLAIN_BEAN | {"properties": {"cacheSize": 10}}
USER_ROUTE = {"src/main/java/Own.java": 'class Own extends RouteBuilder { { from("timer:a").to("http://x"); } }'}


def patch_route(root, design, route):
    """Return the scope of the patched `route`, after checking that it is valid and that a second patch is a no-op."""
    defaults = open_defaults(root, design)
    flow = defaults.design.flows[FLOW_ID]
    text = defaults.patch_route(flow, route)
    scope = defaults.create_scope(flow, text)
    assert scope.usage.problems == []
    assert defaults.patch_route(flow, text) == text
    return scope


def get_added_options(root, source="direct:start", sink="log:out", *, step="to", project=None, **keys):
    """Return the options that the source and the sink gain."""
    design = format_design(format_flow(source, sink, **keys), **(project or {}))
    scope = patch_route(root, design, format_route(source, f"{step}: {json.dumps(sink)}"))
    return [
        dict(scope.parse_uri(endpoint.uri_text).options.items() - scope.parse_uri(text).options.items())
        for endpoint, text in zip(scope.usage.endpoints, (source, sink), strict=True)
    ]


def build_examples(given=None, expected=None):
    return [{"name": "one", "given": given or {"body": "a"}, "expect": {"out": expected or {"body": "a"}}}]


@pytest.mark.parametrize("version", ["4.22.3", "4.17.0"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("kafka:orders", KAFKA),
        ("kafka:orders?group-id=mine", {name: KAFKA[name] for name in KAFKA.keys() - {"groupId"}}),
        ("kafka:a?groupId=g&autoOffsetReset=latest&allowManualCommit=true", {"breakOnFirstError": "true"}),
        ("file:in", LOCAL_LOCK),
        ("file:in?readLock=changed", {"readLockMinLength": "0", "readLockMinAge": "10000"}),
        ("file:in?sortBy=file:name", LOCAL_LOCK | {"readLockTimeout": "20000"}),
        ("file:in?sortBy=file:name&readLockTimeout=5000", LOCAL_LOCK),
        ("sftp://host/in?delete=true&sortBy=file:name", REMOTE_LOCK | {"readLockTimeout": "40000"}),
        ("file:in?readLock=rename", {}),
        ("file:.?readLock=rename", {"includeHiddenDirs": "true"}),
        ("file:.?readLock=rename&recursive=true", {}),
        ("file:in?doneFileName=done", {}),
        ("file:in?noop=true", LOCAL_LOCK | REMEMBERED | {"readLockMarkerFile": "false"}),
        ("file:in?noop=true&idempotent=false&readLock=none", {}),
        ("sftp://host/in", REMOTE_LOCK | {"move": ".camel"}),
        ("sftp://host/in?moveFailed=error", REMOTE_LOCK | {"move": ".camel"}),
        ("sftp://host/in?delete=true", REMOTE_LOCK),
        ("sftp://host/in?noop=true", REMOTE_LOCK | REMEMBERED),
        ("azure-files://account/share", REMOTE_LOCK | {"move": ".camel"}),
        ("smb:host/share", REMOTE_LOCK | {"move": ".camel"}),
        ("ftp://host/in?move=done", READ_LOCK | {"readLockCheckInterval": "5000"}),
        ("ftps://host/in", READ_LOCK | {"readLockCheckInterval": "5000", "move": ".camel"}),
        ("jms:queue:a", {"acknowledgementModeName": "CLIENT_ACKNOWLEDGE"}),
        ("amqp:queue:a", {"acknowledgementModeName": "CLIENT_ACKNOWLEDGE"}),
        ("sjms2:queue:a", {"acknowledgementMode": "CLIENT_ACKNOWLEDGE"}),
        ("jms:queue:a?transacted=true", {}),
        ("imaps://host", MAIL_DECODING | {"handleFailedMessage": "true"}),
        ("pop3://host", MAIL_DECODING | {"handleFailedMessage": "true"}),
        ("imap://host?handleFailedMessage=false", MAIL_DECODING),
        ("timer:tick", {}),
    ],
)
def test_source_gets_defaults_where_design_is_silent(tmp_path, source, expected, version):
    assert get_added_options(tmp_path, source, project={"camelVersion": version})[0] == expected


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_mail_source_handles_failed_messages_on_each_runtime(tmp_path, runtime):
    source_options, _ = get_added_options(tmp_path, "imap://host", project={"runtime": runtime})
    assert source_options == MAIL_DECODING | {"handleFailedMessage": "true"}


@pytest.mark.parametrize(
    ("step", "sink", "expected"),
    [
        ("to", "http://host/a", TIMEOUTS),
        ("to", "https://host/a?responseTimeout=2000", {"connectTimeout": "10000"}),
        ("to", "http://host/a?soTimeout=90000&httpClient.connectTimeout=1", {}),
        ("toD", "http://host/${header.a}", {f"httpClient.{name}": value for name, value in TIMEOUTS.items()}),
        ("to", "{{env:PARTNER_URL:http://host/a}}", TIMEOUTS),
        ("to", "http://host/a?oauth2TokenEndpoint=http://host/token", TIMEOUTS | {"oauth2CacheTokens": "true"}),
        ("to", "http://host/a?oauth2TokenEndpoint=http://host/token&oauth2CacheTokens=false", TIMEOUTS),
        ("to", "cxf://http://host/a", {"dataFormat": "PAYLOAD"}),
        ("to", "cxf://http://host/a?serviceClass=shop.Prices", {}),
        ("to", "netty-http:http://host/a", {"connectTimeout": "10000", "requestTimeout": "30000"}),
        ("to", "vertx-http:http://host/a", {"connectTimeout": "10000", "timeout": "30000"}),
        ("to", "rest:get:a?producerComponentName=vertx-http", {"connectTimeout": "10000", "timeout": "30000"}),
        ("to", "rest:get:a?host=h", {}),
        ("to", "file:out", TEMPORARY_FILE | {"eagerDeleteTargetFile": "false"}),
        ("to", "file:out?fileExist=Fail", TEMPORARY_FILE),
        ("to", "file:out?fileExist=Append", {}),
        ("toD", "file:out/${header.a}", {}),
        ("to", "sftp://host/out", {}),
        ("to", "kafka:out", {}),
        ("to", "smtp://host?to=a@example.com", CHARSET),
        ("to", "smtps://host?contentType=text/html", {"useHeaderRecipients": "true"}),
    ],
)
def test_sink_gets_defaults_where_design_is_silent(tmp_path, step, sink, expected):
    assert get_added_options(tmp_path, sink=sink, step=step)[1] == expected


@pytest.mark.parametrize("is_user_property", [False, True])
def test_component_property_wins_over_default(tmp_path, is_user_property):
    properties = {"camel.component.kafka.group-id": "mine", "camel.component.http.responseTimeout": "5"}
    lines = "".join(f"{key}={value}\n" for key, value in properties.items())
    write_files(tmp_path, {"src/main/resources/application.properties": lines if is_user_property else ""})
    project = {} if is_user_property else {"properties": properties}
    source, sink = get_added_options(tmp_path, "kafka:a", "http://host/a", project=project)
    assert (source.keys(), sink) == (KAFKA.keys() - {"groupId"}, {"connectTimeout": "10000"})


def test_defaults_follow_uri_from_placeholder(tmp_path):
    project = {"properties": {"source": "kafka:a?brokers=b:1", "sink": "http://host/a"}}
    assert get_added_options(tmp_path, "{{source}}", "{{sink}}", project=project) == [KAFKA, TIMEOUTS]


@pytest.mark.parametrize(
    ("source", "expected"),
    [("kafka:a", {"groupId": "shop.order-relay"}), ("file:in", {}), ("jms:a", {}), ("sftp://h/in", {"move": ".camel"})],
)
def test_at_most_once_gets_no_default_against_loss(tmp_path, source, expected):
    assert get_added_options(tmp_path, source, delivery="at-most-once")[0] == expected


@pytest.mark.parametrize(("other", "expected"), [("at-most-once", True), ("at-least-once", False)])
def test_called_flow_accepts_loss_only_if_all_callers_do(tmp_path, other, expected):
    callers = (
        format_flow(f"kafka:{index}", id=f"caller-{index}", calls=[FLOW_ID], delivery=delivery)
        for index, delivery in enumerate(("at-most-once", other))
    )
    design = open_defaults(tmp_path, format_design(format_flow(f"direct:{FLOW_ID}"), *callers)).design
    assert accepts_loss(design, design.flows[FLOW_ID]) is expected


@pytest.mark.parametrize(
    ("source", "sink", "keys", "expected"),
    [
        ("jms:in", "jms:out", {}, "true"),
        ("amqp:in", "jms:out", {"delivery": "at-most-once"}, "true"),
        ("jms:in", "kafka:out", {}, None),
        ("jms:in?replyTo=answers", "jms:out", {}, None),
        ("jms:in", "jms:out", {"steps": [{"to": "jms:out"}]}, None),
        ("jms:in", "jms:out", {"description": "Answer at JMSReplyTo"}, None),
        ("jms:in", "jms:out", {"description": "Answer at the sender's reply-to queue"}, None),
        ("jms:in", "jms:out", {"description": "A request/reply service"}, None),
        (
            "jms:in",
            "jms:out",
            {"examples": [build_examples()[0] | {"given": {"headers": {"JMSReplyTo": "a"}}}]},
            "true",
        ),
        ("jms:in", "jms:out", {"description": "One-way, not request-reply"}, "true"),
        ("jms:in", "jms:out", {"description": "Ignore any `JMSReplyTo`"}, "true"),
        ("jms:in", "jms:out", {"examples": [build_examples()[0] | {"expect": {"reply": {"body": "a"}}}]}, None),
    ],
)
def test_jms_source_ignores_reply_to_only_in_one_way_flow_with_jms_sink(tmp_path, source, sink, keys, expected):
    assert get_added_options(tmp_path, source, sink, **keys)[0].get("disableReplyTo") == expected


def test_adopted_jms_route_keeps_reply_to(tmp_path):
    defaults = open_defaults(tmp_path, format_design(format_flow("jms:in", "jms:out", routeFile="relay.camel.yaml")))
    route = format_route("jms:in", "to: jms:out")
    assert defaults.patch_route(defaults.design.flows[FLOW_ID], route) == route


def test_called_jms_flow_keeps_reply_to(tmp_path):
    caller = format_flow("direct:ask", "log:out", id="order-ask", calls=[FLOW_ID]).replace('"out"', '"asked"')
    design = format_design(format_flow("jms:in", "jms:out"), caller)
    scope = patch_route(tmp_path, design, format_route("jms:in", "to: jms:out"))
    assert scope.usage.endpoints[0].options.keys() == {"acknowledgementModeName"}


def test_binary_example_selects_byte_serializers(tmp_path):
    source, sink = get_added_options(tmp_path, "kafka:a", "kafka:b", examples=build_examples(PDF, PDF))
    assert (source["keyDeserializer"], source["valueDeserializer"]) == (DESERIALIZER_CLASS, f"{BYTES}Deserializer")
    assert sink == {"keySerializer": SERIALIZER_CLASS, "valueSerializer": f"{BYTES}Serializer"}
    source, sink = get_added_options(tmp_path, "ftp://h/a", "ftp://h/b", examples=build_examples(PDF, PDF))
    assert source["binary"] == sink["binary"] == "true"


@pytest.mark.parametrize(
    ("source", "step", "project", "expected_parts"),
    [
        ("kafka:a", "log: a", {}, ["key", "value"]),
        ("kafka:a", "setHeader: {name: CamelKafkaKey, constant: k}", {}, ["value"]),
        ("kafka:a", "setBody: {constant: a}", {}, []),
        ("kafka:a?batching=true", "log: a", {}, []),
        ("kafka:a?keyDeserializer=shop.KeyDeserializer", "log: a", {}, []),
        ("kafka:a", "log: a", {"properties": {"camel.component.kafka.value-serializer": "shop.Serializer"}}, []),
    ],
)
def test_forwarded_record_selects_generated_serializers(tmp_path, source, step, project, expected_parts):
    design = format_design(format_flow(source, "kafka:b"), **project)
    consumer, producer = patch_route(tmp_path, design, format_route(source, step, "to: kafka:b")).usage.endpoints
    assert producer.options == {f"{part}Serializer": SERIALIZER_CLASS for part in expected_parts}
    option_names = [name for name, value in consumer.options.items() if value == DESERIALIZER_CLASS]
    assert option_names == [f"{part}Deserializer" for part in expected_parts]


def test_file_passed_on_unchanged_selects_byte_serializer(tmp_path):
    assert get_added_options(tmp_path, "file:in", "kafka:b")[1] == {"valueSerializer": f"{BYTES}Serializer"}
    assert get_added_options(tmp_path, "file:in?charset=ISO-8859-1", "kafka:b")[1] == {}


@pytest.mark.parametrize(
    ("version", "expected"), [("4.22.3", {"useHeaderSubject": "true", "useHeaderRecipients": "true"}), ("4.17.0", {})]
)
def test_mail_uses_headers_that_examples_expect(tmp_path, version, expected):
    examples = build_examples(expected={"headers": {"Subject": "Hi", "To": "b@example.com", "From": "@absent@"}})
    options = get_added_options(
        tmp_path, sink="smtp://host?to=a@example.com", examples=examples, project={"camelVersion": version}
    )
    assert options[1] == CHARSET | expected


def test_mail_keeps_designed_recipient_when_only_worker_sets_header(tmp_path):
    sink = "smtp://host?to=a@example.com"
    headers = "setHeaders: {headers: [{name: To, constant: b@example.com}, {name: Subject, constant: Hi}]}"
    route = format_route("direct:start", headers, f"to: {sink}")
    options = patch_route(tmp_path, format_design(format_flow(sink=sink)), route).usage.endpoints[1].options
    assert options.keys() == {"to", "contentType", "useHeaderSubject"}


@pytest.mark.parametrize(
    ("sink", "expected"),
    [
        ("sftp://h/a?password={{pw}}&stepwise={{flag}}", "sftp://h/a?password=RAW({{pw}})&stepwise={{flag}}"),
        ("sftp://h/a?password={{env:X}}", "sftp://h/a?password=RAW({{env:X}})"),
        ("sftp://u:{{pw}}@h/a", "sftp://u@h/a?password=RAW({{pw}})"),
        (
            "jetty:http://h/a?code={{api.key}}&sig={{signature}}",
            "jetty:http://h/a?code=RAW({{api.key}})&sig=RAW({{signature}})",
        ),
        ("sftp://h/a?password=RAW({{pw}})", None),
        ("sftp://h/a?password=RAW{{{pw}}}", None),
        ("sftp://h/a?password={{wrapped}}", None),
        ("sftp://h/a?password={{?pw}}", None),
    ],
)
def test_secret_from_placeholder_is_wrapped_in_raw(tmp_path, sink, expected):
    properties = {"pw": "{{env:A}}", "api.key": "{{env:B}}", "signature": "{{env:SAS_TOKEN}}", "flag": "true"}
    design = format_design(format_flow(), properties=properties | {"wrapped": "RAW({{env:A}})"})
    scope = patch_route(tmp_path, design, format_route("direct:start", f"to: {json.dumps(sink)}"))
    assert scope.usage.endpoints[1].uri_text == (expected or sink)


@pytest.mark.parametrize(
    ("value", "is_wrapped"),
    [("${properties:api.key}", True), ("${env.API_KEY}", True), ("${env.REGION}", False), ("${routeId}", False)],
)
def test_secret_from_simple_function_is_wrapped_in_raw(tmp_path, value, is_wrapped):
    route = format_route("direct:start", f'toD: "http://h/a?code={value}"')
    scope = patch_route(tmp_path, format_design(format_flow()), route)
    assert scope.usage.endpoints[1].options["code"] == (f"RAW({value})" if is_wrapped else value)


def test_secret_in_uri_property_is_wrapped_in_raw(tmp_path, build):
    design = format_design(format_flow(sink="{{out}}"), properties={"out": "sftp://h/a?password={{env:PASSWORD}}"})
    build(design)
    assert read_project_properties(tmp_path)["out"] == "sftp://h/a?password=RAW({{env:PASSWORD}})"


@pytest.mark.parametrize("query", ["authPassword={{env:PASSWORD}}", "responseTimeout=2000"])
def test_dynamic_endpoint_is_not_optimised_when_option_would_be_altered(tmp_path, query):
    route = format_route("direct:start", f'toD: "http://host/${{header.a}}?{query}"')
    endpoint = patch_route(tmp_path, format_design(format_flow()), route).usage.endpoints[1]
    assert endpoint.element.get_text("allowOptimisedComponents") == "false"


def test_constant_enrich_is_not_optimised(tmp_path):
    route = format_route("direct:start", "enrich: {constant: 'http://host/a'}")
    endpoint = patch_route(tmp_path, format_design(format_flow()), route).usage.endpoints[1]
    assert "responseTimeout" in endpoint.options
    assert endpoint.element.get_text("allowOptimisedComponents") == "false"


def test_patch_keeps_comments_and_layout_of_every_notation(tmp_path):
    route = """\
# Relays orders.
- route:
    id: order-relay
    from:
      uri: kafka   # the source
      parameters:
        topic: 'orders'
      steps:
      - to: >-
          http://host/a

      - to: {uri: http://host/a, parameters: {authPassword: "{{env:PASSWORD}}"}}   # flow style
      - recipientList: {constant: "log:a, http://host/a"}
      - enrich:
          expression: {simple: {expression: &target 'http://host/${header.a}'}}
      - pollEnrich: {constant: "file:lookup"}
"""
    text = patch_route(tmp_path, format_design(format_flow("kafka:orders")), route).usage.text
    static = "http://host/a?connectTimeout=10000&responseTimeout=30000"
    head, _, tail = text.partition("      - onCompletion:\n")
    assert (
        head
        == route.partition("        topic")[0]
        + "".join(f'        {name}: "{value}"\n' for name, value in KAFKA.items())
        + "        topic: 'orders'\n      steps:\n"
    )
    assert tail.endswith(f"""\
      - to: "{static}"

      - to: {{uri: http://host/a, parameters: {{connectTimeout: "10000", responseTimeout: "30000", \
authPassword: "RAW({{{{env:PASSWORD}}}})"}}}}   # flow style
      - recipientList: {{constant: "log:a, {static}"}}
      - enrich:
          expression: {{simple: {{expression: &target "http://host/${{header.a}}?httpClient.connectTimeout=10000\
&httpClient.responseTimeout=30000"}}}}
      - pollEnrich: {{constant: "file:lookup"}}
""")


@pytest.mark.parametrize(
    "text", ["", "- route: [", "route: {}", "- route:\n    from:\n", "- from: {uri: 'kafka:a', steps: 1}"]
)
def test_patch_leaves_findings_of_broken_route_to_checker(tmp_path, text):
    defaults = open_defaults(tmp_path, format_design(format_flow("file:in")))
    assert defaults.patch_route(defaults.design.flows[FLOW_ID], text) == text


@pytest.mark.parametrize(
    ("source", "processor"), [("kafka:a", "kafka.ManualCommit"), ("kafka:a?batching=true", "kafka.BatchManualCommit")]
)
def test_commit_step_comes_first(tmp_path, source, processor):
    scope = patch_route(tmp_path, format_design(format_flow(source)), format_route(source, "to: log:out"))
    first, second = convert_to_data(get_yaml_root(scope.usage))[0]["route"]["from"]["steps"]
    assert first["onCompletion"]["steps"][0]["doTry"]["steps"][0]["process"]["ref"].endswith(processor)
    assert second == {"to": "log:out"}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (
            "aggregate: {completionSize: 2, aggregationStrategy: s, STEPS}",
            {"forceCompletionOnStop": True, "aggregationRepository": "order-relay-batches"},
        ),
        (
            "aggregate: {forceCompletionOnStop: false, optimisticLocking: true, aggregationStrategy: s, STEPS}",
            {},
        ),
        ("aggregate: {aggregationRepository: stored, aggregationStrategy: s, STEPS}", {}),
        ("idempotentConsumer: {idempotentRepository: seen, simple: a, STEPS}", {"eager": False}),
        ("idempotentConsumer: {idempotentRepository: seen, eager: true, simple: a, STEPS}", {}),
        (
            f"idempotentConsumer: {{idempotentRepository: '#class:{MEMORY}', simple: a, STEPS}}",
            {"eager": False, "idempotentRepository": "order-relay-processed-keys"},
        ),
    ],
)
def test_step_gets_defaults_where_it_is_silent(tmp_path, step, expected):
    step = step.replace("STEPS", "steps: [{to: log:out}]")
    design = format_design(format_flow(), beans=[CONFIGURED_BEAN])
    scope = patch_route(tmp_path, design, format_route("direct:start", step))
    [(name, written)] = convert_to_data(parse_yaml(step)).items()
    assert convert_to_data(get_yaml_root(scope.usage))[-1]["route"]["from"]["steps"] == [{name: written | expected}]
    repository = expected.get("idempotentRepository") or expected.get("aggregationRepository")
    assert set(scope.usage.beans) == ({repository, f"{repository}-path"} if repository else set())


@pytest.mark.parametrize(
    ("reference", "arguments", "is_replaced"),
    [
        ("seen", {}, True),
        ("#seen", {}, True),
        (f"#class:{MEMORY}", {}, True),
        ("seen", {"other_step": {"log": "seen before"}}, True),
        ("seen", {"bean": CONFIGURED_BEAN}, False),
        ("seen", {"output_count": 2}, False),
        ("seen", {"own_step": {"to": "bean:seen?method=clear"}}, False),
        ("seen", {"own_step": {"bean": {"ref": "seen", "method": "clear"}}}, False),
        ("seen", {"other_step": {"idempotentConsumer": {"idempotentRepository": "seen", "simple": "a"}}}, False),
    ],
)
def test_designed_memory_repository_is_replaced_unless_design_depends_on_it(
    tmp_path, reference, arguments, is_replaced
):
    duplicate_filter = {"idempotentRepository": reference, "simple": "${body}", "steps": [{"to": "log:out"}]}
    steps = [arguments.get("own_step", {"log": "a"}), {"idempotentConsumer": duplicate_filter}]
    example = {
        "name": "restart",
        "given": [{"body": "a"}, {"restart": True}, {"body": "a"}],
        "expect": {"out": {"body": "a", "times": arguments.get("output_count", 1)}},
    }
    design = format_design(
        format_flow(steps=steps, examples=[example]),
        format_flow("direct:other", id="order-audit", steps=[arguments.get("other_step", {"to": "log:out"})]),
        beans=[arguments.get("bean", PLAIN_BEAN)],
    )
    scope = patch_route(tmp_path, design, format_route("direct:start", *map(json.dumps, steps)))
    assert ("order-relay-processed-keys" in scope.usage.beans) is is_replaced


def test_worker_error_handler_gets_redelivery_defaults(tmp_path):
    channel = "{deadLetterUri: 'file:dead', redeliveryPolicy: {maximumRedeliveries: 2}}"
    handler = f"- errorHandler: {{deadLetterChannel: {channel}}}\n"
    scope = patch_route(tmp_path, format_design(format_flow()), handler + format_route("direct:start", "to: log:out"))
    assert convert_to_data(get_yaml_root(scope.usage))[0]["errorHandler"]["deadLetterChannel"] == {
        "deadLetterUri": "file:dead?tempFileName=.${exchangeId}.part&eagerDeleteTargetFile=false",
        "deadLetterHandleNewException": False,
        "redeliveryPolicy": {
            "maximumRedeliveries": 2,
            "retryAttemptedLogLevel": "WARN",
            "allowRedeliveryWhileStopping": False,
        },
    }


def test_http_retries_are_disabled_on_endpoint_when_user_has_routes(tmp_path, build):
    write_files(tmp_path, USER_ROUTE)
    options = get_added_options(tmp_path, sink="http://host/a")[1]
    assert options == TIMEOUTS | {"httpClient.retryStrategy": "#order-relay-no-http-retries"}
    build(format_design(format_flow(sink="http://host/a")))
    assert not [key for key in read_project_properties(tmp_path) if key.startswith("camel.component.")]


def test_shared_property_stays_when_user_adds_routes(tmp_path, build):
    design = format_design(format_flow(sink="http://host/a"))
    build(design)
    write_files(tmp_path, USER_ROUTE)
    build(design)
    assert read_project_properties(tmp_path)["camel.component.http.automatic-retries-disabled"] == "true"


@pytest.mark.parametrize(("user_code", "expected"), [('from("timer:a")', "false"), ('rest("/a")', None)])
def test_inline_routes_is_not_set_when_user_has_rest_routes(tmp_path, build, user_code, expected):
    write_files(tmp_path, {"src/main/java/Own.java": f"class Own extends RouteBuilder {{ {{ {user_code}; }} }}"})
    build(format_design(format_flow("rest:get:/orders")))
    assert read_project_properties(tmp_path).get("camel.rest.inlineRoutes") == expected


def test_rest_client_gets_timeouts_as_properties(tmp_path, build):
    build(format_design(format_flow(sink="rest:get:a?host=h"), dependencies=["org.apache.camel:camel-http:4.22.3"]))
    assert read_project_properties(tmp_path)["camel.component.http.response-timeout"] == "30000"


def test_log_masks_secret_query_parameter(tmp_path, build):
    build(format_design(format_flow(sink="http://h/a?sig={{sig}}&page=1"), properties={"sig": "{{env:SIG}}"}))
    properties = read_project_properties(tmp_path)
    assert properties["camel.main.additionalSensitiveKeywords"] == "sig"
    assert properties["camel.main.autoConfigurationLogSummary"] == "false"


def list_violations(root, design):
    defaults = open_defaults(root, design)
    scopes = [defaults.create_scope(flow) for flow in defaults.design.flows.values()]
    return [violation.message for violation in find_violations(scopes)]


@pytest.mark.parametrize(
    ("source", "sink", "delivery", "expected"),
    [
        ("kafka:a?breakOnFirstError=false", "log:out", None, "skips a failed record"),
        ("kafka:a?breakOnFirstError=false", "log:out", "at-most-once", None),
        ("jms:a?acknowledgementModeName=AUTO_ACKNOWLEDGE", "log:out", "at-least-once", "before it is delivered"),
        ("jms:a?acknowledgementModeName=AUTO_ACKNOWLEDGE&transacted=true", "log:out", None, None),
        ("kafka:a", "http://h/a", "exactly-once", "can get a message twice"),
        ("kafka:a", "kafka:b", "exactly-once", "can get a message twice"),
        ("kafka:a", "smtp://h?to=a@example.com", "exactly-once", "can get a message twice"),
        ("kafka:a", "file:out?fileExist=Append", "exactly-once", "appends a message twice"),
        ("kafka:a", "sql:insert into t values (:#id)", "exactly-once", "no unique key"),
        ("kafka:a", "sql:update t set id = id + 1", "exactly-once", "changes a row twice"),
        ("kafka:a", "sql:merge into t key (id) values (:#id)", "exactly-once", None),
        ("kafka:a", "http://h/a?httpMethod=GET", "exactly-once", None),
        ("kafka:a", "file:out", "exactly-once", None),
        ("timer:a", "http://u:{{env:PASSWORD}}@h/a", None, "password before its host"),
        ("kafka:a", "smtps://h?mail.smtp.sendpartial=true", None, "JavaMail ignores"),
        ("kafka:a", "smtps://h?mail.smtps.sendpartial=true", None, None),
    ],
)
def test_design_violation_names_contradiction(tmp_path, source, sink, delivery, expected):
    flow = format_flow(source, sink, **({"delivery": delivery} if delivery else {}))
    messages = list_violations(tmp_path, format_design(flow, database={"schema": "create table t (id int)"}))
    assert [expected in message for message in messages] == ([True] if expected else [])


def test_exactly_once_covers_called_flows_but_not_dead_letter(tmp_path):
    caller = format_flow("kafka:a", "kafka:dead", delivery="exactly-once", calls=["b"], onError={"deadLetter": "out"})
    examples = [{"name": "one", "given": {"body": "a"}, "expect": {"partner": {"body": "a"}}}]
    called = format_flow("direct:b", id="b", to={"partner": "http://h/a"}, examples=examples)
    [message] = list_violations(tmp_path, format_design(caller, called))
    assert "`partner` can get a message twice" in message


def test_called_flow_with_partial_delivery_needs_own_error_policy(tmp_path):
    caller = format_flow("kafka:a", "kafka:dead", calls=["b"], onError={"deadLetter": "out"})
    examples = [{"name": "one", "given": {"body": "a"}, "expect": {"mail": {"body": "a"}}}]
    keys = {"id": "b", "to": {"mail": "smtp://h?mail.smtp.sendpartial=true"}, "examples": examples}
    [message] = list_violations(tmp_path, format_design(caller, format_flow("direct:b", **keys)))
    assert "bypass the `onError`" in message
    called = format_flow("direct:b", onError={"retries": 1}, **keys)
    assert list_violations(tmp_path, format_design(caller, called)) == []


def test_flows_on_one_topic_do_not_share_group(tmp_path):
    flows = (format_flow("kafka:a"), format_flow("kafka:a", id="order-audit"))
    defaults = open_defaults(tmp_path, format_design(*flows))
    groups = [defaults.create_scope(flow).position.group for flow in defaults.design.flows.values()]
    assert groups == ["shop.order-relay", "shop.order-audit"]
    [message] = list_violations(tmp_path, format_design(*flows, properties={"camel.component.kafka.group-id": "g"}))
    assert "only a part of its records" in message


def test_mail_with_only_cc_header_is_design_violation(tmp_path):
    examples = build_examples(expected={"headers": {"Cc": "b@example.com"}})
    [message] = list_violations(
        tmp_path, format_design(format_flow(sink="smtp://h?to=a@example.com", examples=examples))
    )
    assert "ignores the option `to`" in message


@pytest.mark.parametrize(
    ("source", "keys", "step", "expected"),
    [
        ("kafka:a", {}, "log: a", "a message that always fails holds up those behind it"),
        ("kafka:a", {"delivery": "at-most-once"}, "log: a", "loss is accepted"),
        ("kafka:a?autoOffsetReset=latest", {}, "log: a", "skips what was sent before a start"),
        ("kafka:a?autoCommitEnable=true", {}, "log: a", "automatic commit"),
        ("file:in?moveFailed=error", {}, "log: a", "replaces an earlier one of the same name"),
        ("kafka:a", {}, "aggregate: {optimisticLocking: true, steps: [{log: a}]}", "a crash loses it"),
        ("{{env:SOURCE}}", {}, "log: a", "from has no defaults"),
        ("timer:a", {"to": {"out": "undertow:http://h/a"}}, "log: a", "out has no default timeout"),
    ],
)
def test_delivery_description_states_limit(tmp_path, source, keys, step, expected):
    scope = patch_route(tmp_path, format_design(format_flow(source, **keys)), format_route(source, step))
    assert expected in " ".join(describe_delivery(scope, ()))


def test_delivery_description_has_no_blocking_limit_with_dead_letter(tmp_path):
    design = format_design(format_flow("kafka:a", onError={"deadLetter": "out"}))
    scope = patch_route(tmp_path, design, format_route("kafka:a", "log: a"))
    assert describe_delivery(scope, ()) == ["at-least-once.", "After a failure a message can arrive twice."]


def test_database_is_in_memory_only_when_design_states_it(tmp_path, build):
    text = format_design(format_flow(sink="sql:select 1"), database={"schema": "create table t (id int)"})
    build(text)
    design = open_defaults(tmp_path, text).design
    assert read_project_properties(tmp_path)["db.url"] == "{{env:DB_URL}}"
    assert describe_database(design, read_project_properties(tmp_path)) == []
    assert "loses every row" in describe_database(design, {"db.url": "jdbc:h2:mem:app"})[0]


def test_report_lists_defaults_but_not_stated_options(tmp_path):
    source, sink = "kafka:a?groupId=mine", "http://h/a?connectTimeout=1&apiKey={{env:KEY}}"
    route = format_route(source, "aggregate: {aggregationStrategy: s, steps: [{to: '" + sink + "'}]}")
    defaults = list_flow_defaults(patch_route(tmp_path, format_design(format_flow(source, sink)), route))
    assert [(default.endpoint, default.option) for default in defaults] == [
        *(("from", name) for name in list(KAFKA)[1:]),
        ("onCompletion", "onCompleteOnly"),
        ("out", "responseTimeout"),
        ("out", "apiKey"),
        ("aggregate", "forceCompletionOnStop"),
        ("aggregate", "aggregationRepository"),
    ]


TEXTS = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)


@settings(max_examples=60)
@given(st.lists(TEXTS, min_size=3, max_size=3), st.sampled_from(["block", "crlf", "flow"]))
def test_yaml_editor_changes_only_edited_nodes(texts, style):
    neighbour, old, new = texts
    data = [{"a": neighbour, "uri": old, "steps": [{"b": neighbour}, {"c": 1}]}]
    text = dump_yaml(data).replace("\n", "\r\n" if style == "crlf" else "\n")
    if style == "flow":
        text = json.dumps([{"a": "é", "uri": "old", "steps": [{"b": 1}, {"c": 1}]}], ensure_ascii=False)
    root = parse_yaml(text)
    [before] = convert_to_data(root)
    editor = YamlEditor(text, root)
    editor.set_entries(root.items[0], {"uri": new, "added": False})
    editor.insert_item(root.items[0].entries["steps"], {"first": {"x": [1]}})
    editor.insert_item(root.items[0].entries["steps"], {"between": 1}, 1)
    editor.insert_item(root, {"beans": []})
    steps = [{"first": {"x": [1]}}, before["steps"][0], {"between": 1}, before["steps"][1]]
    expected = before | {"uri": new, "added": False, "steps": steps}
    assert convert_to_data(parse_yaml(editor.apply_edits())) == [{"beans": []}, expected]


@pytest.mark.parametrize("step", ["to: SINK", "to: {uri: SINK}", "multicast: {steps: [{to: log:a}, {to: SINK}]}"])
def test_inbound_recipient_headers_are_removed_before_mail_sink(tmp_path, step):
    sink = "smtp://host?to=a@example.com"
    design = format_design(format_flow("kafka:a", sink), camelVersion="4.17.0")
    scope = patch_route(tmp_path, design, format_route("kafka:a", "log: a  # b", step.replace("SINK", f'"{sink}"')))
    _, _, removal, _ = convert_to_data(get_yaml_root(scope.usage))[0]["route"]["from"]["steps"]
    assert set(removal["removeHeaders"]["pattern"].split("|")) == {"To", "Cc", "Bcc"}
    assert "removeHeaders" in [default.endpoint for default in list_flow_defaults(scope)]


def test_mutation_skips_commit_step(tmp_path):
    route = format_route("kafka:a", "to: kafka:b")
    scope = patch_route(tmp_path, format_design(format_flow("kafka:a", "kafka:b")), route)
    nodes = [node for node in scope.usage.elements if not is_in_commit_step(node)]
    mutants = generate_mutants(scope.usage, nodes, [], scope.catalog)
    assert [mutant.change for mutant in mutants] == ["to kafka:b is dropped"]
