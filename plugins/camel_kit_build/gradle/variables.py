"""The variables of a Gradle project whose values are certain, and the string expressions that use them."""

import re
lazy from collections.abc import Mapping

from camel_kit_build.gradle.syntax import STRING, Statement, split_expression, walk_statements

_MAX_VALUE_LENGTH = 4096
_OWNER_PREFIX = re.compile(r"(?:(?:project|rootProject|ext|extra|providers)\.){0,4}")
_NAMED_LOOKUP = re.compile(
    r"""(?:property|findProperty|gradleProperty|get|set|extra|ext|properties) ?[(\[] ?["']([\w.-]+)["'] ?[)\]]"""
)
_CONVERSION = re.compile(r"(?:\.(?:get|toString|asProvider)\(\)| as String|!!){1,4}$")
_INTERPOLATION = re.compile(r"\$\{([^{}]{0,200})\}|\$([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)")
_MODIFIERS = r"(?:(?:def|val|var|final|const|private|String) ){0,3}"
_ASSIGNMENTS = tuple(
    map(
        re.compile,
        (
            _MODIFIERS + r"""([\w.]+(?:\[["'][\w.-]+["']\])?)(?: ?: ?String)? ?= ?(.+)""",
            r"va[lr] (\w+)(?: ?: ?String)? by extra\((.+)\)",
            r"""(?:(?:ext|extra)\.)?set ?\( ?["']([\w.-]+)["'] ?, ?(.+)\)""",
        ),
    )
)


class Variables:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)

    def record_assignment(self, statement: Statement) -> None:
        """Record the variable that `statement` sets. One that its block sets conditionally becomes unknown."""
        if re.match(r"(?:if|else|when|switch|try|catch)\b", statement.text):
            for nested in walk_statements(statement.block):
                if assignment := _parse_assignment(nested.text):
                    self.values.pop(assignment[0], None)
        elif assignment := _parse_assignment(statement.text):
            name, expression = assignment
            self.values[name] = self.evaluate_expression(expression)
            for entry in split_expression(expression[1:-1], ",") if expression.startswith("[") else ():
                key, _, value = entry.partition(":")
                self.values[f"{name}.{key.strip(' \'"')}"] = self.evaluate_expression(value)

    def evaluate_expression(self, expression: str) -> str:
        """Return the value of the string `expression`. A part whose value is not known stays as `${part}`."""
        value = ""
        for term in split_expression(expression, "+"):
            if re.fullmatch(STRING, term):
                value += _INTERPOLATION.sub(self._expand_reference, term[1:-1]) if term[0] == '"' else term[1:-1]
            else:
                value += term if re.fullmatch(r"[\d.]+", term) else self._get_value(term)
            if len(value) > _MAX_VALUE_LENGTH:
                return "${...}"
        return value

    def _expand_reference(self, match: re.Match[str]) -> str:
        return self._get_value(match[1] or match[2] or "")

    def _get_value(self, reference: str) -> str:
        name = _normalize_reference(reference)
        return self.values.get(name, f"${{{name}}}")


def _parse_assignment(text: str) -> tuple[str, str] | None:
    """Return the name and the expression of the assignment `text`, or None if it is another statement."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _ASSIGNMENTS)), None)
    return (_normalize_reference(match[1]), match[2].strip()) if match else None


def _normalize_reference(reference: str) -> str:
    """Return the name of the variable that `reference` reads, such as `camel` for `project.property("camel")`."""
    name = _OWNER_PREFIX.sub("", _CONVERSION.sub("", reference.strip()), count=1)
    return match[1] if (match := _NAMED_LOOKUP.fullmatch(name)) else name
