"""The offsets of values in a text, and the edits to `{...}` and `[...]` that JSON and YAML share."""

import json
import re
from typing import Any, NamedTuple


class ValueSpan(NamedTuple):
    start: int
    end: int
    key_start: int  # the same as `start` for a member of a list


def find_line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def get_indentation(text: str, position: int) -> str:
    """Return the indentation of the line of `text` that contains `position`."""
    line = text[find_line_start(text, position) : position]
    return line[: len(line) - len(line.lstrip())]


def replace_bracketed_value(text: str, old: ValueSpan, value: Any) -> str:
    """Return `text` with `value`, as JSON, instead of the span `old`."""
    return text[: old.start] + _format_json(text, value, get_indentation(text, old.key_start)) + text[old.end :]


def add_bracketed_member(
    text: str, code: str, parent: ValueSpan, last: ValueSpan | None, key: str | int, value: Any
) -> str:
    """Add `key` and `value` to `parent` after its member `last`, in the layout of the other members.

    `code` is `text` with its comments replaced by spaces.
    """
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    closing = parent.end - 1
    after_comments = len(text[:closing].rstrip())
    if last is None:
        outer = get_indentation(text, parent.start)
        inner = outer + _detect_indent_unit(text)
        return f"{text[:after_comments]}\n{inner}{label}{_format_json(text, value, inner)}\n{outer}{text[closing:]}"
    trailing_comma = "," if "," in code[last.end : closing] else ""
    head = text[: last.end] + ("" if trailing_comma else ",") + text[last.end : after_comments]
    if "\n" not in text[parent.start : closing]:
        return f"{head} {label}{json.dumps(value, ensure_ascii=False)}{trailing_comma}{text[after_comments:]}"
    inner = get_indentation(text, last.key_start)
    return f"{head}\n{inner}{label}{_format_json(text, value, inner)}{trailing_comma}{text[after_comments:]}"


def _format_json(text: str, value: Any, indentation: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=_detect_indent_unit(text)).replace("\n", f"\n{indentation}")


def _detect_indent_unit(text: str) -> str:
    """Return the indentation of the first indented key of `text`, or two spaces."""
    first = re.search(r'(?m)^[ \t]+(?=")', text)
    return first[0] if first else "  "
