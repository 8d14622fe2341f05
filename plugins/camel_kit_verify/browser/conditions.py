"""Evaluates one condition on the elements that a selector matches."""

import operator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

lazy from playwright.sync_api import Locator

lazy from camel_kit_verify.browser.model import Condition

_COMPARATORS = frozendict({"==": operator.eq, ">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt})
_TEXT_KINDS = frozenset({"text", "contains"})
_LAYOUT_KINDS = frozenset({"in-viewport", "covered", "truncated"})
_MAX_LISTED_TEXTS = 5


class ElementObservation(NamedTuple):
    """One result of `observe_elements.js`."""

    is_met: bool
    description: str
    hidden_cause: str  # empty if the element is visible


def find_violation(locator: Locator, condition: Condition) -> str:
    """Return what the elements of `locator` show in violation of `condition`, or "" if they meet it."""
    if condition.kind in {"count", "exists"}:
        match_count = locator.count()
        if condition.kind == "count":
            is_met = _COMPARATORS[condition.name](match_count, int(condition.value or 0))
        else:
            is_met = bool(match_count) != condition.is_negated
        return "" if is_met else f"count {match_count}"
    results = locator.evaluate_all(_read_script(), condition._asdict())
    observations = [ElementObservation(**result) for result in results]
    if not observations:
        return "" if condition.kind == "visible" and condition.is_negated else "no element matches the selector"
    if condition.kind in _TEXT_KINDS:
        return _find_text_violation(observations, is_negated=condition.is_negated)
    for number, observation in enumerate(observations, 1):
        suffix = f" (element {number} of {len(observations)})" if len(observations) > 1 else ""
        if condition.kind in _LAYOUT_KINDS and observation.hidden_cause:
            return f"hidden ({observation.hidden_cause}){suffix}"
        if observation.is_met == condition.is_negated:
            return observation.description + suffix
    return ""


def _find_text_violation(observations: list[ElementObservation], *, is_negated: bool) -> str:
    """Return "" if one visible element of `observations` has the text, or, with `is_negated`, if none has."""
    visible = [observation for observation in observations if not observation.hidden_cause]
    if not visible:
        return f"hidden ({observations[0].hidden_cause})"
    matching = [observation for observation in visible if observation.is_met]
    if bool(matching) != is_negated:
        return ""
    return ", ".join(observation.description for observation in (matching or visible)[:_MAX_LISTED_TEXTS])


@cache
def _read_script() -> str:
    return files(__package__).joinpath("observe_elements.js").read_text(encoding="utf-8")
