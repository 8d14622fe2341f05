"""Converts the outcomes of scenarios to results, findings and the verdict of the `resilience` check."""

lazy from collections.abc import Collection, Mapping

from attrs import evolve

from camel_kit_citrus.resilience.results import parse_scenario_result
from camel_kit_core.api import RESILIENCE_CHECK, Evidence, Finding, ScenarioResult
from camel_kit_verify.evaluation import build_failure_finding
from camel_kit_verify.evidence import summarize_verdicts
from camel_kit_verify.execution.requests import MissingResult
lazy from camel_kit_citrus.resilience.model import Scenario
lazy from camel_kit_core.api import Verdict
lazy from camel_kit_design.model import Design
lazy from camel_kit_verify.execution.requests import HarnessOutcome


def evaluate_scenarios(
    design: Design, outcomes: Mapping[Scenario, HarnessOutcome | str], disabled: Collection[str]
) -> Evidence:
    """Return the evidence of the check for `outcomes`, in which a text is the reason why a scenario did not run.

    `disabled` has the ids of the scenarios that the user skipped.
    """
    results, findings = [], []
    for scenario, outcome in outcomes.items():
        result, finding = _evaluate_scenario(scenario, outcome)
        results.append(evolve(result, is_disabled=scenario.id in disabled))
        if finding:
            route_file = design.flows[scenario.flow].route_file
            findings.append(evolve(finding, flow=scenario.flow, file=route_file, criterion=scenario.id))
    check = summarize_verdicts(RESILIENCE_CHECK, [result.status for result in results], "scenarios")
    return Evidence((check,), findings=tuple(findings), scenarios=tuple(results))


def _evaluate_scenario(scenario: Scenario, outcome: HarnessOutcome | str) -> tuple[ScenarioResult, Finding | None]:
    if isinstance(outcome, str):
        return _create_result(scenario, "SKIPPED", outcome), None
    if isinstance(outcome, MissingResult):
        finding = build_failure_finding(outcome, RESILIENCE_CHECK)
        return _create_result(scenario, "FAIL", finding.message), finding
    parsed = parse_scenario_result(outcome.raw)
    counts = parsed.counts
    result = evolve(_create_result(scenario, parsed.status, parsed.reason), **counts._asdict())
    if parsed.status != "FAIL":
        return result, None
    message = (
        f"{parsed.reason.removesuffix('.')} (sent {counts.sent}, delivered {counts.delivered}, "
        f"duplicated {counts.duplicated}, dead-lettered {counts.dead_lettered}, lost {counts.lost})"
    )
    return result, Finding(
        check=RESILIENCE_CHECK,
        severity="important",
        message=message,
        rule=f"{RESILIENCE_CHECK}-{scenario.kind}",
        fix=parsed.fix,
        trace=parsed.timeline,
        remedy="regenerate-flow" if parsed.fix else "escalate",  # only the harness's own error has no fix
    )


def _create_result(scenario: Scenario, status: Verdict, reason: str) -> ScenarioResult:
    return ScenarioResult(scenario.id, scenario.flow, scenario.kind, scenario.sink, status, reason)


def list_known_failures(evidence: Evidence, baseline: Evidence) -> list[str]:
    """Return the ids of the failed scenarios of `evidence` whose fault `baseline`, of the unchanged project, has too.

    A scenario that has no verdict in `baseline`, such as one of a new sink, is compared with the others of its kind.
    """
    decided_ids = {result.id for result in baseline.scenarios if result.status != "SKIPPED"}
    return [
        result.id
        for result in evidence.scenarios
        if result.status == "FAIL"
        and any(
            _list_symptoms(result, evidence) <= _list_symptoms(old, baseline)
            for old in baseline.scenarios
            if (old.status, old.flow, old.kind) == ("FAIL", result.flow, result.kind)
            and (old.id == result.id or result.id not in decided_ids)
        )
    ]


def _list_symptoms(result: ScenarioResult, evidence: Evidence) -> set[str]:
    """Return what identifies the fault of the failed `result` of `evidence`: its wrong counts, or else its fix."""
    counts = {"lost": result.lost, "duplicated": result.duplicated}
    fixes = {finding.fix for finding in evidence.findings if finding.criterion == result.id}
    return {name for name, count in counts.items() if count} or fixes


def tolerate_failures(evidence: Evidence, scenario_ids: Collection[str]) -> Evidence:
    """Return `evidence` in which a failure of one of `scenario_ids` is still reported, but does not block.

    If nothing else fails, the check is SKIPPED, so that the verdict is never a pass.
    """
    findings = tuple(
        evolve(finding, severity="suggestion")
        if finding.check == RESILIENCE_CHECK and finding.criterion in scenario_ids
        else finding
        for finding in evidence.findings
    )
    if findings == evidence.findings or any(
        finding.blocks and finding.check == RESILIENCE_CHECK for finding in findings
    ):
        return evolve(evidence, findings=findings)
    checks = tuple(
        evolve(check, status="SKIPPED", reason=f"{check.reason}; the routes had these faults before this run")
        if check.id == RESILIENCE_CHECK
        else check
        for check in evidence.checks
    )
    return evolve(evidence, checks=checks, findings=findings)
