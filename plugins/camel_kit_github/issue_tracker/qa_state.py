"""A `## QA State` section: a JSON block with critical flows for the design, and visual assertions for a browser."""

import json
import re
from typing import NamedTuple
lazy from collections.abc import Sequence

from markdown_it import MarkdownIt

from camel_kit_core.api import ErrorCode, Refusal, find_closest_match
from camel_kit_github.text import format_single_line
from camel_kit_verify.browser.model import ASSERTIONS_NOTE, VisualAssertion, encode_assertions
from camel_kit_verify.browser.parser import parse_visual_assertions

VISUAL_ASSERTIONS_KEY = "visualAssertions"
KEYS = ("featureId", "routes", "criticalFlows", "expectedStates", "testDataAssumptions", VISUAL_ASSERTIONS_KEY)
FLOW_KEYS = ("name", "steps", "successCriteria")
INSTRUCTION = """
Each of the `criticalFlows` in the QA State is an acceptance criterion. The design needs an example of exactly that
name, which follows its `steps` and checks its `successCriteria`. The examples must also show each of the
`expectedStates`, on the `routes` named there, with data that keeps to the `testDataAssumptions`.
"""


class QaState(NamedTuple):
    """The parts of a QA State that code checks."""

    critical_flows: tuple[str, ...]
    visual_assertions: tuple[VisualAssertion, ...]

    @property
    def notes(self) -> dict[str, str]:
        """The run's notes from which the verify stage reads the visual assertions."""
        return {ASSERTIONS_NOTE: encode_assertions(self.visual_assertions)} if self.visual_assertions else {}


def parse_input_notes(text: str, source_name: str) -> dict[str, str]:
    """Return the run's notes for the visual assertions in `text`. An empty list overrides those of earlier runs."""
    if VISUAL_ASSERTIONS_KEY not in text:
        return {}
    return {ASSERTIONS_NOTE: encode_assertions(parse_qa_state(text, source_name).visual_assertions)}


def parse_qa_state(body: str, source_name: str) -> QaState:
    """Return the QA State of the Markdown text `body`. Errors cite `source_name` and a line."""
    flow_names: list[str] = []
    assertions: list[VisualAssertion] = []
    for line, text in _find_json_blocks(body, source_name):
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            raise _create_qa_state_error(source_name, line + error.lineno, f"is not JSON ({error.msg})") from None
        except RecursionError, ValueError:
            raise _create_qa_state_error(
                source_name, line, "is nested too deeply, or has a number that is too long"
            ) from None
        try:
            state = _validate_object(value, KEYS, "the block")
            flow_names += _parse_flow_names(state)
            assertions += parse_visual_assertions(state.get(VISUAL_ASSERTIONS_KEY, []))
            _validate_unique_names(flow_names, "critical flows")
            _validate_unique_names([assertion.name for assertion in assertions], "visual assertions")
        except ValueError as error:
            raise _create_qa_state_error(source_name, line, str(error)) from None
    return QaState(tuple(flow_names), tuple(assertions))


def _validate_unique_names(names: Sequence[str], description: str) -> None:
    if len(set(map(str.casefold, names))) < len(names):
        raise ValueError(f"has two {description} of one name; rename one")


def _find_json_blocks(body: str, source_name: str) -> list[tuple[int, str]]:
    """Return the line and the text of the first JSON block under each QA State heading in `body`."""
    tokens = MarkdownIt().disable("inline").parse(body)
    blocks = []
    for index, heading in enumerate(tokens):
        if heading.type != "heading_open" or not re.fullmatch(r"(?i)\W*qa[\s_-]*state\W*", tokens[index + 1].content):
            continue
        for token in tokens[index + 1 :]:
            if token.type == "fence" and token.map and token.info.strip().lower() in {"json", "jsonc", ""}:
                blocks.append((token.map[0] + 1, token.content))
                break
            if token.type == "heading_open" and token.tag <= heading.tag:
                raise _create_missing_block_error(source_name, heading.map)
        else:
            raise _create_missing_block_error(source_name, heading.map)
    return blocks


def _parse_flow_names(state: dict[str, object]) -> list[str]:
    """Return the names of the critical flows in the JSON object `state`. Raises ValueError."""
    flows = state.get("criticalFlows", [] if VISUAL_ASSERTIONS_KEY in state else None)
    if not isinstance(flows, list):
        raise ValueError("needs criticalFlows, a list")
    names = [_validate_object(flow, FLOW_KEYS, "a critical flow").get("name") for flow in flows]
    if not all(isinstance(name, str) and format_single_line(name) for name in names):
        raise ValueError("needs a name for each critical flow")
    return [format_single_line(str(name), 1000) for name in names]


def _validate_object(value: object, known_keys: Sequence[str], description: str) -> dict[str, object]:
    """Return `value`, or raise ValueError if it is not an object or has a misspelling of one of `known_keys`."""
    if not isinstance(value, dict):
        raise ValueError(f"must have {description} as an object with {', '.join(known_keys)}")
    for key in value.keys() - set(known_keys):
        if suggestion := find_closest_match(key, known_keys, cutoff=0.85):
            raise ValueError(f"has no key {key!r}; write {suggestion}")
    return value


def _create_missing_block_error(source_name: str, lines: Sequence[int] | None) -> Refusal:
    return _create_qa_state_error(
        source_name, lines[0] + 1 if lines else 1, "has no fenced JSON block; put the JSON between ```json and ```"
    )


def _create_qa_state_error(source_name: str, line: int, message: str) -> Refusal:
    return Refusal(ErrorCode.INVALID_INPUT, f"{source_name}, line {line}: the QA State {message}")
