"""The fixture that connects Kafka endpoints to topics of their own on a real broker."""

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_citrus.fixtures import FixtureDescriptor, ServerDescriptor
from camel_kit_fixtures.java_sources import get_java_sources, get_server_sources

KAFKA_FIXTURE = FixtureDescriptor(
    name="kafka",
    schemes={"kafka"},
    java_class="camelkit.fixtures.KafkaFixture",
    java_sources=get_java_sources(
        "KafkaFixture",
        "KafkaBrokerClient",
        "KafkaClientConfig",
        "KafkaGatedConsumer",
        "KafkaRecordCodec",
        "KafkaRecordingProducer",
        "KafkaSource",
        "KafkaTopicPattern",
    ),
    server=ServerDescriptor(
        name="kafka",
        java_class="camelkit.servers.KafkaServer",
        java_sources=get_server_sources("KafkaServer", "KafkaTopicPool"),
        dependencies=[get_pinned_coordinates("kafka_2.13")],
    ),
)
