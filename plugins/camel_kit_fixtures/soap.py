"""The fixture that runs `cxf` endpoints against a loopback server."""

import re
lazy from collections.abc import Sequence

from camel_kit_citrus.fixtures import FixtureDescriptor, FixtureSetup
from camel_kit_design.endpoints import collect_flow_schemes
from camel_kit_design.soap import is_envelope
from camel_kit_fixtures.java_sources import get_java_sources
lazy from camel_kit_design.model import Design, Example, ExampleMessage, Flow

_ENVELOPE_PATH = re.compile(r"(count\()?/Envelope(?![\w.-])")


def _expects_envelope(message: ExampleMessage) -> bool:
    return is_envelope(message.body.text) if message.body else any(map(_ENVELOPE_PATH.match, message.body_parts))


def _configure_soap(design: Design) -> FixtureSetup | None:
    if "cxf" not in collect_flow_schemes(design, design.flows.values()):
        return None

    def build_headers(flows: Sequence[Flow], example: Example) -> dict[str, str]:
        """Return the part of a SOAP message that the example expects at each sink."""
        expected = {**example.expect, "reply": [example.reply] if example.reply else []}
        return {
            f"soap.part.{sink}": "envelope" if _expects_envelope(message) else "payload"
            for sink, messages in expected.items()
            for message in messages
            if message.body_parts or (message.body and message.body.kind == "xml")
        }

    return FixtureSetup(build_headers=build_headers)


SOAP_FIXTURE = FixtureDescriptor(
    name="soap",
    schemes={"cxf"},
    java_class="camelkit.fixtures.SoapFixture",
    java_sources=get_java_sources("SoapFixture", "SoapEnvelopes"),
    configure=_configure_soap,
)
