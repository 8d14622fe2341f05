"""JSON, with the comments and trailing commas that most hosts allow."""

import json
import re
from typing import Any

from camel_kit_core.installer.formats import KeyPath
from camel_kit_core.installer.formats.spans import ValueSpan, add_bracketed_member, replace_bracketed_value

STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = rf"{STRING}|(//[^\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*"
TRAILING_COMMA = rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[}}\]])"
SEPARATORS = re.compile(r"[\s,:]*")


def parse_text(text: str) -> Any:
    code = _blank_matches(TRAILING_COMMA, _blank_matches(COMMENT, text))
    return json.loads(code) if code.strip() else None


def format_data(data: Any) -> str:
    return json.dumps(data, indent=2) + "\n"


def set_value(text: str, at: KeyPath, value: Any) -> str:
    code = _blank_matches(COMMENT, text)
    strict = _blank_matches(TRAILING_COMMA, code)
    parent = _find_value_span(strict, 0)
    for key in at[:-1]:
        parent = _find_members(strict, parent)[key]
    members = _find_members(strict, parent)
    if at[-1] in members:
        return replace_bracketed_value(text, members[at[-1]], value)
    return add_bracketed_member(text, code, parent, max(members.values(), default=None), at[-1], value)


def _blank_matches(pattern: str, text: str) -> str:
    """Replace group 1 of each match of `pattern` with spaces, which preserves offsets and line numbers."""
    return re.sub(pattern, lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text)


def _find_members(code: str, parent: ValueSpan) -> dict[str | int, ValueSpan]:
    """Return the spans of the members of `parent`, by key or index. `code` is strict JSON."""
    members: dict[str | int, ValueSpan] = {}
    position = parent.start + 1
    while _skip_separators(code, position) < parent.end - 1:
        first = member = _find_value_span(code, position)
        key: str | int = len(members)
        if code[parent.start] == "{":
            key, member = json.loads(code[first.start : first.end]), _find_value_span(code, first.end)
        members[key] = member._replace(key_start=first.start)
        position = member.end
    return members


def _find_value_span(code: str, position: int) -> ValueSpan:
    """Return the span of the first JSON value of `code` at or after `position`."""
    start = _skip_separators(code, position)
    return ValueSpan(start, json.JSONDecoder().raw_decode(code, start)[1], start)


def _skip_separators(code: str, position: int) -> int:
    separators = SEPARATORS.match(code, position)
    return separators.end() if separators else position
