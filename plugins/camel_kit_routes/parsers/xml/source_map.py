"""The lines and character spans of XML elements and attributes, from their byte offsets."""

import re
from bisect import bisect_left

from camel_kit_routes.nodes import TextSpan
from camel_kit_syntax.xml_tree import START_TAG_PATTERN, XmlElement

_ATTRIBUTE_PATTERN = re.compile(rb"""\s([^\s=]++)\s*+=\s*+(?:"[^"]*"|'[^']*')""")
_CONTINUATION_BYTE_PATTERN = re.compile(rb"[\x80-\xbf]")


class SourceMap:
    """Locates the elements that were parsed from the UTF-8 `content`."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._continuation_offsets = [match.start() for match in _CONTINUATION_BYTE_PATTERN.finditer(content)]

    def get_span(self, element: XmlElement) -> TextSpan:
        """Return the characters from the start tag of `element` to the end of its end tag."""
        start_tag = self._get_start_tag(element)
        is_empty = start_tag.endswith(b"/>")
        end = element.start + len(start_tag) if is_empty else self._content.index(b">", element.end) + 1
        return TextSpan(*(offset - bisect_left(self._continuation_offsets, offset) for offset in (element.start, end)))

    def get_attribute_lines(self, element: XmlElement) -> dict[str, int]:
        """Return the line of each attribute of `element`, if its start tag has several lines."""
        start_tag = self._get_start_tag(element)
        lines, line, offset = {}, element.line, 0
        for match in _ATTRIBUTE_PATTERN.finditer(start_tag) if b"\n" in start_tag else ():
            line += start_tag.count(b"\n", offset, match.start(1))
            lines[match[1].decode()], offset = line, match.start(1)
        return lines

    def get_text_line(self, element: XmlElement) -> int:
        """Return the line on which the text of `element` starts."""
        text = "".join(element.parts)
        leading_space = text[: len(text) - len(text.lstrip())]
        return element.line + self._get_start_tag(element).count(b"\n") + leading_space.count("\n")

    def _get_start_tag(self, element: XmlElement) -> bytes:
        match = START_TAG_PATTERN.match(self._content, element.start)
        return match[0] if match else b""


def get_local_name(element: XmlElement) -> str:
    """Return the tag of `element` without its namespace prefix."""
    return element.tag.rpartition(":")[2]
