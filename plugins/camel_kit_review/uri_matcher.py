"""Matching a route's endpoint URIs against the URI patterns of the design."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from camel_kit_catalog.schemes import HTTP_URL_SCHEMES, JMS_SCHEMES, SQL_SCHEMES
from camel_kit_routes.uris import unwrap_raw_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_catalog.schemes import COMMON_FILE_SCHEMES
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

_EXPRESSION = re.compile(r"\$(?:simple)?\{[^{}]*\}")
_USER_INFO = re.compile(r"^([^/:@]*):([^/]*)@")
_COMPUTED = "\0"
_MAX_NESTING = 10


class EndpointUse(NamedTuple):
    """An endpoint of the route, with the design's URI for it. An inner endpoint's `designed` has no options."""

    actual: EndpointUri
    designed: EndpointUri
    role: EndpointRole
    is_source: bool


def matches_address(actual: EndpointUri, designed: EndpointUri, *, path_by_header: bool = False) -> bool:
    """Return whether `actual` has the scheme and path of `designed`, ignoring options.

    With `path_by_header`, a header may supply the end of an HTTP path.
    """
    path, pattern = _normalize_address(actual), _normalize_address(designed)
    if actual.scheme != designed.scheme:
        return not designed.scheme and pattern == "*"
    # In a directory URI, the last segment may be the file name, which a header or an option supplies.
    if matches_pattern(path, pattern) or (
        actual.scheme in COMMON_FILE_SCHEMES and matches_pattern(f"{path}/", pattern)
    ):
        return True
    depth = path.count("/") + 1
    return (
        path_by_header
        and actual.scheme in HTTP_URL_SCHEMES
        and matches_pattern(path, "/".join(pattern.split("/")[:depth]))
    )


def may_match_address(actual: EndpointUri, designed: EndpointUri) -> bool:
    """Return whether some value of the expressions in `actual` gives the address of `designed`."""
    pattern = mask_expressions(_normalize_address(actual)).replace(_COMPUTED, "*")
    return actual.scheme == designed.scheme and matches_pattern(_normalize_address(designed), pattern)


def matches_pattern(text: str, pattern: str) -> bool:
    """Return whether `text` matches `pattern`, whose only wildcard, `*`, matches any text or expression."""
    return text == pattern or fnmatchcase(mask_expressions(text), re.sub(r"([\[?])", r"[\1]", pattern))


def list_changed_options(actual: EndpointUri, designed: EndpointUri) -> list[str]:
    """Return the names of the options of `designed` that `actual` omits or gives another value."""
    actual_options = {normalize_option_name(name): normalize_value(value) for name, value in actual.options.items()}
    if user_info := _USER_INFO.match(actual.path):
        actual_options.setdefault("password", user_info[2])
    return [
        name
        for name, value in designed.options.items()
        if normalize_option_name(name) not in actual_options
        or not matches_pattern(actual_options[normalize_option_name(name)], normalize_value(value))
    ]


def list_added_options(actual: EndpointUri, designed: EndpointUri) -> list[str]:
    """Return the names of the options that `actual` has and `designed` does not."""
    designed_keys = set(map(normalize_option_name, designed.options))
    return [name for name in actual.options if normalize_option_name(name) not in designed_keys]


def _normalize_address(uri: EndpointUri) -> str:
    """Return the path of `uri` in one spelling for its scheme, without a password."""
    if uri.scheme in SQL_SCHEMES:
        return " ".join(uri.path.lower().split())
    if uri.scheme in JMS_SCHEMES:
        return uri.path.removeprefix("queue:")
    path = uri.path if uri.scheme in HTTP_URL_SCHEMES else _USER_INFO.sub(r"\1@", uri.path)
    return path.removeprefix("./").rstrip("/")


def normalize_value(text: str) -> str:
    """Return an option's value in one spelling, whether or not it is wrapped in RAW."""
    text = unwrap_raw_value(text).replace("#bean:", "#").replace("$simple{", "${")
    return text.lower() if text.lower() in {"true", "false"} else text


def mask_expressions(text: str) -> str:
    """Return `text` with a NUL character in place of each Simple expression."""
    for _ in range(_MAX_NESTING):
        text = _EXPRESSION.sub(_COMPUTED, text)
    return text
