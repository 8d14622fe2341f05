"""Finds the comparisons with a literal in a route's conditions, its random numbers, and the headers that it reads."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple
lazy from collections.abc import Iterator, Mapping, Sequence

from camel_kit_core.api import is_secret_name
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_routes.model import RouteExpression
lazy from camel_kit_stages.recording.project_routes import ProjectRoute

type MessagePart = Literal["header", "body", "field", "file"]

PLACEHOLDER_VALUE = "1"  # for a part of a message that must only be present; it is valid as text and as a number

_NUMBER = r"-?\d{1,15}(?:\.\d{1,6})?"
_LITERAL = (
    rf"""(?:'(?P<single>[^']{{1,100}})'|"(?P<double>[^"]{{1,100}})"|(?P<bare>{_NUMBER}\b|true\b|false\b|null\b))"""
)
# As in Simple, JSONPath, XPath and jq, and then as in the Java DSL's `header("kind").isEqualTo("gold")`.
_COMPARISONS = (
    re.compile(
        r"(?P<operand>\$\{[^{}]{1,200}\}|[\w@$./:\[\]()-]{1,200})\s*"
        rf"(?P<operator>[<>]=?|[!=]=~?|=|!?(?:contains|startsWith|endsWith|in)\s)\s*{_LITERAL}"
    ),
    re.compile(
        r"""(?P<operand>\b(?:header|body|exchangeProperty|variable)\((?:"[\w.-]{1,100}")?\))\s*\."""
        rf"(?P<operator>is(?:Not)?EqualTo|is(?:Greater|Less)Than(?:OrEqualTo)?|contains|startsWith|endsWith)\({_LITERAL}"
    ),
)
_HEADER = re.compile(r"""\b(?:in\.)?headers?(?:As\(|[.:(\[]["']?)(\w[\w-]*)""")
_STORED_VALUE = re.compile(r"""\b(?:headers?|exchangeProperty|variable)(?:As\(|[.:(\[]["']?)(\w[\w-]*)""")
_RANDOM_CALL = re.compile(r"\{random\((?:\s*(-?\d{1,9})\s*,)?\s*(-?\d{1,9})\s*\)\}")
_ASSIGNMENTS = frozenset({"setHeader", "setProperty", "setVariable"})
_MAX_COMPARISONS = 20


class Comparison(NamedTuple):
    part: MessagePart
    subject: str  # the name of the header, of the JSON member or XML node, or of the file's attribute
    literal: str
    is_quoted: bool
    is_ordering: bool

    @property
    def is_number(self) -> bool:
        return bool(re.fullmatch(_NUMBER, self.literal))

    def is_boundary(self, value: str) -> bool:
        return self.is_ordering and value == self.literal

    def list_values(self) -> list[str]:
        """Return values on both sides of the comparison, and its limit."""
        if self.is_number:
            return [self.literal, *(str(Decimal(self.literal) + offset) for offset in (1, -1))]
        if self.literal == "null" and not self.is_quoted:
            return [PLACEHOLDER_VALUE]
        return ["true", "false"] if self.literal in {"true", "false"} else [self.literal, "other"]


def list_comparisons(routes: Sequence[ProjectRoute], properties: Mapping[str, str]) -> list[Comparison]:
    """Return the comparisons in the conditions of `routes`, with their placeholders resolved from `properties`."""
    expressions = [expression for route in routes for expression in route.list_expressions()]
    assignments = _index_assignments(expressions)
    texts = [resolve_placeholders(_format_condition(item), properties) for item in expressions if item.predicate]
    sources = [(_COMPARISONS[0], text) for text in texts] + [(_COMPARISONS[1], route.source_text) for route in routes]
    comparisons = (
        comparison
        for pattern, text in sources
        for match in pattern.finditer(text)
        for comparison in _read_comparison(match, assignments)
    )
    return list(dict.fromkeys(comparisons))[:_MAX_COMPARISONS]


def list_input_headers(routes: Sequence[ProjectRoute]) -> list[str]:
    """Return the headers that `routes` put into a message or a URI, and do not set themselves."""
    expressions = [expression for route in routes for expression in route.list_expressions()]
    texts = [
        f"header.{expression.text}" if expression.language == "header" else expression.text
        for expression in expressions
        if not expression.predicate
    ]
    texts += [endpoint.uri for route in routes for endpoint in route.list_targets() if endpoint.dynamic]
    assigned_names = _index_assignments(expressions)
    names = dict.fromkeys(name for text in texts for name in _HEADER.findall(text))
    return [name for name in names if name not in assigned_names and not name.startswith(("Camel", "JMS"))]


def list_random_ranges(routes: Sequence[ProjectRoute], properties: Mapping[str, str]) -> list[range]:
    """Return the range of each call to Simple's `random` in `routes` whose limits are literals or `properties`."""
    texts = [route.source_text for route in routes]
    texts += [expression.text for route in routes for expression in route.list_expressions()]
    calls = (call for text in texts for call in _RANDOM_CALL.findall(resolve_placeholders(text, properties)))
    return list(filter(None, dict.fromkeys(range(int(start or 0), int(stop)) for start, stop in calls)))


def _format_condition(expression: RouteExpression) -> str:
    """Return the text of the predicate `expression`. One that is only a value becomes a comparison with `true`."""
    text = f"${{header.{expression.text}}}" if expression.language == "header" else expression.text
    return f"{text} == true" if re.fullmatch(r"\$\{[^{}]*\}", text.strip()) else text


def _index_assignments(expressions: Sequence[RouteExpression]) -> dict[str, str]:
    """Map the name of each header, property and variable that a step sets to the text of its expression."""
    return {item.owner.get_text("name"): item.text for item in expressions if item.owner.name in _ASSIGNMENTS}


def _read_comparison(match: re.Match[str], assignments: Mapping[str, str]) -> Iterator[Comparison]:
    literal, operand = match["single"] or match["double"] or match["bare"], match["operand"]
    if (stored := _STORED_VALUE.search(operand)) and stored[1] in assignments:
        operand = assignments[stored[1]]
    words = [word for word in re.findall(r"[A-Za-z_][\w-]*", operand) if word not in {"text", "String", "in"}]
    if not words or "{" in literal or any(map(is_secret_name, words)):
        return
    part: MessagePart
    if re.search(r"\bfile:|CamelFileName", operand):
        part, subject = "file", "ext" if words[-1] == "ext" else "name"
    elif header := _HEADER.search(operand):
        part, subject = "header", header[1]
    else:
        part, subject = ("body", "body") if words[-1] in {"body", "bodyAs"} else ("field", words[-1])
    is_ordering = bool(re.search("[<>]|Than", match["operator"]))
    for value in literal.split(",") if match["operator"].strip(" !") == "in" else [literal]:
        yield Comparison(part, subject, value, is_quoted=not match["bare"], is_ordering=is_ordering)
