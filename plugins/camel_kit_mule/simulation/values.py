"""Conversions of payloads and variables, and placeholders for what only a Mule runtime could compute."""

from typing import Any

from attrs import evolve

from camel_kit_design.revision.example_writer import format_json, parse_json
from camel_kit_mule.connectors.values import format_text, has_json_content, is_java, read_data
from camel_kit_mule.dataweave.engine_values import read_java_value
from camel_kit_mule.events import JAVA_TYPE, Value
from camel_kit_mule.media_types import TEXT_TYPE, get_base_type
from camel_kit_mule.simulation.errors import SimulationError
lazy from camel_kit_design.model import ExampleMessage
lazy from camel_kit_mule.events import Event

# Both markers are digits, which no change of case and no encoding alters.
OPAQUE_TEXT = "73910462850135790246"  # replaces text that Mule or a connector writes; an expectation accepts any text
UNKNOWN_MARKER = "64208531975310864209"  # replaces data that is not modelled; an expectation must not contain it
_UNKNOWN_TYPE = "application/x-unknown"


def build_unknown_value(reason: str) -> Value:
    """Return a value that stops the simulation with `reason` if it is read."""
    return Value(f"{UNKNOWN_MARKER}{reason}".encode(), _UNKNOWN_TYPE)


def is_unknown(value: Value) -> bool:
    return value.media_type == _UNKNOWN_TYPE


def omit_unknown_parts(message: ExampleMessage) -> ExampleMessage:
    """Return `message` without a body or a variable that has data which is not modelled."""
    body = None if message.body and UNKNOWN_MARKER in message.body.text else message.body
    variables = {name: value for name, value in message.variables.items() if UNKNOWN_MARKER not in value.text}
    return evolve(message, body=body, variables=variables)


def require_known(value: Value) -> Value:
    if is_unknown(value):
        raise SimulationError(value.content.decode().removeprefix(UNKNOWN_MARKER))
    return value


def read_typed_data(value: Value) -> Any:
    """Return the data of `value` with its exact numbers and its dates, for `build_java_value`."""
    data = read_data(require_known(value))
    return parse_json((value.typed_content or value.content).decode()) if has_json_content(value) else data


def build_java_value(data: object) -> Value:
    """Return the Java value for `data`, which may contain results of `read_typed_data`."""
    return read_java_value(format_json(data).encode())


def format_scalar(data: object) -> str:
    """Return the text to which Mule coerces `data`."""
    if isinstance(data, dict | list):
        raise SimulationError("the text of a Java collection depends on its class")
    return format_text(data)


def read_text(value: Value) -> str:
    """Return the text that `value` contributes to a template."""
    return format_scalar(read_data(value if is_java(value) else Value(require_known(value).content, TEXT_TYPE)))


def apply_media_type(value: Value, media_type: str) -> Value:
    """Return `value` as a `mimeType` attribute labels it. Nothing is converted, so a Java object stays one."""
    if get_base_type(media_type) in {"", JAVA_TYPE}:
        return value
    if not is_java(value):
        return Value(require_known(value).content, media_type)
    data = read_data(value)
    return Value(data.encode(), media_type) if isinstance(data, str) else value


def convert_message(event: Event) -> dict[str, Any]:
    """Return the message of `event` as a script sees it inside another value, such as a scatter-gather's result."""
    payload = require_known(event.payload)
    if not has_json_content(payload) and get_base_type(payload.media_type) != TEXT_TYPE:
        raise SimulationError(f"a message of type {payload.media_type} inside a Java value is not simulated")
    return {
        "exceptionPayload": UNKNOWN_MARKER,  # represents the other fields of Mule's class
        "payload": read_typed_data(payload),
        "attributes": dict(event.attributes) or None,
    }
