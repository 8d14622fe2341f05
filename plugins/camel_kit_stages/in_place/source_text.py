"""Applies a worker's version of a user's file, so that every line that it leaves alone keeps its bytes."""

import codecs
import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import product, takewhile
from operator import add
from typing import NamedTuple
lazy from collections.abc import Callable, Sequence
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_review.in_place.line_diff import align_sequences
from camel_kit_routes.loader import select_parser
lazy from camel_kit_review.in_place.line_diff import AlignedBlock

_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r)|([^\r\n]+)")
_EDIT_START = re.compile(r"\A\s*<{7} old\n")
_EDIT = re.compile(r"^<{7} old\n(.*?)^={7}\n(.*?)^>{7} new$", re.MULTILINE | re.DOTALL)
_ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MASK_CONTEXT_LENGTHS = (8, 4)  # of the text that must precede a mask in a changed line, from the strictest
_MASKED_VALUE = re.compile(r"""[=:"'>({] ?\*{3}(?=["'&@<)},;]| *$)""", re.MULTILINE)
_XML_SUFFIXES = (".xml", ".xsl", ".xslt", ".xsd", ".wsdl")


class SourceText(NamedTuple):
    """The lines of a file, with all that is needed to write the same bytes again."""

    lines: list[str]  # without their terminators
    terminators: list[str]  # of each line; the last may be empty
    bom: bytes
    encoding: str

    @property
    def text(self) -> str:
        """The text as a parser gets it, with `\\n` as the terminator."""
        return "".join(line + (end and "\n") for line, end in zip(self.lines, self.terminators, strict=True))

    @property
    def content(self) -> bytes:
        return self.bom + "".join(map(add, self.lines, self.terminators, strict=True)).encode(self.encoding)


def decode_source(content: bytes, path: Path) -> SourceText:
    """Return the lines of `content`, a version of the file `path`."""
    bom = next((bom for bom in _ENCODING_BY_BOM if content.startswith(bom)), b"")
    encoding = _ENCODING_BY_BOM.get(bom) or select_parser(path).get_encoding(path).removesuffix("-sig")
    try:
        text = content.removeprefix(bom).decode(encoding)
    except UnicodeDecodeError:
        encoding = "latin-1"  # it maps each byte to itself
        text = content.removeprefix(bom).decode(encoding)
    matches = _LINE.findall(text)
    return SourceText([line or last for line, _, last in matches], [end for _, end, _ in matches], bom, encoding)


def apply_answer(source: SourceText, answer: str, name: str, mask: Callable[[str], str]) -> bytes:
    """Return the content of the file `name` after a worker's `answer`: the whole file, or edits of `source`.

    The worker saw `source` through `mask`, and the masked values are put back. Refuses an edit that does not apply.
    """
    shown_lines = mask_lines(source.lines, mask)
    if _EDIT_START.match(answer):
        new_lines = _apply_edits(shown_lines, answer, name)
    else:
        leading, trailing = (list(takewhile(_is_blank, lines)) for lines in (shown_lines, shown_lines[::-1]))
        # A code block shows no outer blank line.
        new_lines = [*leading, *answer.strip("\n").split("\n"), *trailing[::-1]]
    newline = next(iter(Counter(filter(None, source.terminators)).most_common(1)), ("\n", 0))[0]
    lines: list[str] = []
    terminators: list[str] = []
    blocks = align_sequences([line.rstrip() for line in shown_lines], [line.rstrip() for line in new_lines])
    new_lines = _unmask_changed_lines(new_lines, shown_lines, source.lines, blocks)
    for block in blocks:
        if block.is_equal:
            lines += (source.lines[index] for index in block.old)
            terminators += (source.terminators[index] or newline for index in block.old)
        else:
            lines += (new_lines[index] for index in block.new)
            terminators += [newline] * len(block.new)
    if terminators and source.terminators[-1:] == [""]:
        terminators[-1] = ""
    text = "".join(line + end for line, end in zip(lines, terminators, strict=True))
    return source.bom + _encode_text(text, source.encoding, name)


def _is_blank(line: str) -> bool:
    return not line


def mask_lines(lines: Sequence[str], mask: Callable[[str], str]) -> list[str]:
    """Return `lines` with `mask` applied. A secret of several lines leaves its mask in the first, so none is lost."""
    masked_lines = mask("\n".join(lines)).split("\n")
    if len(masked_lines) == len(lines) or not lines:
        return masked_lines[: len(lines)]
    aligned: list[str] = []
    for block in align_sequences(lines, masked_lines):
        texts = [masked_lines[index] for index in block.new]
        aligned += [*texts, *["***"] * len(block.old)][: len(block.old)]
    return aligned


def _apply_edits(lines: Sequence[str], answer: str, name: str) -> list[str]:
    """Return `lines` with each edit in `answer` applied. Its old lines must occur once, whatever their indentation."""
    edits, result = _EDIT.findall(answer), list(lines)
    if _EDIT.sub("", answer).strip():
        raise _create_edit_error(name, "each edit needs the lines `<<<<<<< old`, `=======` and `>>>>>>> new`")
    for old_text, new_text in edits:
        old_lines = old_text.split("\n")[:-1]
        starts = _find_lines(result, old_lines, str.rstrip) or _find_lines(result, old_lines, str.strip)
        if len(starts) != 1:
            first_line = next((line.strip()[:80] for line in old_lines if line.strip()), "")
            cause = f"the old lines from `{first_line}` occur {len(starts)} times in the file, and must occur once"
            raise _create_edit_error(name, cause)
        result[starts[0] : starts[0] + len(old_lines)] = new_text.split("\n")[:-1]
    return result


def _find_lines(lines: Sequence[str], expected: Sequence[str], normalize: Callable[[str], str]) -> list[int]:
    """Return each index at which `lines` has the lines `expected`, once both are normalized."""
    lines, expected = list(map(normalize, lines)), list(map(normalize, expected))
    return [index for index in range(len(lines)) if expected and lines[index : index + len(expected)] == expected]


def _create_edit_error(name: str, cause: str) -> Refusal:
    return Refusal(ErrorCode.MALFORMED_RESULT, f"an edit of {name} cannot be applied: {cause}")


def _unmask_changed_lines(
    new_lines: Sequence[str], shown_lines: Sequence[str], original_lines: Sequence[str], blocks: Sequence[AlignedBlock]
) -> list[str]:
    """Return `new_lines` with the values that were masked in the lines that `blocks` replace.

    The values of a replaced line go to one new line: the most similar in its block, or an equal one elsewhere.
    """
    changed_blocks = [block for block in blocks if not block.is_equal]
    pairs = (
        (old, new)
        for old_block, new_block in product(changed_blocks, repeat=2)
        for old in old_block.old
        if shown_lines[old] != original_lines[old]
        for new in new_block.new
        if old_block is new_block or shown_lines[old].strip() == new_lines[new].strip()
    )

    def measure_difference(pair: tuple[int, int]) -> float:
        return -SequenceMatcher(None, shown_lines[pair[0]].strip(), new_lines[pair[1]].strip()).ratio()

    lines, restored_indexes = list(new_lines), set[int]()
    for old, new in sorted(pairs, key=measure_difference):
        line = (
            lines[new] if old in restored_indexes else _unmask_line(lines[new], shown_lines[old], original_lines[old])
        )
        if line != lines[new]:
            lines[new] = line
            restored_indexes.add(old)
    return lines


def _unmask_line(line: str, shown: str, original: str) -> str:
    """Return `line` with the values of the line `original`, which was masked as `shown`."""
    shown_parts, original_parts = (re.findall(r"\w+|\*+|.", text) for text in (shown, original))
    for block in align_sequences(shown_parts, original_parts):
        if not block.is_equal and (masked := "".join(shown_parts[index] for index in block.old)):
            prefix = "".join(original_parts[: block.new.start])
            contexts = [prefix[-length:].lstrip() for length in _MASK_CONTEXT_LENGTHS]
            context = next((context for context in contexts if context + masked in line), contexts[0])
            value = "".join(original_parts[index] for index in block.new)
            line = line.replace(context + masked, context + value, 1)
    return line


def count_masked_values(text: str) -> int:
    """Return how many values in `text` are `***`."""
    return len(_MASKED_VALUE.findall(text))


def _encode_text(text: str, encoding: str, name: str) -> bytes:
    """Encode `text`, with an escape in the syntax of the file `name` for each character that `encoding` lacks."""
    if name.lower().endswith((".java", ".properties")):
        text = "".join(
            character if character.encode(encoding, "ignore") else _escape_java_character(character)
            for character in text
        )
    try:
        return text.encode(encoding, "xmlcharrefreplace" if name.lower().endswith(_XML_SUFFIXES) else "strict")
    except UnicodeEncodeError as error:
        raise _create_edit_error(name, f"its encoding, {encoding}, has no U+{ord(text[error.start]):04X}") from None


def _escape_java_character(character: str) -> str:
    return "".join(f"\\u{unit}" for unit in character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split())
