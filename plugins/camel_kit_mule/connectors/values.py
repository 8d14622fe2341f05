"""Converts Mule values to the bodies, headers and variables of example messages, and back."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from camel_kit_design.model import MessageBody
from camel_kit_mule.events import JAVA_TYPE, NULL, ConversionError, Value
from camel_kit_mule.media_types import JSON_TYPE, TEXT_TYPE, XML_TYPE, get_base_type, parse_parameters
lazy from camel_kit_design.parser.examples import build_text_body
lazy from camel_kit_design.revision.example_writer import format_json, parse_json
lazy from camel_kit_mule.events import Evaluate, Event
lazy from camel_kit_mule.source.model import Element

CONTENT_TYPE = "Content-Type"
_MEDIA_TYPES = frozendict(json=JSON_TYPE, xml=XML_TYPE, text=TEXT_TYPE, binary="application/octet-stream")


def is_java(value: Value) -> bool:
    return get_base_type(value.media_type) == JAVA_TYPE


def has_json_content(value: Value) -> bool:
    return is_java(value) or get_base_type(value.media_type).endswith(("/json", "+json"))


def convert_value(value: Value) -> MessageBody:
    """Return `value` as a body. A Java string is its text, null is empty, and any other Java value is its JSON."""
    try:
        text = value.content.decode()
    except UnicodeDecodeError:
        return MessageBody("binary", base64.b64encode(value.content).decode())
    if not has_json_content(value):
        return build_text_body(text)
    try:
        data = parse_json(text)
    except ValueError:
        return MessageBody("text", text)
    if isinstance(data, dict | list):
        json.loads(text, object_pairs_hook=_reject_duplicate_keys)
        return MessageBody("json", format_json(data))
    if is_java(value) and (data is None or isinstance(data, str)):
        return build_text_body(str(data or ""))
    return MessageBody("text", text.strip())


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> None:
    if len(pairs) != len(dict(pairs)):
        raise ConversionError("a JSON object has a duplicate key, which an example cannot state")


def read_body(body: MessageBody | None, media_type: str = "") -> Value:
    """Return `body` as a value of `media_type`. With no `media_type`, text is a Java string and no body is null."""
    if body is None:
        return Value(b"", media_type) if media_type and get_base_type(media_type) != JAVA_TYPE else NULL
    if body.kind == "file":
        raise ConversionError("`bodyFile` cannot be used in a migration; write the body itself")
    if body.kind == "binary":
        return Value(base64.b64decode(body.text), media_type or _MEDIA_TYPES["binary"])
    if (body.kind == "text" and not media_type) or (body.kind != "json" and get_base_type(media_type) == JAVA_TYPE):
        return Value.from_data(body.text)
    return Value(body.text.encode(), media_type or _MEDIA_TYPES[body.kind])


def read_transferred_body(body: MessageBody | None, media_type: str) -> Value:
    """Return `body` as a connector receives it: bytes, never a Java value. Its kind is the default `media_type`."""
    validate_charset(body, media_type)
    return read_body(body, media_type or _MEDIA_TYPES.get(body.kind if body else "text", TEXT_TYPE))


def validate_charset(body: MessageBody | None, media_type: str) -> None:
    """Raise `ConversionError` if the charset of `media_type` reads the text `body` differently from UTF-8."""
    charset = parse_parameters(media_type).get("charset")
    if body is None or body.kind == "binary" or not charset:
        return
    with suppress(LookupError, UnicodeError):
        if body.text.encode().decode(charset) == body.text:
            return
    raise ConversionError(f"an example sends text as UTF-8, not as {charset}; give the bytes as `bodyBase64`")


def get_content_type(value: Value) -> str:
    """Return the media type of the body that `convert_value` gives for `value`."""
    if not is_java(value):
        return value.media_type
    return TEXT_TYPE if isinstance(read_data(value), str | None) else JSON_TYPE


def read_data(value: Value) -> Any:
    """Return the data of a Java or JSON `value`, and the text of any other."""
    try:
        return json.loads(value.content) if has_json_content(value) else value.content.decode()
    except ValueError as error:
        raise ConversionError(f"a value of type {value.media_type} is neither text nor valid JSON") from error


def format_text(data: object) -> str:
    """Return `data` as the text of a header or a parameter."""
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def convert_entries(entries: Mapping[str, Any]) -> dict[str, str]:
    """Return the headers or parameters `entries` as text, without those that are null."""
    if not isinstance(entries, Mapping) or any(isinstance(data, dict | list) for data in entries.values()):
        raise ConversionError("a header or a parameter is not a single value")
    return {name: format_text(data) for name, data in entries.items() if data is not None}


def convert_variables(variables: Mapping[str, Value]) -> dict[str, MessageBody]:
    """Return `variables` for an example, in which a string is text and any other data is JSON."""
    return {
        name: MessageBody("text", data)
        if isinstance(data := read_data(value), str)
        else MessageBody("json", convert_value(value).text or "null")
        for name, value in variables.items()
    }


def read_variables(variables: Mapping[str, MessageBody]) -> dict[str, Value]:
    return {
        name: Value(body.text.encode(), JAVA_TYPE) if body.kind == "json" else read_body(build_text_body(body.text))
        for name, body in variables.items()
    }


def find_header(headers: Mapping[str, Any], name: str) -> str:
    """Return the header `name`, in any letter case, or ""."""
    return next((format_text(value) for key, value in headers.items() if key.lower() == name.lower()), "")


def get_parameter(element: Element | None, name: str, default: str = "") -> str:
    """Return the text of the attribute or the child element `name` of `element`, or else `default`."""
    if element is None:
        return default
    child = element.find(f"{element.prefix}:{name}")
    return element.attributes.get(name) or (child.text.strip() if child else "") or default


def evaluate_text(text: str, event: Event, evaluate: Evaluate) -> str:
    """Return the result of `text` as a string, in which null is empty."""
    data = read_data(evaluate(text, event)) if text else None
    return "" if data is None else format_text(data)


def evaluate_mapping(text: str, event: Event, evaluate: Evaluate) -> dict[str, Any]:
    """Return the entries of the object that `text` gives."""
    data = read_data(evaluate(text, event)) if text else None
    if not isinstance(data, dict | None):
        raise ConversionError("headers or parameters are not a Java or JSON object")
    return data or {}


def evaluate_content(text: str, event: Event, evaluate: Evaluate) -> Value:
    """Return the value of a content parameter with `text`, whose default is the payload."""
    return event.payload if text in {"", "#[payload]"} else evaluate(text, event)
