"""Checks that a dead letter receives the message as it entered the flow."""

lazy from collections.abc import Iterable, Iterator

from camel_kit_catalog.schemes import HTTP_CLIENT_SCHEMES, SQL_SCHEMES
from camel_kit_project.route_builder import FAN_OUT_STEPS, describe_claim_check
from camel_kit_review.on_error.route_structure import is_enabled, list_steps
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.on_error.outcomes import FailureOutcome
lazy from camel_kit_review.on_error.route_structure import RouteStructure
lazy from camel_kit_routes.nodes import RouteNode

_BODY_STEPS = frozenset(
    {"setBody", "transform", "marshal", "unmarshal", "enrich", "pollEnrich", "poll", "bean", "process", "sort"}
)
_HEADER_STEPS = frozenset({"setHeader", "setHeaders", "removeHeader", "removeHeaders"})
_REPLYING_SCHEMES = (
    HTTP_CLIENT_SCHEMES | SQL_SCHEMES | {"xslt", "xslt-saxon", "bean", "class", "dataformat", "jslt", "jolt"}
)
_SAVED_VALUES = ("exchangeProperty", "variable", "header", "originalBody")


def check_original_message(
    structure: RouteStructure, step: RouteNode, outcome: FailureOutcome, send: RouteNode
) -> Iterator[Finding]:
    """Check what `send` gives to the dead letter after `step` has failed and led to `outcome`."""
    review = structure.review
    handler_steps = outcome.steps[: outcome.steps.index(send)]
    restoring = [index for index, element in enumerate(handler_steps) if _is_restoring(structure, element)]
    later_steps = handler_steps[restoring[-1] + 1 :] if restoring else handler_steps
    if changing := next((element for element in later_steps if element.name in _BODY_STEPS), None):
        message = f"{changing.name} changes the body before it goes to the dead letter"
        yield review.create_finding(
            "spec-original-message", changing.line, message, "move it after the send, or remove it"
        )
    elif restoring and handler_steps[restoring[-1]].name == "claimCheck":
        yield from _check_claim_check(structure, step, handler_steps[restoring[-1]])
    elif not restoring and (cause := _describe_change(structure, step, outcome)):
        needs_copy = _has_caller(structure) or any(_iterate_fan_outs(structure, step))
        fix = "add `useOriginalMessage: true` to the handler"
        if needs_copy:
            fix = describe_claim_check(review.design, review.flow)
        elif outcome.exception_handler is None and outcome.error_handler is None:
            fix = f"use an onException in place of {outcome.element.name}, with `useOriginalMessage: true`"
        message = f"the dead letter must get the message as it entered the flow, and gets {cause}"
        yield review.create_finding("spec-original-message", outcome.element.line, message, fix)


def _is_restoring(structure: RouteStructure, step: RouteNode) -> bool:
    """Return whether `step` restores a body that a claim check, header, property or variable saved."""
    if step.name == "claimCheck":
        return step.get_text("operation") in {"Get", "GetAndRemove", "Pop"}
    return step.name == "setBody" and any(
        expression.language in _SAVED_VALUES or expression.text.removeprefix("${").startswith(_SAVED_VALUES)
        for expression in structure.review.parsed_file.expressions
        if expression.owner is step
    )


def _check_claim_check(structure: RouteStructure, step: RouteNode, restoring: RouteNode) -> Iterator[Finding]:
    """Check that the claim check which `restoring` reads was saved before `step`, with an unchanged body."""
    key = restoring.get_text("key")
    preceding = list(_iterate_preceding(structure, step))
    saving = [
        element
        for element in preceding
        if element.name == "claimCheck"
        and element.get_text("operation") in {"Set", "Push"}
        and element.get_text("key") == key
    ]
    if saving and "body" not in _list_changed_parts(structure, _iterate_preceding(structure, saving[0])):
        return
    block = next((element for element in structure.iterate_enclosing(step) if element.name == "aggregate"), None)
    message = f"the dead letter's claim check `{key}` does not hold the {'batch' if block else 'original message'}"
    fix = (
        f"start the steps of the {'aggregate' if block else 'route'} with `claimCheck: {{operation: Set, key: {key}}}`"
    )
    yield structure.review.create_finding("spec-original-message", (block or restoring).line, message, fix)


def _describe_change(structure: RouteStructure, step: RouteNode, outcome: FailureOutcome) -> str:
    """Return what the dead letter gets in place of the original message, or "" if it gets that message."""
    review = structure.review
    handler = outcome.exception_handler or outcome.error_handler
    restored: set[str] = set()
    if handler and is_enabled(review, handler, "useOriginalMessage"):
        restored = {"body", "headers"}
    elif handler and is_enabled(review, handler, "useOriginalBody"):
        restored = {"body"}
    changed = _list_changed_parts(structure, _iterate_preceding(structure, step)) - restored
    for fan_out in _iterate_fan_outs(structure, step):
        if restored and is_enabled(review, fan_out, "shareUnitOfWork"):
            continue
        if fan_out.name == "split":
            return "a part of a split"
        changed |= _list_changed_parts(structure, _iterate_preceding(structure, fan_out))
    if restored and _has_caller(structure):
        return "the message that entered the calling flow"
    return f"it with changed {' and '.join(sorted(changed))}" if changed else ""


def _has_caller(structure: RouteStructure) -> bool:
    flow = structure.review.flow
    flows = structure.review.design.flows.values()
    return flow.source.startswith("direct:") and any(flow.id in other.calls for other in flows)


def _iterate_fan_outs(structure: RouteStructure, step: RouteNode) -> Iterator[RouteNode]:
    """Yield the blocks in which `step` fails on a copy of the message. The failure of an `enrich` is not on a copy."""
    for element in structure.iterate_enclosing(step):
        if element.name == "aggregate":
            return
        if element.name in FAN_OUT_STEPS and not (element is step and step.name in {"enrich", "split"}):
            yield element


def _iterate_preceding(structure: RouteStructure, step: RouteNode) -> Iterator[RouteNode]:
    """Yield the steps that may run before `step`, latest first, back to the source or to an aggregator."""
    for element in structure.iterate_enclosing(step):
        if element.name == "aggregate" and element is not step:
            return
        siblings = list_steps(element.parent) if element.parent else []
        if element in siblings and element.parent and element.parent.name != "multicast":
            for sibling in reversed(siblings[: siblings.index(element)]):
                yield sibling
                if sibling.name not in {"split", "multicast", "aggregate"}:
                    yield from sibling.iter_descendants()


def _list_changed_parts(structure: RouteStructure, steps: Iterable[RouteNode]) -> set[str]:
    """Return which of "body" and "headers" the `steps`, and the inner routes that they call, can change."""
    parts: set[str] = set()
    pending, visited = list(steps), set()
    while pending:
        step = pending.pop()
        if step in visited or step.name == "wireTap":
            continue
        visited.add(step)
        pending += [inner for route in structure.called_routes.get(step, ()) for inner in route.iter_descendants()]
        if step.name in _BODY_STEPS or any(uri.scheme in _REPLYING_SCHEMES for uri in structure.targets.get(step, ())):
            parts.add("body")
        elif step.name in _HEADER_STEPS and not (step.get_text("name") or step.get_text("pattern")).startswith("Camel"):
            parts.add("headers")
    return parts
