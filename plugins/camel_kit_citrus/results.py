"""Converts the harness's results to criteria, findings and endpoint descriptions."""

import re
from collections.abc import Iterable

from camel_kit_citrus.harness_result import HarnessResult
from camel_kit_citrus.result_formatter import (
    compute_mismatch_diff,
    format_actual_messages,
    format_cause,
    format_expected_messages,
    format_mismatch,
)
from camel_kit_core.api import CriterionResult, Finding, format_count
from camel_kit_design.model import Design, Example

_TRACE_HEAD_LENGTH, _TRACE_TAIL_LENGTH = 6, 14
_JAVA_DIRECTORY = re.compile(r"^src/main/java/([^/:]+/)*")


def evaluate_example_result(
    design: Design, example: Example, result: HarnessResult
) -> tuple[CriterionResult, list[Finding]]:
    """Return the verdict that `result` gives on `example`, with one finding if it failed."""
    expected = format_expected_messages(example)
    if result.status == "SKIPPED":
        return CriterionResult(example.criterion, "SKIPPED", expected, result.reason), []
    actual = format_actual_messages(example, result)
    if result.status == "PASS" and result.is_complete:
        return CriterionResult(example.criterion, "PASS", expected, actual), []

    flow = design.flows[example.flow_id]
    rule, message = _describe_failure(example, result)
    if rule in {"startup-failure", "test-error"}:
        actual = message
    file, line = _find_failure_location(result) or (flow.route_file, 0)
    diff = compute_mismatch_diff(example, result.mismatch) if result.mismatch else ()
    finding = Finding(
        check="tests",
        severity="critical" if rule == "startup-failure" else "important",
        message=message,
        rule=rule,
        flow=flow.id,
        file=file,
        line=line,
        criterion=example.criterion,
        expected=expected,
        actual=actual,
        diff=diff,
        trace=_truncate_trace(result.trace),
    )
    return CriterionResult(example.criterion, "FAIL", expected, actual, diff), [finding]


def merge_endpoints(results: Iterable[HarnessResult]) -> dict[str, str]:
    """Return the description of each endpoint of `results`, by URI. A real endpoint's replaces a stand-in's."""
    endpoints: dict[str, str] = {}
    for result in results:
        for uri, description in result.endpoints.items():
            if uri not in endpoints or uri not in result.stand_in_roles:
                endpoints[uri] = description
    return dict(sorted(endpoints.items()))


def _describe_failure(example: Example, result: HarnessResult) -> tuple[str, str]:
    """Return the rule id and the message for the failed `result`."""
    hints = _list_failure_hints(result)
    if result.timeout_reason:
        return "test-timeout", " ".join([f"The route does not end: {result.timeout_reason}.", *hints])
    if result.mismatch:
        return "assertion-mismatch", " ".join([format_mismatch(example, result.mismatch, result.counts), *hints])
    cause = format_cause(result.exceptions) or "the harness gave no verdict"
    if result.phase == "startup":
        return "startup-failure", f"The application did not start: {cause}"
    return "test-error", f"The test could not be run: {cause}"


def _list_failure_hints(result: HarnessResult) -> list[str]:
    """Return a sentence for each held message, for blocked Kafka records and for the last failure of `result`."""
    hints = [f"A message is still held at {_abbreviate_step(step)}." for step in result.held_steps]
    if result.blocked_record_count:
        hints.append(
            f"{format_count(result.blocked_record_count, 'Kafka record waits', 'Kafka records wait')} "
            "behind one that keeps failing "
            "(breakOnFirstError=true); a design that must go on past it needs a `deadLetter`."
        )
    for failure in result.failures[-1:]:
        location = f" at {_abbreviate_step(failure.step)}" if failure.step else ""
        hints.append(f"The last failure{location} was {format_cause(failure.exceptions)}")
    return hints


def _find_failure_location(result: HarnessResult) -> tuple[str, int] | None:
    """Return the file and line of the step that failed or holds a message, or else of the last step that ran."""
    steps = [*result.trace, *result.held_steps, *(failure.step for failure in result.failures)]
    for location in map(result.locate_step, reversed(steps)):
        if location.file and location.line > 0:
            return location.file, location.line
    return None


def _abbreviate_step(step: str) -> str:
    return _JAVA_DIRECTORY.sub("", step.removeprefix("camel/").replace(".camel.yaml:", ":", 1))


def _truncate_trace(trace: Iterable[str]) -> tuple[str, ...]:
    steps = [_abbreviate_step(step) for step in trace]
    if len(steps) > _TRACE_HEAD_LENGTH + _TRACE_TAIL_LENGTH + 1:
        steps[_TRACE_HEAD_LENGTH:-_TRACE_TAIL_LENGTH] = ["..."]
    return tuple(steps)
