"""Evaluation of a handler's predicate (`onWhen`, `handled`, a `when` in its steps) for a given exception."""

import operator
import re
lazy from collections.abc import Callable

from camel_kit_design.catch_all import parse_excluded_classes
from camel_kit_design.error_policies import ExchangeFailure
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.nodes import RouteNode

_EXCEPTION = r"(?:exception|exchangeProperty\.CamelExceptionCaught)"
_STATUS_OF_EXCEPTION = re.compile(rf"{_EXCEPTION}\??\.(?:statusCode|httpResponseCode|getStatusCode(?:\(\))?)")
_STATUS_HEADER = re.compile(r"(?:in\.)?headers?(?:[.\[]|As\()'?CamelHttpResponseCode\b.*")
_COMPARISON = re.compile(r"\$\{([^{}]+)\} +(not \w+|\S+) +(.+)")
_ORDERINGS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MAX_PREDICATE_LENGTH = 2000
# A pattern with a repeated group or many quantifiers may backtrack for minutes, and is not evaluated.
_EXPENSIVE_PATTERN = re.compile(r"\)[*+{]|(?:[*+{][^*+{]*){5}")


class PredicateError(Exception):
    """The predicate reads a status code from an exception that has none, so it throws in Camel too."""


def evaluate_predicate(review: ReviewContext, owner: RouteNode, failure: ExchangeFailure) -> bool | None:
    """Return the value of the predicate of `owner` for `failure`, or None if it depends on anything else."""
    expression = next((expression for expression in review.parsed_file.expressions if expression.owner is owner), None)
    if expression is None or expression.language not in {"simple", "constant"}:
        return None
    text = " ".join(review.resolve_placeholders(expression.text).split())
    if text.lower() in {"true", "false"}:
        return text.lower() == "true"
    if excluded_names := parse_excluded_classes(text):
        chain = map(ExchangeFailure, (failure.exception, *failure.wrappers))
        return all(exception.get_distance(excluded_names) is None for exception in chain)
    if len(text) > _MAX_PREDICATE_LENGTH:
        return None
    result: bool | None = False
    for alternative in text.split(" || "):
        value = _evaluate_conjunction(alternative, failure)
        if value:
            return True
        if value is None:
            result = None
    return result


def _evaluate_conjunction(text: str, failure: ExchangeFailure) -> bool | None:
    result: bool | None = True
    for comparison in text.split(" && "):
        value = _evaluate_comparison(comparison, failure)
        if value is False:
            return False
        if value is None:
            result = None
    return result


def _evaluate_comparison(text: str, failure: ExchangeFailure) -> bool | None:
    """Evaluate the Simple comparison `text` for `failure`; return None if it depends on anything else."""
    if not (match := _COMPARISON.fullmatch(text)):
        return None
    variable, written_operator, operand = match[1], match[2], match[3].strip("'\"")
    name = "==" if written_operator == "!=" else written_operator.removeprefix("not ").removeprefix("!")
    if "${" in operand:
        return None
    http_status = None if failure.is_smtp else failure.status
    if variable == "exception" and name == "is":
        value: bool | None = failure.get_distance([operand]) is not None
    elif variable == "exception.message" and "statusCode" in operand:
        message = f"HTTP operation failed invoking URI with statusCode: {http_status}" if http_status else ""
        value = _compare_text(message, name, operand)
    elif variable == "exception.stacktrace" and "SMTP" in operand:
        value = _compare_text(f"{failure.exception}: {failure.status or ''}", name, operand)
    elif _STATUS_OF_EXCEPTION.fullmatch(variable) and not http_status:
        raise PredicateError
    elif _STATUS_OF_EXCEPTION.fullmatch(variable) or _STATUS_HEADER.fullmatch(variable):
        value = _compare_status(http_status, name, operand) if http_status else False
    else:
        return None
    return value if value is None or name == written_operator else not value


def _compare_status(status: int, name: str, operand: str) -> bool | None:
    """Apply the Simple operator `name` to `status` and `operand`; return None if it is not supported."""
    if name in _ORDERINGS and operand.isdecimal():
        return _ORDERINGS[name](status, int(operand))
    if name == "in":
        return str(status) in map(str.strip, operand.split(","))
    if name == "range" and (bounds := re.fullmatch(r"(\d+)\.\.(\d+)", operand)):
        return int(bounds[1]) <= status <= int(bounds[2])
    return _compare_text(str(status), name, operand)


def _compare_text(text: str, name: str, operand: str) -> bool | None:
    """Apply the Simple operator `name` to `text` and `operand`; return None if it is not supported."""
    if name == "regex" and not _EXPENSIVE_PATTERN.search(operand):
        try:
            return re.fullmatch(operand, text) is not None
        except re.error:
            return None
    results = {"contains": operand in text, "startsWith": text.startswith(operand), "endsWith": text.endswith(operand)}
    return results.get(name)
