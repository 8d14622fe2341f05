"""The conditions for passing. A check or criterion with no result never counts as passed."""

lazy from collections.abc import Iterable

from attrs import evolve

from camel_kit_core.evidence import BROWSER_CHECK, RESILIENCE_CHECK, Finding
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.evidence import Evidence, get_skip_id

UNVERIFIED_RULE = "unproven"


def select_open_findings(state: RunState, findings: Iterable[Finding]) -> list[Finding]:
    """Return those of `findings` that block and that the user has not skipped."""
    return [finding for finding in findings if finding.blocks and get_skip_id(finding) not in state.skipped]


def get_blocking_findings(state: RunState, evidence: Evidence, flow: str = "") -> list[Finding]:
    """Return the open findings of `evidence`, assigned to `flow` if it is given.

    If `evidence` has no blocking finding, each failed check yields one.
    """
    findings = [finding for finding in evidence.findings if finding.blocks]
    if not findings:
        findings = [
            Finding(check.id, "important", check.reason or "the check failed", remedy="escalate")
            for check in evidence.checks
            if check.status == "FAIL"
        ]
    return select_open_findings(state, (evolve(finding, flow=flow or finding.flow) for finding in findings))


def find_unverified_criteria(state: RunState, evidence: Evidence) -> list[Finding]:
    """Return a finding for each criterion and check that neither passed in `evidence` nor was skipped by the user.

    A scenario or a browser check that could not run has none: it makes the run incomplete, and does not block.
    """
    results = {criterion.id: criterion for criterion in evidence.criteria}
    unverified = [
        _create_unverified_finding(
            flow.id, criterion_id, results[criterion_id].actual if criterion_id in results else "no test ran"
        )
        for flow in state.design.flows.values()
        for criterion_id in flow.examples
        if criterion_id not in results or results[criterion_id].status != "PASS"
    ]
    not_run = [
        Finding(check.id, "important", f"the check {check.id} could not run: {check.reason}", remedy="escalate")
        for check in evidence.checks
        if check.status == "SKIPPED"
        and check.id not in {RESILIENCE_CHECK, BROWSER_CHECK}
        and not (check.id == "tests" and unverified)
    ]
    if not evidence.checks:
        not_run.append(Finding("checks", "important", "no check ran", remedy="escalate"))
    return select_open_findings(state, unverified + not_run)


def _create_unverified_finding(flow: str, criterion: str, reason: str) -> Finding:
    return Finding(
        "tests",
        "important",
        f"not proven: {reason}",
        rule=UNVERIFIED_RULE,
        flow=flow,
        criterion=criterion,
        remedy="escalate",
    )
