"""The diff of an expected and an actual text. It starts at the first difference, so no truncation can hide that."""

from typing import Literal
lazy import unicodedata
lazy from collections.abc import Iterator, Sequence
lazy from difflib import SequenceMatcher

from attrs import frozen

from camel_kit_core.util.plurals import format_count

_CONTEXT_LINE_COUNT = 2
_MAX_COMPARED_LINES = 300
_MAX_BLOCK_LINES = 4  # of one side of one change
_MAX_DIFF_LINES = 14  # the change that exceeds it is completed
_MAX_LINE_LENGTH = 120
_LEADING_CHARACTER_COUNT = 40  # shown before the difference in a long line
_PREFIXES = frozendict(context="  ", expected="- ", actual="+ ", note="@@ ")
_CHARACTER_NAMES = frozendict({"\t": "<TAB>", "\r": "<CR>"})

DiffLineKind = Literal["context", "expected", "actual", "note"]


@frozen
class DiffLine:
    """A line of a diff. A note gives a position, or says what is omitted. `text` has no invisible characters."""

    kind: DiffLineKind
    text: str


def format_diff(lines: Sequence[DiffLine], indent: str = "") -> str:
    """Return `lines` in the style of a unified diff, with `indent` before each line. No `lines` give no text."""
    texts = ["--- expected", "+++ actual", *(_PREFIXES[line.kind] + line.text for line in lines)]
    return "\n".join(indent + text for text in texts) if lines else ""


def compute_diff(
    expected: str | None, actual: str | None, *, line: int = 1, column: int = 1, is_truncated: bool = False
) -> tuple[DiffLine, ...]:
    """Return the first changes from `expected` to `actual`, where None is a value that does not exist.

    Mask secrets first, because long lines are cut. For excerpts of longer texts, `line` and `column` give the position
    of their start, and `is_truncated` says that their end is missing.
    """
    old, new = ([] if text is None else text.split("\n") for text in (expected, actual))
    if old == new:
        return (DiffLine("note", "the difference is in a masked value"),)
    start = _count_common_items(old, new)
    suffix_count = max(0, _count_common_items(old[start:][::-1], new[start:][::-1]) - _CONTEXT_LINE_COUNT)
    old_rest, new_rest = (lines[start : len(lines) - suffix_count] for lines in (old, new))
    is_truncated |= max(len(old_rest), len(new_rest)) > _MAX_COMPARED_LINES
    matcher = SequenceMatcher(None, old_rest[:_MAX_COMPARED_LINES], new_rest[:_MAX_COMPARED_LINES], autojunk=False)
    hunks = list(matcher.get_grouped_opcodes(_CONTEXT_LINE_COUNT))
    if is_truncated and len(hunks) > 1:
        hunks.pop()  # the truncation itself may have caused it

    result = [DiffLine("note", _describe_position(old_rest, new_rest, line + start, 1 if start else column))]
    result += _format_block("context", old[max(0, start - _CONTEXT_LINE_COUNT) : start])
    for hunk_index, hunk in enumerate(hunks):
        for index, (tag, old_start, old_end, new_start, new_end) in enumerate(hunk):
            if len(result) >= _MAX_DIFF_LINES and (tag != "equal" or not index):
                return (*result, DiffLine("note", "further differences are not shown"))
            if hunk_index and not index:
                result.append(DiffLine("note", f"line {line + start + old_start}"))
            old_block, new_block = old_rest[old_start:old_end], new_rest[new_start:new_end]
            if tag == "equal":
                result += _format_block("context", old_block)
            else:
                result += _format_block("expected", old_block, new_block)
                result += _format_block("actual", new_block, old_block)
    return (*result, DiffLine("note", "the rest is not shown")) if is_truncated else tuple(result)


def _count_common_items(left: Sequence[str], right: Sequence[str]) -> int:
    """Return the length of the common prefix of `left` and `right`."""
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, pair in pairs if pair[0] != pair[1]), min(len(left), len(right)))


def _describe_position(old: Sequence[str], new: Sequence[str], line: int, column: int) -> str:
    """Describe where the first lines of `old` and `new` differ, with the code points if they may look the same."""
    if not old or not new:
        return f"line {line}"
    index = _count_common_items(old[0], new[0])
    position = f"line {line}, column {column + index}"
    old_text, new_text = old[0][index:], new[0][index:]
    if not old_text or not new_text or (old_text[0] + new_text[0]).isascii():
        return position
    return f"{position}: U+{ord(new_text[0]):04X}, not U+{ord(old_text[0]):04X}"


def _format_block(kind: DiffLineKind, lines: Sequence[str], counterparts: Sequence[str] = ()) -> Iterator[DiffLine]:
    """Yield the first of `lines`. A long one is cut around its difference from the same index of `counterparts`."""
    for index, text in enumerate(lines[:_MAX_BLOCK_LINES]):
        offset = _count_common_items(text, counterparts[index]) if index < len(counterparts) else 0
        is_late = offset > _MAX_LINE_LENGTH - _LEADING_CHARACTER_COUNT
        is_long = is_late and max(len(text), len(counterparts[index])) > _MAX_LINE_LENGTH
        start = offset - _LEADING_CHARACTER_COUNT if is_long else 0
        end = start + _MAX_LINE_LENGTH
        excerpt = ("..." if start else "") + text[start:end] + ("..." if text[end:] else "")
        yield DiffLine(kind, _escape_invisible(excerpt) or ("" if kind == "context" else "<EMPTY>"))
    if len(lines) > _MAX_BLOCK_LINES:
        yield DiffLine("note", format_count(len(lines) - _MAX_BLOCK_LINES, f"more {kind} line"))


def _escape_invisible(text: str) -> str:
    """Return `text` with a name for each character that cannot be seen, and for its trailing spaces."""
    stripped = text.rstrip(" ")
    characters = (
        character
        if character.isprintable() and unicodedata.category(character) != "Mn"
        else _CHARACTER_NAMES.get(character, f"<U+{ord(character):04X}>")
        for character in stripped
    )
    return "".join(characters) + "<SPACE>" * (len(text) - len(stripped))
