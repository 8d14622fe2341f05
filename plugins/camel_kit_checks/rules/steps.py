"""Constraints on a step's keys, values and position."""

import re
lazy from collections.abc import Iterator

from camel_kit_checks import snippets
from camel_kit_routes.nodes import NodeKind, RouteNode
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.values import suggest_value_fix
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile

_NODES_REQUIRING_STEPS = frozenset(
    {"from", "filter", "split", "aggregate", "multicast", "loop", "step", "idempotentConsumer"}
)
_NODES_BEFORE_ROUTES = frozenset(
    {"onException", "onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint"}
)
_TOP_LEVEL_STEPS = frozenset({"onException", "onCompletion", "transacted"})
_NODES_WITH_OPTIONAL_CHOICE = frozenset({"sort", "resequence", "loadBalance", "saga", "tokenizer"})
_COMPLETION_OPTIONS = (
    *("completionSize", "completionTimeout", "completionInterval", "completionPredicate"),
    *("completionSizeExpression", "completionTimeoutExpression", "completionFromBatchConsumer"),
)
_REQUIRED_ALTERNATIVES = {
    "bean": ("ref", "beanType"),
    "throwException": ("exceptionType", "ref"),
    "onException": (
        "steps",
        "handled",
        "continued",
        "redeliveryPolicy",
        "redeliveryPolicyRef",
        "retryWhile",
        "onWhen",
        "onRedeliveryRef",
        "onExceptionOccurredRef",
        "useOriginalMessage",
    ),
}
_EXCLUSIVE_OPTIONS = {"aggregate": ("completionTimeout", "completionInterval"), "onException": ("handled", "continued")}
# The names for which `_check_completeness` checks more than the schema's required and alternative keys.
_CONSTRAINED_NODES = frozenset({*_NODES_REQUIRING_STEPS, *_REQUIRED_ALTERNATIVES, *_EXCLUSIVE_OPTIONS, "aggregate"})
_CAMEL_STRATEGY = r"org\.apache\.camel\.processor\.aggregate\.\w+$"
_SAMPLE_VALUES = {
    "aggregationStrategy": '"#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"',
    "correlationExpression": '{simple: {expression: "${header.key}"}}',
    "exception": "[java.lang.Exception]",
    "idempotentRepository": '"#class:org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository"',
    "from": "{uri: ..., steps: [...]}",
}


def check_steps(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the nodes of `route_file` that are incomplete, are out of order or have a value of the wrong type."""
    yield from _check_typed_values(route_file, project)
    yield from _check_declaration_order(route_file)
    for node in route_file.elements:
        has_constraints = node.required_keys or node.alternative_keys or node.name in _CONSTRAINED_NODES
        if has_constraints and node.is_valid and node.kind is not NodeKind.OPAQUE:
            yield from _check_completeness(node, project, route_file.dsl)


def _check_completeness(node: RouteNode, project: Project, dsl: str) -> Iterator[Problem]:
    """Report the keys that `node` lacks, and those that exclude each other."""
    name, parent = node.name, node.parent
    for key in node.required_keys:
        if key != "steps" and not node.has_value(key) and not (key == "to" and parent and parent.find_child("openApi")):
            fix = "add " + snippets.STEP_OPTION.format_for(
                dsl, key=key, sample=_SAMPLE_VALUES.get(key, "..."), name=name
            )
            yield Problem("incomplete-step", node.get_line(key), f"{name} needs {key}", fix)
    if node.alternative_keys:
        yield from _check_alternatives(node, dsl)
    if name in _NODES_REQUIRING_STEPS and not _has_steps(node) and (name != "from" or not parent or parent.is_valid):
        fix = snippets.NESTED_STEPS.format_for(dsl, name=name)
        yield Problem("incomplete-step", node.line, f"{name} has no steps", fix)
    if (keys := _REQUIRED_ALTERNATIVES.get(name)) and not _has_steps(node) and not any(map(node.has_value, keys)):
        yield Problem("incomplete-step", node.line, f"{name} does not say what to do", f"add {keys[0]} or {keys[1]}")
    if (pair := _EXCLUSIVE_OPTIONS.get(name)) and all(map(node.has_key, pair)):
        message = f"{name} has both {' and '.join(pair)}"
        yield Problem("conflicting-options", node.get_line(pair[1]), message, "keep one")
    if name == "aggregate" and not any(map(node.has_key, _COMPLETION_OPTIONS)):
        # A strategy in the project's code may complete a group itself.
        is_certain = not project.files.code or bool(re.search(_CAMEL_STRATEGY, node.get_text("aggregationStrategy")))
        fix = "add completionSize, completionTimeout, completionInterval or completionPredicate"
        if is_certain or dsl != "java":
            yield Problem("incomplete-step", node.line, "aggregate never completes a group", fix, is_certain)


def _has_steps(node: RouteNode) -> bool:
    return node.has_value("steps") or any(child.is_step for child in node.children)


def _check_alternatives(node: RouteNode, dsl: str) -> Iterator[Problem]:
    """Report `node` unless it has exactly one of its `alternative_keys`."""
    name, alternatives = node.name, node.alternative_keys
    present = [key for key in node.lines if key in alternatives]
    if len(present) > 1:
        message = f"{name} has both {present[0]} and {present[1]}"
        yield Problem("conflicting-options", node.get_line(present[1]), message, "keep one")
    elif not present and name not in _NODES_WITH_OPTIONAL_CHOICE:
        if node.kind is NodeKind.EXPRESSION_HOLDER:
            fix = snippets.EXPRESSION.format_for(dsl, name=name)
            yield Problem("incomplete-step", node.line, f"{name} has no expression", fix)
        else:
            sample = next((key for key in ("json", "deadLetterChannel") if key in alternatives), min(alternatives))
            fix = f"add {snippets.CHILD.format_for(dsl, child=sample)}"
            yield Problem("incomplete-step", node.line, f"{name} is empty", fix)
    elif name == "expression" and len(node.lines) > 1:
        extra_key = next(key for key in node.lines if key not in present)
        message = f"{extra_key} stands beside the language"
        yield Problem("structure", node.get_line(extra_key), message, f"indent it under {present[0]}")


def _check_typed_values(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each of the `typed_values` of `route_file` that is invalid once resolved with `project`."""
    for value in route_file.typed_values:
        text = resolve_placeholders(value.text, project.values)
        if value.type == "bean" and not text:
            yield Problem("invalid-value", value.line, f"{value.key} is empty", "write a bean's name, or remove it")
        elif value.type == "duration" and not text:
            continue  # Camel treats it as unset
        elif "{{" not in text and (fix := suggest_value_fix(text, value.type, value.allowed_values)):
            if "${" in text:
                fix += "; an expression is not evaluated here"
            yield Problem("invalid-value", value.line, f"{value.key} cannot be {value.text[:60]!r}", fix)


def _check_declaration_order(route_file: RouteFile) -> Iterator[Problem]:
    """Report the handlers and interceptors in `route_file` that follow a route or are nested in a step."""
    builders_with_routes: set[int] = set()
    for node in route_file.elements:
        if node.parent is None:
            if node.builder_index in builders_with_routes and node.name in _NODES_BEFORE_ROUTES:
                fix = snippets.MOVE_BEFORE_ROUTES.format_for(route_file.dsl, name=node.name)
                yield Problem("declaration-order", node.line, f"{node.name} comes after a route", fix)
            if node.name in {"route", "from"}:
                builders_with_routes.add(node.builder_index)
            elif node.name == "camelContext":
                builders_with_routes.clear()
        elif node.name in _TOP_LEVEL_STEPS and node.is_step and any(map(_is_inner_block, node.iter_ancestors())):
            fix = snippets.MOVE_AFTER_SOURCE.format_for(route_file.dsl, name=node.name)
            yield Problem("declaration-order", node.line, f"{node.name} stands inside another step", fix)


def _is_inner_block(node: RouteNode) -> bool:
    """Return whether `node` is a step in which Camel refuses a top-level step such as `onException`."""
    return node.is_step and node.name not in {*_TOP_LEVEL_STEPS, "saga"}
