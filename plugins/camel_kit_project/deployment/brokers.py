"""The message brokers that a design's flows need in development, and that its `services` lack."""

import re
lazy from collections.abc import Iterator

from camel_kit_design.infrastructure import find_broker_service
from camel_kit_design.model import ContainerService
from camel_kit_project.connections import find_broker_connection, select_jms_client
lazy from camel_kit_project.model import ProjectDependencies

_KAFKA_IMAGE = "apache/kafka:4.4.0"
_ARTEMIS_IMAGE = "apache/activemq-artemis:2.44.0"
_CLASSIC_IMAGE = "apache/activemq-classic:6.1.7"
_KAFKA_PORT = "9092"
_JMS_PORT = "61616"


def list_missing_brokers(dependencies: ProjectDependencies) -> list[ContainerService]:
    """Return a service for Kafka and one for JMS, if the flows use it and no service has its name or its port."""
    services = dependencies.design.services
    names = {service.name for service in services}
    ports = {port for service in services for mapping in service.ports for port in re.findall(r"\d+", mapping)}
    return [
        broker
        for broker in (*_iterate_kafka_services(dependencies), *_iterate_jms_services(dependencies))
        if broker.name not in names and broker.ports[0].partition(":")[0] not in ports
    ]


def _iterate_kafka_services(dependencies: ProjectDependencies) -> Iterator[ContainerService]:
    images = (service.image for service in dependencies.design.services)
    if not dependencies.uses("kafka") or any(re.search("kafka|redpanda", image) for image in images):
        return
    addresses = [uri.options.get("brokers", "") for uri in dependencies.uris if uri.scheme == "kafka"]
    port = _find_loopback_port(" ".join([*addresses, dependencies.setting("camel.component.kafka.brokers")]))
    port = port or _KAFKA_PORT
    # The image drops all of its own configuration once one KAFKA_ variable is set.
    environment = {
        "KAFKA_NODE_ID": "1",
        "KAFKA_PROCESS_ROLES": "broker,controller",
        "KAFKA_LISTENERS": f"PLAINTEXT://:{_KAFKA_PORT},INTERNAL://localhost:9094,CONTROLLER://localhost:9093",
        "KAFKA_ADVERTISED_LISTENERS": f"PLAINTEXT://127.0.0.1:{port},INTERNAL://localhost:9094",
        "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP": "PLAINTEXT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "KAFKA_INTER_BROKER_LISTENER_NAME": "INTERNAL",
        "KAFKA_CONTROLLER_LISTENER_NAMES": "CONTROLLER",
        "KAFKA_CONTROLLER_QUORUM_VOTERS": "1@localhost:9093",
        "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": "1",
        "KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR": "1",
        "KAFKA_TRANSACTION_STATE_LOG_MIN_ISR": "1",
    }
    yield ContainerService("kafka", _KAFKA_IMAGE, (f"{port}:{_KAFKA_PORT}",), environment)


def _iterate_jms_services(dependencies: ProjectDependencies) -> Iterator[ContainerService]:
    connection = find_broker_connection(dependencies)
    if not connection or find_broker_service(dependencies.design):
        return
    ports = (f"{_find_loopback_port(dependencies.setting(connection.url_key)) or _JMS_PORT}:{_JMS_PORT}",)
    if select_jms_client(dependencies).spring_name == "artemis":
        yield ContainerService("artemis", _ARTEMIS_IMAGE, ports, {"ANONYMOUS_LOGIN": "true"})
    else:
        yield ContainerService("activemq", _CLASSIC_IMAGE, ports)


def _find_loopback_port(addresses: str) -> str:
    """Return the port of the first loopback address in `addresses`, or ""."""
    match = re.search(r"\b(?:localhost|127\.0\.0\.1):(\d{1,5})\b", addresses)
    return match[1] if match else ""
