"""The input of a `debug` run: the symptom with its logs and sample messages."""

import re
lazy from collections.abc import Sequence
lazy from pathlib import Path

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.input_documents.reader import read_input_file

MAX_FILES = 10
MAX_FILE_CHARACTERS = 16_000
_MAX_LINE_CHARACTERS = 2000
_CONTEXT_LINES = 8
_FAILURE_PATTERN = re.compile(r"\b(?:ERROR|WARN|WARNING|SEVERE|FATAL)\b|Exception\b|Caused by|Message History")
_OMISSION = "[lines omitted]"


def build_fault_report(symptom: str, paths: Sequence[Path]) -> str:
    """Return `symptom`, followed by each file in `paths`. A long file is condensed."""
    if len(paths) > MAX_FILES:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{len(paths)} files are over the limit of {MAX_FILES}")
    sections = [symptom.strip()]
    for path in paths:
        if not (text := read_input_file(path).text).strip():
            raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is empty; describe an empty message with --text")
        sections.append(f"The file {path.name}:\n{condense_log(text)}")
    return "\n\n".join(filter(None, sections))


def condense_log(text: str) -> str:
    """Return `text` if it is short. Otherwise keep the latest distinct failures with their context, then its end."""
    if len(text) <= MAX_FILE_CHARACTERS:
        return text
    lines = [line[:_MAX_LINE_CHARACTERS] for line in text.rstrip().split("\n")]
    # Lines that differ only in timestamps and ids are one failure.
    index_by_failure = {
        re.sub(r"\b\w*\d\w*", "", line): index for index, line in enumerate(lines) if _FAILURE_PATTERN.search(line)
    }
    failure_indexes = sorted(index_by_failure.values(), reverse=True)
    offsets = sorted(range(-_CONTEXT_LINES // 2, _CONTEXT_LINES), key=abs)
    candidates = (index + offset for offset in offsets for index in failure_indexes)
    kept_indexes: set[int] = set()
    remaining = MAX_FILE_CHARACTERS
    for index in (*candidates, *reversed(range(len(lines)))):
        if 0 <= index < len(lines) and index not in kept_indexes:
            remaining -= len(lines[index]) + len(_OMISSION) + 2
            if remaining < 0:
                break
            kept_indexes.add(index)
    return "\n".join(
        lines[index] if index == 0 or index - 1 in kept_indexes else f"{_OMISSION}\n{lines[index]}"
        for index in sorted(kept_indexes)
    )
