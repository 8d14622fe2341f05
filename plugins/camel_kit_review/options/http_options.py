"""Decides which added options of an HTTP producer are covered by the flow's examples."""

import re

from camel_kit_design.endpoints import is_called_over_http
from camel_kit_review.uri_matcher import normalize_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.uri_matcher import EndpointUse
lazy from camel_kit_routes.uris import EndpointUri

STATUS_OPTIONS = frozenset({"throwexceptiononfailure", "okstatuscoderange"})
_ERROR_STATUSES = frozenset(range(300, 600))
_METHODS_REQUIRING_EXAMPLE = frozenset({"DELETE", "HEAD", "OPTIONS", "TRACE"})
# A comparison that tells every failure from success, as opposed to one that picks out a single error status.
_SUCCESS_TEST = re.compile(r"[<>]=? *[1-4](00|99)\b|[!=]= *'?20\d\b|range *'200")


def is_http_option_covered(review: ReviewContext, use: EndpointUse, name: str, *, is_query_parameter: bool) -> bool:
    """Return whether the examples show the effect of the option `name`."""
    key, value = normalize_option_name(name), normalize_value(use.actual.options[name])
    if key == "throwexceptiononfailure":
        return _are_statuses_handled(review, use.designed, _ERROR_STATUSES)
    if key == "okstatuscoderange":
        return _are_statuses_handled(review, use.designed, _parse_status_ranges(value))
    if key == "httpmethod":
        return is_method_covered(review, use.designed, value)
    return is_query_parameter and is_query_covered(review, use.designed)


def is_method_covered(review: ReviewContext, designed: EndpointUri, method: str) -> bool:
    """Return whether the route may call the sink `designed` with `method`."""
    expected = {(message.method or "").upper() for message in review.list_expected(designed)}
    return method.upper() not in _METHODS_REQUIRING_EXAMPLE - expected


def is_query_covered(review: ReviewContext, designed: EndpointUri) -> bool:
    """Return whether the design leaves the end of the URL to the route, or an example compares the query."""
    return "*" in str(designed) or any(message.path for message in review.list_expected(designed))


def _parse_status_ranges(text: str) -> frozenset[int]:
    """Return the error statuses in a value such as `200-299,404`; all of them if it cannot be parsed."""
    if not re.fullmatch(r"\d+(-\d+)?( *, *\d+(-\d+)?)*", text):
        return _ERROR_STATUSES
    ranges = [(int(low), int(high or low)) for low, high in re.findall(r"(\d+)(?:-(\d+))?", text)]
    return frozenset(status for status in _ERROR_STATUSES if any(low <= status <= high for low, high in ranges))


def _are_statuses_handled(review: ReviewContext, designed: EndpointUri, accepted: frozenset[int]) -> bool:
    """Return whether the route still detects the `accepted` error statuses of `designed`, which throw no exception."""
    in_examples = {reply.status for reply in review.list_replies(designed) if reply.status} & accepted
    if accepted <= in_examples or any(status >= 500 for status in in_examples):
        return True
    if not in_examples:
        return False
    if review.list_nodes("throwException", "validate"):
        return True
    conditions = (expression.text for expression in review.parsed_file.expressions if expression.predicate)
    tests_for_success = any(map(_SUCCESS_TEST.search, conditions))
    return not review.flow.on_error and (tests_for_success or is_called_over_http(review.design, review.flow))
