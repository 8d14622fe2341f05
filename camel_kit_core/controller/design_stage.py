"""The brainstorm and plan stages: from a worker's draft to a design that may be executed."""

lazy from collections.abc import Sequence

from camel_kit_core.controller import recording, tracing
from camel_kit_core.controller.confirmations import find_unconfirmed, request_confirmation
from camel_kit_core.controller.pauses import (
    ABORT,
    APPROVE,
    FIX,
    MANUAL,
    REVISE,
    cancel_questions,
    end_stage,
    format_findings,
    open_question,
)
from camel_kit_core.controller.state import FlowPhase, FlowState, Step
from camel_kit_core.core_settings import APPROVAL_REQUIRED, PLAN_REVIEW_ROUNDS
from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS
from camel_kit_core.evidence import TRACING_CHECK, Finding
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.run_records import Decision, DesignRevision, Replan, RevisionPurpose
from camel_kit_core.util.plurals import format_count
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.design_summary import DesignSummary, FlowSummary

MAX_FIX_ATTEMPTS = 3
MAX_REPLANS = 3
DELIVERY_BY_STRENGTH = ("at-most-once", "", "at-least-once", "exactly-once")
DESIGN_FAULT_RULE = "design-fault"


def request_revision(
    state: RunState, purpose: RevisionPurpose, findings: Sequence[Finding] = (), flows: Sequence[str] = ()
) -> None:
    """Request a new draft for `purpose` that addresses `findings`. Non-empty `flows` limits what it may change."""
    state.invalidate_tasks("")
    cancel_questions(state, whole_run=True)
    state.revision = DesignRevision(purpose, tuple(findings), tuple(flows))
    state.set_step(Step.DRAFT)


def handle_parsed_draft(state: RunState, summary: DesignSummary) -> None:
    """Accept the draft that parsed to `summary`, record it, reject it, or ask the user to approve its changes."""
    revision = state.revision
    assert revision is not None
    is_tracing = tracing.is_tracing_revision(state)
    if is_tracing and summary.digest == state.design.digest:
        tracing.discard_revision(state)
    elif out_of_scope := _find_out_of_scope_changes(state, revision, summary):
        reject_draft(state, out_of_scope)
    elif (summary.needs_recording or state.kind == "debug") and not recording.is_recorded(revision):
        recording.start_recording(state, summary.digest)
    elif unconfirmed := find_unconfirmed(state, summary.confirmations):
        revision.proposal = summary
        state.set_step(Step.DRAFT)
        request_confirmation(state, QuestionTopic.DESIGN_CONFIRMATION, unconfirmed)
    elif not (changed_criteria := _find_changed_criteria(state, revision, summary)):
        accept_design(state, summary)
    elif (is_tracing and not summary.requirement_changes) or (
        state.ask == "never" and revision.purpose != RevisionPurpose.REPLAN and not revision.attempts
    ):
        reject_draft(state, changed_criteria)
    else:
        revision.proposal, revision.errors = summary, tuple(changed_criteria)
        state.set_step(Step.DRAFT)
        text = f"The planner's design changes what the run must prove:\n{format_findings(changed_criteria)}"
        open_question(
            state, QuestionTopic.CRITERIA_CHANGED, text, (APPROVE, REVISE, ABORT), blocker=state.ask == "never"
        )


def reject_draft(state: RunState, errors: Sequence[Finding]) -> None:
    """Return the draft to its worker with `errors`, or open a blocker after `MAX_FIX_ATTEMPTS` rejections.

    A tracing revision is discarded instead of opening a blocker, and also when it repeats its errors.
    """
    revision = state.revision
    assert revision is not None
    if tracing.is_tracing_revision(state) and (
        revision.attempts >= MAX_FIX_ATTEMPTS or revision.errors == tuple(errors)
    ):
        tracing.discard_revision(state)
        return
    revision.errors, revision.recording = tuple(errors), None
    revision.attempts += 1
    state.set_step(Step.DRAFT)
    if revision.attempts > MAX_FIX_ATTEMPTS:
        text = f"Auto-fix exhausted ({MAX_FIX_ATTEMPTS} rounds) for: the design\n{format_findings(errors)}"
        open_question(state, QuestionTopic.INVALID_DRAFT, text, (FIX, REVISE, ABORT), blocker=True)


def _find_out_of_scope_changes(state: RunState, revision: DesignRevision, summary: DesignSummary) -> list[Finding]:
    """Return a finding for each flow that `summary` changes although `revision.flows` excludes it."""
    if not revision.flows:
        return []
    return [
        Finding("design", "important", f"flow {flow_id} is not part of this re-plan", fix="leave its section out")
        for flow_id, flow in state.design.flows.items()
        if flow_id not in revision.flows
        and flow_id in summary.flows
        and summary.flows[flow_id].section_digest != flow.section_digest
    ]


def _find_changed_criteria(state: RunState, revision: DesignRevision, summary: DesignSummary) -> list[Finding]:
    """Return a finding for each example and requirement that `summary` changes, and each delivery that it weakens.

    There is none if `revision` permits such changes.
    """
    # A plan review may change a designer's examples, since it compares them with the requirements, but not the user's.
    if revision.purpose == RevisionPurpose.DESIGN or (
        revision.purpose == RevisionPurpose.CRITIQUE and not state.design_was_given
    ):
        return list(summary.requirement_changes)
    new_examples = summary.examples
    return [*summary.requirement_changes, *_find_weakened_deliveries(state.design, summary)] + [
        Finding(
            "design", "important", "the example was changed or removed", criterion=criterion_id, fix="keep it as it was"
        )
        for criterion_id, digest in state.design.examples.items()
        if new_examples.get(criterion_id) != digest
    ]


def _find_weakened_deliveries(accepted: DesignSummary, summary: DesignSummary) -> list[Finding]:
    """Return a finding for each flow whose guarantee is weaker in `summary` than in `accepted`."""
    return [
        Finding(
            "design",
            "important",
            f"its delivery was weakened from {flow.delivery or 'unstated'} to {new_flow.delivery or 'unstated'}",
            flow=flow_id,
            fix="keep it as it was",
        )
        for flow_id, flow in accepted.flows.items()
        if (new_flow := summary.flows.get(flow_id))
        and DELIVERY_BY_STRENGTH.index(new_flow.delivery) < DELIVERY_BY_STRENGTH.index(flow.delivery)
    ]


def accept_design(state: RunState, summary: DesignSummary, *, needs_approval: bool = False) -> None:
    """Make `summary` the accepted design, and reset only the flows that it changes.

    `needs_approval` asks for approval of the design at every oversight level, as recording does except at `never`.
    """
    revision, old_summary = state.revision, state.design_summary
    is_first = old_summary is None or (revision is not None and revision.purpose == RevisionPurpose.DESIGN)
    notes = revision.recording.notes if revision and revision.recording else ()
    needs_approval = needs_approval or (bool(notes) and state.ask != "never")
    state.recording_notes = notes or state.recording_notes
    if revision:
        tracing.record_progress(state, revision, summary)
    state.design_summary, state.revision, state.evidence = summary, None, None
    state.title = state.title or summary.title
    old_flows = old_summary.flows if old_summary else {}
    changed_flow_ids = [
        flow_id
        for flow_id in old_flows
        if flow_id not in summary.flows or summary.flows[flow_id].digest != old_flows[flow_id].digest
    ]
    state.invalidate_tasks("", *changed_flow_ids)
    cancel_questions(state, flows=changed_flow_ids, whole_run=True)
    state.flows = {
        flow_id: state.flows[flow_id]
        if flow_id in old_flows and flow_id not in changed_flow_ids
        else create_flow_state(state, flow)
        for flow_id, flow in summary.flows.items()
    }
    questioned_flow_ids = {flow_id for pause in state.pauses for flow_id in pause.flows}
    for flow_id, flow_state in state.flows.items():
        if (
            flow_state.phase == FlowPhase.BLOCKED and flow_id not in questioned_flow_ids
        ):  # it was waiting for this design
            flow_state.phase, flow_state.fix_attempts = FlowPhase.INSPECT, []
    state.skipped = [check for check in state.skipped if check.partition("/")[0] not in changed_flow_ids]
    state.queue_document("design")
    state.set_step(Step.PLAN)
    if needs_approval or (is_first and state.start_from == "brainstorm"):
        counts = f"{format_count(len(summary.flows), 'flow')}, {format_count(len(summary.examples), 'example')}"
        text = "\n".join([f"The design is complete: {DESIGN_FILE}, {counts}.", *notes])
        should_ask = needs_approval or state.ask == "always"
        end_stage(state, "brainstorm", QuestionTopic.DESIGN_APPROVAL, text, (APPROVE, REVISE, ABORT), ask=should_ask)


def create_flow_state(state: RunState, flow: FlowSummary) -> FlowState:
    """Return the initial state of `flow`, whose phase depends on which of its files already exist."""
    files = flow.existing_file_digests | flow.derived
    if len(flow.existing_file_digests) == len(flow.files) and state.start_from == "verify" and not state.flows:
        return FlowState(
            FlowPhase.DONE, dict(flow.existing_file_digests), revision=state.epoch, suggestions_settled=True
        )
    needs_rewriting = flow.outdated and state.has_model and not flow.derived
    is_ready = len(files) == len(flow.files) and not needs_rewriting
    return FlowState(FlowPhase.INSPECT if is_ready else FlowPhase.IMPLEMENT, files, revision=state.epoch)


def advance_plan(state: RunState) -> None:
    """Advance the plan stage by one step: fill gaps, then review the plan, then ask for approval."""
    if state.start_from == "verify" and not state.replans:
        state.set_step(Step.EXECUTE)
        return
    state.queue_document("plan")
    tracing_gaps = tracing.list_requestable_gaps(state)
    if gaps := [gap for gap in state.design.gaps if gap.blocks and gap.check != TRACING_CHECK]:
        _handle_gaps(state, gaps + tracing_gaps)
    elif tracing_gaps:
        request_gap_revision(state, tracing_gaps)
    elif (
        state.critiques < state.get_setting(PLAN_REVIEW_ROUNDS)
        and state.start_from != "execute"
        and state.kind not in {"adopt", "migrate"}
    ):
        state.set_step(Step.CRITIQUE)
    else:
        state.set_step(Step.PROBE)
        needs_approval = state.get_setting(APPROVAL_REQUIRED) and state.approved_design_digest != state.design.digest
        text = f"The plan is complete: {DOCUMENTS['plan']}.{' Approve its execution?' if needs_approval else ''}"
        topic = QuestionTopic.PLAN_APPROVAL if needs_approval else QuestionTopic.PLAN_COMPLETED
        end_stage(state, "plan", topic, text, (APPROVE, REVISE, ABORT), ask=needs_approval)


def _handle_gaps(state: RunState, gaps: Sequence[Finding]) -> None:
    """Have the planner fill `gaps`, or ask the user, depending on the oversight level and the attempts so far."""
    if state.gap_rounds >= MAX_FIX_ATTEMPTS:
        text = f"Auto-fix exhausted ({MAX_FIX_ATTEMPTS} rounds) for: gaps in the plan\n{format_findings(gaps)}"
        open_question(state, QuestionTopic.PLAN_GAPS, text, (FIX, MANUAL, ABORT), blocker=True, findings=gaps)
    elif state.ask == "never":
        state.decisions += [
            Decision(f"Gap in the plan: {gap.message}", "filled by the planner", by_default=True)
            for gap in gaps
            if gap.check != TRACING_CHECK  # it may remain
        ]
        request_gap_revision(state, gaps)
    else:
        open_question(
            state,
            QuestionTopic.PLAN_GAPS,
            f"The plan has gaps:\n{format_findings(gaps)}",
            (FIX, MANUAL, ABORT),
            findings=gaps,
        )


def request_gap_revision(state: RunState, findings: Sequence[Finding]) -> None:
    state.gap_rounds += 1
    request_revision(state, RevisionPurpose.GAPS, findings)


def handle_critique(state: RunState, findings: Sequence[Finding]) -> None:
    """Request a revision if the plan review's `findings` block, and otherwise end the review rounds."""
    if any(finding.blocks for finding in findings):
        state.critiques += 1
        request_revision(state, RevisionPurpose.CRITIQUE, findings)
    else:
        state.critiques = state.get_setting(PLAN_REVIEW_ROUNDS)
        state.set_step(Step.PLAN)


def get_replan_stop_reason(state: RunState, findings: Sequence[Finding]) -> str:
    """Return why no re-plan may start for `findings`, with the earlier re-plans, or "" if one may."""
    if state.revision and state.revision.purpose == RevisionPurpose.REPLAN:
        return ""
    tried_classes = {error_class for replan in state.replans for error_class in replan.classes}
    if recurring_classes := sorted(tried_classes.intersection(_list_replan_classes(findings))):
        reason = f"Re-planning stopped: {', '.join(recurring_classes)} came back"
    elif len(state.replans) >= MAX_REPLANS:
        reason = f"Re-planning exhausted ({MAX_REPLANS} rounds)"
    else:
        return ""
    history_lines = (f"Re-plan {number}: {replan.cause}" for number, replan in enumerate(state.replans, 1))
    return "\n".join([f"{reason}.", *history_lines])


def start_replan(state: RunState, findings: Sequence[Finding], flows: Sequence[str]) -> None:
    """Record a re-plan for `findings`, and request a draft that changes only `flows` and those that they call."""
    flows = [*flows, *(callee_id for flow_id in flows for callee_id in state.design.get_downstream_flow_ids(flow_id))]
    if state.revision and state.revision.purpose == RevisionPurpose.REPLAN:  # merge into the re-plan in progress
        del state.replans[-1:]
        findings, flows = (*state.revision.findings, *findings), (*state.revision.flows, *flows)
    state.replans.append(Replan(_list_replan_classes(findings), findings[0].message))
    request_revision(state, RevisionPurpose.REPLAN, findings, list(dict.fromkeys(flows)))


def _list_replan_classes(findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return the classes by which a later re-plan is recognised as a recurrence of the one for `findings`.

    A fixer's objection has no class of its own. The failures that it explains identify it, each with its location.
    """
    disputed_flow_ids = {finding.flow for finding in findings if finding.rule == DESIGN_FAULT_RULE}
    classes = {
        f"{get_error_class(finding)} in {finding.criterion or finding.flow}"
        if finding.flow in disputed_flow_ids
        else get_error_class(finding)
        for finding in findings
        if finding.rule != DESIGN_FAULT_RULE
    }
    return tuple(sorted(classes))


def get_error_class(finding: Finding) -> str:
    return finding.rule or finding.check
