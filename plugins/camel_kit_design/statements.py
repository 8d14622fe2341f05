"""Splits a requirements document into numbered statements: sentences, list items, table rows and code blocks."""

import re
from typing import Literal, NamedTuple
lazy from collections.abc import Iterator

type _BlockKind = Literal["prose", "row", "code", "heading", "markup"]

_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+")
_RULE = re.compile(r"[ \t]*+[-=*_][-=*_ \t]{2,}+\s*")
_TABLE_DELIMITER = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[-:|\s]+")
_SECTION_NUMBER = r"\d{1,9}(?:\.\d{1,9})++"
# A section number before a unit may be a quantity, as in `99.9 %` or `1.5 MB`, and so is no marker.
_ITEM_MARKER = re.compile(
    rf"""[ \t>]*+
    (?: [-*+•] | \(?(?:{_SECTION_NUMBER}|(?P<number>\d{{1,9}})|[a-z])[.)]
      | {_SECTION_NUMBER}(?![ \t]++(?:[a-z%€$£°]|[A-Z]{{2}}|[KMGT]iB)) )
    [ \t]+""",
    re.VERBOSE,
)
# As in `REQ-12:` or `3.1 CRM calls`. A label starts a statement, and stays in its text.
_LABEL = re.compile(rf"[ \t>*]*+(?:[A-Z]{{1,8}}-?\d{{1,9}}[:.) *]|{_SECTION_NUMBER}[ \t]++(?=[A-Z]{{2}}))")
# A first row that starts with a number or an id, or has a sentence. Word and PDF tables need not have a header.
_DATA_ROW = re.compile(
    r"^[| *]*+(?:[A-Z]{1,8}[-_]?)?\d[\d.]*+[ *]*+\||(?<!\S)(?:[^\s|]++ ){3}[^\s|.]++\.[ *]*+(?:\||$)"
)
# Code spans and quotations are matched only so that a full stop inside them ends no sentence.
_SENTENCE_END = re.compile(
    r"""`[^`\n]*+`|"[^"\n]*+"|(?P<end>[.!?][)\]*_'”]{0,3}\s+(?:(?<=\n)>[> ]*)?|[\u3002\uff01\uff1f]\s*)"""
)
_ABBREVIATION = re.compile(
    r"(?:(?<![\w.])(?:[^\W\d]\.){1,3}[^\W\d]|\b(?:approx|cf|dr|excl|incl|max|mrs?|nr|vs))\Z", re.IGNORECASE
)
_MAX_ABBREVIATION_LENGTH = 12
_WORD_CHARACTER = re.compile(r"[^\W_]")


class Statement(NamedTuple):
    number: int
    text: str  # on one line
    offset: int  # of its first character in the document

    @property
    def id(self) -> str:
        return f"S{self.number}"


class _Block(NamedTuple):
    kind: _BlockKind
    start: int
    end: int
    level: int = 0  # of a heading


def split_statements(document: str, first_number: int = 1) -> list[Statement]:
    """Return the statements of the Markdown or plain text `document`, numbered from `first_number`.

    A table's header, a comment, a title and a heading with text below it are no statements. A code block belongs
    to a sentence before it that ends with a colon.
    """
    blocks = _scan_blocks(document)
    spans: list[tuple[int, int]] = []
    for index, block in enumerate(blocks):
        is_introduced = index > 0 and _get_last_character(document, blocks[index - 1]) == ":"
        if block.kind == "prose":
            spans += _split_sentences(document, block)
        elif block.kind == "heading":
            following = blocks[index + 1] if index + 1 < len(blocks) else None
            is_empty = following is None or (following.kind == "heading" and following.level <= block.level)
            if is_empty and (block.level > 1 or len(blocks) == 1):
                spans.append((block.start, block.end))
        elif block.kind == "row" or (block.kind == "code" and not is_introduced):
            spans.append((block.start, block.end))
    spans = [(start, end) for start, end in spans if _WORD_CHARACTER.search(document, start, end)]
    return [
        Statement(number, " ".join(document[start:end].split()), start)
        for number, (start, end) in enumerate(spans, first_number)
    ]


def insert_statement_ids(document: str, first_number: int = 1) -> str:
    """Return `document` with `[S1] ` and so on before each statement, numbered from `first_number`."""
    parts, offset = [], 0
    for statement in split_statements(document, first_number):
        parts += [document[offset : statement.offset], f"[{statement.id}] "]
        offset = statement.offset
    return "".join([*parts, document[offset:]])


def _get_last_character(document: str, block: _Block) -> str:
    """Return the last visible character of the prose `block`, or "" for a block of another kind."""
    end = block.end
    while end > block.start and document[end - 1].isspace():
        end -= 1
    return document[end - 1] if block.kind == "prose" and end > block.start else ""


def _scan_lines(document: str) -> Iterator[re.Match[str] | _Block]:
    """Yield each fenced code block and each comment of `document`, and the match of every other line."""
    block, terminator = None, ""
    for match in re.finditer(r"[^\n]+\n?|\n", document):
        content = match[0].strip()
        if block is None and (fence := _FENCE.match(match[0])):
            block, terminator = _Block("code", match.start() + fence.start(1), match.end()), fence[1]
            continue
        if block is None and content.startswith("<!--") and content.find("-->") in {-1, len(content) - 3}:
            block, terminator = _Block("markup", *match.span()), "-->"
        if block is None:
            yield match
        elif content.endswith(terminator):
            yield block._replace(end=match.end())
            block = None
        elif block.kind == "markup" and terminator in content:
            yield _Block("prose", match.start() + match[0].index(terminator) + len(terminator), match.end())
            block = None
    if block:  # the text after an opening that is never closed must not be lost
        yield _Block("prose", block.start, len(document))


def _scan_blocks(document: str) -> list[_Block]:
    """Return the blocks of `document`. A block starts after its indentation and its list or heading marker."""
    blocks: list[_Block] = []
    is_after_blank_line = True
    is_in_list = is_in_table = False
    for match in _scan_lines(document):
        if isinstance(match, _Block):
            blocks.append(match)
            is_after_blank_line = True
            continue
        line, (start, end) = match[0], match.span()
        content = line.lstrip(" \t>")
        content_start, content = end - len(content), content.rstrip()
        previous_kind = blocks[-1].kind if blocks else None
        is_adjacent, is_after_blank_line = not is_after_blank_line, not content
        is_in_table = is_in_table and is_adjacent and "|" in content
        if not content:
            continue
        if heading := _HEADING.match(line):
            blocks.append(_Block("heading", start + heading.end(), end, len(heading[1])))
            is_in_list = False
        elif is_adjacent and not is_in_table and _TABLE_DELIMITER.fullmatch(line) and previous_kind == "row":
            is_in_table = True
            if not _DATA_ROW.search(document[blocks[-1].start : blocks[-1].end]):
                blocks[-1] = _Block("markup", blocks[-1].start, end)
        elif _RULE.fullmatch(line):
            is_after_blank_line = True
            if is_adjacent and previous_kind == "prose" and not is_in_list and content[0] in "=-":
                blocks[-1] = blocks[-1]._replace(kind="heading", level=1 if content[0] == "=" else 2)
        elif is_in_table or content.startswith("|") or ("|" in content and _precedes_table_delimiter(document, end)):
            blocks.append(_Block("row", content_start, end))
        elif (item := _ITEM_MARKER.match(line)) and not (
            is_adjacent and not is_in_list and _is_wrapped_number(item, _get_last_character(document, blocks[-1]))
        ):
            blocks.append(_Block("prose", start + item.end(), end))
            is_in_list = True
        elif is_adjacent and previous_kind in {"prose", "code"} and not _LABEL.match(line):
            blocks[-1] = blocks[-1]._replace(end=end)
        else:
            is_indented = line.startswith(("    ", "\t"))
            is_in_list = is_in_list and line[0].isspace()
            is_code = is_indented and not is_in_list and not content[0].isupper()
            blocks.append(_Block("code" if is_code else "prose", content_start, end))
    return blocks


def _is_wrapped_number(item: re.Match[str], preceding_character: str) -> bool:
    """Return whether the marker `item` is the end of a wrapped sentence, as `404.` is after `with status`."""
    return item["number"] not in {None, "1"} and preceding_character.islower()


def _precedes_table_delimiter(document: str, line_end: int) -> bool:
    next_line_end = document.find("\n", line_end)
    return bool(_TABLE_DELIMITER.fullmatch(document[line_end : next_line_end if next_line_end >= 0 else None]))


def _split_sentences(document: str, block: _Block) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each sentence of the prose `block` in `document`."""
    start = block.start
    label = _LABEL.match(document, start, block.end)
    for match in _SENTENCE_END.finditer(document, label.end() if label else start, block.end):
        preceding_text = document[max(start, match.start() - _MAX_ABBREVIATION_LENGTH) : match.start()]
        if match["end"] and not _ABBREVIATION.search(preceding_text):
            yield start, match.start() + len(match["end"].split()[0])
            start = match.end()
    yield start, block.end
