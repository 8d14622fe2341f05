"""Finds the environment variables that an application reads."""

import re
from typing import NamedTuple
lazy from collections.abc import Collection, Iterable, Iterator, Mapping

from camel_kit_project.configuration.expressions import list_environment_references

REQUIRED_VARIABLES_FILE = "src/main/resources/required-variables.txt"
_PROPERTY_KEY = re.compile(r"[\w.\[\]\"-]+", re.ASCII)
# In a route `${NAME}` is not a variable, and Simple has its own syntax for one.
_ROUTE_REFERENCE = re.compile(r"\{\{env:(\w+)(?=(:)|\}\})|\$\{(?:sys)?env[:.](\w+)\}", re.ASCII)
_NULL_CHECK = re.compile(r"\$\{(?:sys)?env[:.](\w+)\}\s*(?:[!=]=\s*null|\?:)")


class EnvironmentVariable(NamedTuple):
    name: str
    keys: tuple[str, ...]  # the properties that refer to it
    is_required: bool  # a reference to it has no default
    is_required_by_route: bool  # no property can replace it, because a route reads it directly


def find_variables(properties: Mapping[str, str], route_texts: Iterable[str]) -> list[EnvironmentVariable]:
    """Return the variables that the values of `properties` or `route_texts` refer to, sorted by name.

    A key that is not a plain name, such as one for a Quarkus profile, is skipped.
    """
    references = [
        (name, key, has_default)
        for key, value in properties.items()
        if _PROPERTY_KEY.fullmatch(key)
        for name, has_default in list_environment_references(value)
    ]
    references += ((name, "", has_default) for text in route_texts for name, has_default in _find_in_route(text))
    return [
        EnvironmentVariable(
            name=name,
            keys=tuple(sorted({key for other, key, _ in references if other == name and key})),
            is_required=any(other == name and not has_default for other, _, has_default in references),
            is_required_by_route=(name, "", False) in references,
        )
        for name in sorted({name for name, _, _ in references})
    ]


def format_required_variables(variables: Iterable[EnvironmentVariable]) -> str:
    """Return the text of REQUIRED_VARIABLES_FILE, which RequiredVariables.java reads, or "" if none is required."""
    lines = [
        " ".join([variable.name, *(() if variable.is_required_by_route else variable.keys)])
        for variable in variables
        if variable.is_required
    ]
    heading = (
        "# The application does not start without these variables, unless the properties after one are overridden."
    )
    return "\n".join([heading, *lines, ""]) if lines else ""


def list_optional_variables(
    variables: Collection[EnvironmentVariable], keys: Iterable[str]
) -> list[EnvironmentVariable]:
    """Return those of `variables` that have a default, and the override of each of `keys` that refers to none."""
    optional = {variable.name: variable for variable in variables if not variable.is_required}
    referring_keys = {key for variable in variables for key in variable.keys}
    required_names = {variable.name for variable in variables if variable.is_required}
    for key in keys:
        name = re.sub(r"[^A-Z0-9]", "_", key.upper())
        if _PROPERTY_KEY.fullmatch(key) and key not in referring_keys and name not in required_names:
            optional.setdefault(name, EnvironmentVariable(name, (key,), is_required=False, is_required_by_route=False))
    return sorted(optional.values())


def _find_in_route(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the name of each variable in the route file `text`, and whether the route can do without it."""
    code = re.sub(r"(?m)^\s*#.*$", "", text)
    checked_names = set(_NULL_CHECK.findall(code))
    for match in _ROUTE_REFERENCE.finditer(code):
        yield match[1] or match[3], bool(match[2]) or match[3] in checked_names
