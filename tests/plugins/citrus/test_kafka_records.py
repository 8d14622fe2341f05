"""Kafka records as a real broker holds them, and the topics that a route sees."""

import re
from contextlib import suppress

import pytest

from tests.support import wait_until
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.production_samples import complete_sample_flow, read_single_flow_design

pytestmark = NEEDS_MAVEN

PROJECT = "properties: {camel.component.kafka.brokers: 'kafka.invalid:9092'}"
ROUTE_FILE = "src/main/resources/camel/trial-run.camel.yaml"
SERIALIZATION = "org.apache.kafka.common.serialization"
PDF = "JVBERi0xLjcKJeLjz9MK"
SEND = "{to: 'kafka:out'}"
TOPIC_AS_BODY = "{setBody: {simple: '${header[CamelKafkaTopic]} ${header[CamelKafkaOffset]}'}}"
HEADERS_IN_4_17 = {
    "CamelKafkaTopic": "kafka.TOPIC",
    "CamelKafkaOffset": "kafka.OFFSET",
    "CamelKafkaOverrideTopic": "kafka.OVERRIDE_TOPIC",
}


def run_example(harness, example, steps=SEND, *, source="kafka:in", sink="kafka:out", project=PROJECT):
    if harness.catalog.target.camel_version == "4.17.0":
        steps = re.sub(r"CamelKafka\w+", lambda match: HEADERS_IN_4_17[match[0]], steps)
    flow = f"from: '{source}'\nto: {{out: '{sink}'}}\nexamples: [{{name: example, {example}}}]"
    route = f"- route: {{id: trial-run, from: {{uri: '{source}', steps: [{steps}]}}}}"
    return harness.run_examples(build_design_text(flow, project=project), files={ROUTE_FILE: route})["example"]


def assert_outcome(result, expected_failure):
    assert result.status == ("FAIL" if expected_failure else "PASS"), str(result)
    assert expected_failure in str(result)


@pytest.mark.parametrize(
    ("options", "expected_failure"),
    [(f"?valueSerializer={SERIALIZATION}.ByteArraySerializer", ""), ("", "StringSerializer")],
    ids=["bytes", "default"],
)
def test_binary_file_arrives_unchanged_only_with_byte_serializer(harness, options, expected_failure):
    example = f"given: {{file: a.pdf, bodyBase64: {PDF}}}, expect: {{out: {{bodyBase64: {PDF}}}}}"
    result = run_example(harness, example, f"{{to: 'kafka:out{options}'}}", source="file:data/invoices")
    assert_outcome(result, expected_failure)


@pytest.mark.parametrize(
    ("expected_value", "expected_failure"),
    [("42", ""), ("43", "'binary 0x0000002a', not '43'"), ("'42'", "'binary 0x0000002a', not '42'")],
)
def test_integer_header_is_binary(harness, expected_value, expected_failure):
    steps = "{setHeader: {name: quantity, simple: {expression: '${body}', resultType: java.lang.Integer}}}, " + SEND
    example = f"given: {{body: '42'}}, expect: {{out: {{headers: {{quantity: {expected_value}}}}}}}"
    assert_outcome(run_example(harness, example, steps), expected_failure)


@pytest.mark.parametrize(
    ("given", "expected_body", "expected_failure"),
    [
        ("{key: k}", "@absent@", ""),
        ("{key: k, body: ''}", "", ""),
        ("{key: k}", "", ""),
        ("{key: k}", "@ignore@", ""),
        ("{key: k}", "a", "the record is a tombstone"),
        ("{key: k, body: ''}", "@absent@", "must be a tombstone"),
    ],
)
def test_tombstone_matches_only_an_absent_or_empty_body(harness, given, expected_body, expected_failure):
    example = f"given: {given}, expect: {{out: {{key: k, body: '{expected_body}'}}}}"
    assert_outcome(run_example(harness, example), expected_failure)


@pytest.mark.parametrize(("key", "expected_failure"), [("", ""), ("key: k, ", "the key is missing")])
def test_list_body_becomes_records_without_key(harness, key, expected_failure):
    steps = "{setBody: {simple: '${list(a,b)}'}}, " + SEND
    example = f"given: {{key: k, body: x}}, expect: {{out: [{{{key}body: a}}, {{{key}body: b}}]}}"
    assert_outcome(run_example(harness, example, steps), expected_failure)


def test_wrong_serializer_fails_the_send(harness):
    steps = f"{{to: 'kafka:out?valueSerializer={SERIALIZATION}.LongSerializer'}}"
    assert_outcome(run_example(harness, "given: {body: a}, expect: {out: {body: a}}", steps), "SerializationException")


def test_input_passes_deserializer_and_header_filter(harness):
    steps = "{setBody: {simple: '${body.class.simpleName} ${body} [${header.CamelFileName}] ${header.tenant}'}}, "
    example = "given: {body: '42', headers: {CamelFileName: x, tenant: acme}}, expect: {out: {body: 'Long 42 [] acme'}}"
    source = f"kafka:in?valueDeserializer={SERIALIZATION}.LongDeserializer"
    assert_outcome(run_example(harness, example, steps + SEND, source=source), "")


@pytest.mark.parametrize("strategy", ["ERROR_HANDLER", "RETRY", "RECONNECT", "STOP"])
def test_record_that_cannot_be_deserialized_is_reported(harness, strategy):
    source = f"kafka:in?valueDeserializer={SERIALIZATION}.LongDeserializer&pollOnError={strategy}"
    result = run_example(harness, "given: {body: abc}, expect: {out: {body: abc}}", source=source)
    assert_outcome(result, "Size of data received by LongDeserializer is not 8")


@pytest.mark.parametrize(
    ("source", "given", "expected_bodies"),
    [
        ("kafka:in", "{body: a}, {body: b}", ["in 0", "in 1"]),
        ("kafka:eu,us", "{body: a}, {body: b, headers: {CamelKafkaTopic: us}}", ["eu 0", "us 0"]),
        (
            "kafka:in-.*?topicIsPattern=true&groupId=g",
            "{body: a}, {restart: true}, {body: b, headers: {CamelKafkaTopic: in-us}}",
            ["in-x 0", "in-us 0"],
        ),
    ],
    ids=["name", "list", "pattern"],
)
def test_route_sees_production_topic_and_fresh_offsets(harness, source, given, expected_bodies):
    example = f"given: [{given}], expect: {{out: {[{'body': body} for body in expected_bodies]}}}"
    assert_outcome(run_example(harness, example, f"{TOPIC_AS_BODY}, {SEND}", source=source), "")


@pytest.mark.parametrize(
    "steps",
    ["{toD: 'kafka:out-${body}'}", "{setHeader: {name: CamelKafkaOverrideTopic, simple: 'out-${body}'}}, " + SEND],
    ids=["toD", "header"],
)
def test_computed_topic_selects_the_sink(harness, steps):
    example = "given: {body: eu}, expect: {out: {body: eu}}"
    assert_outcome(run_example(harness, example, steps, sink="kafka:out-eu"), "")
    assert_outcome(run_example(harness, example, steps, sink="kafka:out-us"), "kafka:out-eu")


def test_invalid_topic_name_fails_the_send(harness):
    example = "given: {body: 'a/b'}, expect: {out: {body: 'a/b'}}"
    result = run_example(harness, example, "{toD: 'kafka:out-${body}'}", sink="kafka:out-*")
    assert_outcome(result, "InvalidTopicException")


def test_batch_ends_at_its_size_at_its_timeout_and_after_the_last_input(harness):
    given = "{body: a}, {body: b}, {body: c}, {body: d}, {wait: 4s}, {body: e}, {wait: 1s}, {body: f}"
    example = f"given: [{given}], expect: {{out: [{{body: '3'}}, {{body: '2'}}, {{body: '1'}}]}}"
    source = "kafka:in?groupId=g&batching=true&maxPollRecords=3&pollTimeoutMs=5000"
    assert_outcome(run_example(harness, example, "{setBody: {simple: '${body.size}'}}, " + SEND, source=source), "")


def test_record_of_aborted_transaction_does_not_arrive(harness):
    steps = """{to: 'kafka:out?transactionalId=t'}, {validate: {simple: "${body} != 'bad'"}}"""
    example = "given: [{body: bad}, {body: good}], expect: {out: {body: good}, error: true}"
    assert_outcome(run_example(harness, example, steps), "")


def test_poll_reads_the_reply_from_the_topic(harness):
    example = "given: {body: a}, replies: {out: {body: b}}, expect: {out: {}, reply: {body: b}}"
    steps = "{pollEnrich: {constant: 'kafka:out', timeout: 5000}}"
    assert_outcome(run_example(harness, example, steps, source="direct:in"), "")


def test_security_settings_are_ignored_and_reported(harness):
    settings = {
        "brokers": "kafka.invalid:9093",
        "security-protocol": "SASL_SSL",
        "sasl-mechanism": "PLAIN",
        "sasl-jaas-config": "{{env:KAFKA_JAAS_CONFIG}}",
        "ssl-truststore-location": "missing.jks",
    }
    project = f"properties: { {f'camel.component.kafka.{name}': value for name, value in settings.items()} }"
    result = run_example(harness, "given: {body: a}, expect: {out: {body: a}}", project=project)
    assert_outcome(result, "")
    assert "TLS, SASL and schema registries are not tested" in result.result.endpoints["kafka:out"]


def test_missing_brokers_are_reported(harness):
    result = run_example(harness, "given: {body: a}, expect: {out: {body: a}}", project="")
    assert "no brokers are configured" in result.result.endpoints["kafka:out"]


def test_invoice_import_passes_only_with_default_serializer(harness, tmp_path):
    design = read_single_flow_design("standins-design.md", "invoice-import")
    # The bean belongs to another flow, and Camel 4.17 cannot create it.
    design = re.sub(r"(?m)^beans:\n( .*\n)+", "", design)
    *_, files = complete_sample_flow(tmp_path, design, "invoice-import")
    assert harness.get_failures(design, files=files) == {}
    assert "StringSerializer" in harness.get_failure_message(
        design, "ByteArraySerializer", "StringSerializer", files=files
    )


def test_bytes_that_default_serializer_corrupts_are_reported(harness):
    example = f"given: {{bodyBase64: {PDF}}}, expect: {{out: {{bodyBase64: {PDF}}}}}"
    assert_outcome(run_example(harness, example), "the bytes differ from offset 10")


def test_topics_are_deleted_after_example(harness):
    def find_segments():
        with suppress(FileNotFoundError):  # the broker deletes directories during the search
            segments = harness.directory.glob("camel-kit-servers-*/*/logs/camel-kit-*/*.log")
            return [segment for segment in segments if b"short-lived" in segment.read_bytes()]

    example = "given: {body: short-lived}, expect: {out: {body: short-lived}}"
    assert_outcome(run_example(harness, example), "")
    assert list(harness.directory.glob("camel-kit-servers-*/*/logs/camel-kit-*/*.log"))
    wait_until(lambda: find_segments() == [])


def test_serializers_that_need_schema_registry_are_replaced(harness):
    source = "kafka:in?valueDeserializer=io.confluent.kafka.serializers.KafkaJsonDeserializer"
    steps = "{to: 'kafka:out?valueSerializer=io.confluent.kafka.serializers.KafkaJsonSerializer'}"
    assert_outcome(run_example(harness, "given: {body: a}, expect: {out: {body: a}}", steps, source=source), "")
