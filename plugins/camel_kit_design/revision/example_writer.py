"""Writes an example as YAML that the design's parser reads back to the same example."""

import json
import re
from typing import Any
lazy from collections.abc import Iterator, Mapping, Sequence

from camel_kit_design.model import ExampleMessage, MessageBody, RestartAction, WaitAction
lazy from camel_kit_design.model import Example, ExpectedError, TableRows

_KEYS_BY_BODY_KIND = frozendict(binary="bodyBase64", file="bodyFile")
_PLAIN_TEXT = re.compile(r"(?!(?i:true|false|null|yes|no|on|off)$)[A-Za-z][\w./-]*(?: [\w./-]+)*", re.ASCII)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class NumberText(str):
    """A JSON number as it was written."""

    __slots__ = ()


def parse_json(text: str) -> Any:
    """Return the data in the JSON `text`, with each number as a `NumberText`."""
    return json.loads(text, parse_int=NumberText, parse_float=NumberText)


def format_json(value: object) -> str:
    """Return `value` as the JSON text that the design's parser gives for it, which is what a test sends."""
    if isinstance(value, dict):
        return f"{{{','.join(f'{format_json(key)}:{format_json(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(format_json, value))}]"
    return value if isinstance(value, NumberText) else json.dumps(value, ensure_ascii=False)


def build_value(data: object) -> MessageBody:
    """Return the JSON-compatible `data` as a value of `ExampleMessage.body_parts` or `ExampleMessage.variables`."""
    if isinstance(data, str) and not isinstance(data, NumberText):
        return MessageBody("text", data)
    return MessageBody("json", format_json(data))


def format_value(value: object) -> str:
    """Return `value` on one line, in YAML's flow style."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{format_value(key)}: {format_value(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, str) and _PLAIN_TEXT.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", format_json(value))


def format_example(example: Example) -> str:
    """Return `example` as an item of a YAML list, with one line for each message."""
    return "- " + "\n  ".join(_iterate_example_lines(example)) + "\n"


def _iterate_example_lines(example: Example) -> Iterator[str]:
    yield f"name: {format_value(example.name)}"
    if example.covers:
        yield f"covers: {format_value(example.covers)}"
    flags = {"record": example.record, "recorded": example.recorded}
    yield from (f"{key}: true" for key, is_set in flags.items() if is_set)
    if example.properties:
        yield f"properties: {format_value(dict(example.properties))}"
    if example.random_value is not None:
        yield f"random: {example.random_value}"
    if example.given:
        yield from _format_items("given", list(map(_convert_given_item, example.given)))
    yield from _format_section("replies", _format_messages_by_name(example.replies))
    expect_lines = _format_messages_by_name(example.expect)
    expect_lines += _format_items("reply", [_convert_message(example.reply)]) if example.reply else []
    expect_lines += [f"error: {format_value(_convert_error(example.expected_error))}"] if example.error else []
    yield from _format_section("expect", expect_lines)
    if example.unordered:
        yield f"unordered: {format_value(example.unordered)}"
    if example.unchecked:
        yield f"unchecked: {format_value(example.unchecked)}"
    yield from _format_section(
        "database", [*_format_tables("before", example.rows_before), *_format_tables("after", example.rows_after)]
    )
    if example.files_after is not None:
        yield f"filesAfter: {format_value(example.files_after)}"


def _format_section(key: str, lines: Sequence[str]) -> list[str]:
    return [f"{key}:", *(f"  {line}" for line in lines)] if lines else []


def _format_items(key: str, items: Sequence[object]) -> list[str]:
    if len(items) > 1:
        return _format_section(format_value(key), [f"- {format_value(item)}" for item in items])
    return [f"{format_value(key)}: {format_value(items[0] if items else [])}"]


def _format_messages_by_name(messages_by_name: Mapping[str, Sequence[ExampleMessage]]) -> list[str]:
    return [
        line
        for name, messages in messages_by_name.items()
        for line in _format_items(name, list(map(_convert_message, messages)))
    ]


def _format_tables(key: str, tables: TableRows) -> list[str]:
    return _format_section(key, [line for table, rows in tables.items() for line in _format_items(table, rows)])


def _convert_given_item(item: ExampleMessage | WaitAction | RestartAction) -> dict[str, object]:
    if isinstance(item, WaitAction):
        return {"wait": f"{item.millis}ms"}
    return {"restart": True} if isinstance(item, RestartAction) else _convert_message(item)


def _convert_message(message: ExampleMessage) -> dict[str, object]:
    error = message.error
    fields = {
        "method": message.method,
        "path": message.path,
        "status": message.status,
        "key": message.key,
        "file": message.file,
        "level": message.level,
        **(_convert_body(message.body) if message.body else {}),
        "bodyParts": convert_values(message.body_parts) or None,
        "bodyClass": message.body_class or None,
        "headers": dict(message.headers) or None,
        "variables": convert_values(message.variables) or None,
        "attachments": None if message.attachments is None else list(map(_convert_message, message.attachments)),
        "error": error and ({"type": error.type, "message": error.message} if error.type else error.message),
        "delay": f"{message.delay_millis}ms" if message.delay_millis else None,
        "times": message.times if message.times > 1 else None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _convert_error(error: ExpectedError | None) -> dict[str, str] | bool:
    fields = {"type": error.type or None, "message": error.message} if error else {}
    return {key: value for key, value in fields.items() if value is not None} or True


def convert_values(values: Mapping[str, MessageBody]) -> dict[str, object]:
    """Return the `body_parts` or `variables` of a message as data, with each number as a `NumberText`."""
    for name, value in values.items():
        if value.kind in _KEYS_BY_BODY_KIND:
            raise ValueError(f"the value of `{name}` has the kind `{value.kind}`, which only a body can have")
    return {name: parse_json(value.text) if value.kind == "json" else value.text for name, value in values.items()}


def _convert_body(body: MessageBody) -> dict[str, object]:
    return {_KEYS_BY_BODY_KIND.get(body.kind, "body"): parse_json(body.text) if body.kind == "json" else body.text}
