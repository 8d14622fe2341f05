"""Adds elements to an XML document and leaves every other byte unchanged."""

from collections import Counter
from pyexpat import ParserCreate
from typing import NamedTuple
lazy from collections.abc import Sequence

from camel_kit_syntax.xml_tree import START_TAG_PATTERN

# A tag, and the zero-based index of the element among its siblings with that tag.
type PathSegment = tuple[str, int]


class _ElementSpan(NamedTuple):
    start: int  # the offset of the start tag
    end: int  # the offset of the end tag


def append_xml_lines(content: bytes, path: Sequence[str | PathSegment], lines: Sequence[str]) -> bytes:
    """Return `content` with `lines` at the end of the element at `path`, which is created if it is missing.

    `path` starts below the root element; a tag without an index selects the first such element.
    `lines` are indented by two spaces per level, and get the document's indentation and line ends.
    """
    if not lines:
        return content
    spans = _find_element_spans(content, max_depth=max(len(path), 1))
    segments = tuple((segment, 0) if isinstance(segment, str) else segment for segment in path)
    while segments not in spans:
        tag, segments = segments[-1][0], segments[:-1]
        lines = [f"<{tag}>", *(f"  {line}" for line in lines), f"</{tag}>"]
    start, end = spans[segments]
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    first_child_start = next((span.start for span_path, span in spans.items() if len(span_path) == 1), 0)
    indent_unit = _get_indentation(content, first_child_start) or b"  "
    line_break = newline + _get_indentation(content, start)
    added = b"".join(line_break + indent_unit + _indent_line(line, indent_unit) for line in lines)
    start_tag = START_TAG_PATTERN.match(content, start)
    if start_tag and start_tag[0].endswith(b"/>"):
        end_tag = line_break + b"</%s>" % segments[-1][0].encode()
        return content[: start_tag.end() - 2].rstrip() + b">" + added + end_tag + content[start_tag.end() :]
    before = content[:end].rstrip()
    whitespace = content[len(before) : end]
    return before + added + (whitespace if b"\n" in whitespace else line_break) + content[end:]


def _indent_line(line: str, indent_unit: bytes) -> bytes:
    text = line.lstrip(" ")
    return indent_unit * ((len(line) - len(text)) // 2) + text.encode("ascii", "xmlcharrefreplace")


def _get_indentation(content: bytes, offset: int) -> bytes:
    """Return the text before `offset` on its line if it is white space, else nothing."""
    before = content[content.rfind(b"\n", 0, offset) + 1 : offset]
    return before if before.isspace() else b""


def _find_element_spans(content: bytes, max_depth: int) -> dict[tuple[PathSegment, ...], _ElementSpan]:
    """Return the span of the root element, and of each element up to `max_depth` levels below it, by path."""
    parser = ParserCreate()
    parser.UseForeignDTD(True)
    spans: dict[tuple[PathSegment, ...], _ElementSpan] = {}
    open_elements: list[tuple[PathSegment, int]] = []
    sibling_counts: list[Counter[str]] = [Counter()]

    def start_element(tag: str, _attributes: object) -> None:
        open_elements.append(((tag, sibling_counts[-1][tag]), parser.CurrentByteIndex))
        sibling_counts[-1][tag] += 1
        sibling_counts.append(Counter())

    def end_element(_tag: str) -> None:
        if len(open_elements) <= max_depth + 1:
            path = tuple(segment for segment, _ in open_elements[1:])
            spans[path] = _ElementSpan(open_elements[-1][1], parser.CurrentByteIndex)
        open_elements.pop()
        sibling_counts.pop()

    parser.StartElementHandler = start_element
    parser.EndElementHandler = end_element
    parser.Parse(content, True)
    return spans
