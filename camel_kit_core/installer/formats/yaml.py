"""YAML, edited by position: a round trip through a library would re-indent the user's file."""

import re
import textwrap
from typing import Any, NamedTuple
lazy from collections.abc import Iterator

lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError
lazy from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent

from camel_kit_core.installer.block_yaml import format_block_yaml
from camel_kit_core.installer.formats.spans import (
    ValueSpan,
    add_bracketed_member,
    find_line_start,
    replace_bracketed_value,
)
lazy from camel_kit_core.installer.formats import KeyPath

format_data = format_block_yaml


class YamlSpanNode(NamedTuple):
    span: ValueSpan
    members: dict[str | int, YamlSpanNode]
    is_flow_style: bool = False
    text: str = ""


def parse_text(text: str) -> Any:
    if not text:
        return None

    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        # The library's own message quotes the line, which may hold a secret.
        problem = re.sub(r" with value .*", "", getattr(error, "problem", None) or "it is not YAML", flags=re.DOTALL)
        raise ValueError(f"{problem}: line {mark.line + 1}" if mark else problem) from None


def set_value(text: str, at: KeyPath, value: Any) -> str:
    events = YAML(typ="safe", pure=True).parse(text)
    next(events), next(events)  # the starts of the stream and of the document
    parent = _build_node(next(events), events)
    for key in at[:-1]:
        parent = parent.members[key]
    key, old = at[-1], parent.members.get(at[-1])
    last = max((member.span for member in parent.members.values()), default=None)
    if parent.is_flow_style and old:
        return replace_bracketed_value(text, old.span, value)
    if old:
        return _replace_block_value(text, old.span, value)
    if last is None and len(at) > 1 and "#" not in text[parent.span.start : parent.span.end]:
        return set_value(text, at[:-1], [value] if isinstance(key, int) else {key: value})  # `[]` becomes a block
    if last is None or parent.is_flow_style:
        code = re.sub(r"(?<!\S)#.*", lambda comment: " " * len(comment[0]), text)
        return add_bracketed_member(text, code, parent.span, last, key, value)
    if isinstance(key, int):
        return _add_block(text, last.end, _get_column(text, text.rfind("-", 0, last.start)), [value])
    return _add_block(text, last.end, _get_column(text, last.key_start), {key: value})


def _replace_block_value(text: str, old: ValueSpan, value: Any) -> str:
    """Return `text` with `value`, in block style, instead of the span `old`."""
    is_beside_key = old.key_start < old.start and "\n" not in text[old.key_start : old.start]
    if is_beside_key and value and isinstance(value, dict | list):
        head = text[: old.start].rstrip(" ")
        return _add_block(head + text[old.end :], len(head), _get_column(text, old.key_start) + 2, value)
    # Only a sequence may start in its key's column; any other value must be indented.
    is_in_key_column = old.key_start < old.start and _get_column(text, old.start) == _get_column(text, old.key_start)
    prefix = "  " if is_in_key_column else " " if old.start == old.end else ""
    lines = textwrap.indent(format_block_yaml(value), " " * _get_column(text, old.start) + prefix).strip()
    suffix = "\n" if text[old.end - 1] == "\n" else ""
    return text[: old.start] + prefix + lines + suffix + text[old.end :]


def _add_block(text: str, after: int, column: int, value: Any) -> str:
    """Insert `value` at `column`, below the line that contains the offset `after` and its indented comments."""
    position = text.index("\n", after - 1) + 1
    comments = re.match(rf"(?: {{{column + 1},}}#.*\n)*", text[position:])
    position += comments.end() if comments else 0
    return text[:position] + textwrap.indent(format_block_yaml(value), " " * column) + text[position:]


def _get_column(text: str, position: int) -> int:
    return position - find_line_start(text, position)


def _build_node(first: Any, events: Iterator[Any]) -> YamlSpanNode:
    """Return the node that starts with the event `first`, and consume its other `events`."""
    start, end = first.start_mark.index, first.end_mark.index
    if not isinstance(first, CollectionStartEvent):
        return YamlSpanNode(ValueSpan(start, end, start), {}, text=getattr(first, "value", ""))
    members: dict[str | int, YamlSpanNode] = {}
    while not isinstance(event := next(events), CollectionEndEvent):
        member = _build_node(event, events)
        if isinstance(first, MappingStartEvent):
            key, member = member, _build_node(next(events), events)
            # The library puts a missing value at the next token; its position is just after the colon.
            span = (
                member.span if member.span.end > member.span.start else ValueSpan(key.span.end + 1, key.span.end + 1, 0)
            )
            member = members[key.text] = member._replace(span=span._replace(key_start=key.span.start))
        else:
            members[len(members)] = member
        end = member.span.end
    return YamlSpanNode(
        ValueSpan(start, event.end_mark.index if first.flow_style else end, start), members, bool(first.flow_style)
    )
