"""Compares a handler's redelivery policy with an `onError` entry. Tests skip delays, so they cannot."""

import json
lazy from collections.abc import Iterator

from camel_kit_core.api import parse_duration
from camel_kit_design.error_policies import DEFAULT_DELAY_MILLIS, get_max_delay_millis
from camel_kit_design.model import UNLIMITED_RETRIES
from camel_kit_project.route_builder import build_redelivery_policy
from camel_kit_review.on_error.route_structure import list_steps
from camel_kit_routes.values import to_camel_case
lazy from camel_kit_core.api import Finding
lazy from camel_kit_design.model import ErrorPolicy
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.on_error.outcomes import FailureOutcome
lazy from camel_kit_routes.nodes import RouteNode

_CAMEL_DEFAULTS = {
    "maximumRedeliveries": "0",
    "redeliveryDelay": "1000",
    "backOffMultiplier": "2",
    "maximumRedeliveryDelay": "60000",
}
# The controller adds the safe value where an option is absent, so only these explicit values are findings.
_UNSAFE_OPTIONS = {
    "allowRedeliveryWhileStopping": ({"true"}, "delays the shutdown", "false"),
    "logRetryAttempted": ({"false"}, "hides the retries", "true"),
    "retryAttemptedLogLevel": ({"off", "trace", "debug"}, "hides the retries", "WARN"),
    "logExhaustedMessageBody": ({"true"}, "writes message bodies to the log", "false"),
}
_MAX_COMPARED_RETRIES = 30
_MAX_SHOWN_DELAYS = 8
_MAX_ACCEPTED_DELAY_MILLIS = 3_600_000


def read_redelivery_options(review: ReviewContext, outcome: FailureOutcome) -> dict[str, str]:
    """Return the options in effect. An `onException` inherits those that it omits from the error handler."""
    options = _CAMEL_DEFAULTS | _read_policy(review, outcome.error_handler)
    if handler := outcome.exception_handler:
        if handler.get_text("redeliveryPolicyRef"):
            return _CAMEL_DEFAULTS | _read_policy(review, handler)
        if list_steps(handler) and not handler.find_child("redeliveryPolicy"):
            options["maximumRedeliveries"] = "0"
        options |= _read_policy(review, handler)
    return options


def count_retries(review: ReviewContext, outcome: FailureOutcome) -> int | None:
    """Return the number of retries or UNLIMITED_RETRIES; None if the route file does not determine it."""
    handler = outcome.exception_handler or outcome.error_handler
    if handler and (handler.find_child("retryWhile") or handler.get_text("retryWhileRef")):
        return None
    try:
        return max(int(read_redelivery_options(review, outcome)["maximumRedeliveries"]), UNLIMITED_RETRIES)
    except ValueError:
        return None


def check_retries(review: ReviewContext, policy: ErrorPolicy, outcome: FailureOutcome) -> Iterator[Finding]:
    """Report a retry count, delay or unsafe redelivery option of `outcome` that differs from `policy`."""
    handler = outcome.exception_handler or outcome.error_handler or outcome.element
    line = (handler.find_child("retryWhile") or handler.find_child("redeliveryPolicy") or handler).line
    fix = f"write `redeliveryPolicy: {json.dumps(build_redelivery_policy(policy))}`"
    retry_count = count_retries(review, outcome)
    if retry_count != policy.retries:
        actual = (
            "is set by retryWhile or outside the project"
            if retry_count is None
            else f"is {_format_retry_count(retry_count)}"
        )
        message = f"the number of retries {actual}, and the design says {_format_retry_count(policy.retries)}"
        yield review.create_finding(
            "spec-retry", line, message, f"{fix}, with no retryWhile" if retry_count is None else fix
        )
    elif retry_count:
        options = read_redelivery_options(review, outcome)
        if message := _compare_delays(policy, options):
            yield review.create_finding("spec-retry", line, message, fix)
        for name, (unsafe_values, effect, safe_value) in _UNSAFE_OPTIONS.items():
            if options.get(name, "").lower() in unsafe_values:
                message = f"`{name}: {options[name]}` {effect}"
                yield review.create_finding("spec-retry", line, message, f"write `{name}: {safe_value}`")


def _read_policy(review: ReviewContext, handler: RouteNode | None) -> dict[str, str]:
    """Return the redelivery options that `handler` sets inline or through a bean, with placeholders resolved."""
    if handler is None:
        return {}
    if reference := handler.get_text("redeliveryPolicyRef").removeprefix("#").removeprefix("bean:"):
        values = _read_bean_properties(review, reference)
    else:
        policy = handler.find_child("redeliveryPolicy")
        values = policy.copy_texts() if policy else {}
    options = {to_camel_case(key): review.resolve_placeholders(value) for key, value in values.items()}
    return options | {"maximumRedeliveries": "0"} if options.get("disableRedelivery", "").lower() == "true" else options


def _read_bean_properties(review: ReviewContext, name: str) -> dict[str, str]:
    """Return the properties of the bean `name`. An undefined bean has an unknown retry count."""
    if bean := review.parsed_file.beans.get(name):
        return bean.get_map("properties").copy_texts()
    for designed in review.design.beans:
        if designed.get("name") == name:
            return {key: str(value) for key, value in (designed.get("properties") or {}).items()}
    return {"maximumRedeliveries": "unknown"}


def _compare_delays(policy: ErrorPolicy, options: dict[str, str]) -> str:
    """Return how the delays of `options` differ from those of `policy`, or "" if they agree within 1%."""
    retry_count = (
        _MAX_COMPARED_RETRIES if policy.retries == UNLIMITED_RETRIES else min(policy.retries, _MAX_COMPARED_RETRIES)
    )
    first_delay = DEFAULT_DELAY_MILLIS if policy.delay_millis is None else policy.delay_millis
    max_delay = get_max_delay_millis(policy) or float("inf")
    try:
        actual = _compute_delays(options, retry_count)
    except ValueError, OverflowError:
        return f"the delay is set outside the project, and the design says {first_delay} ms"
    if policy.retries == UNLIMITED_RETRIES and max_delay < actual[-1] <= _MAX_ACCEPTED_DELAY_MILLIS:
        max_delay = actual[-1]  # the design does not state the limit, so the route may choose a higher one
    expected = [min(first_delay * (policy.backoff or 1) ** index, max_delay) for index in range(retry_count)]
    differing = [
        index for index in range(retry_count) if abs(actual[index] - expected[index]) > 1 + expected[index] / 100
    ]
    if not differing:
        return ""
    shown_count = max(_MAX_SHOWN_DELAYS, differing[0] + 1)
    actual_text, expected_text = _format_delays(actual[:shown_count]), _format_delays(expected[:shown_count])
    return f"the retries wait {actual_text} ms, and the design says {expected_text} ms"


def _compute_delays(options: dict[str, str], retry_count: int) -> list[float]:
    """Return the delay in milliseconds before each of `retry_count` retries with the redelivery `options`."""
    if pattern := options.get("delayPattern"):
        groups = [[int(number) for number in group.split(":")] for group in pattern.split(";")]
        return [[0, *(delay for start, delay in groups if start <= retry)][-1] for retry in range(1, retry_count + 1)]
    grows = options.get("useExponentialBackOff", "").lower() == "true"
    factor = max(float(options["backOffMultiplier"]), 1) if grows else 1
    max_delay = parse_millis(options["maximumRedeliveryDelay"])
    limit = max_delay if max_delay > 0 else float("inf")
    return [min(parse_millis(options["redeliveryDelay"]) * factor**index, limit) for index in range(retry_count)]


def parse_millis(duration: str) -> float:
    """Return the Camel `duration` in milliseconds. Raises ValueError if it is not a duration."""
    return int(duration) if duration.removeprefix("-").isdecimal() else parse_duration(duration) * 1000


def _format_retry_count(retry_count: int) -> str:
    return "unlimited" if retry_count == UNLIMITED_RETRIES else str(retry_count)


def _format_delays(delays: list[float]) -> str:
    return ", ".join(f"{delay:.0f}" for delay in delays)
