"""Parses a host's output: JSON events mixed with warnings, in which any field may be missing."""

import json
import re
from typing import Any, NamedTuple
lazy from collections.abc import Iterator
lazy from pathlib import Path

type HostEvent = dict[str, Any]

_VALUE_START = re.compile(r"^[\[{]", re.MULTILINE)


class ProgramOutput(NamedTuple):
    """The JSON `events` on a program's stdout, its `stderr`, and the directory `scratch` with any files it wrote."""

    events: list[HostEvent]
    stderr: str
    scratch: Path

    def find_events(self, kind: str) -> list[HostEvent]:
        """Return the events whose `type` is `kind`."""
        return [event for event in self.events if event.get("type") == kind]

    def last(self, kind: str = "") -> HostEvent:
        """Return the last event whose `type` is `kind`, or the last of all without `kind`, or an empty mapping."""
        return next(reversed(self.find_events(kind) if kind else self.events), {})

    def get_last_stderr_event(self) -> HostEvent:
        """Return the last JSON event on stderr, or an empty mapping."""
        return next(reversed(list(parse_events(self.stderr))), {})


def parse_events(text: str) -> Iterator[HostEvent]:
    """Yield the JSON objects of `text` that start a line, alone or in an array, on one line or on many."""
    decoder, position = json.JSONDecoder(), 0
    while start := _VALUE_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except ValueError, RecursionError:
            position = start.end()
        else:
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict))


def get_value_at(value: Any, path: str) -> Any:
    """Return the value at the dotted `path` in `value`, or None."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, path: str) -> str:
    """Return the string at the dotted `path` in `value`, or "" if there is none."""
    found = get_value_at(value, path)
    return found if isinstance(found, str) else ""


def get_items_at(value: Any, path: str) -> list[Any]:
    """Return the items of the list, or the values of the mapping, at the dotted `path` in `value`."""
    found = get_value_at(value, path)
    return list(found.values()) if isinstance(found, dict) else found if isinstance(found, list) else []


def total(values: list[Any], *paths: str) -> Any:
    """Return the sum of the numbers at the dotted `paths` in all of `values`."""
    return sum(
        number for value in values for path in paths if isinstance(number := get_value_at(value, path), int | float)
    )
