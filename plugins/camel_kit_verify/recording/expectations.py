"""Builds a recorded example from the observations of one input."""

import base64
import re
from itertools import groupby
from typing import Any, NamedTuple
lazy from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from camel_kit_design.model import ExampleMessage, MessageBody
from camel_kit_design.parser.paths import is_portable
from camel_kit_design.revision.example_writer import NumberText, format_example, parse_json
from camel_kit_verify.recording.body_patterns import generalize_body, generalize_json, generalize_named_value
from camel_kit_verify.recording.text_patterns import (
    ABSENT,
    TextGeneralizer,
    build_sort_key,
    escape_pattern,
    format_matcher,
)
lazy from camel_kit_design.model import Example
lazy from camel_kit_verify.recording.observation import Observation, ObservedMessage
lazy from camel_kit_verify.recording.private_values import PrivateValues

# What Camel, a client library or a server adds to a message. It changes with their versions, not with the route.
_INFRASTRUCTURE_HEADER = re.compile(
    r"(?i)Camel.*|JMS.*|kafka\..*|_AMQ.*|__AMQ.*|org\.apache\..*|breadcrumbId|firedTime|Host|User-Agent|Accept(-.*)?"
    r"|Connection|Content-Length|(Content-)?Transfer-Encoding|Keep-Alive|Upgrade|HTTP2-Settings|Date|Server|Vary|Expect"
    r"|Cache-Control|Pragma|Message-ID|MIME-Version|Received|traceparent|tracestate|ResponseContext|:.*"
)


class UnrecordableError(Exception):
    """The observations of an input cannot be written as one example."""


class RouteTraits(NamedTuple):
    """What the source of a flow's routes says about how to record them."""

    header_names: frozenset[str] = frozenset()  # that the routes set or remove
    removes_headers: bool = False
    is_concurrent: bool = False  # the order of the messages at a sink may vary
    is_random: bool = False
    answers_caller: bool = False


def keep_inputs(example: Example) -> Example:
    """Return `example` with no expectation."""
    inputs = evolve(example, record=False, recorded=False, expect={}, reply=None, error=False, unordered=())
    return evolve(inputs, expected_error=None, unchecked=(), rows_after={}, files_after=None)


def build_recorded_example(
    example: Example, observations: Sequence[Observation], traits: RouteTraits, private_values: PrivateValues
) -> Example:
    """Return the inputs of `example` with expectations that all `observations` satisfy. Raises `UnrecordableError`."""
    first = observations[0]
    if cause := next((observation.cause for observation in observations if observation.cause), ""):
        raise UnrecordableError(cause)
    if any(_describe_outline(observation) != _describe_outline(first) for observation in observations):
        raise UnrecordableError("the same input took different paths in different runs")
    inputs = keep_inputs(example)
    input_text = format_example(evolve(inputs, name=""))
    builder = _MessageBuilder(inputs, TextGeneralizer(input_text, private_values.create_masker(input_text)), traits)
    expect: dict[str, tuple[ExampleMessage, ...]] = dict.fromkeys(example.replies, ())
    unordered = []
    for name in first.messages:
        runs = [observation.messages[name] for observation in observations]
        if _is_unordered(runs, traits):
            runs = [tuple(sorted(messages, key=_get_order_key)) for messages in runs]
            unordered.append(name)
        expect[name] = _merge_repetitions(map(builder.build_message, zip(*runs, strict=True)))
    replies = [observation.reply for observation in observations if observation.reply]
    has_reply = replies and not first.has_error and (traits.answers_caller or not first.messages)
    return evolve(
        inputs,
        recorded=True,
        expect=expect,
        unordered=tuple(unordered),
        reply=builder.build_message(replies, is_reply=True) if has_reply else None,
        error=first.has_error,
        rows_after={table: builder.build_rows([run.rows[table] for run in observations]) for table in first.rows},
        files_after=builder.build_file_list([observation.files for observation in observations]),
    )


def _describe_outline(observation: Observation) -> object:
    groups: tuple[Mapping[str, Sequence[object]], ...] = (observation.messages, observation.rows)
    counts = [{name: len(items) for name, items in group.items()} for group in groups]
    return counts, observation.has_error, observation.reply is None, len(observation.files)


def _get_order_key(message: ObservedMessage) -> list[str]:
    return build_sort_key(" ".join([message.text or message.base64 or "", *map(str, sorted(message.metadata.items()))]))


def _is_unordered(runs: Sequence[Sequence[ObservedMessage]], traits: RouteTraits) -> bool:
    keys = [list(map(_get_order_key, messages)) for messages in runs]
    is_permuted = any(run != keys[0] for run in keys) and all(sorted(run) == sorted(keys[0]) for run in keys)
    return len(runs[0]) > 1 and (traits.is_concurrent or is_permuted)


def _merge_repetitions(messages: Iterable[ExampleMessage]) -> tuple[ExampleMessage, ...]:
    return tuple(evolve(message, times=len(list(copies))) for message, copies in groupby(messages))


class _MessageBuilder:
    """Builds the expected messages of the example that has `inputs`. Each parameter has one item for each run."""

    def __init__(self, inputs: Example, generalizer: TextGeneralizer, traits: RouteTraits) -> None:
        self._generalizer = generalizer
        self._traits = traits
        given_names = (name for item in inputs.given if isinstance(item, ExampleMessage) for name in item.headers)
        self._known_names = {name.lower(): name for name in (*given_names, *sorted(traits.header_names))}

    def build_message(self, messages: Sequence[ObservedMessage], *, is_reply: bool = False) -> ExampleMessage:
        def generalize_metadata(key: str) -> str | None:
            values = [message.metadata.get(key, "") for message in messages]
            return self._generalizer.generalize_text(values) if all(values) else None

        status = generalize_metadata("status") if is_reply else None
        attachments = [message.attachments for message in messages]
        return ExampleMessage(
            body=self._build_body(messages),
            headers=self._build_headers(messages),
            key=generalize_metadata("key"),
            file=None if is_reply else _escape_file_name(generalize_metadata("file")),
            method=None if is_reply else generalize_metadata("method"),
            path=None if is_reply else generalize_metadata("path"),
            status=int(status) if status and re.fullmatch(r"[1-5]\d\d", status) else None,
            attachments=tuple(map(self._build_attachment, zip(*attachments, strict=False))) or None,
        )

    def build_rows(self, tables: Sequence[Sequence[str]]) -> tuple[Mapping[str, Any], ...]:
        rows = zip(*(map(parse_json, sorted(table, key=build_sort_key)) for table in tables), strict=True)
        return tuple(
            {
                column: _convert_column(generalize_json([row[column] for row in runs], self._generalizer, column))
                for column in runs[0]
                if re.fullmatch(r"[^\W\d][\w$]*", column)
            }
            for runs in rows
        )

    def build_file_list(self, directories: Sequence[Sequence[str]]) -> tuple[str, ...] | None:
        """Return the files that remain, or None if there are none or if one has no constant, portable name."""
        names = tuple(map(self._generalizer.generalize_text, zip(*directories, strict=True)))
        is_constant = names == tuple(directories[0]) and all(_escape_file_name(name) == name for name in names)
        return names if names and is_constant else None

    def _build_attachment(self, attachments: Sequence[ObservedMessage]) -> ExampleMessage:
        name = self._generalizer.generalize_text([attachment.metadata["file"] for attachment in attachments])
        return ExampleMessage(file=_escape_file_name(name), body=self._build_body(attachments))

    def _build_body(self, messages: Sequence[ObservedMessage]) -> MessageBody | None:
        if all("tombstone" in message.metadata for message in messages):
            return MessageBody("text", ABSENT)
        texts = [message.text for message in messages if message.text is not None]
        if len(texts) == len(messages):
            body = generalize_body(texts, self._generalizer)
            return body if body.text.strip() or not body.text else MessageBody("text", format_matcher(r"\s+"))
        encoded = messages[0].base64
        if encoded is None or any(message.base64 != encoded for message in messages):
            return None
        content = base64.b64decode(encoded).decode("latin-1")
        return MessageBody("binary", encoded) if self._generalizer.mask(content) == content else None

    def _build_headers(self, messages: Sequence[ObservedMessage]) -> dict[str, str]:
        runs = [{name.lower(): value for name, value in message.headers.items()} for message in messages]
        headers = {
            self._known_names.get(key, name): generalize_named_value(
                name, [run[key] for run in runs], self._generalizer
            )
            for name in messages[0].headers
            if all((key := name.lower()) in run for run in runs)
            and (key in self._known_names or not _INFRASTRUCTURE_HEADER.fullmatch(name))
            and self._generalizer.mask(name) == name
        }
        removed_names = (name for key, name in self._known_names.items() if all(key not in run for run in runs))
        return headers | dict.fromkeys(removed_names if self._traits.removes_headers else (), ABSENT)


def _escape_file_name(name: str | None) -> str | None:
    """Return `name`, or a matcher for it if a design cannot state it as a path."""
    if name is None or name.startswith("@matches("):
        return name
    is_path = all(is_portable(part) and part.strip() == part != "" and "\\" not in part for part in name.split("/"))
    return name if is_path and not name.startswith(("~", ".git/")) else format_matcher(escape_pattern(name))


def _convert_column(value: object) -> object:
    """Return `value` in a form that the design's parser keeps. It would read a long decimal number as text."""
    is_long_decimal = isinstance(value, NumberText) and len(value) > 16
    return format_matcher(escape_pattern(str(value))) if is_long_decimal else value
