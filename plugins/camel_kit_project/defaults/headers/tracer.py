"""Data-flow analysis of a route file: which values selected headers can have at each endpoint."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple
lazy from collections.abc import Collection, Iterable, Sequence

from camel_kit_catalog.schemes import (
    COMMON_FILE_SCHEMES,
    CORE_INTERNAL_SCHEMES,
    HTTP_URL_SCHEMES,
    SCHEDULER_SCHEMES,
    SQL_SCHEMES,
)
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.route_filter import matches_camel_pattern
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.model import RouteEndpoint, RouteExpression, RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

# The producer of a message cannot give it a header through these sources.
_CLOSED_SOURCES = SQL_SCHEMES | SCHEDULER_SCHEMES | COMMON_FILE_SCHEMES
_HANDLERS = frozenset({"onException", "onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint"})
_BRANCHES = frozenset({"when", "otherwise", "doCatch", "doFinally", "onFallback"})
_ALWAYS_ENTERED = frozenset({"step", "pipeline", "transacted", "policy", "saga", "doTry", "kamelet"})
_MAX_DEPTH = 100


class HeaderValue(NamedTuple):
    name: str  # in lower case
    expression: RouteExpression | None  # None for a header that arrived with the message or with an HTTP response


type _HeaderState = frozenset[HeaderValue]


class EndpointHeaders(NamedTuple):
    endpoint: RouteEndpoint
    uri: EndpointUri
    values: _HeaderState


def trace_headers(scope: FlowScope, names: Collection[str], called: Sequence[RouteFile] = ()) -> list[EndpointHeaders]:
    """Return the possible values of the lower-case header `names` at each producer of the flow and of `called`."""
    return _HeaderTracer(scope, names, (scope.usage, *called)).trace_endpoints()


class _HeaderTracer:
    def __init__(self, scope: FlowScope, names: Collection[str], usages: Sequence[RouteFile]) -> None:
        self._scope = scope
        self._names = names
        # Camel's consumers drop inbound headers whose name starts with `Camel`.
        self._inbound = frozenset(HeaderValue(name, None) for name in names if not name.startswith("camel"))
        self._assignments = {expression.owner: expression for usage in usages for expression in usage.expressions}
        self._producers: dict[RouteNode, list[tuple[RouteEndpoint, EndpointUri]]] = {}
        self._consumers: dict[tuple[str, str], RouteNode] = {}
        self._sources: list[tuple[RouteNode, str]] = []
        for usage in usages:
            for endpoint, uri in usage.resolve_endpoints(scope.properties, scope.catalog):
                if endpoint.role == "producer":
                    self._producers.setdefault(endpoint.element, []).append((endpoint, uri))
                elif endpoint.step == "from":
                    self._consumers[uri.scheme, uri.path] = endpoint.element
                    self._sources += [(endpoint.element, uri.scheme)] if usage is scope.usage else []
        self._at_producer: dict[RouteNode, _HeaderState] = {}
        self._route_results: dict[tuple[RouteNode, _HeaderState], _HeaderState] = {}
        self._all_values: set[HeaderValue] = set()

    def trace_endpoints(self) -> list[EndpointHeaders]:
        """Return the possible header values at each producer, including those in error handlers."""
        called = {self._consumers.get((uri.scheme, uri.path)) for sent in self._producers.values() for _, uri in sent}
        initial: _HeaderState = frozenset()
        for source, scheme in self._sources:
            if source not in called or scheme not in CORE_INTERNAL_SCHEMES:
                state = self._get_initial_state(scheme)
                initial |= state
                self._trace_route(source, state, depth=0)
        on_failure = initial | self._all_values
        for element in self._scope.usage.elements:
            if element.name in _HANDLERS or element.name == "deadLetterChannel":
                state = initial if element.get_text("useOriginalMessage") == "true" else on_failure
                self._trace_producers(element, state, depth=0)
                self._trace_steps(element, state, depth=0)
        return [
            EndpointHeaders(endpoint, uri, self._at_producer.get(element, on_failure))
            for element, endpoints in self._producers.items()
            for endpoint, uri in endpoints
        ]

    def _get_initial_state(self, scheme: str) -> _HeaderState:
        if scheme == "kafka":  # its consumer also drops the headers whose name starts with `kafka.`
            return frozenset(value for value in self._inbound if not value.name.startswith("kafka."))
        return frozenset() if scheme in _CLOSED_SOURCES else self._inbound

    def _trace_route(self, source: RouteNode, state: _HeaderState, depth: int) -> _HeaderState:
        if (source, state) not in self._route_results:
            self._route_results[source, state] = state  # ends a recursive call
            self._route_results[source, state] = self._trace_steps(source, state, depth)
        return self._route_results[source, state]

    def _trace_steps(self, block: RouteNode, state: _HeaderState, depth: int) -> _HeaderState:
        for step in block.children if depth < _MAX_DEPTH else ():
            if step.is_step and step.name not in _HANDLERS and step.name not in _BRANCHES:
                state = state if step.get_text("disabled") == "true" else self._trace_step(step, state, depth + 1)
                self._all_values |= state
        return state

    def _trace_step(self, step: RouteNode, state: _HeaderState, depth: int) -> _HeaderState:
        """Return the possible header values after `step`, given the values `state` before it."""
        if step.name in {"setHeader", "setHeaders"}:
            return self._apply_setters([step] if step.name == "setHeader" else step.children, state)
        if step.name in {"removeHeader", "removeHeaders"}:
            return frozenset(value for value in state if not self._is_removed(step, value.name))
        if step.name in {"stop", "throwException"}:
            return frozenset()
        if step.name == "claimCheck" and step.get_text("operation") not in {"Set", "Push"}:
            return state | self._all_values
        if step in self._producers:
            return self._trace_producers(step, state, depth)
        if step.name in {"multicast", "loadBalance"}:
            return state.union(*(self._trace_step(child, state, depth + 1) for child in step.children if child.is_step))
        result = self._trace_steps(step, state, depth)
        if step.name == "split" and not step.get_text("aggregationStrategy"):
            return state
        branches = [child for child in step.children if child.name in _BRANCHES]
        results = [self._trace_steps(branch, state | result, depth) for branch in branches]
        if step.name == "choice" and any(branch.name == "otherwise" for branch in branches):
            return frozenset().union(*results)
        return result.union(*results, () if step.name in _ALWAYS_ENTERED else state)

    def _trace_producers(self, element: RouteNode, state: _HeaderState, depth: int) -> _HeaderState:
        results = []
        for _, uri in self._producers.get(element, ()):
            self._at_producer[element] = self._at_producer.get(element, frozenset()) | state
            source = self._consumers.get((uri.scheme, uri.path)) if uri.scheme in CORE_INTERNAL_SCHEMES else None
            if source:
                result = self._trace_route(source, state, depth)
                results.append(result if uri.scheme == "direct" and element.name == "to" else state | result)
            else:
                results.append(state | self._inbound if uri.scheme in HTTP_URL_SCHEMES else state)
        return state if element.name == "wireTap" else frozenset().union(*results)

    def _apply_setters(self, setters: Iterable[RouteNode], state: _HeaderState) -> _HeaderState:
        for setter in setters:
            expression = self._assignments.get(setter)
            name = resolve_placeholders(setter.get_text("name"), self._scope.properties).lower()
            if expression and name in self._names:
                state = frozenset(value for value in state if value.name != name) | {HeaderValue(name, expression)}
            elif expression and "{" in name:  # a computed name can be any that fits its literal parts
                pattern = re.sub(r"\$?\{.*\}", "*", name)
                state |= {HeaderValue(known, expression) for known in self._names if fnmatchcase(known, pattern)}
        return state

    def _is_removed(self, step: RouteNode, name: str) -> bool:
        header, pattern, excluded = (
            resolve_placeholders(step.get_text(key), self._scope.properties)
            for key in ("name", "pattern", "excludePattern")
        )
        if step.name == "removeHeader":
            return name == header.lower()
        return matches_camel_pattern(name, pattern) and not matches_camel_pattern(name, excluded)
