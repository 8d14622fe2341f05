"""Converts the references in a property's value, to the environment and to other properties."""

import re
lazy from collections.abc import Mapping

from camel_kit_project.configuration.properties import is_option

_ENVIRONMENT = re.compile(r"\{\{env:(\w+)(:[^{}]*)?\}\}|\$\{(?:env:(\w+)|([A-Z][A-Z0-9_]*))(:[^{}]*)?\}")
_CAMEL_REFERENCE = re.compile(r"\{\{([\w.-]+)(:[^{}]*)?\}\}")
_EXPRESSION = re.compile(r"(?<!\\)\$\{([^{}:]*)")


def format_environment_references(template: str, value: str) -> str:
    """Return `value` with each environment reference formatted by `template`.

    `template` has two `%s`: for the variable's name, and for `:default` or nothing.
    """
    return _ENVIRONMENT.sub(
        lambda match: template % (match[1] or match[3] or match[4], match[2] or match[5] or ""), value
    )


def list_environment_references(value: str) -> list[tuple[str, bool]]:
    """Return the name of each variable that `value` refers to, and whether the reference has a default."""
    return [(match[1] or match[3] or match[4], bool(match[2] or match[5])) for match in _ENVIRONMENT.finditer(value)]


def convert_to_dollar_expressions(properties: Mapping[str, str]) -> dict[str, str]:
    """Return `properties` in the syntax of Spring and Quarkus, which resolve `${name}` but not Camel's `{{name}}`."""

    def escape_expression(match: re.Match[str]) -> str:
        is_reference = match[1] in properties or is_option(match[1]) or _ENVIRONMENT.match(match.string, match.start())
        return match[0] if is_reference else f"\\{match[0]}"  # such as Simple's ${body}

    def convert_reference(match: re.Match[str]) -> str:
        if match[1] not in properties:
            return match[2][1:] if match[2] and "." in match[1] else match[0]  # with no dot, it may be a function
        pending.append(match[1])
        return f"${{{match[1]}}}"

    converted = {
        key: format_environment_references("${%s%s}", _EXPRESSION.sub(escape_expression, value))
        for key, value in properties.items()
    }
    pending = [key for key in properties if is_option(key)]
    while pending:
        key = pending.pop()
        converted[key] = _CAMEL_REFERENCE.sub(convert_reference, converted[key])
    return converted
