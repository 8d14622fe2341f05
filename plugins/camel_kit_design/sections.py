"""Splits a design's Markdown into sections. Each has one `yaml project` or `yaml flow` block and its prose."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

_FENCE = re.compile(r"(?P<lead>[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<fence>`{3,}(?!.*`)|~{3,})(?P<info>.*)")
_KIND = re.compile(r"ya?ml\s+(project|flow)(?:\s.*)?")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_FLOW_ID = re.compile(r"""^["']?id["']?:\s+["']?([\w.-]+)""", re.MULTILINE)


class FencedBlock(NamedTuple):
    info: str
    start: int  # index of the opening fence's line
    end: int  # index of the line after the closing fence
    text: str
    is_closed: bool

    @property
    def kind(self) -> str:
        """`project`, `flow`, or "" for any other fenced block."""
        match = _KIND.fullmatch(self.info)
        return match[1] if match else ""


class DesignSection(NamedTuple):
    block: FencedBlock
    text: str
    above: str  # the prose before the block
    below: str


class DesignDocument(NamedTuple):
    text: str
    preamble: str  # the text before the first section; empty if the project block comes first
    sections: list[DesignSection]
    other_blocks: list[FencedBlock]


def split_document(text: str) -> DesignDocument:
    """Return the sections of `text`, with line ends normalised and without a byte order mark."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    blocks: list[FencedBlock] = []
    other_blocks: list[FencedBlock] = []
    starts: list[int] = []
    headings: list[int] = []
    for item in _scan_lines(lines):
        if isinstance(item, int):
            headings.append(item)
        elif item.kind:
            starts.append(_find_section_start(lines, item, headings, blocks[-1].end if blocks else 0))
            blocks.append(item)
            headings = []
        else:
            other_blocks.append(item)
    sections = [
        DesignSection(block, *map("\n".join, (lines[start:end], lines[start : block.start], lines[block.end : end])))
        for block, start, end in zip(blocks, starts, [*starts[1:], len(lines)], strict=False)
    ]
    return DesignDocument(text, "\n".join(lines[: starts[0]]) if starts else text, sections, other_blocks)


def _find_section_start(lines: list[str], block: FencedBlock, headings: list[int], minimum_index: int) -> int:
    """Return the index of the line that starts the section of `block`, not before `minimum_index`.

    It is the one of `headings` that names the flow, else the last of those with the highest level.
    """
    if not headings or (block.kind == "project" and minimum_index == 0):
        return minimum_index
    if minimum_index == 0 and len(headings) > 1 and _get_heading_level(lines[headings[0]]) == 1:
        headings = headings[1:]  # the document's title
    flow_id = _FLOW_ID.search(block.text)
    headings_with_id = [index for index in headings if flow_id and flow_id[1] in re.findall(r"[\w.-]+", lines[index])]
    return min(headings_with_id or headings, key=lambda index: (_get_heading_level(lines[index]), -index))


def _get_heading_level(heading: str) -> int:
    return len(heading.split()[0])


def _scan_lines(lines: list[str]) -> Iterator[FencedBlock | int]:
    """Yield each fenced block and the index of each heading, except inside another block or an HTML comment."""
    index = 0
    while index < len(lines):
        line = lines[index]
        if opening := _FENCE.match(line):
            block = _read_block(lines, index, opening)
            yield block
            index = block.end
            continue
        if line.lstrip().startswith("<!--"):
            index = next((end for end in range(index, len(lines)) if "-->" in lines[end]), -1)
            if index < 0:
                yield FencedBlock("<!--", lines.index(line), len(lines), "", is_closed=False)
                return
        elif _HEADING.match(line):
            yield index
        index += 1


def _read_block(lines: list[str], start: int, opening: re.Match[str]) -> FencedBlock:
    """Return the block whose opening fence, matched by `opening`, is `lines[start]`."""
    prefix, fence = opening["lead"], opening["fence"]
    indentation = re.compile(rf"[ \t{'>' if '>' in prefix else ''}]{{0,{len(prefix)}}}")
    closing = re.compile(rf" {{0,3}}{fence}{fence[0]}*\s*")
    info = opening["info"].strip().lower()
    content: list[str] = []
    for index in range(start + 1, len(lines)):
        line = indentation.sub("", lines[index], count=1) if prefix else lines[index]
        if closing.fullmatch(line):
            return FencedBlock(info, start, index + 1, "\n".join([*content, ""]), is_closed=True)
        content.append(line)
    return FencedBlock(info, start, len(lines), "\n".join(content), is_closed=False)
