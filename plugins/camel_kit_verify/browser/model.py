"""A visual assertion, and its form in a run's stored notes."""

import json
import re
from typing import Literal, NamedTuple
lazy from collections.abc import Iterable

lazy from camel_kit_core.api import Verdict

ASSERTIONS_NOTE = "visual-assertions"
DEFAULT_VIEWPORT = (1280, 720)

type ConditionKind = Literal[
    "visible",
    "exists",
    "enabled",
    "checked",
    "focused",
    "in-viewport",
    "covered",
    "truncated",
    "empty",
    "text",
    "contains",
    "value",
    "count",
    "attribute",
    "class",
    "css",
    "status",
]


class Condition(NamedTuple):
    """One clause of an assertion. `name` is an attribute, a CSS property, or the operator of a count."""

    kind: ConditionKind
    is_negated: bool = False
    name: str = ""
    value: str | None = None


class VisualAssertion(NamedTuple):
    """An entry of `visualAssertions`. The field names are JSON keys in a run's stored notes."""

    name: str
    route: str  # starts with one slash
    selector: str
    assertion: str
    viewport_width: int = DEFAULT_VIEWPORT[0]
    viewport_height: int = DEFAULT_VIEWPORT[1]


class AssertionOutcome(NamedTuple):
    """The verdict of one assertion, with what the page showed on a failure or why it was skipped."""

    status: Verdict
    reason: str = ""


def format_file_stem(index: int, assertion: VisualAssertion) -> str:
    """Return the name, without a suffix, of the screenshot and the trace of the `assertion` at `index`."""
    return f"{index + 1:02}-{re.sub(r'[^a-z0-9]+', '-', assertion.name.lower())[:40].strip('-')}".rstrip("-")


def encode_assertions(assertions: Iterable[VisualAssertion]) -> str:
    return json.dumps([assertion._asdict() for assertion in assertions])


def decode_assertions(text: str) -> tuple[VisualAssertion, ...]:
    return tuple(VisualAssertion(**fields) for fields in json.loads(text))
