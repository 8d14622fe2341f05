"""A flow that has no source in Mule. Its attributes are headers."""

from typing import Any
lazy from collections.abc import Mapping

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.parameters import PARAMETER_KINDS, list_parameters
from camel_kit_mule.connectors.values import (
    CONTENT_TYPE,
    convert_value,
    convert_variables,
    find_header,
    format_text,
    get_content_type,
    is_java,
    read_body,
    read_data,
    read_variables,
)
from camel_kit_mule.events import ConversionError, Event
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan

# The Camel header for each attribute that is not a group of parameters.
ATTRIBUTE_HEADERS = frozendict(
    method="CamelHttpMethod",
    requestPath="CamelHttpPath",
    requestUri="CamelHttpUri",
    queryString="CamelHttpQuery",
    statusCode="CamelHttpResponseCode",
    reasonPhrase="CamelHttpResponseText",
    fileName="CamelFileName",
)


def read_event(plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event:
    """Return the event for `message`, which enters or leaves `flow` through `direct:`."""
    attribute_names = {header.lower(): name for name, header in ATTRIBUTE_HEADERS.items()}
    parameters = list_parameters(plan, flow) if message.headers else {}
    attributes: dict[str, Any] = {}
    for header, value in message.headers.items():
        if name := attribute_names.get(header.lower()):
            attributes[name] = value
            continue
        # Camel's header names are case-insensitive, and so are those of Mule's HTTP headers.
        uses = [(kind, name) for name, kinds in parameters.items() if name.lower() == header.lower() for kind in kinds]
        for kind, name in sorted(uses) or [("headers", header.lower())]:
            attributes.setdefault(kind, {})[name] = format_text(value)
    payload = read_body(message.body, find_header(message.headers, CONTENT_TYPE) if message.body else "")
    return Event(payload, attributes, read_variables(message.variables))


def build_message(event: Event) -> ExampleMessage:
    """Return the message for `event`, from which `read_event` restores it."""
    headers = _convert_attributes(event.attributes)
    is_null = is_java(event.payload) and read_data(event.payload) is None
    body = None if is_null else convert_value(event.payload)
    if body and not find_header(headers, CONTENT_TYPE):
        content_type = get_content_type(event.payload)
        if content_type != get_content_type(read_body(body)):
            headers[CONTENT_TYPE] = content_type
    return ExampleMessage(body, headers, variables=convert_variables(event.variables))


def _convert_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    headers: dict[str, Any] = {}
    for name, value in attributes.items():
        if value is None:
            continue
        if name in ATTRIBUTE_HEADERS and not isinstance(value, dict | list):
            headers[ATTRIBUTE_HEADERS[name]] = value
        elif name in PARAMETER_KINDS and isinstance(value, dict):
            for key, item in value.items():
                if item is not None and headers.setdefault(key, format_text(item)) != format_text(item):
                    raise ConversionError(f"two parameters have the name `{key}`, and would be one header in Camel")
        elif name not in {"listenerPath", "relativePath", "maskedRequestPath", "rawRequestPath", "scheme", "version"}:
            raise ConversionError(f"the attribute `{name}` has no Camel header")
    return headers
