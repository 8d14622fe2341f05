"""Checks that a route consumes from the flow's source and produces only to its sinks, with the design's options."""

lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import HTTP_URL_SCHEMES
from camel_kit_review.context import format_uri_for_finding
from camel_kit_review.options.allow_list import list_rejected_options
from camel_kit_review.options.http_options import STATUS_OPTIONS
from camel_kit_review.producers import collect_assigned_values, iterate_producers
from camel_kit_review.uri_matcher import EndpointUse, list_changed_options, matches_address, may_match_address
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_catalog.schemes import CORE_INTERNAL_SCHEMES
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.producers import ProducerUsage
lazy from camel_kit_routes.model import Route
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

# These components transform or validate a message and return it, so they count as steps, not as sinks.
_PROCESSORS = frozenset(
    {"log", "dataformat", "bean", "class", "language", "flatpack", "smooks"}
    | {"xslt", "xslt-saxon", "xj", "xquery", "jolt", "jslt", "jsonata", "json-patch"}
    | {"validator", "json-validator", "bean-validator", "schematron"}
    | {"velocity", "freemarker", "mustache", "thymeleaf", "string-template", "chunk", "jte", "mvel"}
)


def check_source(review: ReviewContext, route: Route) -> Iterator[Finding]:
    """Check that `route` consumes from the flow's source, with the design's options."""
    source, designed = route.source, review.flow.source
    actual = source.resolve_uri(review.properties, review.catalog) if source else None
    line = source.line if source else route.line
    if actual and matches_address(actual, review.resolve_uri(designed)):
        use = EndpointUse(actual=actual, designed=review.resolve_uri(designed), role="consumer", is_source=True)
        yield from _check_options(review, use, designed, line)
    elif actual and review.resolve_uri(designed).scheme == "rest" and _is_behind_rest(review, actual):
        yield from find_added_options(review, create_inner_use(actual, "consumer"), designed, line)
    else:
        shown_uri = format_uri_for_finding(source.uri_text) if source else "nothing"
        message = f"the route reads from {shown_uri}, not from its source"
        yield review.create_finding("spec-source", line, message, f"write `uri: {designed}`")


def _is_behind_rest(review: ReviewContext, source: EndpointUri) -> bool:
    """Return whether an operation of a REST DSL block calls `source`.

    A `rest:` source may be written that way. The examples' real requests verify its method and path.
    """
    operations = (
        element for element in review.parsed_file.elements if element.parent and element.parent.name == "rest"
    )
    targets = (
        to.get_text("uri") if (to := operation.find_child("to")) else operation.get_text("to")
        for operation in operations
    )
    return source.scheme in CORE_INTERNAL_SCHEMES and any(
        matches_address(source, review.resolve_uri(target)) for target in targets if target
    )


def check_producers(review: ReviewContext) -> Iterator[Finding]:
    """Check that every producer targets a sink, a called flow, an inner route or a processor component."""
    flow = review.flow
    called = [review.design.flows[name].source.partition("?")[0] for name in flow.calls if name in review.design.flows]
    designed = [*flow.sinks.values(), *called]
    sources = [
        route.source.resolve_uri(review.properties, review.catalog)
        for route in review.parsed_file.routes
        if route.source
    ]
    inner_sources = [uri for uri in sources if uri.scheme in CORE_INTERNAL_SCHEMES]
    headers = {name for store, name in collect_assigned_values(review) if store == "header"}
    for producer in iterate_producers(review):
        # A `*` in the design matches the expression itself; a fixed address must match each of its possible values.
        literal_matches = _find_matching_sinks(review, producer.literal, designed, headers)
        for uri in (producer.literal,) if literal_matches else producer.possible_uris:
            if sinks := _find_matching_sinks(review, uri, designed, headers):
                uses = {
                    sink: EndpointUse(uri, review.resolve_uri(sink), producer.role, is_source=False) for sink in sinks
                }
                option_findings = (list(_check_options(review, use, sink, producer.line)) for sink, use in uses.items())
                yield from min(option_findings, key=len) if producer.has_options else ()
            elif any(matches_address(uri, inner_uri) for inner_uri in inner_sources):
                yield from find_added_options(
                    review, create_inner_use(uri, producer.role), producer.written, producer.line
                )
            elif not _is_processor(uri):
                yield from _report_unexpected_producer(review, producer, uri, designed)


def _find_matching_sinks(review: ReviewContext, uri: EndpointUri, designed: list[str], headers: set[str]) -> list[str]:
    """Return the URIs in `designed` that have the address of `uri`, given the `headers` that the route sets."""
    has_path_header = not headers.isdisjoint({"CamelHttpPath", "CamelHttpUri"})
    return [sink for sink in designed if matches_address(uri, review.resolve_uri(sink), path_by_header=has_path_header)]


def _is_processor(uri: EndpointUri) -> bool:
    return uri.scheme in _PROCESSORS and not uri.path.startswith(("http:", "https:"))


def _report_unexpected_producer(
    review: ReviewContext, producer: ProducerUsage, uri: EndpointUri, designed: list[str]
) -> Iterator[Finding]:
    """Report `producer`, whose `uri` matches none of the `designed` URIs."""
    allowed = ", ".join([*map(format_uri_for_finding, designed), "log:"])
    shown_uri = format_uri_for_finding(producer.written)
    if "${" not in uri.path:
        message = f"the route sends to {shown_uri or 'a computed URI'}, which the design does not name"
        yield review.create_finding(
            "spec-sink", producer.line, message, f"send only to {allowed} or a route in this file"
        )
    elif review.flow.steps is None or not any(may_match_address(uri, review.resolve_uri(sink)) for sink in designed):
        message = f"{shown_uri or 'an expression'} can send to an endpoint that the design does not name"
        fix = f"choose among {allowed} with fixed URIs; compute only a part that the design writes as *"
        yield review.create_finding("spec-sink", producer.line, message, fix)


def _check_options(review: ReviewContext, use: EndpointUse, designed: str, line: int) -> Iterator[Finding]:
    """Report the options of the URI `designed` that `use` changes or omits, and those that it adds."""
    actual, changed = use.actual, list_changed_options(use.actual, use.designed)
    if (
        changed
        and actual.scheme in HTTP_URL_SCHEMES
        and ("header", "CamelHttpQuery") in collect_assigned_values(review)
    ):
        component_options = (review.catalog.get_component(actual.scheme) or {}).get("properties", ())
        changed = [name for name in changed if name in component_options or name in actual.options]
    if changed:
        message = f"{format_uri_for_finding(designed)} must have the design's {', '.join(changed)}, unchanged"
        yield review.create_finding("spec-option", line, message, f"write the URI as the design has it: {designed}")
    yield from find_added_options(review, use, designed, line)


def find_added_options(review: ReviewContext, use: EndpointUse, written: str, line: int) -> Iterator[Finding]:
    """Yield a finding if the endpoint `written` has options beyond the design's that are not allowed."""
    if rejected := list_rejected_options(review, use):
        message = (
            f"{format_uri_for_finding(written)} adds {', '.join(rejected)}, which can change where a message goes "
            "or whether it arrives, and which no example proves"
        )
        fix = "remove it; only the design's URI can have this option"
        if not STATUS_OPTIONS.isdisjoint(map(normalize_option_name, rejected)):
            fix = "remove it; to accept just a status that an example has, write okStatusCodeRange=200-299,404"
        yield review.create_finding("spec-option", line, message, fix)


def create_inner_use(uri: EndpointUri, role: EndpointRole) -> EndpointUse:
    """Return the use of a `direct:` or `seda:` endpoint for which the design has no URI."""
    return EndpointUse(actual=uri, designed=uri._replace(options={}), role=role, is_source=role == "consumer")
