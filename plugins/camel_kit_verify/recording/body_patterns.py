"""Derives an expected body from those that several runs gave. In JSON and XML, each value gets its own matcher."""

import json
import re
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError
lazy from collections.abc import Iterator, Sequence

from camel_kit_core.api import is_secret_name
from camel_kit_design.model import MessageBody
from camel_kit_design.parser.examples import build_text_body
from camel_kit_design.revision.example_writer import NumberText, format_json
from camel_kit_verify.recording.text_patterns import IGNORE, format_matcher
lazy from camel_kit_verify.recording.text_patterns import TextGeneralizer

_MAX_DEPTH = 80  # the design's limit is 100 levels, including those around a body
_MAX_KEY_LENGTH = 500  # YAML limits the length of a key
_NUMBER_MATCHER = format_matcher(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_SURROGATE_ESCAPE = re.compile(r"(?i)\\ud[89a-f]")

type XmlValue = minidom.Attr | minidom.Text


def parse_json_body(text: str) -> Any:
    """Return the object or array in `text`, or None if `text` is no JSON that a design can hold as a mapping."""

    def build_object(entries: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = {key for key, _ in entries}
        if len(keys) < len(entries) or "<<" in keys or any(len(key) > _MAX_KEY_LENGTH for key in keys):
            raise ValueError("YAML cannot hold these keys")
        return dict(entries)

    try:
        data = json.loads(
            text, parse_int=NumberText, parse_float=NumberText, parse_constant=int, object_pairs_hook=build_object
        )
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(data, ensure_ascii=False).encode()  # raises for an unpaired surrogate
    except ValueError, RecursionError:
        return None
    return data if isinstance(data, dict | list) and _is_shallow(data, _MAX_DEPTH) else None


def build_body(text: str) -> MessageBody:
    """Return the body for `text`: JSON, XML or plain text."""
    data = parse_json_body(text)
    return build_text_body(text) if data is None else MessageBody("json", format_json(data))


def generalize_body(texts: Sequence[str], generalizer: TextGeneralizer) -> MessageBody:
    """Return the expected body that all of `texts` satisfy."""
    if None not in (values := [parse_json_body(text) for text in texts]):
        expected = generalize_json(values, generalizer)
        if expected != IGNORE:
            return MessageBody("json", format_json(expected))
    elif all(text.lstrip().startswith("<") for text in texts) and (xml := _generalize_xml(texts, generalizer)):
        return MessageBody("xml", xml)
    return build_text_body(generalizer.generalize_text(texts))


def generalize_named_value(name: str, texts: Sequence[str], generalizer: TextGeneralizer) -> str:
    """Return the expected value of the header, member, element or column `name`, which may name a secret."""
    is_secret = is_secret_name(name) and any(text not in generalizer.input_text for text in texts)
    return IGNORE if is_secret else generalizer.generalize_text(texts)


def generalize_json(values: Sequence[Any], generalizer: TextGeneralizer, name: str = "") -> Any:
    """Return the expected JSON value that all of `values` satisfy. `name` is that of the member that holds them."""
    first = values[0]
    if any(type(value) is not type(first) for value in values):
        return IGNORE
    if isinstance(first, dict):
        if any(value.keys() != first.keys() for value in values) or any(generalizer.mask(key) != key for key in first):
            return IGNORE
        return {key: generalize_json([value[key] for value in values], generalizer, key) for key in first}
    if isinstance(first, list):
        if any(len(value) != len(first) for value in values):
            return IGNORE
        return [generalize_json(items, generalizer, name) for items in zip(*values, strict=True)]
    if not isinstance(first, str):
        return first if len(set(values)) == 1 else format_matcher("true|false")
    expected = generalize_named_value(name, values, generalizer)
    return _NUMBER_MATCHER if isinstance(first, NumberText) and expected != first else expected


def _is_shallow(data: object, max_depth: int) -> bool:
    children = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return max_depth > 0 and all(_is_shallow(child, max_depth - 1) for child in children)


def _generalize_xml(texts: Sequence[str], generalizer: TextGeneralizer) -> str:
    """Return the expected XML for `texts`, or "" if they are malformed, have a DTD or differ in structure."""
    if any("<!DOCTYPE" in text for text in texts):
        return ""
    try:
        roots = [minidom.parseString(text.lstrip()).documentElement for text in texts]
        runs = [list(_iterate_xml_values(root, "")) for root in roots if root]
    except ExpatError, RecursionError:
        return ""
    if any([path for path, _ in run] != [path for path, _ in runs[0]] for run in runs):
        return ""
    for index, (path, node) in enumerate(runs[0]):
        values = [run[index][1].nodeValue or "" for run in runs]
        node.nodeValue = generalize_named_value(re.split(r"[/@:]", path)[-1], values, generalizer)
    return roots[0].toxml() if roots[0] else ""


def _iterate_xml_values(element: minidom.Element, parent_path: str) -> Iterator[tuple[str, XmlValue]]:
    """Yield the path and the node of each attribute and text in `element`, and remove what tests do not compare."""
    path = f"{parent_path}/{element.tagName}"
    for name in sorted(element.attributes.keys()):
        if name.partition(":")[0] != "xmlns":
            yield f"{path}@{name}", element.attributes[name]
    for child in list(element.childNodes):
        if not isinstance(child, minidom.Element | minidom.Text):
            element.removeChild(child)
        elif isinstance(child, minidom.CDATASection) and element.ownerDocument:
            element.replaceChild(element.ownerDocument.createTextNode(child.data), child)
    element.normalize()
    for child in element.childNodes:
        if isinstance(child, minidom.Element):
            yield from _iterate_xml_values(child, path)
        elif isinstance(child, minidom.Text) and child.data.strip():
            yield path, child
