"""Finds constructs, other than handlers, that stop a failure from reaching `onError` or the source."""

lazy from collections.abc import Iterator

from camel_kit_design.called_flows import find_handling_caller
from camel_kit_design.error_policies import RUNTIME_EXCEPTION, ExchangeFailure, select_policy
from camel_kit_design.steps import iterate_keys
from camel_kit_review.on_error.examples import list_recovered_failures
from camel_kit_review.on_error.route_structure import is_enabled
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.on_error.route_structure import RouteStructure
lazy from camel_kit_routes.nodes import RouteNode

RULE = "spec-error-handling"
_PROPAGATING_STRATEGIES = ("UseLatestAggregationStrategy", "UseOriginalAggregationStrategy")
# With one of these options, a step discards a message that it fails on, and throws no exception.
_DISCARDING_OPTIONS = (
    "ignoreInvalidEndpoint",
    "ignoreInvalidEndpoints",
    "ignoreInvalidCorrelationKeys",
    "ignoreInvalidExchanges",
    "discardOnAggregationFailure",
)


def check_propagation(structure: RouteStructure) -> Iterator[Finding]:
    """Report external handlers, handlers of called flows, and step options or strategies that hide a failure."""
    yield from _check_references(structure)
    yield from _check_called_flow(structure)
    yield from _check_discarding_options(structure)
    review = structure.review
    recovered = {name for name, _ in list_recovered_failures(review.design, review.flow)}
    for step, names in structure.sink_names.items():
        if names and recovered.isdisjoint(names) and not structure.is_in_handler(step):
            yield from _check_aggregation(structure, step)


def _check_references(structure: RouteStructure) -> Iterator[Finding]:
    """Report error handling that is defined outside the route file, where it cannot be compared."""
    fix = "remove it, and write the handlers in this file"
    for route in structure.sources:
        error_handler = structure.get_error_handler(route)
        if error_handler and error_handler.name == "refErrorHandler":
            yield structure.review.create_finding(
                RULE, error_handler.line, "refErrorHandler hides the error handling", fix
            )
        for option in ("errorHandlerRef", "routeConfigurationId"):
            is_local = option == "routeConfigurationId" and structure.list_configurations(route)
            if route.parent and route.parent.get_text(option) and not is_local:
                message = f"{option} names error handling that is not in this file"
                yield structure.review.create_finding(RULE, route.parent.get_line(option), message, fix)


def _check_called_flow(structure: RouteStructure) -> Iterator[Finding]:
    """Report an error handler in a called flow that has no `onError`.

    With any error handler, even Camel's default, a called route's failure bypasses its caller's `onError`.
    """
    review = structure.review
    flow, design = review.flow, review.design
    if flow.on_error or not flow.source.startswith("direct:") or review.list_nodes("transacted"):
        return
    caller = find_handling_caller(design, flow)
    for route, source in structure.sources.items() if caller else ():
        error_handler = structure.get_error_handler(route)
        if source.scheme != "direct" or (error_handler and error_handler.name == "noErrorHandler"):
            continue
        if caller and not structure.is_in_handler(route):
            message = f"a failure in this route bypasses the `onError` of the calling flow `{caller.id}`"
            fix = "add `errorHandler: {noErrorHandler: {}}` to the route, and use doTry in place of any onException"
            yield review.create_finding(RULE, (route.parent or route).line, message, fix)


def _check_discarding_options(structure: RouteStructure) -> Iterator[Finding]:
    """Report each enabled option of `_DISCARDING_OPTIONS` and each `sample` that the design does not allow."""
    review = structure.review
    designed_keys = set(iterate_keys(review.flow.steps))
    may_sample = "sample" in designed_keys or review.flow.delivery == "at-most-once"
    for element in review.parsed_file.elements:
        if element.is_step and element.name == "sample" and not may_sample:
            fix = "remove it, or state `delivery: at-most-once` in the design"
            yield review.create_finding(RULE, element.line, "sample discards messages", fix)
        for option in _DISCARDING_OPTIONS:
            if option not in designed_keys and is_enabled(review, element, option):
                message = f"with `{option}`, {element.name} discards a message instead of failing"
                fix = "remove it; to skip such a message on purpose, use a filter"
                yield review.create_finding(RULE, element.get_line(option), message, fix)


def _check_aggregation(structure: RouteStructure, step: RouteNode) -> Iterator[Finding]:
    """Report a block around the send `step` whose aggregation strategy discards a failed part."""
    review = structure.review
    catch_all = select_policy(review.flow.on_error, ExchangeFailure(RUNTIME_EXCEPTION))
    has_dead_letter_for_all = catch_all is not None and all(policy.dead_letter for policy in review.flow.on_error)
    for block in structure.iterate_enclosing(step):
        strategy = block.get_text("aggregationStrategy")
        if not strategy or strategy.endswith(_PROPAGATING_STRATEGIES):
            continue
        if block.name == "enrich" and is_enabled(review, block, "aggregateOnException"):
            message = "`aggregateOnException` lets the aggregation strategy discard a failure"
            yield review.create_finding(RULE, block.get_line("aggregateOnException"), message, "remove it")
        propagates = any(is_enabled(review, block, option) for option in ("stopOnException", "shareUnitOfWork"))
        if block.name in {"split", "multicast", "recipientList"} and not has_dead_letter_for_all and not propagates:
            message = f"the aggregationStrategy of this {block.name} discards the failure of a part"
            fix = "add `stopOnException: true`, or `shareUnitOfWork: true` to let the other parts go on"
            yield review.create_finding(RULE, block.line, message, fix)
