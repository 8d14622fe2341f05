"""Validates the JSON of a QA State's `visualAssertions`."""

import re

from camel_kit_core.api import find_closest_match
from camel_kit_verify.browser.model import DEFAULT_VIEWPORT, VisualAssertion
from camel_kit_verify.browser.vocabulary import parse_assertion

REQUIRED_KEYS = ("name", "route", "selector", "assertion")
KEYS = (*REQUIRED_KEYS, "viewport", "description")
MAX_ASSERTION_COUNT = 100
MAX_VALUE_LENGTH = 1000


def parse_visual_assertions(entries: object) -> list[VisualAssertion]:
    """Return the assertions in the JSON value `entries`. Raises ValueError with a message that starts with a verb."""
    if not isinstance(entries, list) or len(entries) > MAX_ASSERTION_COUNT:
        raise ValueError(f"needs visualAssertions as a list of at most {MAX_ASSERTION_COUNT} objects")
    assertions = []
    for number, entry in enumerate(entries, 1):
        try:
            assertions.append(_parse_entry(entry))
        except ValueError as error:
            raise ValueError(f"has an error in visual assertion {number}: {error}") from None
    return assertions


def _parse_entry(entry: object) -> VisualAssertion:
    if not isinstance(entry, dict):
        raise ValueError(f"it must be an object with {', '.join(REQUIRED_KEYS)}")
    if unknown_keys := [key for key in entry if key not in KEYS]:
        suggestion = find_closest_match(unknown_keys[0], KEYS, cutoff=0.7) or f"one of {', '.join(KEYS)}"
        raise ValueError(f"there is no key {unknown_keys[0]!r}; write {suggestion}")
    name, route, selector, assertion = (_read_line(entry, key) for key in REQUIRED_KEYS)
    parse_assertion(assertion)
    return VisualAssertion(name, _parse_route(route), selector, assertion, *_parse_viewport(entry.get("viewport")))


def _read_line(entry: dict[str, object], key: str) -> str:
    value = entry.get(key)
    if isinstance(value, str) and (line := re.sub(r"\s", " ", value).strip()) and len(line) <= MAX_VALUE_LENGTH:
        if not line.isprintable():
            raise ValueError(f"{key} has a control character: {line!r}")
        return line
    raise ValueError(f"{key} must be a text of 1 to {MAX_VALUE_LENGTH} characters")


def _parse_route(route: str) -> str:
    """Return `route` with a leading slash. Raises ValueError if it has a scheme or a host."""
    if re.match(r"[\w+.-]+:|//", route) or "\\" in route:
        raise ValueError(f"route must be a path on the project's server, such as /orders, not {route!r}")
    return "/" + route.removeprefix("/")


def _parse_viewport(viewport: object) -> tuple[int, int]:
    if viewport is None:
        return DEFAULT_VIEWPORT
    text = f"{viewport.get('width')}x{viewport.get('height')}" if isinstance(viewport, dict) else str(viewport)
    if not (match := re.fullmatch(r"([1-9][0-9]{2,3}) ?x ?([1-9][0-9]{2,3})", text)):
        raise ValueError(f"viewport must be a width and a height in pixels, such as 420x800, not {viewport!r}")
    return int(match[1]), int(match[2])
