"""Generates mutants: copies of a route file with one small change that the examples should detect."""

import re
from functools import partial
from typing import Literal, NamedTuple
lazy from collections.abc import Collection, Iterable, Iterator

from camel_kit_core.api import mask_secrets
from camel_kit_project.serialization.sources import remove_serialization_options
from camel_kit_routes.nodes import NodeKind, RouteNode
from camel_kit_verify.mutation.edits import NegatePredicate, ReplaceStep, RouteEdit, RouteEditor, SetAttribute
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.model import RouteExpression, RouteFile
lazy from camel_kit_verify.mutation.java_editor import edit_java
lazy from camel_kit_verify.mutation.xml_editor import edit_xml
lazy from camel_kit_verify.mutation.yaml_editor import edit_yaml

type MutationKind = Literal["negate-condition", "move-boundary", "drop-step", "swap-sink"]

CONDITION_OWNERS = {"when", "filter", "validate", "onWhen", "completionPredicate", "retryWhile"}
LANGUAGES = {"simple", "csimple", "jsonpath", "jq", "xpath", "xquery", "groovy"}
LIMIT_OPTIONS = ("maximumRedeliveries", "completionSize")
PRODUCER_STEPS = {"to", "toD", "wireTap"}
SUBJECT_OPTIONS = ("uri", "name", "pattern", "method")  # the first that a step has identifies it in a change
WORD_OPERATORS = ("contains", "regex", "in", "is", "range", "startsWith", "endsWith")
NEGATED_OPERATORS = {"==": "!=", "=~": "!=~", "~~": "!~~", ">": "<=", "<": ">="} | {
    word: f"!{word}" for word in WORD_OPERATORS
}
NEGATED_OPERATORS |= {opposite: operator for operator, opposite in NEGATED_OPERATORS.items()}
BOUNDARY_OPERATORS = {">": ">=", ">=": ">", "<": "<=", "<=": "<"}
# Quoted text and Simple's functions are matched too, so that what looks like an operator inside them is skipped.
OPERATOR_PATTERN = re.compile(
    rf"""'[^']*'|"[^"]*"|\$\{{[^}}]*\}}|(?P<operator>!?=~|!?~~|[=!<>]=|[<>]|(?<=\s)!?(?:{"|".join(WORD_OPERATORS)})(?=\s))"""
)


class RouteMutant(NamedTuple):
    kind: MutationKind
    line: int
    change: str
    text: str  # the whole file, with the change
    node: RouteNode  # of the unchanged file


class Mutation(NamedTuple):
    kind: MutationKind
    line: int
    change: str
    edit: RouteEdit


def generate_mutants(
    route_file: RouteFile, nodes: Iterable[RouteNode], sinks: Collection[str], catalog: Catalog
) -> Iterator[RouteMutant]:
    """Yield the mutants of `route_file` that change one of `nodes`. `sinks` are the URIs that may replace a URI."""
    apply_edit = _create_editor(route_file, catalog)
    conditions = {item.element: item for item in route_file.expressions if item.owner.name in CONDITION_OWNERS}
    for node in nodes:
        mutations = _mutate_condition(conditions[node]) if node in conditions else _mutate_node(node, sinks)
        for kind, line, change, edit in mutations:
            if (text := apply_edit(edit)) is not None:
                yield RouteMutant(kind, line, mask_secrets(remove_serialization_options(change)), text, node)


def _create_editor(route_file: RouteFile, catalog: Catalog) -> RouteEditor:
    if route_file.dsl == "java":
        return partial(edit_java, route_file, catalog)
    return partial(edit_xml if route_file.dsl == "xml" else edit_yaml, route_file)


def _mutate_node(node: RouteNode, sinks: Collection[str]) -> Iterator[Mutation]:
    """Yield the mutations of `node`, which is no predicate."""
    if node.is_step:
        yield from _mutate_step(node, sinks)
    for key in LIMIT_OPTIONS:
        if (limit := node.get_text(key)).isdecimal():
            edit = SetAttribute(node, key, str(int(limit) + 1))
            yield Mutation("move-boundary", node.get_line(key), f"{key} {limit} -> {edit.text}", edit)
    key = "deadLetterUri"
    if (uri := node.get_text(key)) and (other := _find_other_sink(uri, sinks)):
        yield Mutation("swap-sink", node.get_line(key), f"{key} {uri} -> {other}", SetAttribute(node, key, other))


def _mutate_condition(predicate: RouteExpression) -> Iterator[Mutation]:
    """Yield the mutations that negate `predicate` or move one of its boundaries."""
    node, language, condition = predicate.element, predicate.language, predicate.text
    if node.kind is NodeKind.OPAQUE or language not in LANGUAGES:
        yield Mutation("negate-condition", node.line, f"{predicate.owner.name} is negated", NegatePredicate(node))
        return

    def build_mutation(kind: MutationKind, changed: str) -> Mutation:
        change = f"{condition.strip()} -> {changed.strip()}"
        return Mutation(kind, predicate.line, change, SetAttribute(node, "expression", changed))

    operators = [match for match in OPERATOR_PATTERN.finditer(condition) if match["operator"]]
    negation_template = {"xpath": "not({})", "xquery": "not({})", "jq": "({}) | not", "groovy": "!({})"}.get(language)
    if negation_template or (language.endswith("simple") and not operators):
        yield build_mutation("negate-condition", (negation_template or "{} == false").format(condition.strip()))
    for match in operators:
        before, after = condition[: match.start()], condition[match.end() :]
        if not negation_template:
            yield build_mutation("negate-condition", before + NEGATED_OPERATORS[match[0]] + after)
        if match[0] in BOUNDARY_OPERATORS:
            yield build_mutation("move-boundary", before + BOUNDARY_OPERATORS[match[0]] + after)


def _mutate_step(step: RouteNode, sinks: Collection[str]) -> Iterator[Mutation]:
    name, uri = step.name, step.get_text("uri")
    if name == "log" or uri.startswith("log:"):
        return  # most examples do not assert on a log line
    # A step with no effect replaces it, because Camel refuses an empty list of steps.
    edit = ReplaceStep(step, "removeProperty", "name", "dropped")
    subject = next(filter(None, map(step.get_text, SUBJECT_OPTIONS)), "")
    yield Mutation("drop-step", step.line, f"{name} {subject}".strip() + " is dropped", edit)
    if name in PRODUCER_STEPS and uri and (other := _find_other_sink(uri, sinks)):
        yield Mutation("swap-sink", step.line, f"{name} {uri} -> {other}", ReplaceStep(step, "to", "uri", other))


def _find_other_sink(uri: str, sinks: Collection[str]) -> str | None:
    """Return a static URI among `sinks` that addresses another endpoint than `uri`."""

    def normalize_address(text: str) -> str:
        return text.partition("?")[0].replace("://", ":")

    # With its path among the parameters, a bare scheme could be any sink of that scheme.
    others = (sink for sink in sinks if normalize_address(uri) not in {normalize_address(sink), sink.partition(":")[0]})
    return next((sink for sink in others if "*" not in sink and not sink.startswith("log:step:")), None)
