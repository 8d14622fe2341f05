"""Builds the evidence and the check results that several checks share."""

lazy from collections.abc import Iterable, Sequence

from camel_kit_core.api import RESILIENCE_CHECK, CheckResult, CriterionResult, Evidence
lazy from camel_kit_core.api import Finding, Verdict
lazy from camel_kit_design.model import Flow

NO_TESTS_REASON = "no test ran; `camel-kit adopt` records examples of the existing routes"


def build_failed_evidence(check_id: str, findings: Sequence[Finding]) -> Evidence:
    """Return evidence that the check `check_id` failed with `findings`, of which there must be at least one."""
    suffix = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return Evidence((CheckResult(check_id, "FAIL", findings[0].message + suffix),), findings=tuple(findings))


def build_skipped_evidence(check_ids: Iterable[str], flows: Iterable[Flow], reason: str) -> Evidence:
    """Return evidence that the checks `check_ids` and the examples of `flows` were skipped for `reason`."""
    examples = (example for flow in flows for example in flow.examples)
    return Evidence(
        checks=tuple(CheckResult(check_id, "SKIPPED", reason) for check_id in check_ids),
        criteria=tuple(CriterionResult(example.criterion, "SKIPPED", actual=reason) for example in examples),
    )


def add_skipped_resilience(evidence: Evidence, *, has_design: bool = True) -> Evidence:
    """Return `evidence` with the check `resilience` as SKIPPED, unless it has a result of that check."""
    if any(check.id == RESILIENCE_CHECK for check in evidence.checks):
        return evidence
    reason = "the application was not started" if has_design else "the project has no design to derive scenarios from"
    return evidence + build_skipped_evidence([RESILIENCE_CHECK], (), reason)


def summarize_verdicts(check_id: str, verdicts: list[Verdict], label: str) -> CheckResult:
    """Return the result of `check_id`: the worst of `verdicts`, with their counts after `label`. No verdict fails."""
    if not verdicts:
        return CheckResult(check_id, "FAIL", NO_TESTS_REASON)
    words: dict[Verdict, str] = {"PASS": "passed", "FAIL": "failed", "SKIPPED": "skipped"}
    counts = ", ".join(f"{verdicts.count(verdict)} {word}" for verdict, word in words.items() if verdict in verdicts)
    return CheckResult(check_id, get_worst_verdict(verdicts), f"{label}: {counts}")


def get_worst_verdict(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=("FAIL", "SKIPPED", "PASS").index)
