"""Applies an edit to a Java route file."""

import json
lazy from collections.abc import Iterator

from camel_kit_routes.loader import parse_route_text
from camel_kit_routes.nodes import RouteNode, TextSpan
from camel_kit_routes.parsers.java.chains import is_replaceable
from camel_kit_routes.parsers.java.source import JavaSource
from camel_kit_routes.parsers.java.step_signatures import STEP_METHODS
from camel_kit_routes.parsers.java.tree import JavaRouteNode
from camel_kit_verify.mutation.edits import NegatePredicate, ReplaceStep, RouteEdit, SetAttribute
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.model import RouteFile

_PREDICATE_CAST = "(org.apache.camel.Predicate)"
_BUILDER_PACKAGE = "org.apache.camel.builder"
_SILENT_URI = "log:dropped?level=OFF"


def edit_java(route_file: RouteFile, catalog: Catalog, edit: RouteEdit) -> str | None:
    """Return the content of `route_file` with `edit`, or None if every way to write it changes another node too.

    That happens if routes share the code, as in a helper method, or if a block continues in another statement.
    """
    node, text = edit.node, route_file.text
    if not isinstance(node, JavaRouteNode):
        return None
    index = route_file.elements.index(node)
    expected_nodes = _describe_other_nodes(route_file, index, edit)
    for span, replacement in _list_replacements(route_file, node, edit):
        # The line numbers stay the same, so that a failure names the right line.
        line_breaks = "\n" * (text.count("\n", *span) - replacement.count("\n"))
        edited_text = text[: span.start] + replacement + line_breaks + text[span.end :]
        mutant = parse_route_text(edited_text, catalog, route_file.path)
        is_valid = len(mutant.problems) <= len(route_file.problems) and len(mutant.elements) > index
        if is_valid and _describe_other_nodes(mutant, index, edit) == expected_nodes:
            return edited_text
    return None


def _list_replacements(route_file: RouteFile, node: JavaRouteNode, edit: RouteEdit) -> Iterator[tuple[TextSpan, str]]:
    """Yield each way to write `edit`, as a span of the text and the code that replaces it."""
    code = route_file.text[slice(*node.call_span)] if node.call_span else ""
    is_clause = code.startswith(".")
    match edit:
        case SetAttribute(_, key, value):
            if key in node.value_spans:
                yield node.value_spans[key], value if value.isdecimal() else json.dumps(value)
            if node.call_span and node.name == "simple":
                receiver = "" if is_clause else f"{_PREDICATE_CAST} {_BUILDER_PACKAGE}.Builder"
                yield node.call_span, f"{receiver}.simple({json.dumps(value)})"
        case NegatePredicate() if node.call_span and not is_clause:
            yield node.call_span, f"{_BUILDER_PACKAGE}.PredicateBuilder.not({_PREDICATE_CAST} ({code}))"
        case ReplaceStep(_, name, _, value) if node.span and node.name in STEP_METHODS:
            keeps_type = not STEP_METHODS[node.name].returns_step
            if is_replaceable(JavaSource(route_file.path, route_file.text), node.span, keeps_type=keeps_type):
                yield node.span, f".{name}({json.dumps(value)})"
            if node.name == "to" and "uri" in node.value_spans:  # one of several in a call
                yield node.value_spans["uri"], json.dumps(value if name == "to" else _SILENT_URI)


def _describe_other_nodes(route_file: RouteFile, index: int, edit: RouteEdit) -> list[object]:
    """Return the content of `route_file` apart from what `edit` may change in the element at `index`."""
    target = route_file.elements[index]
    skipped_nodes: set[RouteNode] = {*target.iter_descendants()} if isinstance(edit, ReplaceStep) else set()
    return [
        (sum(1 for _ in node.iter_ancestors()), None if node is target else (node.name, node.attributes))
        for node in route_file.elements
        if node not in skipped_nodes
    ]
