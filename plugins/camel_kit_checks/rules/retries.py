"""Redelivery policies that retry with no log, or for longer than a shutdown may take."""

import re
lazy from collections.abc import Iterator, Mapping

from camel_kit_checks import snippets
from camel_kit_checks.analysis.endpoint_options import get_attribute
from camel_kit_routes.problems import Problem
from camel_kit_routes.values import normalize_option_name, parse_milliseconds
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_DEFAULT_GRACE_SECONDS = 30  # Kubernetes kills a pod after this; Camel's default timeout is 45
_MAX_COUNTED_RETRIES = 1000


def check_retries(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each redelivery policy that logs no retry, or whose retries continue through a shutdown."""
    policies = [
        (handler, policy) for handler in route_file.error_handlers if (policy := handler.find_child("redeliveryPolicy"))
    ]
    inherited: dict[str, str] = {}
    for handler, policy in policies:
        if handler.name != "onException":
            inherited |= _read_policy(policy, project)
    for handler, policy in policies:
        options = _read_policy(policy, project)
        if options.get("maximumRedeliveries", "0") == "0" and not handler.find_child("retryWhile"):
            continue
        options = inherited | options if handler.name == "onException" else options
        if options.get("disableRedelivery") == "true":
            continue
        if _is_silent(options) and not (
            handler.get_text("onRedeliveryRef") or handler.get_text("onExceptionOccurredRef")
        ):
            message = "retries are logged at DEBUG or not at all, so a stalled route shows nothing in the log"
            option = snippets.format_option(route_file.dsl, "retryAttemptedLogLevel", "WARN")
            yield Problem("retry-silent", policy.line, message, f"write {option}")
        grace_seconds = _get_grace_seconds(project)
        continues = options.get("allowRedeliveryWhileStopping", "true").lower() == "true"
        if continues and _compute_total_delay(options) > grace_seconds * 1000:
            message = f"retries continue during a shutdown, and can take more than its {grace_seconds} seconds"
            option = snippets.format_option(route_file.dsl, "allowRedeliveryWhileStopping", "false")
            yield Problem("retry-shutdown", policy.line, message, f"write {option}")


def _read_policy(policy: RouteNode, project: Project) -> dict[str, str]:
    return {name: get_attribute(policy, name, project) for name in policy.lines}


def _is_silent(options: Mapping[str, str]) -> bool:
    level = options.get("retryAttemptedLogLevel", "DEBUG").upper()
    return level in {"TRACE", "DEBUG", "OFF"} or options.get("logRetryAttempted", "").lower() == "false"


def _get_grace_seconds(project: Project) -> int:
    """Return how long a shutdown of `project` may take."""
    values = (
        entry.value
        for entry in project.configuration
        if normalize_option_name(entry.key) == "camel.main.shutdowntimeout"
    )
    return next((int(value) for value in values if re.fullmatch("[0-9]{1,9}", value)), _DEFAULT_GRACE_SECONDS)


def _compute_total_delay(options: Mapping[str, str]) -> float:
    """Return the sum of the delays between all retries in milliseconds, or 0 if `options` do not show it."""
    count_text = options.get("maximumRedeliveries", "")
    if not re.fullmatch("-?[0-9]{1,10}", count_text):
        return 0
    count = int(count_text)
    if count < 0:
        return float("inf")
    delay: float = parse_milliseconds(options.get("redeliveryDelay", "1000")) or 0
    maximum_delay = parse_milliseconds(options.get("maximumRedeliveryDelay", "60000")) or float("inf")
    multiplier = options.get("backOffMultiplier", "2") if options.get("useExponentialBackOff") == "true" else "1"
    factor = max(float(multiplier), 1) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", multiplier) else 1
    pattern = {
        int(retry): int(milliseconds)
        for retry, milliseconds in re.findall(r"(\d{1,9}):(\d{1,12})", options.get("delayPattern", ""))
    }
    total, pattern_delay = 0.0, pattern.get(0, 0)
    for retry in range(1, min(count, _MAX_COUNTED_RETRIES) + 1):
        pattern_delay = pattern.get(retry, pattern_delay)
        total += pattern_delay if pattern else min(delay, maximum_delay)
        delay *= factor
    return total * max(count / _MAX_COUNTED_RETRIES, 1)
