"""Expectations that any message would satisfy."""

import json
import re
lazy from collections.abc import Iterator

from camel_kit_core.api import Finding
from camel_kit_design.model import DESIGN_FILE
lazy from camel_kit_design.model import Design, Example, ExampleMessage, Flow, MessageBody

# `@ignore@`, and `@matches(...)@` with a pattern such as `.*`, `^.+$` or `(?s)[\s\S]*`.
_WILDCARD = re.compile(
    r"@ignore@|@matches\(['\"]?(?:\(\?[a-z]+\))?\^?\(?(?:\.|\[\\[sSwWdD]\\[sSwWdD]\])[*+][?+]?\)?\$?['\"]?\)@"
)
_XML_TEXT = re.compile(r">([^<>]+)<|=\s*[\"']([^\"'<>]*)[\"']")


def find_empty_expectations(design: Design, flow: Flow, check: str) -> Iterator[Finding]:
    """Yield a finding for each sink, and for `reply`, of which no example of `flow` checks any content.

    It blocks unless an example that expects a message there asserts something else. A called flow may be checked by
    its call count alone.
    """
    first_examples: dict[str, Example] = {}
    checked_names = set(design.get_called_flow_ids(flow.id))
    accompanied_names: set[str] = set()
    for example in flow.examples:
        expectations = {**example.expect, "reply": (example.reply,) if example.reply else ()}
        with_content = {name for name, messages in expectations.items() if any(map(_asserts_content, messages))}
        has_assertion = bool(with_content or example.error or example.rows_after or example.files_after is not None)
        for name, messages in expectations.items():
            # Beside a real assertion, a call to a service or a repeated message may be checked by its count alone.
            is_counted = name in example.replies or sum(message.times for message in messages) > 1
            if name in with_content or (has_assertion and is_counted) or (messages and example.rows_after):
                checked_names.add(name)
            elif messages:
                first_examples.setdefault(name, example)
                if has_assertion:
                    accompanied_names.add(name)
    for name, example in first_examples.items():
        if name not in checked_names:
            yield Finding(
                check=check,
                severity="suggestion" if name in accompanied_names else "important",
                message=f"no example checks the content of `{name}`, so any message there would pass",
                rule="empty-expectation",
                flow=flow.id,
                file=DESIGN_FILE,
                line=example.line,
                fix=f"add an example that expects a body, a header or another part of the message at `{name}`",
                remedy="replan",
            )


def _asserts_content(message: ExampleMessage) -> bool:
    values = [message.key, message.file, message.method, message.path, message.status, *message.headers.values()]
    values += [attachment.file for attachment in message.attachments or ()]
    for value in (*message.body_parts.values(), *message.variables.values()):
        values += list_body_values(value) or [value.text]
    if message.body:
        values += list_body_values(message.body) or [message.body.text]
    return any(value is not None and not _WILDCARD.fullmatch(str(value).strip()) for value in values)


def list_body_values(body: MessageBody) -> list[str]:
    """Return the values in a JSON or XML body without their names, or else its whole text."""
    if body.kind == "xml":
        texts = (text or attribute for text, attribute in _XML_TEXT.findall(body.text))
        return [text.strip() for text in texts if text.strip()]
    if body.kind != "json":
        return [body.text]
    values: list[str] = []
    pending = [json.loads(body.text, parse_int=str, parse_float=str)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        else:
            values.append(value if isinstance(value, str) else json.dumps(value))
    return values
