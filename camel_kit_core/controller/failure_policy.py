"""The response to a failed check: a fixer, a question, a re-plan or a blocker."""

from collections import Counter
lazy from collections.abc import Mapping, Sequence

from camel_kit_core.controller.design_stage import (
    MAX_FIX_ATTEMPTS,
    get_error_class,
    get_replan_stop_reason,
    start_replan,
)
from camel_kit_core.controller.pauses import (
    ABORT,
    FIX,
    MANUAL,
    REPLAN,
    SKIP,
    format_findings,
    open_question,
    truncate_text,
)
from camel_kit_core.controller.state import FlowPhase
from camel_kit_core.evidence import RESILIENCE_CHECK, get_skip_id
from camel_kit_core.questions import QuestionTopic
lazy from camel_kit_core.controller.state import FlowState, RunState
lazy from camel_kit_core.evidence import Finding

MAX_ATTEMPTS_BY_CHECK = {"build": 15, "tests": 15, "startup": 6, RESILIENCE_CHECK: 15}
TEST_CHECKS = frozenset({"tests", RESILIENCE_CHECK})
REVIEW_CHECKS = frozenset({"spec", "quality"})


def handle_failures(
    state: RunState, findings_by_flow: Mapping[str, Sequence[Finding]], *, in_verify: bool = False
) -> None:
    """Choose the response to each flow's blocking findings in `findings_by_flow`.

    Flows that only need permission for a fix share one question. With `in_verify`, each counts as a test failure.
    """
    checks = {finding.check for findings in findings_by_flow.values() for finding in findings}
    for check in checks & MAX_ATTEMPTS_BY_CHECK.keys():
        state.failed_attempts[check] = state.failed_attempts.get(check, 0) + 1
    exhausted_checks = [
        check
        for check in sorted(checks & MAX_ATTEMPTS_BY_CHECK.keys())
        if state.failed_attempts[check] >= MAX_ATTEMPTS_BY_CHECK[check]
    ]
    flow_ids_to_ask = []
    for flow_id, findings in findings_by_flow.items():
        flow = state.flows[flow_id]
        flow.findings, flow.phase = tuple(findings), FlowPhase.BLOCKED
        if _try_handle_without_fixer(state, flow_id, flow, exhausted_checks):
            continue
        is_test_failure = in_verify or any(finding.check in TEST_CHECKS for finding in findings)
        has_declined_file = any(path in state.declined for path in flow.files)  # a fixer would change it again
        if state.ask == "always" or (state.ask == "smart" and is_test_failure) or has_declined_file:
            flow_ids_to_ask.append(flow_id)
        else:
            flow.phase = FlowPhase.FIX
    if flow_ids_to_ask:
        findings = list(dict.fromkeys(finding for flow_id in flow_ids_to_ask for finding in findings_by_flow[flow_id]))
        text = f"Checks failed for {', '.join(flow_ids_to_ask)}:\n{format_findings(findings)}"
        open_question(
            state,
            QuestionTopic.FAILED_CHECKS,
            text,
            (FIX, MANUAL, SKIP, ABORT),
            flows=flow_ids_to_ask,
            findings=findings,
        )


def _try_handle_without_fixer(state: RunState, flow_id: str, flow: FlowState, exhausted_checks: Sequence[str]) -> bool:
    """Block, re-plan or escalate if a fixer cannot resolve the findings of `flow`. Return whether it did.

    `exhausted_checks` are the checks that have used all of their attempts in this run.
    """
    findings = flow.findings
    attempts_by_finding = Counter(
        key for attempt in flow.fix_attempts for key in set(map(_get_finding_key, attempt.findings))
    )
    attempts_by_class = Counter(
        key for attempt in flow.fix_attempts for key in set(map(get_error_class, attempt.findings))
    )
    if state.kind == "adopt":  # it changes no route unless the user asks for a fix
        escalate_findings(state, findings, [flow_id])
    elif unresolved := [
        finding for finding in findings if attempts_by_finding[_get_finding_key(finding)] >= MAX_FIX_ATTEMPTS
    ]:
        history_lines = (
            f"Round {number}: {truncate_text(attempt.strategy, 200)}"
            for number, attempt in enumerate(flow.fix_attempts, 1)
        )
        subject = unresolved[0].criterion or f"{flow_id}: {truncate_text(unresolved[0].message, 200)}"
        open_blocker(
            state,
            "\n".join([f"Auto-fix exhausted ({MAX_FIX_ATTEMPTS} rounds) for: {subject}", *history_lines]),
            findings,
            [flow_id],
        )
    elif exhausted_check := next(
        (check for check in exhausted_checks if any(finding.check == check for finding in findings)), None
    ):
        limit = MAX_ATTEMPTS_BY_CHECK[exhausted_check]
        reason = f"Auto-fix exhausted: the run has used its {limit} {exhausted_check} attempts."
        open_blocker(state, reason, findings, [flow_id])
    elif design_findings := [
        finding for finding in findings if attempts_by_class[get_error_class(finding)] >= _get_fix_limit(finding)
    ]:
        replan_or_block(state, design_findings, [flow_id])
    elif all(finding.remedy in {"escalate", "regenerate-test"} for finding in findings):
        escalate_findings(state, findings, [flow_id])
    elif flow.files == state.design.flows[flow_id].derived and all(
        finding.check == RESILIENCE_CHECK for finding in findings
    ):
        _handle_unsafe_steps(state, flow_id, findings)
    else:
        return False
    return True


def _handle_unsafe_steps(state: RunState, flow_id: str, findings: Sequence[Finding]) -> None:
    """Re-plan or block for the failed scenarios in `findings` of `flow_id`, whose route the design spells out."""
    if state.has_model and state.ask == "never":
        replan_or_block(state, findings, [flow_id])
    else:
        reason = f"{flow_id} fails the resilience check. Its route is generated from `steps`, so change the design:"
        open_blocker(state, reason, findings, [flow_id])


def _get_fix_limit(finding: Finding) -> int:
    """Return how many fixes of the error class of `finding` may fail before a re-plan."""
    return {"replan": 0, "replan-after-fix": 1}.get(finding.remedy, MAX_FIX_ATTEMPTS)


def _get_finding_key(finding: Finding) -> tuple[str, ...]:
    """Return the key that identifies `finding` across fix attempts."""
    if finding.criterion:
        return (finding.criterion,)
    if finding.check in REVIEW_CHECKS and not finding.rule:  # a model's wording varies between reviews
        return (finding.check, finding.file)
    return (finding.check, finding.rule, finding.file, finding.message)


def replan_or_block(state: RunState, findings: Sequence[Finding], flows: Sequence[str]) -> None:
    """Re-plan `flows` for `findings`, or open a blocker if re-planning is exhausted."""
    if reason := get_replan_stop_reason(state, findings):
        open_blocker(state, reason, findings, flows)
    else:
        start_replan(state, findings, flows)


def open_blocker(state: RunState, reason: str, findings: Sequence[Finding], flows: Sequence[str]) -> None:
    """Open a blocker for `flows` that states `reason` and lists `findings`."""
    text = f"{reason}\n{format_findings(findings)}"
    open_question(
        state,
        QuestionTopic.FIXES_EXHAUSTED,
        text,
        (MANUAL, SKIP, REPLAN, ABORT),
        blocker=True,
        flows=flows,
        findings=findings,
    )


def escalate_findings(state: RunState, findings: Sequence[Finding], flows: Sequence[str] = ()) -> None:
    """Open a blocker for `findings` that only the user can resolve. A fix is offered only for `flows`."""
    text = f"These findings need your decision:\n{format_findings(findings)}"
    fix_options = (FIX,) if flows and state.has_model else ()
    options = (MANUAL, *fix_options, SKIP, REPLAN, ABORT)
    open_question(state, QuestionTopic.ESCALATED, text, options, blocker=True, flows=flows, findings=findings)


def skip_findings(state: RunState, findings: Sequence[Finding]) -> None:
    """Record the checks and criteria of `findings` as skipped by the user."""
    for finding in findings:
        skipped = [get_skip_id(finding)]
        if finding.severity == "critical" and finding.flow in state.flows:  # its tests cannot run
            skipped += state.design.flows[finding.flow].examples
        state.skipped += [check for check in skipped if check not in state.skipped]
