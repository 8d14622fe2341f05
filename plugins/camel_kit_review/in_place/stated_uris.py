"""Compares an in-place route with the URIs in its flow. An option that the design leaves out may have any value."""

lazy from collections.abc import Iterator

from camel_kit_review.context import format_uri_for_finding
from camel_kit_review.uri_matcher import list_changed_options, matches_address
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.model import Route, RouteEndpoint
lazy from camel_kit_routes.uris import EndpointUri


def check_stated_uris(review: ReviewContext, route: Route) -> Iterator[Finding]:
    """Report a source of `route` that is not the flow's, and each endpoint that lacks an option of the design's URI."""
    designed_source = review.resolve_uri(review.flow.source)
    if route.source and (source := _resolve_known_uri(review, route.source)) and designed_source.scheme:
        if matches_address(source, designed_source):
            yield from _check_options(review, route.source, source, [review.flow.source])
        elif designed_source.scheme != "rest" and "{{" not in designed_source.path:  # REST calls a `direct:` route
            message = f"the route reads from {format_uri_for_finding(route.source.uri_text)}, not from its source"
            yield review.create_finding("spec-source", route.source.line, message, f"read from {review.flow.source}")
    nodes = set(route.element.iter_descendants())
    for endpoint in review.parsed_file.endpoints:
        if endpoint.element in nodes and (uri := _resolve_known_uri(review, endpoint)):
            sinks = [sink for sink in review.flow.sinks.values() if matches_address(uri, review.resolve_uri(sink))]
            yield from _check_options(review, endpoint, uri, sinks)


def _resolve_known_uri(review: ReviewContext, endpoint: RouteEndpoint) -> EndpointUri | None:
    """Return the URI of `endpoint`, or None if code computes it or its address has an unknown placeholder."""
    uri = endpoint.resolve_uri(review.properties, review.catalog)
    return uri if uri.scheme and "{{" not in uri.path else None


def _check_options(
    review: ReviewContext, endpoint: RouteEndpoint, uri: EndpointUri, designed_uris: list[str]
) -> Iterator[Finding]:
    """Report `endpoint` unless its `uri` has the options of one of `designed_uris`."""
    changed_by_uri = {
        designed: [
            name
            for name in list_changed_options(uri, review.resolve_uri(designed))
            if "{{" not in uri.options.get(name, "")
        ]
        for designed in designed_uris
    }
    if changed_by_uri and all(changed_by_uri.values()):
        designed, changed = next(iter(changed_by_uri.items()))
        message = f"{format_uri_for_finding(designed)} must have the design's {', '.join(changed)}"
        fix = f"set these options as in {designed}, and keep the others"
        yield review.create_finding("spec-option", endpoint.line, message, fix)
