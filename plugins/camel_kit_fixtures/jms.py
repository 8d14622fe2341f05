"""The fixture that connects JMS endpoints to destinations of their own on a real broker."""

lazy from collections.abc import Sequence

from camel_kit_catalog.schemes import JMS_SCHEMES
from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_citrus.fixtures import FixtureDescriptor, FixtureSetup, ServerDescriptor
from camel_kit_design.endpoints import collect_flow_schemes
from camel_kit_design.infrastructure import find_broker_service
from camel_kit_design.model import ExampleMessage
from camel_kit_fixtures.java_sources import get_java_sources, get_server_sources
lazy from camel_kit_design.model import Design, Example, Flow


def _configure_broker(design: Design) -> FixtureSetup | None:
    if not (design_schemes := collect_flow_schemes(design, design.flows.values()) & JMS_SCHEMES):
        return None

    def build_headers(flows: Sequence[Flow], example: Example) -> dict[str, str]:
        if not (schemes := collect_flow_schemes(design, flows) & JMS_SCHEMES):
            return {}
        # From the counts, the harness decides whether the example shows a redelivery.
        return {
            "broker": min(schemes),
            "broker.inputCount": str(sum(isinstance(item, ExampleMessage) for item in example.given)),
            **{
                f"broker.expected.{sink}": str(sum(message.times for message in messages))
                for sink, messages in example.expect.items()
            },
        }

    properties = {"broker.isListed": "true"} if find_broker_service(design) else {}
    if len(design_schemes) > 1:  # each may have a broker of its own, so the harness checks no login
        properties["broker.hasSeveralComponents"] = "true"
    return FixtureSetup(properties=properties, build_headers=build_headers)


JMS_FIXTURE = FixtureDescriptor(
    name="broker",
    schemes=JMS_SCHEMES,
    java_class="camelkit.fixtures.JmsFixture",
    java_sources=get_java_sources(
        *("JmsFixture", "JmsBroker", "JmsClient", "JmsEndpointAdapter", "JmsSinkQueue", "JmsSourceMonitor"),
        *("ConnectionFactoryRedirector", "JmsLoginCheck"),
    ),
    configure=_configure_broker,
    server=ServerDescriptor(
        name="broker",
        java_class="camelkit.servers.ArtemisServer",
        java_sources=get_server_sources("ArtemisServer"),
        dependencies=[
            get_pinned_coordinates(f"artemis-{name}") for name in ("server", "amqp-protocol", "openwire-protocol")
        ],
    ),
)
