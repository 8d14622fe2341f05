"""Finds every endpoint that a route file sends to or polls, as far as static analysis can determine it."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import HTTP_URL_SCHEMES, JMS_SCHEMES
from camel_kit_routes.uris import EndpointUri, split_outside_braces
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.model import RouteEndpoint, RouteExpression
lazy from camel_kit_routes.uris import EndpointRole

_STORE_BY_STEP = {"setHeader": "header", "headers": "header", "setProperty": "exchangeProperty"}
_STORE_BY_STEP |= {"setVariable": "variable", "variables": "variable"}
_LOOKUP = re.compile(r"\$\{(?:in\.)?(header|exchangeProperty|variable)s?[.:\[]'?([\w.-]+)'?\]?\}")
_RECIPIENT_LIST_STEPS = frozenset({"recipientList", "routingSlip", "dynamicRouter"})
# By lower-case name, headers that make a component send somewhere else than its URI says.
SCHEMES_BY_REDIRECT_HEADER = {
    "camelkafkaoverridetopic": frozenset({"kafka"}),
    "kafka.override_topic": frozenset({"kafka"}),
    "cameljmsdestinationname": JMS_SCHEMES,
    "camelhttpuri": HTTP_URL_SCHEMES,
}
_MAX_POSSIBLE_URIS = 200
UNKNOWN_VALUE = "${...}"


class ProducerUsage(NamedTuple):
    """One send or poll in a route file."""

    possible_uris: tuple[EndpointUri, ...]  # one for each value that the file itself can give to the URI's expressions
    literal: EndpointUri  # with the expressions left in
    written: str
    line: int
    has_options: bool = True  # False if a header, not a URI, names the destination
    role: EndpointRole = "producer"


def iterate_producers(review: ReviewContext) -> Iterator[ProducerUsage]:
    """Yield each send and poll of the route file, including those that a header redirects."""
    values = collect_assigned_values(review)
    endpoints = [endpoint for endpoint in review.parsed_file.endpoints if endpoint.step != "from"]
    for endpoint in endpoints:
        uri = endpoint.resolve_uri(review.properties, review.catalog)
        written = f"{endpoint.scheme}:{endpoint.path}" if endpoint.scheme else endpoint.uri_text
        text = str(uri) if endpoint.uri_text else _get_computed_uri(review, endpoint)
        possible_uris = (
            _expand_possible_uris(review, text, values, endpoint) if endpoint.dynamic and "${" in text else (uri,)
        )
        yield ProducerUsage(possible_uris, uri, written, endpoint.line, role=endpoint.role)
    for line, text in _iterate_indirect_uris(review):
        yield ProducerUsage((review.resolve_uri(text),), review.resolve_uri(text), text, line)
    used_schemes = [endpoint.resolve_uri(review.properties, review.catalog).scheme for endpoint in endpoints]
    for (store, header), assignments in values.items():
        schemes = SCHEMES_BY_REDIRECT_HEADER.get(header.lower(), frozenset()) if store == "header" else frozenset()
        scheme = next((used for used in used_schemes if used in schemes), "")
        for value, line in assignments if scheme else ():
            text = value if schemes is HTTP_URL_SCHEMES else f"{scheme}:{value}"
            yield ProducerUsage(
                _expand_possible_uris(review, text, values, None),
                review.resolve_uri(text),
                f"{text} ({header})",
                line,
                has_options=False,
            )


def collect_assigned_values(review: ReviewContext) -> dict[tuple[str, str], list[tuple[str, int]]]:
    """Map (store, name) of each header, property and variable to its assigned Simple texts and lines."""
    values: dict[tuple[str, str], list[tuple[str, int]]] = {}
    for expression in review.parsed_file.expressions:
        if store := _STORE_BY_STEP.get(expression.owner.name):
            name = review.resolve_placeholders(expression.owner.get_text("name"))
            values.setdefault((store, name), []).append((format_as_simple(expression), expression.line))
    return values


def _iterate_indirect_uris(review: ReviewContext) -> Iterator[tuple[int, str]]:
    """Yield the line and the URI of each saga action, Kamelet step and interceptor target."""
    for element in review.list_nodes("saga"):
        for key in ("compensation", "completion"):
            child = element.find_child(key)
            if uri := element.get_text(key) or (child.get_text("uri") if child else ""):
                yield element.get_line(key), uri
    for element in review.list_nodes("kamelet"):
        yield element.line, f"kamelet:{element.get_text('name')}"
    for element in review.list_nodes("interceptSendToEndpoint"):
        if uri := element.get_text("afterUri"):
            yield element.get_line("afterUri"), uri


def _get_computed_uri(review: ReviewContext, endpoint: RouteEndpoint) -> str:
    """Return the expression that computes the URI of `endpoint`, as Simple text."""
    expressions = (expression for expression in review.parsed_file.expressions if expression.owner is endpoint.element)
    return next(map(format_as_simple, expressions), UNKNOWN_VALUE)


def format_as_simple(expression: RouteExpression) -> str:
    """Return `expression` as Simple text, or `UNKNOWN` if its language has no such form."""
    if expression.language in {"simple", "constant"}:
        return expression.text.strip()
    return (
        f"${{{expression.language}.{expression.text}}}"
        if expression.language in _STORE_BY_STEP.values()
        else UNKNOWN_VALUE
    )


def _expand_possible_uris(
    review: ReviewContext,
    text: str,
    values: dict[tuple[str, str], list[tuple[str, int]]],
    endpoint: RouteEndpoint | None,
) -> tuple[EndpointUri, ...]:
    """Return the URIs that `text` can give with the assigned `values`, split at the delimiter of `endpoint`."""
    expanded = expand_lookups(text, values)
    delimiter = ""
    if endpoint and endpoint.step in _RECIPIENT_LIST_STEPS:
        delimiter = endpoint.element.get_text("delimiter") or endpoint.element.get_text("uriDelimiter") or ","
    pieces = (
        piece.strip()
        for expanded_text in expanded
        for piece in split_outside_braces(review.resolve_placeholders(expanded_text), delimiter)
    )
    return tuple(review.resolve_uri(piece) for piece in dict.fromkeys(pieces) if piece not in {"", "${null}"})


def expand_lookups(text: str, values: dict[tuple[str, str], list[tuple[str, int]]]) -> list[str]:
    """Return `text` once for each of the `values` that the headers, properties and variables in it can have."""
    assigned: dict[tuple[str, str], list[str]] = {}
    for key, assignments in values.items():
        assigned.setdefault(_normalize_key(*key), []).extend(value for value, _ in assignments)
    pending: list[tuple[str, frozenset[str]]] = [(text, frozenset())]
    expanded: list[str] = []
    while pending:
        if len(pending) + len(expanded) > _MAX_POSSIBLE_URIS:
            return [text]
        current, followed = pending.pop()
        lookup = next(
            (match for match in _LOOKUP.finditer(current) if _normalize_key(*match.groups()) in assigned), None
        )
        if lookup is None:
            expanded.append(current)
        elif lookup[0] in followed:  # a self-referencing value: its other parts are still checked
            pending.append((current.replace(lookup[0], ""), followed))
        else:
            replacements = assigned[_normalize_key(*lookup.groups())]
            pending += ((current.replace(lookup[0], value), followed | {lookup[0]}) for value in replacements)
    return expanded


def _normalize_key(store: str, name: str) -> tuple[str, str]:
    """Return the lookup key of `name` in `store`. Header names are case-insensitive."""
    return store, name.lower() if store == "header" else name
