"""What an error handler does with a failed message."""

from typing import NamedTuple
lazy from collections.abc import Mapping, Sequence

from camel_kit_catalog.schemes import DISCARDING_SCHEMES
from camel_kit_design.catch_all import CATCH_ALL_CLASSES, parse_excluded_classes
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

_BROAD_TYPES = CATCH_ALL_CLASSES | {"java.lang.RuntimeException", "java.io.IOException"}
_CODE_STEPS = frozenset({"bean", "process", "script", "kamelet"})
_RETHROWING_STEPS = frozenset({"throwException", "rollback"})
_RESULT_STEPS = frozenset({"setBody", "transform", "setHeader", "setHeaders", "setProperty", "setVariable"})


class HandlerBehaviour(NamedTuple):
    """An `onException`, `deadLetterChannel`, `doCatch` or another error handler."""

    element: RouteNode
    catches_all: bool  # every exception that no other handler names, with no further condition
    is_broad: bool  # failures of delivery, and not only one kind of bad input
    action: str  # handled, continued or caught; "" if the failure propagates
    is_conditional: bool  # a predicate decides on the action
    stores_message: bool  # it sends the message to a store, or calls code that may
    rethrows: bool
    logs_message: bool  # it sends the message to `log:` or the like
    sets_result: bool  # it sets a reply or a fallback value

    @property
    def is_dead_letter(self) -> bool:
        """True if every failure that it catches ends in a store, and does not reach the source."""
        return self.action in {"handled", "caught"} and self.stores_message and not self.is_conditional


def describe_handlers(
    nodes: Sequence[RouteNode], uris: Mapping[RouteNode, Sequence[EndpointUri]], project: Project
) -> list[HandlerBehaviour]:
    """Return what each of the handlers `nodes`, which have one scope, does. `uris` has each step's resolved URIs."""
    clauses = (node for node in nodes if node.name == "onException" and not node.find_child("onWhen"))
    handled_classes = {scalar.text for clause in clauses for scalar in clause.get_list("exception")}
    return [_describe_handler(node, uris, project, handled_classes) for node in nodes]


def _describe_handler(
    node: RouteNode,
    uris: Mapping[RouteNode, Sequence[EndpointUri]],
    project: Project,
    handled_classes: set[str],
) -> HandlerBehaviour:
    """Return what the handler `node` does. `handled_classes` have an unconditional handler in its scope."""
    types = {
        resolve_placeholders(scalar.text, project.values) for scalar in node.get_list("exception")
    } or CATCH_ALL_CLASSES
    parts = [node, *node.iter_descendants()]
    names = {part.name for part in parts if part.is_step}
    schemes = {uri.scheme for part in parts for uri in uris.get(part, ())}
    action, is_conditional = _get_action(node, project)
    condition = node.find_child("onWhen")
    excluded_names = parse_excluded_classes(_get_predicate_text(condition)) if condition else []
    is_unconditional = not condition or (bool(excluded_names) and handled_classes >= set(excluded_names))
    return HandlerBehaviour(
        element=node,
        catches_all=is_unconditional and not CATCH_ALL_CLASSES.isdisjoint(types),
        is_broad=is_unconditional and not _BROAD_TYPES.isdisjoint(types),
        action=action,
        is_conditional=is_conditional,
        stores_message=not schemes <= DISCARDING_SCHEMES or not _CODE_STEPS.isdisjoint(names),
        rethrows=not _RETHROWING_STEPS.isdisjoint(names),
        logs_message=bool(schemes),
        sets_result=not _RESULT_STEPS.isdisjoint(names),
    )


def deduplicate_handlers(handlers: Sequence[HandlerBehaviour]) -> list[HandlerBehaviour]:
    """Return one of each group of `handlers` that `catches_every_failure` cannot tell apart."""
    by_behaviour = {
        (handler.element.name, not handler.element.find_child("handled"), *handler[1:]): handler for handler in handlers
    }
    return list(by_behaviour.values())


def catches_every_failure(handlers: Sequence[HandlerBehaviour]) -> bool:
    """Return whether `handlers`, which apply to one route, send each of its failures to a dead letter."""
    clauses = [handler for handler in handlers if handler.element.name == "onException"]
    # The route's own error handler comes last, and replaces the file's.
    fallback = [handler for handler in handlers if handler.element.name != "onException"][-1:]
    if any(handler.element.name == "noErrorHandler" for handler in fallback):
        return False
    # With a dead letter channel, a clause that only sets retries still ends in the channel.
    has_channel = any(handler.is_dead_letter for handler in fallback)
    if not all(clause.action or (has_channel and not clause.element.find_child("handled")) for clause in clauses):
        return False
    catch_alls = [clause for clause in clauses if clause.catches_all and clause.action]
    return all(clause.is_dead_letter for clause in catch_alls) if catch_alls else has_channel


def _get_predicate_text(predicate: RouteNode) -> str:
    languages = (part for part in predicate.iter_descendants() if part.kind is NodeKind.LANGUAGE)
    return next((part.get_text("expression") for part in languages), "")


def _get_action(node: RouteNode, project: Project) -> tuple[str, bool]:
    """Return the `action` of the handler `node`, and whether a predicate decides on it."""
    if node.name == "doCatch":
        return "caught", False
    if node.name == "deadLetterChannel":
        return "handled", False
    for action in ("handled", "continued"):
        if predicate := node.find_child(action):
            value = resolve_placeholders(_get_predicate_text(predicate), project.values).strip().lower()
            if value != "false":
                return action, value != "true"
    return "", False
