"""Defaults of CXF endpoints."""

lazy from collections.abc import Iterator

from camel_kit_design.soap import is_envelope
from camel_kit_project.defaults.examples import list_expected_messages
from camel_kit_project.defaults.model import DefaultOption
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointUri


def list_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield a data format for XML bodies. Camel's default, `POJO`, does not start without a `serviceClass`."""
    if scope.has_option(uri, "serviceClass") or uri.path.startswith("bean:"):
        return
    if any(message.body and is_envelope(message.body.text) for message in list_expected_messages(uri, scope)):
        yield DefaultOption("dataFormat", "RAW", "the body is a whole SOAP envelope")
    else:
        yield DefaultOption("dataFormat", "PAYLOAD", "the body is the XML inside the SOAP envelope")
