"""Parses a Mule configuration file or an MUnit suite."""

import json
import re
from itertools import count
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, SourceLocation
from camel_kit_mule.source.model import Element
from camel_kit_syntax.xml_tree import START_TAG_PATTERN, XmlElement, parse_xml

MAX_DEPTH = 100
_MULE_NAMESPACE = re.compile(r"https?://www\.mulesoft\.org/schema/mule/(.+?)/?")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["']([\w.:-]+)""")
# The namespaces whose usual prefix is not the end of their URI.
_PREFIXES = frozendict(
    {
        "core": "",
        "ee/core": "ee",
        "ee/batch": "batch",
        "ee/tracking": "tracking",
        "ee/dw": "dw",
        "mule-apikit": "apikit",
    }
)


def convert_to_utf8(content: bytes, file: str) -> bytes:
    """Return `content`, the XML in `file`, in UTF-8. Raises a `Refusal` if it is not in the encoding that it states."""
    declaration = _DECLARED_ENCODING.match(content)
    encoding = declaration[1].decode() if declaration else json.detect_encoding(content)
    try:
        return content.decode(encoding).encode()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        cause = f"not valid {encoding}; save it as UTF-8, or declare its encoding"
    except LookupError:
        line, cause = 1, f"the encoding {encoding} is unknown; save it as UTF-8"
    raise Refusal(ErrorCode.INVALID_INPUT, cause, SourceLocation(Path(file), line))


def parse_document(content: bytes, file: str) -> Element:
    """Return the root element of `content`, the UTF-8 XML in `file`. Raises a `Refusal` with the line of an error."""
    numbers = count()

    def convert_element(
        source: XmlElement, parent: Element | None, namespaces: Mapping[str, str], depth: int
    ) -> Element:
        if depth > MAX_DEPTH:
            location = SourceLocation(Path(file), source.line)
            raise Refusal(ErrorCode.INVALID_INPUT, f"elements are nested more than {MAX_DEPTH} levels deep", location)
        if declared := {name[6:]: uri for name, uri in source.attributes.items() if name.partition(":")[0] == "xmlns"}:
            namespaces = {**namespaces, **declared}
        if (prefix := source.tag.rpartition(":")[0]) and prefix not in namespaces:
            cause = f"not well-formed XML: the namespace prefix {prefix} is not declared"
            raise Refusal(ErrorCode.INVALID_INPUT, cause, SourceLocation(Path(file), source.line))
        element = Element(
            name=_get_usual_name(source.tag, namespaces),
            file=file,
            line=source.line,
            id=f"{file}#{next(numbers)}",
            attributes=source.attributes,
            text=source.text,
            span=(source.start, _find_end(content, source)),
            parent=parent,
        )
        element.children += (convert_element(child, element, namespaces, depth + 1) for child in source.children)
        return element

    return convert_element(parse_xml(content, file, "utf-8", is_strict=True), None, {}, 0)


def _get_usual_name(tag: str, namespaces: Mapping[str, str]) -> str:
    prefix, _, local_name = tag.rpartition(":")
    uri = namespaces.get(prefix, "")
    if match := _MULE_NAMESPACE.fullmatch(uri):
        prefix = _PREFIXES.get(match[1], match[1].rpartition("/")[2])
    elif uri and not prefix:  # another default namespace, whose elements are not Mule's core
        prefix = re.split("[/:]", uri.rstrip("/:"))[-1] or "unknown"
    return f"{prefix}:{local_name}" if prefix else local_name


def _find_end(content: bytes, element: XmlElement) -> int:
    start_tag = START_TAG_PATTERN.match(content, element.start)
    if start_tag and start_tag[0].endswith(b"/>"):
        return start_tag.end()
    return content.find(b">", element.end) + 1
