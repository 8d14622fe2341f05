"""XML as a tree of elements with line numbers, which ElementTree does not record."""

import re
from pyexpat import ErrorString, ExpatError, ParserCreate
lazy from pathlib import Path

lazy from camel_kit_core.api import ErrorCode, Refusal, SourceLocation

START_TAG_PATTERN = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")


class XmlElement:
    """An element. `parts` are the pieces of its text; `start` and `end` are the byte offsets of its two tags."""

    __slots__ = ("attributes", "children", "end", "line", "parts", "start", "tag")

    def __init__(self, tag: str, line: int, attributes: dict[str, str], start: int) -> None:
        self.tag = tag
        self.line = line
        self.attributes = attributes
        self.start = self.end = start
        self.parts: list[str] = []
        self.children: list[XmlElement] = []

    @property
    def text(self) -> str:
        return "".join(self.parts).strip()

    def find_all(self, path: str) -> list[XmlElement]:
        """Return the elements at `path`, such as `dependencies/dependency`, in which `*` matches any tag."""
        elements = [self]
        for tag in path.split("/"):
            elements = [child for element in elements for child in element.children if tag in {"*", child.tag}]
        return elements

    def get_text(self, path: str, default: str = "") -> str:
        """Return the text of the first element at `path`, or `default` if there is none."""
        return next((element.text for element in self.find_all(path)), default)


def parse_xml(content: bytes, name: str, encoding: str | None = None, *, is_strict: bool = False) -> XmlElement:
    """Return the root element of `content`. Raises a `Refusal` with a location in the file `name` if it is invalid.

    `encoding` overrides the declared one. Unless `is_strict`, undeclared entities are skipped: Maven accepts those of
    HTML, such as &oslash;. No external entity or DTD is ever read.
    """
    parser = ParserCreate(encoding)
    parser.buffer_text = True
    parser.UseForeignDTD(not is_strict)
    open_elements = [XmlElement("", 0, {}, 0)]

    def open_element(tag: str, attributes: dict[str, str]) -> None:
        element = XmlElement(tag, parser.CurrentLineNumber, attributes, parser.CurrentByteIndex)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def close_element(_tag: str) -> None:
        open_elements.pop().end = parser.CurrentByteIndex

    def add_text(text: str) -> None:
        open_elements[-1].parts.append(text)

    def build_error(cause: str, line: int) -> Refusal:
        return Refusal(ErrorCode.INVALID_INPUT, cause, SourceLocation(Path(name), line))

    def reject_entity(*_declaration: object) -> None:
        raise build_error("declares an entity; use a property", parser.CurrentLineNumber)

    def reject_reference(entity: str, _is_parameter: bool) -> None:
        raise build_error(f"refers to the entity {entity} of an external DTD", parser.CurrentLineNumber)

    if is_strict:
        parser.SkippedEntityHandler = reject_reference
    parser.StartElementHandler = open_element
    parser.EndElementHandler = close_element
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = reject_entity
    try:
        parser.Parse(content, True)
    except ExpatError as error:
        raise build_error(f"not well-formed XML: {ErrorString(error.code)}", error.lineno) from None
    except (LookupError, ValueError) as error:
        raise build_error(f"{error}; save it as UTF-8", 1) from None
    return open_elements[0].children[0]
