"""Builds the JSON data of a run's evidence, and locates the files that it names."""

from typing import Any
lazy from pathlib import Path

from attrs import asdict

from camel_kit_core.api import RESILIENCE_CHECK, describe_stand_ins, format_diff, load_latest_evidence
lazy from camel_kit_core.api import Finding
lazy from camel_kit_core.models import Run


def build_evidence_view(run: Run) -> dict[str, Any]:
    """Return the latest results of the checks and tests of `run`."""
    evidence = load_latest_evidence(run)
    return {
        "checks": [asdict(check) for check in evidence.checks],
        "criteria": [asdict(criterion) for criterion in evidence.criteria],
        "scenarios": [asdict(scenario) for scenario in evidence.scenarios],
        "browserChecks": [asdict(check) for check in evidence.browser_checks],
        "requirements": [asdict(requirement) for requirement in evidence.requirements],
        "mutants": [asdict(mutant) for mutant in evidence.mutants],
        "standIns": describe_stand_ins(evidence.stand_ins),
        "findings": [_build_finding_view(finding) for finding in evidence.findings],
    }


def _build_finding_view(finding: Finding) -> dict[str, Any]:
    diff = format_diff(finding.diff)
    text = finding.format_headline() if diff else str(finding)
    timeline = finding.trace if finding.check == RESILIENCE_CHECK else ()
    return {"severity": finding.severity, "blocks": finding.blocks, "text": text, "diff": diff, "timeline": timeline}


def find_evidence_file(run: Run, relative_path: str) -> Path | None:
    """Return the screenshot or trace `relative_path`, if the evidence names it and it is in the directory of `run`."""
    named_paths = {path for check in run.evidence.browser_checks for path in (check.screenshot_path, check.trace_path)}
    if relative_path not in named_paths:
        return None
    path = (run.directory / relative_path).resolve()
    return path if path.is_relative_to(run.directory.resolve()) and path.is_file() else None
