"""Converts between Mule's values and what the engine reads and writes. The engine has no `application/java`."""

import base64
import json
from decimal import Decimal
from typing import Any

from attrs import evolve

from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.events import JAVA_TYPE, Value
from camel_kit_mule.media_types import JSON_TYPE, XML_TYPE, get_base_type, parse_parameters

TYPE_KEY = "camelKitType"
# JSON has no dates and no bytes, so `encode` replaces each with an object that `decode` converts back.
JAVA_MODULE = f"""
fun tag(name, text) = {{{TYPE_KEY}: name, text: text}}
fun encode(value: Any): Any = value match {{
  case is Object -> value mapObject {{($$): encode($)}}
  case is Array -> value map encode($)
  case is Binary -> tag("Binary", dw::core::Binaries::toBase64(value))
  case is Date | DateTime | LocalDateTime | Time | LocalTime | TimeZone | Period ->
    tag(typeOf(value) as String, (write(value, "application/dw") as String splitBy "|")[1])
  else -> value
}}
fun decode(value: Any): Any = value match {{
  case object is Object -> object.{TYPE_KEY} match {{
    case is Null -> object mapObject {{($$): decode($)}}
    case "Binary" -> dw::core::Binaries::fromBase64(object.text)
    else -> read("|" ++ object.text ++ "|", "application/dw")
  }}
  case is Array -> value map decode($)
  else -> value
}}
"""
_READER_TYPES = frozendict(
    {
        "json": JSON_TYPE,
        "xml": XML_TYPE,
        "csv": "application/csv",
        "x-www-form-urlencoded": "application/x-www-form-urlencoded",
        "form-data": "multipart/form-data",
        "x-java-properties": "text/x-java-properties",
        "octet-stream": "application/octet-stream",
        "plain": "text/plain",
    }
)
_UNKNOWN_TYPES = frozenset({"", "*/*"})
_MAX_PLAIN_EXPONENT = 40


def find_data_format(value: Value) -> str | None:
    """Return the media type from which Mule infers an output type, or None for a Java or untyped `value`."""
    mime_type = get_base_type(value.media_type)
    return mime_type if mime_type.rpartition("/")[2].rpartition("+")[2] in _READER_TYPES else None


def build_reader_input(value: Value) -> dict[str, Any]:
    """Return the `ReaderInput` of `dw::Runtime::run` for `value`, with its content in base64."""
    properties = parse_parameters(value.media_type)
    encoding = properties.pop("charset", "UTF-8")
    return {
        "value": base64.b64encode(value.typed_content or value.content).decode(),
        "mimeType": _select_reader_type(value),
        "encoding": encoding,
        "properties": {key: {"true": True, "false": False}.get(text, text) for key, text in properties.items()},
    }


def _select_reader_type(value: Value) -> str:
    mime_type = get_base_type(value.media_type)
    if data_format := find_data_format(value):
        return _READER_TYPES[data_format.rpartition("/")[2].rpartition("+")[2]]
    if mime_type == JAVA_TYPE:
        return JSON_TYPE
    if mime_type in _UNKNOWN_TYPES or mime_type.startswith("text/"):
        is_text = value.content.decode(errors="ignore").encode() == value.content
        return "text/plain" if is_text else "application/octet-stream"
    if mime_type.startswith(("image/", "audio/", "video/")) or mime_type in {"application/pdf", "application/zip"}:
        return "application/octet-stream"
    raise EngineError(f"the DataWeave engine cannot read {mime_type}")


def read_java_value(content: bytes) -> Value:
    """Return the Java value for the JSON that `encode` produced. As in a Java map, the last duplicate key wins."""
    data = json.loads(content, parse_float=Decimal)
    value = Value(_format_json(data, keeps_types=False).encode(), JAVA_TYPE)
    has_types = TYPE_KEY.encode() in content
    return evolve(value, typed_content=_format_json(data, keeps_types=True).encode()) if has_types else value


def _format_json(data: object, *, keeps_types: bool) -> str:
    match data:
        case {"camelKitType": name, "text": str(text)} if not keeps_types:
            plain_text = base64.b64decode(text).decode(errors="replace") if name == "Binary" else text
            return json.dumps(plain_text, ensure_ascii=False)
        case dict():
            members = (
                f"{json.dumps(key, ensure_ascii=False)}: {_format_json(item, keeps_types=keeps_types)}"
                for key, item in data.items()
            )
            return f"{{{', '.join(members)}}}"
        case list():
            return f"[{', '.join(_format_json(item, keeps_types=keeps_types) for item in data)}]"
        case Decimal():
            return format(data, "f") if abs(data.adjusted()) < _MAX_PLAIN_EXPONENT else str(data)
    return json.dumps(data, ensure_ascii=False)
