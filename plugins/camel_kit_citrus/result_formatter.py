"""Formats an example's expected messages and a test's actual messages for findings and reports."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

from camel_kit_citrus.harness_result import ComparedValues, HarnessResult, JavaException, Mismatch, RecordedMessage
from camel_kit_citrus.messages import build_row_message, format_header_value
from camel_kit_core.api import DiffLine, compute_diff, format_count
from camel_kit_design.model import Example, ExampleMessage, MessageBody

NO_MESSAGES = "nothing arrives anywhere"

_IGNORE_MARKER = "@ignore@"
_HIDING_MATCHERS = (_IGNORE_MARKER, "@present@")  # a header or variable that is expected as one may be a credential
_MAX_BODY_LENGTH = 300
_MAX_CAUSE_LENGTH = 400
_MAX_MESSAGE_COUNT = 6


def format_expected_messages(example: Example) -> str:
    expected = _group_expected_messages(example)
    return _format_summary({name: map(_format_expected_message, messages) for name, messages in expected.items()})


def format_actual_messages(example: Example, result: HarnessResult) -> str:
    """Format the messages of `result`, with only the headers and variables that `example` names."""
    expected = _group_expected_messages(example)
    headers = [header for messages in expected.values() for message in messages for header in message.headers.items()]
    all_names = {name for name, _ in headers}
    ignored_names = {name.lower() for name, value in headers if value in _HIDING_MATCHERS}
    actual: dict[str, list[tuple[str, int]]] = {sink_name: [] for sink_name in expected}
    for recorded in result.messages:
        messages = expected.get(recorded.sink_name)
        names = {name for message in messages for name in message.headers} if messages else all_names
        text = _format_actual_message(recorded, names, ignored_names, _select_variables(recorded, messages or ()))
        actual.setdefault(recorded.sink_name, []).append((text, 1))
    return _format_summary(actual)


def format_mismatch(example: Example, mismatch: Mismatch, counts: Mapping[str, int]) -> str:
    """Describe `mismatch`, and the other sinks whose message `counts` exceed what `example` expects."""
    if mismatch.kind == "violation":
        return f"{mismatch.difference}."
    sink_name = mismatch.sink_name
    expected_counts = {
        name: sum(message.times for message in messages) for name, messages in _group_expected_messages(example).items()
    }
    surplus = [name for name, count in counts.items() if count > expected_counts.get(name, 0) and name != sink_name]
    surplus = [name for name in surplus if name not in example.unchecked]
    if example.error and "error" in surplus:
        surplus.remove("error")
    if sink_name == "error" and mismatch.kind == "different":
        text = f"Another failure reached the source: {mismatch.difference}"
    elif sink_name == "error":
        text = "The failure did not reach the source" if mismatch.kind == "missing" else "A failure reached the source"
    elif mismatch.kind == "different":
        item = "The reply" if sink_name == "reply" else f"{sink_name}, {_get_item_noun(sink_name)} {mismatch.number}"
        text = f"{item}: {mismatch.difference}"
    else:
        actual_count = _format_item_count(counts.get(sink_name, 0), sink_name)
        text = f"{sink_name} has {actual_count} instead of {expected_counts.get(sink_name, 0) or 'none'}"
    if mismatch.kind == "late":
        text += ", once an aggregator's time is up (if the design requires that, end `given` with a `wait`)"
    surplus_clauses = [
        "a failure reached the source" if name == "error" else f"{name} got {_format_item_count(counts[name], name)}"
        for name in surplus
    ]
    conjunction = "instead" if mismatch.kind == "missing" else "also"
    return f"{text}; {conjunction}, {' and '.join(surplus_clauses)}." if surplus_clauses else f"{text}."


def compute_mismatch_diff(example: Example, mismatch: Mismatch) -> tuple[DiffLine, ...]:
    """Return the diff of the message that `mismatch` concerns, or no lines if it is not about a message's content."""
    if mismatch.sink_name == "error" and mismatch.kind != "different":
        return ()
    if mismatch.values:
        return compute_values_diff(mismatch.values)
    messages = _group_expected_messages(example).get(mismatch.sink_name, ()) if mismatch.kind == "missing" else ()
    for message, last_number in zip(messages, accumulate(message.times for message in messages), strict=True):
        if mismatch.number <= last_number:
            return compute_diff(_format_expected_message(message)[0], None)
    return ()


def compute_values_diff(values: ComparedValues) -> tuple[DiffLine, ...]:
    return compute_diff(
        values.expected, values.actual, line=values.line, column=values.column, is_truncated=values.is_truncated
    )


def format_cause(exceptions: Sequence[JavaException]) -> str:
    """Format the innermost of `exceptions`, followed by the outermost message, which often has the location."""
    if not exceptions:
        return ""
    outer, inner = (" ".join(exceptions[index].message.split()) for index in (0, -1))
    text = f"{exceptions[-1].type.rpartition('.')[2]}: {_truncate_text(inner, _MAX_CAUSE_LENGTH)}"
    return text if inner in outer else f"{text} ({_truncate_text(outer, _MAX_CAUSE_LENGTH)})"


def _group_expected_messages(example: Example) -> dict[str, Sequence[ExampleMessage]]:
    """Return the expected messages by the harness's sink name. A reply, an error, rows and files have sinks too."""
    expected: dict[str, Sequence[ExampleMessage]] = dict(example.expect)
    if example.reply:
        expected["reply"] = [example.reply]
    if example.error:
        error = example.expected_error
        text = ": ".join(filter(None, (error.type, error.message))) if error else ""
        expected["error"] = [ExampleMessage(MessageBody("text", text) if text else None)]
    for table, rows in example.rows_after.items():
        expected[f"table {table}"] = [build_row_message(row) for row in rows]
    if example.files_after is not None:
        expected["files left"] = [ExampleMessage(file=file) for file in example.files_after]
    return expected


def _format_summary(messages_by_sink: Mapping[str, Iterable[tuple[str, int]]]) -> str:
    """Join each sink's (text, repeat count) pairs, merging consecutive equal texts."""
    lines = []
    for sink_name, messages in messages_by_sink.items():
        runs = [(text, sum(count for _, count in group)) for text, group in groupby(messages, key=lambda pair: pair[0])]
        items = [text if count == 1 else f"{count} x {text}" for text, count in runs[:_MAX_MESSAGE_COUNT]]
        if len(runs) > _MAX_MESSAGE_COUNT:
            items.append(f"{sum(count for _, count in runs[_MAX_MESSAGE_COUNT:])} more")
        lines.append(f"{sink_name}: {', '.join(items) or 'nothing'}".replace("error: a message", "error: a failure"))
    return "; ".join(lines) or NO_MESSAGES


def _format_expected_message(message: ExampleMessage) -> tuple[str, int]:
    metadata = {"method": message.method, "path": message.path, "status": message.status}
    metadata |= {"key": message.key, "file": message.file, "level": message.level}
    body = (message.body.text or '""') if message.body else ""
    if message.body and message.body.kind in {"file", "binary"}:
        body = f"{'the content of' if message.body.kind == 'file' else 'base64'} {body}"
    parts = ", ".join(f"{path}={value.text}" for path, value in message.body_parts.items())
    body = " ".join(filter(None, [body, parts and f"a body with {parts}"]))
    variables = {name: value.text for name, value in message.variables.items()}
    text = _format_message(metadata, body, message.headers, variables) or "a message"
    if message.attachments:
        text += f" with the attachments {', '.join(str(attachment.file) for attachment in message.attachments)}"
    return text, message.times


def _select_variables(recorded: RecordedMessage, expected: Sequence[ExampleMessage]) -> dict[str, str]:
    """Return the variables of `recorded` that `expected` names, without the values of those that it ignores."""
    values = [(name, value.text) for message in expected for name, value in message.variables.items()]
    shown = {name: recorded.variables[name] for name, _ in values if name in recorded.variables}
    return shown | {name: _IGNORE_MARKER for name, text in values if name in shown and text in _HIDING_MATCHERS}


def _format_actual_message(
    message: RecordedMessage, header_names: set[str], ignored_names: set[str], variables: Mapping[str, str]
) -> str:
    """Format `message` with `header_names`. One in `ignored_names` (lower case) may be a credential, and is masked."""
    spellings = {name.lower(): name for name in header_names}
    headers = {
        spellings[name.lower()]: _IGNORE_MARKER if name.lower() in ignored_names else value
        for name, value in message.headers.items()
        if name.lower() in spellings
    }
    text = _format_message(message.metadata, message.body, headers, variables) or "an empty message"
    return f"{text}, but {message.send_error}" if message.send_error else text


def _format_message(
    metadata: Mapping[str, Any], body: str, headers: Mapping[str, Any], variables: Mapping[str, str]
) -> str:
    words = [str(metadata[key]) for key in ("method", "path") if metadata.get(key)]
    words += [f"{key} {metadata[key]}" for key in ("status", "key", "file", "level") if metadata.get(key) is not None]
    if body:
        words.append(_format_single_line(body))
    if headers:
        words.append(f"[{', '.join(f'{name}={format_header_value(value)}' for name, value in headers.items())}]")
    if variables:
        pairs = (f"{name}={_format_single_line(value)}" for name, value in variables.items())
        words.append(f"[variables: {', '.join(pairs)}]")
    return " ".join(words)


def _format_single_line(text: str) -> str:
    return _truncate_text(text.replace("\r", "\\r").replace("\n", "\\n"), _MAX_BODY_LENGTH)


def _get_item_noun(sink_name: str) -> str:
    return "row" if sink_name.startswith("table ") else "file" if sink_name == "files left" else "message"


def _format_item_count(count: int, sink_name: str) -> str:
    return format_count(count, _get_item_noun(sink_name))


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}..."
