"""Simulates what Camel does with an exception at a step, for every style of error handling."""

from typing import Literal
lazy from collections.abc import Iterator

from attrs import evolve, frozen

from camel_kit_review.on_error.predicates import PredicateError, evaluate_predicate
from camel_kit_review.on_error.route_structure import is_enabled, list_steps
lazy from camel_kit_design.error_policies import ExchangeFailure
lazy from camel_kit_review.on_error.route_structure import RouteStructure
lazy from camel_kit_routes.nodes import RouteNode

Disposition = Literal["propagated", "handled", "continued"]

_CONDITIONAL_STEPS = frozenset({"filter", "loop", "idempotentConsumer", "split", "aggregate"})
_MAX_PATHS = 64


@frozen(kw_only=True)
class FailureOutcome:
    """One way in which a failure can end."""

    element: RouteNode  # the handler that decides it; with no handler, the route or the block that bypasses handlers
    disposition: Disposition = "propagated"
    steps: tuple[RouteNode, ...] = ()  # that run for the failure; a dead letter channel counts as a step
    exception_handler: RouteNode | None = None  # the `onException` that selects the retries
    error_handler: RouteNode | None = None  # such as a `deadLetterChannel`; None for Camel's default

    @property
    def has_handler(self) -> bool:
        return self.element.name not in {"from", "doTry", "circuitBreaker", "noErrorHandler", "onWhen"}


class FailureTracer:
    """Follows one exception outwards from a step."""

    def __init__(self, structure: RouteStructure, failure: ExchangeFailure) -> None:
        self.structure = structure
        self.review = structure.review
        self.failure = failure
        self.visited: set[tuple[RouteNode, FailureOutcome | None]] = set()

    def trace_failure(
        self, step: RouteNode, previous_outcome: FailureOutcome | None = None
    ) -> Iterator[FailureOutcome]:
        """Yield the outcomes of a failure of `step`.

        After `previous_outcome` in an inner route, only a doCatch or a fallback can handle the failure.
        """
        if (step, previous_outcome) in self.visited:
            return
        self.visited.add((step, previous_outcome))
        inner, bypassing = step, None
        for block in (step, *step.iter_ancestors()):
            if block.name in {"onException", "onCompletion"}:
                return
            if block.name == "from":
                yield from self._leave_route(block, bypassing, previous_outcome)
                return
            for handler in self._list_catches(block) if inner.name not in {"doCatch", "onFallback"} else ():
                matches = self._evaluate_leniently(handler, "onWhen", default=True)
                if matches is not False:
                    yield from self._run_catch(block, handler, previous_outcome)
                if matches:
                    return
            # Camel puts no error handler around these blocks or their steps, but does around an enclosing step.
            if block.name == "doTry" or (
                block.name == "circuitBreaker" and not is_enabled(self.review, block, "inheritErrorHandler")
            ):
                bypassing = block
            elif block.is_step and block.name != "doCatch":
                bypassing = None
            inner = block

    def _list_catches(self, block: RouteNode) -> list[RouteNode]:
        return [
            child
            for child in block.children
            if child.name == "onFallback" or (child.name == "doCatch" and self._get_distance(child) is not None)
        ]

    def _run_catch(
        self, block: RouteNode, handler: RouteNode, previous_outcome: FailureOutcome | None
    ) -> Iterator[FailureOutcome]:
        """Yield the outcome of each path through `handler`, the doCatch or fallback of `block`."""
        for steps in self._list_paths(handler):
            if steps and is_throwing(steps[-1]):
                yield from self.trace_failure(handler, previous_outcome)
                continue
            stops = bool(steps) and steps[-1].name in {"stop", "rollback"}
            disposition: Disposition = "handled" if stops or self._is_last(block) else "continued"
            yield evolve(
                previous_outcome or FailureOutcome(element=handler),
                element=handler,
                disposition=disposition,
                steps=steps,
            )

    def _is_last(self, block: RouteNode) -> bool:
        """Return whether nothing but logging follows `block`."""
        for element in self.structure.iterate_enclosing(block):
            siblings = list_steps(element.parent) if element.parent else []
            if element in siblings and any(step.name != "log" for step in siblings[siblings.index(element) + 1 :]):
                return False
        return True

    def _leave_route(
        self, route: RouteNode, bypassing: RouteNode | None, previous_outcome: FailureOutcome | None
    ) -> Iterator[FailureOutcome]:
        """Yield the outcomes of a failure that reaches `route`: its handlers, then its callers.

        `bypassing` is the block, if any, that disables the route's error handler for the failure.
        """
        is_direct = route in self.structure.sources and self.structure.sources[route].scheme == "direct"
        callers = self.structure.callers[route] if is_direct else []
        error_handler = self.structure.get_error_handler(route)
        skipping = bypassing or (error_handler if error_handler and error_handler.name == "noErrorHandler" else None)
        if callers and (previous_outcome or skipping):
            for caller in callers:
                yield from self.trace_failure(caller, previous_outcome)
        elif previous_outcome or skipping:
            yield previous_outcome or FailureOutcome(element=skipping or route)
        else:
            for outcome in self._run_handlers(route, error_handler):
                if outcome.disposition == "propagated" and callers:
                    for caller in callers:
                        yield from self.trace_failure(caller, outcome)
                else:
                    yield outcome

    def _run_handlers(self, route: RouteNode, error_handler: RouteNode | None) -> Iterator[FailureOutcome]:
        """Yield the outcomes of the closest matching onException of `route`, or else of `error_handler`."""
        handlers = self.structure.list_exception_handlers(route)
        distances = {handler: distance for handler in handlers if (distance := self._get_distance(handler)) is not None}
        channel = error_handler if error_handler and error_handler.name == "deadLetterChannel" else None
        for handler in sorted(distances, key=distances.__getitem__):
            try:
                matches = self._evaluate_option(handler, "onWhen", default=True)
            except PredicateError:
                yield FailureOutcome(element=handler.find_child("onWhen") or handler)
                return
            if matches is not False:
                base = FailureOutcome(element=handler, exception_handler=handler, error_handler=error_handler)
                yield from self._run_exception_handler(base, channel)
            if matches:
                return
        if channel:
            yield FailureOutcome(element=channel, disposition="handled", steps=(channel,), error_handler=channel)
        else:
            yield FailureOutcome(element=error_handler or route, error_handler=error_handler)

    def _run_exception_handler(self, base: FailureOutcome, channel: RouteNode | None) -> Iterator[FailureOutcome]:
        """Yield the outcomes of the onException in `base`, given the route's dead letter `channel`."""
        handler = base.element
        continued = self._evaluate_leniently(handler, "continued", default=False)
        handled = self._evaluate_leniently(handler, "handled", default=False)
        # A dead letter channel takes what an onException with no steps leaves, and always handles it.
        uses_channel = channel is not None and not list_steps(handler)
        dispositions: list[Disposition] = [] if continued is False else ["continued"]
        if not continued and (uses_channel or handled is not False):
            dispositions.append("handled")
        if not continued and not uses_channel and not handled:
            dispositions.append("propagated")
        for disposition in dispositions:
            if channel and uses_channel and disposition == "handled":
                yield evolve(base, disposition=disposition, steps=(channel,))
                continue
            for steps in self._list_paths(handler):
                throws = bool(steps) and is_throwing(steps[-1])
                yield evolve(base, disposition="propagated" if throws else disposition, steps=steps)

    def _list_paths(self, block: RouteNode, routes: tuple[RouteNode, ...] = ()) -> list[tuple[RouteNode, ...]]:
        """Return each sequence of steps that `block` can run. `routes` are the inner routes that it was called from."""
        paths: list[tuple[RouteNode, ...]] = [()]
        for step in list_steps(block):
            branches = self._list_branches(step, routes)
            extended = [path + branch for path in paths if not _has_terminated(path) for branch in branches]
            paths = [*filter(_has_terminated, paths), *extended][:_MAX_PATHS]
        return paths

    def _list_branches(self, step: RouteNode, routes: tuple[RouteNode, ...]) -> list[tuple[RouteNode, ...]]:
        """Return each sequence of steps that `step` can expand to, following calls to routes not in `routes`."""
        if step.name == "choice":
            branches: list[tuple[RouteNode, ...]] = []
            for branch in sorted(step.children, key=lambda child: child.name == "otherwise"):
                matches = branch.name == "otherwise" or self._evaluate_condition(branch)
                if matches is not False:
                    branches += self._list_paths(branch, routes)
                if matches:
                    return branches
            return [*branches, ()]
        called = [route for route in self.structure.called_routes.get(step, ()) if route not in routes]
        if called and step.name != "wireTap" and len(routes) < _MAX_PATHS.bit_length():
            return self._list_paths(called[0], (*routes, called[0]))
        branches = [(step, *path) for path in self._list_paths(step, routes)]
        if step.name not in _CONDITIONAL_STEPS or self._is_claim_check_guard(step):
            return branches
        matches = self._evaluate_condition(step) if step.name == "filter" else None
        return [*(() if matches is False else branches), *(() if matches else [()])]

    @staticmethod
    def _is_claim_check_guard(step: RouteNode) -> bool:
        """Return whether `step` is the filter after `GetAndRemove` that sends a message to the dead letter once."""
        siblings = list_steps(step.parent) if step.parent else []
        index = siblings.index(step) if step in siblings else 0
        return index > 0 and siblings[index - 1].get_text("operation") == "GetAndRemove"

    def _get_distance(self, handler: RouteNode) -> int | None:
        """Return the inheritance distance from the failure to an exception class of `handler`, or None."""
        return self.failure.get_distance(
            self.review.resolve_placeholders(name.text) for name in handler.get_list("exception")
        )

    def _evaluate_option(self, handler: RouteNode, option: str, *, default: bool) -> bool | None:
        """Evaluate the predicate `option` of `handler`, or return `default` if it is absent. Raises PredicateError."""
        owner = handler.find_child(option)
        return evaluate_predicate(self.review, owner, self.failure) if owner else default

    def _evaluate_leniently(self, handler: RouteNode, option: str, *, default: bool) -> bool | None:
        """Like `_evaluate_option`, but a predicate that throws is false."""
        owner = handler.find_child(option)
        return self._evaluate_condition(owner) if owner else default

    def _evaluate_condition(self, owner: RouteNode) -> bool | None:
        try:
            return evaluate_predicate(self.review, owner, self.failure)
        except PredicateError:
            return False


def is_throwing(step: RouteNode) -> bool:
    marks_only = "true" in {step.get_text("markRollbackOnly").lower(), step.get_text("markRollbackOnlyLast").lower()}
    return step.name == "throwException" or (step.name == "rollback" and not marks_only)


def _has_terminated(path: tuple[RouteNode, ...]) -> bool:
    return bool(path) and path[-1].name in {"stop", "throwException", "rollback"}
