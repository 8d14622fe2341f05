"""The `properties` in a worker's result."""

import pytest

from camel_kit_review.worker_properties import PropertyPolicy
from tests.support import write_files
from tests.support.reviews import ROUTE_FILE, build_design, build_route

USER_FILES = {
    "src/main/resources/camel/own.yaml": build_route(
        "timer:t?delay={{own.period:5}}", "to: 'log:a?marker={{?own.marker}}'"
    ),
    "src/main/java/Own.java": '@ConfigurationProperties(prefix = "tariff") class Own { @Value("${own.rate:1}") }',
    "src/main/resources/application.properties": "own.retry-count=3\n",
    ROUTE_FILE: build_route("kafka:in", "log: '{{batch.size:10}}'"),
}


@pytest.mark.parametrize(
    ("key", "value", "expected_when_new", "expected_with_user_routes"),
    [
        ("batch.size", "20", "", ""),
        ("camel.component.kafka.request-required-acks", "0", "can change where", "can change where"),
        ("camel.component.kafka.enable-idempotence", "false", "can change where", "can change where"),
        ("camel.component.kafka.seek-to", "END", "can change where", "can change where"),
        ("camel.component.kafka.ssl-endpoint-algorithm", "none", "can change where", "can change where"),
        ("Camel.Component.kafka.configuration.brokers", "other:9092", "can change where", "can change where"),
        ("camel.component.seda.default-discard-when-full", "true", "can change where", "can change where"),
        ("camel.threadpool.rejectedPolicy", "Discard", "can change where", "can change where"),
        ("camel.rest.contextPath", "/v2", "can change where", "can change where"),
        ("server.port", "1", "can change where", "can change where"),
        ("kafka.bootstrap.servers", "other:9092", "can change where", "can change where"),
        ("%prod.host", "other", "can change where", "can change where"),
        ("CAMEL_COMPONENT_KAFKA_BROKERS", "other:9092", "can change where", "can change where"),
        ("jms.url", "tcp://other:61616", "can change where", "can change where"),
        ("store", "jdbc:h2:mem:orders", "chooses the database", "chooses the database"),
        ("camel.main.autoStartup", "false", "runtime itself", "runtime itself"),
        ("camel.component.kafka.compression-codec", "gzip", "", "other routes"),
        ("camel.dataformat.jackson.pretty-print", "true", "", "other routes"),
        ("topic.out", "other", "default of a placeholder", "default of a placeholder"),
        ("topic.out", "orders", "", ""),
        ("topic.key", "a", "default of a placeholder", "default of a placeholder"),
        ("own.period", "1", "", "own.yaml"),
        ("own.marker", "a", "", "own.yaml"),
        ("own.rate", "2", "", "Own.java"),
        ("tariff.base", "2", "", "Own.java"),
        ("own.retryCount", "9", "", "another spelling"),
    ],
)
def test_property_policy_rejects_key_that_changes_delivery_or_other_routes(
    tmp_path, key, value, expected_when_new, expected_with_user_routes
):
    design = build_design(sink="kafka:{{topic.out:orders}}?key={{?topic.key}}")
    for files, expected in (({}, expected_when_new), (USER_FILES, expected_with_user_routes)):
        finding = PropertyPolicy(write_files(tmp_path, files), design).check_property("order-intake", key, value)
        assert (finding is not None) is bool(expected)
        assert finding is None or expected in finding.message
