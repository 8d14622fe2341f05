"""Formats the output of `verify`, as text or as JSON."""

import os
import re
from typing import Any
lazy from collections.abc import Iterator, Sequence
lazy from pathlib import Path

import click

from camel_kit_core.api import (
    RESILIENCE_CHECK,
    describe_stand_ins,
    format_count,
    format_diff,
    list_unproven_requirements,
)
from camel_kit_verify.caches.verdicts import serialize_evidence
lazy from camel_kit_core.api import Evidence, Finding
lazy from camel_kit_jvm.sandbox.policy import UNLIMITED_NETWORK_SAFEGUARD
lazy from camel_kit_verify.mutation.runner import MutationResult

STATUS_COLOURS = {"PASS": "green", "PROVEN": "green", "FAIL": "red", "error": "red"}
MAX_LISTED_CRITERIA = 40  # with more, the criteria that pass are only counted
MAX_LISTED_FILES = 3
CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def build_json_report(evidence: Evidence, mutations: Sequence[MutationResult] | None, root: Path) -> dict[str, Any]:
    """Return the object that `--json` prints for the project in `root`. `mutations` is None without `--mutate`."""
    report = {"status": evidence.status, **serialize_evidence(evidence)}
    del report["reached"], report["unreached_locations"]  # only the coverage check of a run reads these
    for item, finding in zip(report["findings"], evidence.findings, strict=True):
        item.update(severity=_get_severity(finding), file=format_relative_path(finding.file, root))
    if mutations is not None:
        report["mutations"] = [
            mutation._asdict() | {"file": format_relative_path(mutation.file, root)} for mutation in mutations
        ]
    return report


def format_text_report(evidence: Evidence, mutations: Sequence[MutationResult] | None, root: Path) -> str:
    """Return the text report for the project in `root`. `mutations` is None without `--mutate`."""
    unreached_lines = [f"  {_escape_text(step)}" for step in evidence.unreached]
    id_width = max([8, *(len(check.id) for check in evidence.checks)])
    sections = [
        [
            f"{_format_status(check.status)} {check.id:{id_width}} {_escape_text(check.reason)}".rstrip()
            for check in evidence.checks
        ],
        list(_format_criteria(evidence)),
        list(_format_scenarios(evidence)),
        list(_format_requirements(evidence)),
        *(list(_format_finding(finding, root)) for finding in evidence.findings),
        ["No example reaches:", *unreached_lines] if unreached_lines else [],
        [f"Note: {line}" for line in evidence.safeguards if line.startswith(UNLIMITED_NETWORK_SAFEGUARD)],
        [] if mutations is None else list(_format_mutations(mutations, root)),
        [*map(_escape_text, describe_stand_ins(evidence.stand_ins)), _format_conclusion(evidence)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def format_short_report(evidence: Evidence, root: Path) -> str:
    """Return the checks of `evidence` that did not pass, its errors and its conclusion, for the project in `root`."""
    errors = [finding for finding in evidence.findings if finding.blocks]
    warning_count = len(evidence.findings) - len(errors)
    lines = [
        f"{_format_status(check.status)} {check.id} {_escape_text(check.reason)}".rstrip()
        for check in evidence.checks
        if check.status == "FAIL" or (check.status != "PASS" and evidence.status != "FAIL")
    ]
    lines += (line for finding in errors for line in _format_finding(finding, root))
    suffix = f", {format_count(warning_count, 'warning')}" if warning_count else ""
    return "\n".join([*lines, _format_conclusion(evidence) + suffix])


def format_changed_files(names: Sequence[str]) -> str:
    surplus_count = len(names) - MAX_LISTED_FILES
    suffix = f" and {surplus_count} more" if surplus_count > 0 else ""
    return f"Changed: {_escape_text(', '.join(names[:MAX_LISTED_FILES]))}{suffix}"


def _format_criteria(evidence: Evidence) -> Iterator[str]:
    if evidence.status == "FAIL" and all(criterion.status == "SKIPPED" for criterion in evidence.criteria):
        return  # the failed check gives the reason
    for criterion in evidence.criteria:
        if criterion.status != "PASS" or len(evidence.criteria) <= MAX_LISTED_CRITERIA:
            reason = f": {criterion.actual}" if criterion.status == "SKIPPED" else ""
            yield f"{_format_status(criterion.status)} {_escape_text(criterion.id + reason)}"


def _format_scenarios(evidence: Evidence) -> Iterator[str]:
    for scenario in evidence.scenarios:
        if scenario.status != "PASS" or len(evidence.scenarios) <= MAX_LISTED_CRITERIA:
            reason = f": {scenario.reason}" if scenario.reason and scenario.status != "FAIL" else ""
            yield f"{_format_status(scenario.status)} {_escape_text(scenario.id + reason)}"


def _format_requirements(evidence: Evidence) -> Iterator[str]:
    for requirement in evidence.requirements:
        if requirement.status != "PROVEN" or len(evidence.requirements) <= MAX_LISTED_CRITERIA:
            reason = f" ({requirement.reason})" if requirement.reason else ""
            description = _escape_text(f"{requirement.id}: {requirement.text}{reason}")
            yield f"{_format_status(requirement.status)} {description}"


def _format_finding(finding: Finding, root: Path) -> Iterator[str]:
    location = format_relative_path(finding.file, root) + (f":{finding.line}" if finding.line else "")
    prefix = f"{location}: " if location else ""
    suffix = f" [{finding.rule}]" if finding.rule else ""
    severity = _get_severity(finding)
    yield f"{prefix}{click.style(severity, fg=_get_colour(severity))}: {_escape_text(finding.message)}{suffix}"
    is_scenario = finding.check == RESILIENCE_CHECK
    details = {
        "scenario" if is_scenario else "example": finding.criterion,
        "expected": finding.expected,
        "actual": finding.actual,
        "diff": format_diff(finding.diff),
        "timeline" if is_scenario else "trace": "\n".join(finding.trace),
        "fix": finding.fix,
    }
    for label, text in details.items():
        if text:
            yield f"  {label + ':':10}" + _escape_text(text).replace("\n", "\n" + " " * 12)


def _format_mutations(mutations: Sequence[MutationResult], root: Path) -> Iterator[str]:
    invalid_count = sum(mutation.status == "invalid" for mutation in mutations)
    valid_count = len(mutations) - invalid_count
    unnoticed = [mutation for mutation in mutations if mutation.status == "unnoticed"]
    suffix = f" ({invalid_count} more kept the route from starting)" if invalid_count else ""
    yield f"The examples noticed {valid_count - len(unnoticed)} of {format_count(valid_count, 'change')}{suffix}."
    if unnoticed:
        yield "No example notices:"
    for mutation in unnoticed:
        location = f"{format_relative_path(mutation.file, root)}:{mutation.line}"
        yield f"  {location}: {mutation.kind}: {_escape_text(mutation.change)}"


def _format_conclusion(evidence: Evidence) -> str:
    passed_count = sum(criterion.status == "PASS" for criterion in evidence.criteria)
    criteria_count = format_count(len(evidence.criteria), "criterion", "criteria")
    suffix = f": {passed_count} of {criteria_count} proven" if evidence.criteria else ""
    if scenarios := evidence.scenarios:
        passed_scenario_count = sum(scenario.status == "PASS" for scenario in scenarios)
        suffix += f", {passed_scenario_count} of {format_count(len(scenarios), 'scenario')} passed"
    if unproven := list_unproven_requirements(evidence):
        suffix += f", {format_count(len(unproven), 'requirement')} unproven"
    return click.style(evidence.status, fg=_get_colour(evidence.status), bold=True) + suffix


def _format_status(status: str) -> str:
    return click.style(f"{status:7}", fg=_get_colour(status))


def _get_colour(status: str) -> str:
    return STATUS_COLOURS.get(status, "yellow")


def _get_severity(finding: Finding) -> str:
    return "error" if finding.blocks else "warning"


def _escape_text(text: str) -> str:
    """Escape the control characters in `text`, so that a message body cannot send commands to the terminal."""
    return CONTROL_CHARACTER_PATTERN.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def format_relative_path(file: str, root: Path) -> str:
    """Return `file`, which is relative to `root`, as a path relative to the current directory."""
    try:
        return os.path.relpath(root / file).replace(os.sep, "/") if file else ""
    except ValueError:  # it is on another drive
        return (root / file).as_posix()
