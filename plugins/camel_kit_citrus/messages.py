"""Converts an example's message to a Citrus message, escaping whatever Citrus would evaluate."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from attrs import asdict

from camel_kit_design.model import ExampleMessage, MessageBody
lazy from camel_kit_design.revision.example_writer import convert_values, format_json

METADATA_PREFIX = "camelkit."

_ESCAPE_PREFIX = "escaped:"
# Citrus evaluates variables, functions and a header's type prefix, and trims a body; YAML readers differ on the rest.
_UNSAFE_PATTERN = (
    r"\$(?=\{)|(?<=citrus):|\A\{(?=[a-z]+\}:)|\A[\t\n ]|[\t\n ]\Z|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]"
)
# Citrus reads the values of these headers as numbers.
_NUMERIC_NAMES = "priority|sequenceNumber|sequenceSize"
_PLAIN_NAME = re.compile(rf"(?!citrus_|camelkit\.|({_NUMERIC_NAMES})$)[\w.\-]+", re.ASCII)


def escape_literal(text: str) -> str:
    """Escape `text` so that Citrus passes it on unchanged: `${x}` becomes `escaped:%24{x}`."""
    if not text.startswith(_ESCAPE_PREFIX) and not re.search(_UNSAFE_PATTERN, text):
        return text
    return _ESCAPE_PREFIX + re.sub(f"%|{_UNSAFE_PATTERN}", lambda match: quote(match[0], safe=""), text)


def format_endpoint_name(kind: str, name: str) -> str:
    return f"{kind}.{quote(name, safe='')}"


def build_citrus_message(message: ExampleMessage, **extra_metadata: str | None) -> dict[str, Any]:
    """Return the YAML node for `message`. Its metadata and `extra_metadata` become `camelkit.*` headers."""
    typed_names = [name for name, value in message.headers.items() if not isinstance(value, str)]
    metadata = {
        "method": message.method,
        "path": message.path,
        "status": message.status,
        "key": message.key,
        "file": message.file,
        "level": message.level,
        "error": message.error and message.error.message,
        "errorType": (message.error and message.error.type) or None,
        "delay": message.delay_millis or None,
        "body": message.body and message.body.kind,
        "bodyClass": message.body_class or None,
        "attachments": None if message.attachments is None else _format_attachments(message.attachments),
        "bodyParts": _format_values(message.body_parts),
        "variables": _format_values(message.variables),
        "typed": ",".join(typed_names) or None,
        **extra_metadata,
    }
    metadata_headers = [
        {"name": METADATA_PREFIX + name, "value": escape_literal(str(value))}
        for name, value in metadata.items()
        if value is not None
    ]
    node: dict[str, Any] = {"body": {"data": escape_literal(message.body.text)}} if message.body else {}
    if all_headers := metadata_headers + build_citrus_headers(message.headers):
        node["headers"] = all_headers
    return node


def _format_values(values: Mapping[str, MessageBody]) -> str | None:
    """Return `values` as a JSON object with each number as it was written, or None if there are none."""
    return format_json(convert_values(values)) if values else None


def _format_attachments(attachments: Sequence[ExampleMessage]) -> str:
    """Return the JSON array that the harness's `Attachments` class reads."""
    return json.dumps([{"file": item.file} | (asdict(item.body) if item.body else {}) for item in attachments])


def build_citrus_headers(values: Mapping[str, object]) -> list[dict[str, str]]:
    return [
        {"name": _escape_header_name(name), "value": escape_literal(format_header_value(value))}
        for name, value in values.items()
    ]


def format_header_value(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def build_row_message(row: Mapping[str, Any]) -> ExampleMessage:
    return ExampleMessage(body=MessageBody("json", json.dumps(row, ensure_ascii=False, default=str)))


def _escape_header_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else format_endpoint_name(METADATA_PREFIX + "header", name)
