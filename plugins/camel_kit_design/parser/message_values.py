"""Reads the `bodyParts` and the `variables` of a message."""

import re
lazy from collections.abc import Mapping

from camel_kit_design.model import MessageBody
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.parser.nodes import DesignNode

# The harness's `JsonPath` and `XmlPath` evaluate these two grammars.
_JSON_PATH = r"\$(?:\.[\w@#$-]+|\['[^']*'\]|\[\"[^\"]*\"\]|\[-?[0-9]{1,9}\])*(?:\.length\(\))?"
_XML_NAME = r"[^\W\d][\w.-]*"
_XML_PATH = rf"(?:/{_XML_NAME}(?:\[[1-9][0-9]{{0,8}}\])?)+(?:/@{_XML_NAME})?"
_BODY_PATH = re.compile(rf"{_JSON_PATH}|{_XML_PATH}|count\({_XML_PATH}\)")
_JSON_PATH_FIX = "write a JSON path such as `$.items[0].id`, `$['first name']` or `$.items.length()`, in quotes"
_XML_PATH_FIX = (
    "write local names without prefixes, and indexes from 1, as in `/order/item[1]/@id` or `count(/order/item)`"
)


def is_body_path(path: str) -> bool:
    """Return whether `path` is valid as a key of `bodyParts`."""
    return _BODY_PATH.fullmatch(path) is not None


def read_body_parts(reader: NodeReader, node: DesignNode | None, body: MessageBody | None) -> dict[str, MessageBody]:
    """Return the expected values in `node` by path. `body` is the body that the same message expects."""
    entries = reader.read_mapping(node, "`bodyParts`", '"$.id": A-1')
    if node is None:
        return {}
    json_paths = [path for path in entries if path.startswith("$")]
    xml_paths = [path for path in entries if path.startswith(("/", "count("))]
    for path, value in entries.items():
        line = node.key_lines.get(path, node.line)
        if not is_body_path(path):
            fix = _XML_PATH_FIX if path in xml_paths else _JSON_PATH_FIX
            reader.add_finding(line, f"`{path}` in `bodyParts` is not a supported path", fix)
        elif path in xml_paths and (value.is_null or not isinstance(value.value, str)):
            fix = 'expect text, a number or a matcher, such as "@present@" or "@absent@"'
            reader.add_finding(line, f"`{path}` selects XML text, which is never a mapping, a list or null", fix)
    if (json_paths and (xml_paths or (body and body.kind == "xml"))) or (xml_paths and body and body.kind == "json"):
        fix = "use `$` paths for a JSON body, and `/` paths for an XML body"
        reader.add_finding(node.line, "this message expects a body that is both JSON and XML", fix)
    return _read_values(reader, entries)


def read_variables(reader: NodeReader, node: DesignNode | None) -> dict[str, MessageBody]:
    """Return the values of the exchange variables in `node` by name."""
    entries = reader.read_mapping(node, "`variables`", "orderId: A-1")
    for name, value in entries.items():
        if not name.strip() or ":" in name:
            fix = "use a name without `:`, which in Camel selects another variable repository"
            reader.add_finding(value.line, f"`{name}` is not the name of an exchange variable", fix)
    return _read_values(reader, entries)


def _read_values(reader: NodeReader, entries: Mapping[str, DesignNode]) -> dict[str, MessageBody]:
    return {name: _read_value(reader, node) for name, node in entries.items()}


def _read_value(reader: NodeReader, node: DesignNode) -> MessageBody:
    json_text = reader.read_json_text(node)
    if isinstance(node.value, str) and json_text.startswith('"'):
        return MessageBody("text", node.value)
    return MessageBody("json", json_text)
