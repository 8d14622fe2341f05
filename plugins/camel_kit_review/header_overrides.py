"""Finds headers that override the destination in a sink's URI, unless the design allows the header."""

import re
lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_catalog.schemes import FILE_PRODUCER_SCHEMES, HTTP_URL_SCHEMES
from camel_kit_design.model import ExampleMessage
from camel_kit_project.defaults.headers.overrides import (
    get_override_headers,
    get_stated_value,
    is_expected,
    list_designed_sinks,
    list_inbound_overrides,
)
from camel_kit_project.defaults.headers.tracer import trace_headers
from camel_kit_review.context import format_uri_for_finding
from camel_kit_review.options.file_options import escapes_directory, has_expected_file_name, is_file_name_allowed
from camel_kit_review.options.http_options import is_method_covered, is_query_covered
from camel_kit_review.producers import (
    SCHEMES_BY_REDIRECT_HEADER,
    collect_assigned_values,
    expand_lookups,
    format_as_simple,
)
from camel_kit_review.uri_matcher import list_changed_options, matches_address, matches_pattern, normalize_value
from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_core.api import Finding
lazy from camel_kit_project.defaults.headers.overrides import OverrideHeader
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.model import RouteExpression
lazy from camel_kit_routes.uris import EndpointUri

_RULE = "spec-header"
_QUERY_HEADERS = frozenset({"camelhttpquery", "camelhttprawquery"})
_FILE_NAME = "camelfilename"
_METHOD = "camelhttpmethod"
_OPERATIONS = frozenset({"operation", "action", "command"})
_WRITE_OPERATION = re.compile(r"(?i)insert|save|put|send|index|update|upsert|upload|create|set|publish|add|bulk|push")
_SAFE_VALUES = {"qos": "[12]", "delivery mode": "2|PERSISTENT"}


def find_header_overrides(review: ReviewContext) -> Iterator[Finding]:
    """Yield a finding for each header that the route sets, or lets through, and that redirects one of its sinks."""
    yield from _find_assigned_overrides(review)
    yield from _find_inbound_overrides(review)


def _find_assigned_overrides(review: ReviewContext) -> Iterator[Finding]:
    """Report overriding headers that the route file sets, or that reach one of its sends from a called flow."""
    flows = review.design.get_reachable_flows(review.flow.id)
    schemes = {review.resolve_uri(text).scheme for flow in flows for text in flow.sinks.values()}
    names = {name for scheme in schemes for name in get_override_headers(review.catalog, scheme)}
    paths = (review.root / flow.route_file for flow in flows[1:])
    called = [parse_route_file(path, review.catalog) for path in paths if path.is_file()]
    elements, values = set(review.parsed_file.elements), collect_assigned_values(review)
    for endpoint, uri, headers in trace_headers(review.scope, {*names, *_QUERY_HEADERS, _FILE_NAME, _METHOD}, called):
        designed = _find_designed_sink(review, uri)
        for name, expression in headers:
            if designed is None or expression is None:
                continue
            sets_here, sends_here = expression.owner in elements, endpoint.element in elements
            written = review.resolve_placeholders(expression.owner.get_text("name"))
            if sets_here == sends_here and (not sets_here or written.lower() in SCHEMES_BY_REDIRECT_HEADER):
                continue  # the called flow's own review, or `iterate_producers`, covers it
            possible_values = map(review.resolve_placeholders, expand_lookups(format_as_simple(expression), values))
            is_in_steps = _is_in_steps(review, expression)
            if not all(
                _is_allowed(review, designed, name, value, is_in_steps=is_in_steps) for value in possible_values
            ):
                shown_uri = format_uri_for_finding(endpoint.uri_text)
                message = f"the header {written} overrides the design's endpoint at {shown_uri}"
                fix = "do not set it, or remove it before this send; only the design can allow it, in `to` or `expect`"
                yield review.create_finding(_RULE, expression.line if sets_here else endpoint.line, message, fix)


def _find_inbound_overrides(review: ReviewContext) -> Iterator[Finding]:
    """Report overriding headers that can arrive with the message.

    A run generates a step that removes them, so a finding blocks only if an example gives such a header.
    """
    given = (message for example in review.flow.examples for message in example.given)
    given_names = {name.lower() for message in given if isinstance(message, ExampleMessage) for name in message.headers}
    for endpoint, names in list_inbound_overrides(review.scope):
        shown_uri = format_uri_for_finding(endpoint.uri_text)
        message = f"a header {' or '.join(names)} that arrives with the message overrides {shown_uri}"
        fix = f'add `- removeHeaders: {{pattern: "{"|".join(names)}"}}` before it'
        finding = review.create_finding(_RULE, endpoint.line, message, fix)
        yield evolve(finding, severity="suggestion") if given_names.isdisjoint(map(str.lower, names)) else finding


def _find_designed_sink(review: ReviewContext, uri: EndpointUri) -> EndpointUri | None:
    """Return the sink that `uri` stands for; None for a step, an inner route, or a sink that `spec-sink` rejects."""
    sinks = (
        sink for _, sink in list_designed_sinks(review.scope, uri) if matches_address(uri, sink, path_by_header=True)
    )
    return min(sinks, key=lambda sink: (len(list_changed_options(uri, sink)), -len(sink.options)), default=None)


def _is_in_steps(review: ReviewContext, expression: RouteExpression) -> bool:
    return any(
        (designed.owner.get_text("name"), designed.text) == (expression.owner.get_text("name"), expression.text)
        for designed in (review.designed_route_file.expressions if review.flow.steps else ())
    )


def _is_allowed(review: ReviewContext, designed: EndpointUri, name: str, value: str, *, is_in_steps: bool) -> bool:
    """Return whether the header `name` (in lower case) may have `value` at the sink `designed`.

    `is_in_steps` says that the design's `steps` contain the same assignment.
    """
    if name == _FILE_NAME:
        if designed.scheme not in FILE_PRODUCER_SCHEMES or review.scope.get_option(designed, "fileName"):
            return True
        return not escapes_directory(value) if is_in_steps else is_file_name_allowed(review, designed, value)
    if name == _METHOD or name in _QUERY_HEADERS:
        if is_in_steps or designed.scheme not in HTTP_URL_SCHEMES:
            return True
        return is_method_covered(review, designed, value) if name == _METHOD else is_query_covered(review, designed)
    header = get_override_headers(review.catalog, designed.scheme).get(name)
    if header is None or is_expected(review.scope, designed, header):
        return True
    if header.meaning == "overrule file" and escapes_directory(value):
        return False
    if get_stated_value(review.scope, designed, header) is not None:
        return _selects_designed_sink(review, designed, header, value)
    return is_in_steps or _may_supply_value(review, designed, header, value)


def _selects_designed_sink(review: ReviewContext, designed: EndpointUri, header: OverrideHeader, value: str) -> bool:
    """Return whether the header's `value` is what one of the design's sinks has for the option that it overrides."""
    stated = (get_stated_value(review.scope, sink, header) for _, sink in list_designed_sinks(review.scope, designed))
    value = re.sub(r"^(https?://|queue:)", "", value)
    return any(matches_pattern(value, normalize_value(text).removeprefix("queue:")) for text in stated if text)


def _may_supply_value(review: ReviewContext, designed: EndpointUri, header: OverrideHeader, value: str) -> bool:
    """Return whether `header` may give a value about which the design's URI says nothing."""
    if header.meaning == "overrule file":
        return has_expected_file_name(review, designed)
    if header.meaning in _OPERATIONS and header.option:
        return bool(
            _WRITE_OPERATION.search(value.replace("${", "\0").partition("\0")[0]) or review.list_replies(designed)
        )
    return not header.has_default or bool(re.fullmatch(_SAFE_VALUES.get(header.meaning, "\0"), value))
