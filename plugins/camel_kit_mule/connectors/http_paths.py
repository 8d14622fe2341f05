"""Joins, matches and expands the paths of HTTP listeners and requests."""

import re
from itertools import zip_longest
lazy from collections.abc import Mapping
lazy from urllib.parse import quote, unquote

from camel_kit_mule.events import ConversionError
lazy from camel_kit_mule.plan import HttpResource

PARAMETER_PATTERN = re.compile(r"(?<![${])\{([^{}/]+)\}")


def join_paths(base_path: str, path: str) -> str:
    """Return the absolute path of `path` under `base_path`."""
    base_path = base_path.strip("/")
    if not base_path:
        return f"/{path.removeprefix('/')}"
    return f"/{base_path}/{path.removeprefix('/')}" if path else f"/{base_path}"


def match_path(template: str, path: str) -> dict[str, str] | None:
    """Return the URI parameters of `path`, or None if it does not match `template`."""
    expected, actual = template.rstrip("/").split("/"), path.rstrip("/").split("/")
    if expected[-1] == "*":
        expected.pop()
        actual = actual[: len(expected)]
    if len(expected) != len(actual):
        return None
    parameters = {}
    for expected_segment, segment in zip(expected, map(unquote, actual), strict=True):
        if (parameter := PARAMETER_PATTERN.fullmatch(expected_segment)) and segment:
            parameters[parameter[1]] = segment
        elif expected_segment != segment:
            return None
    return parameters


def expand_path(template: str, parameters: Mapping[str, str]) -> str:
    """Return `template` with the percent-encoded value of each `{parameter}`."""
    if missing := [name for name in PARAMETER_PATTERN.findall(template) if name not in parameters]:
        raise ConversionError(f"the URI parameter `{missing[0]}` has no value")
    return PARAMETER_PATTERN.sub(lambda match: quote(parameters[match[1]], safe=""), template)


def append_query(path: str, parameters: Mapping[str, str]) -> str:
    query = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in parameters.items())
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path


def have_common_request(first: HttpResource, second: HttpResource) -> bool:
    """Return whether one request can match both `first` and `second`."""
    if first.methods and second.methods and set(first.methods).isdisjoint(second.methods):
        return False
    for segments in zip_longest(first.path.rstrip("/").split("/"), second.path.rstrip("/").split("/")):
        if "*" in segments:
            return True
        if None in segments or not (segments[0] == segments[1] or any(map(PARAMETER_PATTERN.fullmatch, segments))):
            return False
    return True
