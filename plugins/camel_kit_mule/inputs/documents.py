"""JSON, XML, CSV and text as one kind of tree, so that each variation is written once.

A tree has dictionaries, lists and scalars. In XML, a key is `{namespace}name`, `@attribute` or `#text`, and repeated
elements are a list. A number is a `NumberText`.
"""

import csv
import io
from typing import Any, NamedTuple
from xml.etree import ElementTree as ET
lazy from collections.abc import Callable

from camel_kit_core.api import Refusal
from camel_kit_design.revision.example_writer import format_json, parse_json
from camel_kit_mule.connectors.values import has_json_content
from camel_kit_mule.events import Value
from camel_kit_mule.media_types import get_base_type, parse_parameters
from camel_kit_syntax.xml_tree import parse_xml
lazy from camel_kit_mule.inputs.shapes import Shape

TEXT_KEY = "#text"

# Gets a scalar, the keys that lead to it, and its shape if a script reads it.
type LeafFunction = Callable[[Any, tuple[str, ...], Shape | None], Any]


class Document(NamedTuple):
    data: Any  # `bytes` if it cannot be parsed
    media_type: str

    @property
    def format(self) -> str:
        """`json`, `xml`, `csv` or `text`."""
        if has_json_content(Value(b"", self.media_type)):
            return "json"
        return next((name for name in ("xml", "csv") if get_base_type(self.media_type).endswith(name)), "text")


def parse_document(value: Value) -> Document:
    document = Document(value.content, value.media_type)
    try:
        text = value.content.decode("utf-8-sig")
        match document.format:
            case "json":
                return document._replace(data=parse_json(text))
            case "xml":
                parse_xml(value.content.strip(), "", is_strict=True)  # rejects entities
                root = ET.fromstring(value.content.strip())
                return document._replace(data={root.tag: _read_element(root)})
            case "csv" if parse_parameters(value.media_type).keys() <= {"charset"}:
                rows = list(csv.DictReader(io.StringIO(text), strict=True))
                is_rectangular = all(None not in row and None not in row.values() for row in rows)
                return document._replace(data=rows) if rows and is_rectangular else document
            case "text" if text:
                return document._replace(data=text)
    except ValueError, Refusal, ET.ParseError, csv.Error, RecursionError:
        pass
    return document


def format_document(document: Document) -> Value:
    data = document.data
    if isinstance(data, bytes):
        return Value(data, document.media_type)
    match document.format, data:
        case "json", _:
            text = format_json(data)
        case "xml", dict() if data:
            tag, content = next(iter(data.items()))
            text = ET.tostring(_build_elements(tag, content or "")[0], encoding="unicode")
        case "csv", list():
            text = _format_rows([row for row in data if isinstance(row, dict)], document.media_type)
        case _:
            text = format_scalar(data) if data else ""
    return Value(text.encode(), document.media_type)


def format_scalar(data: object) -> str:
    return "" if data is None else str(data) if isinstance(data, str) else format_json(data)


def get_local_name(key: str) -> str:
    return "@" * key.startswith("@{") + key.rpartition("}")[2] if key.startswith(("{", "@{")) else key


def map_leaves(data: Any, shape: Shape | None, function: LeafFunction, keys: tuple[str, ...] = ()) -> Any:
    """Return `data`, whose shape is `shape`, with the result of `function` for each scalar."""
    if isinstance(data, list):
        return [map_leaves(item, shape, function, keys) for item in data]
    if not isinstance(data, dict):
        return data if isinstance(data, bytes) else function(data, keys, shape)
    fields = {**shape.fields, TEXT_KEY: shape} if shape else {}
    return {
        key: map_leaves(item, fields.get(get_local_name(key)), function, (*keys, get_local_name(key)))
        for key, item in data.items()
    }


def _read_element(element: ET.Element) -> object:
    children: dict[str, list[object]] = {}
    for child in element:
        children.setdefault(child.tag, []).append(_read_element(child))
    text = (element.text or "").strip()
    data: dict[str, object] = {f"@{name}": value for name, value in element.attrib.items()}
    data |= {tag: items if len(items) > 1 else items[0] for tag, items in children.items()}
    return data | ({TEXT_KEY: text} if text else {}) if data else text


def _build_elements(tag: str, data: object) -> list[ET.Element]:
    if isinstance(data, list):
        return [element for item in data for element in _build_elements(tag, item)]
    element = ET.Element(tag)
    for key, item in data.items() if isinstance(data, dict) else [(TEXT_KEY, data)]:
        if key == TEXT_KEY:
            element.text = format_scalar(item)
        elif key.startswith("@"):
            element.set(key[1:], format_scalar(item))
        else:
            element.extend(_build_elements(key, item))
    return [element]


def _format_rows(rows: list[dict[str, Any]], media_type: str) -> str:
    options = parse_parameters(media_type)
    separator = options.get("separator") or ","
    names = list(dict.fromkeys(name for row in rows for name in row))
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator[0], lineterminator="\n")
    writer.writerows([names] * (bool(names) and options.get("header") != "false"))
    writer.writerows([format_scalar(row.get(name)) for name in names] for row in rows)
    return buffer.getvalue()
