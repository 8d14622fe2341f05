"""Derives one expected message from the messages of several runs, with matchers only for the parts that vary."""

from typing import Any
lazy from collections.abc import Mapping, Sequence

from attrs import evolve

from camel_kit_design.model import MessageBody
from camel_kit_design.revision.example_writer import build_value, parse_json
from camel_kit_mule.simulation.errors import SimulationError
from camel_kit_mule.simulation.values import OPAQUE_TEXT, UNKNOWN_MARKER
from camel_kit_verify.recording.body_patterns import generalize_body, generalize_json
from camel_kit_verify.recording.text_patterns import IGNORE, TextGeneralizer, escape_pattern, format_matcher
lazy from camel_kit_design.model import ExampleMessage

_MATCHER_PREFIXES = ("@ignore@", "@absent@", "@present@", "@matches(")


class _Generalizer(TextGeneralizer):
    """The runs had contrasting clocks, so a value that is the same in all of `all_texts` is a constant."""

    def __init__(self, all_texts: Sequence[str]) -> None:
        super().__init__("\n".join(all_texts), lambda text: text.replace(OPAQUE_TEXT, "***"))

    def generalize_text(self, texts: Sequence[str]) -> str:
        _check_variation(texts)
        text = texts[0]
        if text == OPAQUE_TEXT:
            return IGNORE
        if len(set(texts)) > 1 or OPAQUE_TEXT in text:
            return super().generalize_text(texts)
        return format_matcher(escape_pattern(text)) if text.strip().startswith(_MATCHER_PREFIXES) else text


def generalize_text(texts: Sequence[str]) -> str:
    """Return the expected value that all of `texts` satisfy."""
    _check_known(texts)
    return _Generalizer(texts).generalize_text(texts)


def generalize_data(values: Sequence[Any]) -> Any:
    """Return the expected JSON value that all of `values` satisfy."""
    _check_known(values)
    _check_variation(values)
    return generalize_json(values, _Generalizer([text for value in values for text in _list_strings(value)]))


def generalize_message(messages: Sequence[ExampleMessage]) -> ExampleMessage:
    """Return the expected message that all of `messages`, one of each run, satisfy."""
    if len({_describe_outline(message) for message in messages}) > 1:
        raise SimulationError("the parts of a message depend on the clock or on a random value")
    first = messages[0]

    def generalize_part(name: str) -> str | None:
        return None if getattr(first, name) is None else generalize_text([getattr(item, name) for item in messages])

    attachments = zip(*(message.attachments or () for message in messages), strict=True)
    return evolve(
        first,
        body=_generalize_body([message.body for message in messages if message.body]) if first.body else None,
        headers=generalize_entries([message.headers for message in messages]),
        variables={name: _generalize_variable([item.variables[name] for item in messages]) for name in first.variables},
        key=generalize_part("key"),
        file=generalize_part("file"),
        path=generalize_part("path"),
        attachments=tuple(map(generalize_message, attachments)) or first.attachments,
    )


def generalize_entries(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the expected headers or columns that all of `runs` satisfy."""
    entries = {name: [run[name] for run in runs] for name in runs[0]}
    return {
        name: values[0]
        if not isinstance(values[0], str) and len(set(values)) == 1
        else generalize_text([*map(str, values)])
        for name, values in entries.items()
    }


def _describe_outline(message: ExampleMessage) -> object:
    parts = (message.body, message.key, message.file, message.path)
    names = (*message.headers, *message.variables)
    return message.method, message.status, names, len(message.attachments or ()), *(part is None for part in parts)


def _generalize_body(bodies: Sequence[MessageBody]) -> MessageBody:
    first, texts = bodies[0], [body.text for body in bodies]
    _check_known(texts)
    if len(set(bodies)) == 1 and not any(marker in first.text for marker in (OPAQUE_TEXT, *_MATCHER_PREFIXES)):
        return first
    if any(body.kind == "binary" for body in bodies):
        raise SimulationError("a binary body depends on the clock or on a random value")
    if all(body.kind == "json" for body in bodies):
        _check_variation(list(map(parse_json, texts)))
    expected = generalize_body(texts, _Generalizer(texts))
    if first.kind != "text" and expected.kind == "text":
        raise SimulationError("the structure of a body depends on the clock or on a random value")
    return expected


def _generalize_variable(values: Sequence[MessageBody]) -> MessageBody:
    return build_value(
        generalize_data([parse_json(item.text) if item.kind == "json" else item.text for item in values])
    )


def _list_strings(data: object) -> list[str]:
    if isinstance(data, dict | list):
        return [text for item in (data.values() if isinstance(data, dict) else data) for text in _list_strings(item)]
    return [str(data)]


def _check_variation(values: Sequence[Any]) -> None:
    """Raise a `SimulationError` unless a matcher can describe how `values`, one of each run, differ.

    The first two runs have contrasting fixed values, each of which repeats within its run. A value that differs only in
    the third run therefore comes from a comparison of random values or a test of the date, as with `distinctBy`.
    """
    first = values[0]
    if all(value == first for value in values):
        return
    if len(values) > 2 and first == values[1]:
        raise SimulationError("a result depends on the clock or on a random value other than by containing it")
    if isinstance(first, dict) and all(isinstance(value, dict) and value.keys() == first.keys() for value in values):
        for key in first:
            _check_variation([value[key] for value in values])
    elif isinstance(first, list) and all(isinstance(value, list) and len(value) == len(first) for value in values):
        for items in zip(*values, strict=True):
            _check_variation(items)
    elif any(isinstance(value, dict | list) or type(value) is not type(first) for value in values):
        raise SimulationError("the structure of a result depends on the clock or on a random value")


def _check_known(values: Sequence[object]) -> None:
    if UNKNOWN_MARKER in str(values):
        raise SimulationError("an output contains a Mule message inside a Java value, which is not simulated")
