"""Aligns two versions of a sequence, such as the lines of a file."""

from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple
lazy from collections.abc import Hashable, Sequence

type LineMapping = dict[int, int]  # the number of each unchanged line in the new version, to that in the old one


class AlignedBlock(NamedTuple):
    """Corresponding items of two versions, as indexes from 0."""

    is_equal: bool
    old: range
    new: range


def align_sequences(old_items: Sequence[Hashable], new_items: Sequence[Hashable]) -> list[AlignedBlock]:
    """Return the blocks that cover `old_items` and `new_items`, in order."""
    # SequenceMatcher takes quadratic time, and most lines of a large file are in the common prefix or suffix.
    prefix = _count_common_items(old_items, new_items)
    suffix = _count_common_items(old_items[prefix:][::-1], new_items[prefix:][::-1])
    old_end, new_end = len(old_items) - suffix, len(new_items) - suffix
    matcher = SequenceMatcher(None, old_items[prefix:old_end], new_items[prefix:new_end], autojunk=False)
    blocks = [
        AlignedBlock(is_equal=True, old=range(prefix), new=range(prefix)),
        *(
            AlignedBlock(
                tag == "equal", range(prefix + start, prefix + end), range(prefix + new_start, prefix + new_stop)
            )
            for tag, start, end, new_start, new_stop in matcher.get_opcodes()
        ),
        AlignedBlock(is_equal=True, old=range(old_end, len(old_items)), new=range(new_end, len(new_items))),
    ]
    return [block for block in blocks if block.old or block.new]


def _count_common_items(old_items: Sequence[Hashable], new_items: Sequence[Hashable]) -> int:
    return sum(takewhile(bool, map(eq, old_items, new_items, strict=False)))


def map_unchanged_lines(old_text: str, new_text: str) -> LineMapping:
    """Return the lines of `new_text` that `old_text` has too, whatever their indentation."""
    old_lines, new_lines = ([line.strip() for line in text.split("\n")] for text in (old_text, new_text))
    return {
        new_index + 1: old_index + 1
        for block in align_sequences(old_lines, new_lines)
        if block.is_equal
        for old_index, new_index in zip(block.old, block.new, strict=True)
    }
