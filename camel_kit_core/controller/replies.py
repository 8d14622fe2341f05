"""The effects of the user's reply to the open question."""

lazy from collections.abc import Callable, Mapping

from attrs import evolve

from camel_kit_core.controller import confirmations, design_stage, execute_stage, failure_policy, verify_stage
from camel_kit_core.controller.pauses import ABORT, cancel_questions, open_question
from camel_kit_core.controller.state import FlowPhase, ManualEditImport, Pause, Step, TaskStatus
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.evidence import UNEXPECTED_FILE, Finding
from camel_kit_core.models import Option
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.run_records import Decision, RevisionPurpose
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.models import Reply
lazy from camel_kit_core.questions import resolve_reply_option

USER_FEEDBACK_RULE = "wish"
CHECK_AGAIN = Option("approve", "I have made my changes; check again")


def handle_reply(state: RunState, question_id: str, reply: Reply) -> None:
    """Apply `reply` to the open question. Raises `Refusal` if that is not `question_id`, or if `reply` is invalid."""
    if state.status != "PAUSED" or state.pauses[0].question.id != question_id:
        raise Refusal(ErrorCode.STALE_QUESTION, "that question is no longer open; see --status")
    pause = state.pauses[0]
    option = resolve_reply_option(pause.question, reply)
    if option is None:
        return
    if (
        option == "revise"
        and not reply.text
        and pause.question.topic not in {QuestionTopic.CRITERIA_CHANGED, QuestionTopic.INVALID_DRAFT}
    ):
        raise Refusal(ErrorCode.INVALID_INPUT, "say what to revise: --answer revise --text '...'")
    state.pauses.pop(0)
    if pause.question.topic == QuestionTopic.WORKER_QUESTION:
        _handle_decision(state, pause, ": ".join(filter(None, (option, reply.text))))
        return
    if pause.question.blocker:  # the user has intervened, so the attempt limits are reset
        state.failed_attempts, state.gap_rounds = {}, 0
        for flow_id in pause.flows:
            state.flows[flow_id].fix_attempts = state.flows[flow_id].fix_attempts[-2:] if option == "manual" else []
    feedback = [_create_feedback_finding(f"The user asks: {reply.text}")] if reply.text else []
    HANDLER_BY_OPTION[option](state, pause, feedback)


def _create_feedback_finding(message: str) -> Finding:
    return Finding("spec", "important", message, rule=USER_FEEDBACK_RULE)


def _handle_decision(state: RunState, pause: Pause, answer: str) -> None:
    """Record `answer` to a worker's question, and have the work redone if the worker assumed another answer."""
    state.decisions.append(Decision(pause.question.text, answer, by_default=False))
    if pause.assumed is None or pause.assumed == answer:
        return
    feedback_findings = [_create_feedback_finding(f"The user has decided: {pause.question.text} {answer}")]
    for flow_id in pause.flows:
        worker_questions = [other for other in state.pauses if other.question.topic == QuestionTopic.WORKER_QUESTION]
        cancel_questions(state, flows=[flow_id])
        state.pauses = worker_questions + [other for other in state.pauses if other not in worker_questions]
        execute_stage.request_fix(state, flow_id, feedback_findings)
    if pause.flows:
        return
    if state.revision:
        state.revision.findings += tuple(feedback_findings)
        if state.kind != "adopt":  # the designer, not a worker who only adds inputs, must act on the answer
            state.revision.recording = None
        if state.revision.proposal:  # it is based on the overruled assumption
            state.revision.proposal = None
            cancel_questions(state, whole_run=True)
    else:
        design_stage.request_revision(state, RevisionPurpose.DESIGN, feedback_findings)


def _handle_approve(state: RunState, pause: Pause, _feedback: list[Finding]) -> None:
    """Apply the approval of `pause`, whose effect depends on its topic."""
    if pause.stops and state.stop_after == pause.stage:
        state.stop_after = None
    match pause.question.topic:
        case QuestionTopic.PLAN_APPROVAL:
            state.approved_design_digest = state.design.digest
        case QuestionTopic.CRITERIA_CHANGED:
            assert state.revision is not None
            assert state.revision.proposal is not None
            state.decisions.append(Decision(pause.question.text, "approved", by_default=False))
            design_stage.accept_design(state, state.revision.proposal)
        case _ if pause.confirmations:
            confirmations.record_confirmation_reply(state, pause.confirmations, is_approved=True)
            _find_confirmations_again(state, pause)
        case QuestionTopic.MANUAL_FIX:
            state.edit_import = ManualEditImport(pause, from_workspace=True, confirmed=True)
        case QuestionTopic.SUGGESTIONS if state.ask == "always":
            execute_stage.request_flow_approval(state, pause.flows[0])


def _handle_keep(state: RunState, pause: Pause, _feedback: list[Finding]) -> None:
    """Decline the confirmations of `pause`, and restore the user's versions of the flow files that they name."""
    confirmations.record_confirmation_reply(state, pause.confirmations, is_approved=False)
    user_versions = {confirmation.path: confirmation.blob_digest for confirmation in pause.confirmations}
    for flow_id, flow in state.flows.items():
        if restored := {path: user_versions[path] for path in flow.files if path in user_versions}:
            flow.fallback = None
            state.manual_edits |= restored
            execute_stage.update_flow_files(state, flow_id, restored)
    _find_confirmations_again(state, pause)


def _find_confirmations_again(state: RunState, pause: Pause) -> None:
    """Parse the design again, so that a file that has changed since `pause` causes a new question.

    Any other job that needed a confirmation is repeated without a change of step.
    """
    if pause.question.topic == QuestionTopic.DESIGN_CONFIRMATION:
        state.set_step(Step.PARSE_DRAFT)


def _handle_revise(state: RunState, pause: Pause, feedback: list[Finding]) -> None:
    """Send `feedback` to a fixer if `pause` concerns a flow, and otherwise to the design's worker."""
    if pause.flows:
        execute_stage.request_fix(state, pause.flows[0], feedback)
    elif state.revision:
        state.revision.findings += tuple(feedback)
        state.revision.attempts, state.revision.proposal = 0, None
    else:
        design_stage.request_revision(state, RevisionPurpose.DESIGN, feedback)


def _handle_fix(state: RunState, pause: Pause, feedback: list[Finding]) -> None:
    """Send the findings of `pause`, and `feedback`, to the worker or job that can fix them."""
    match pause.question.topic:
        case QuestionTopic.INVALID_DRAFT:
            _handle_revise(state, pause, feedback)
        case QuestionTopic.PLAN_GAPS:
            design_stage.request_gap_revision(state, [*pause.findings, *feedback])
        case QuestionTopic.SUGGESTIONS:
            for flow_id in pause.flows:
                execute_stage.request_suggestion_fix(state, flow_id)
        case QuestionTopic.RELEASE_GATE_FAILED if any(finding.rule == UNEXPECTED_FILE for finding in pause.findings):
            state.edit_import = ManualEditImport(pause, from_workspace=False, confirmed=True)
        case _:
            by_flow = {flow_id: list(state.flows[flow_id].findings or pause.findings) for flow_id in pause.flows}
            for flow_id, findings in (by_flow or verify_stage.assign_findings_to_flows(state, pause.findings)).items():
                execute_stage.request_fix(state, flow_id, findings + feedback)


def _handle_manual(state: RunState, pause: Pause, _feedback: list[Finding]) -> None:
    if pause.confirmations:
        _find_confirmations_again(state, pause)
    elif pause.flows:  # the user may have edited the files already
        state.edit_import = ManualEditImport(pause, from_workspace=True, confirmed=False)
    else:
        _wait_for_edits(state, pause)


def _wait_for_edits(state: RunState, pause: Pause) -> None:
    """Replace `pause` with a question that waits for the user to edit the files."""
    flows = pause.flows or tuple(dict.fromkeys(finding.flow for finding in pause.findings if finding.flow))
    open_question(
        state, QuestionTopic.MANUAL_FIX, pause.question.text, (CHECK_AGAIN, ABORT), flows=flows, findings=pause.findings
    )
    state.pauses.insert(0, evolve(state.pauses.pop(), stage=pause.stage))


def handle_imported_edits(state: RunState, files: Mapping[str, str]) -> None:
    """Apply the user's edited `files`, digests by path, to their flows, and check those flows again."""
    edit_import, state.edit_import = state.edit_import, None
    assert edit_import is not None
    state.epoch += 1
    edits = {
        flow_id: changed_files
        for flow_id, flow in state.flows.items()
        if (changed_files := {path: files[path] for path in state.design.flows[flow_id].files if path in files})
        and any(flow.files.get(path) != digest for path, digest in changed_files.items())
    }
    if edit_import.pause and not edit_import.confirmed and not edits:
        _wait_for_edits(state, edit_import.pause)
        return
    cancel_questions(state, flows=edits)
    for flow_id, changed_files in edits.items():
        flow = state.flows[flow_id]
        flow.fallback = None
        state.manual_edits |= {path: digest for path, digest in changed_files.items() if flow.files.get(path) != digest}
        execute_stage.update_flow_files(state, flow_id, changed_files)
    _recheck_blocked_flows(state, edit_import.pause.flows if edit_import.pause else ())


def _recheck_blocked_flows(state: RunState, flows: tuple[str, ...]) -> None:
    for flow_id in flows:
        if flow_id in state.flows and state.flows[flow_id].phase == FlowPhase.BLOCKED:
            execute_stage.recheck_flow(state, flow_id)


def _handle_skip(state: RunState, pause: Pause, _feedback: list[Finding]) -> None:
    failure_policy.skip_findings(state, pause.findings)
    state.epoch += 1
    _recheck_blocked_flows(state, pause.flows)


def _handle_replan(state: RunState, pause: Pause, feedback: list[Finding]) -> None:
    state.replans = []
    design_stage.start_replan(state, [*pause.findings, *feedback], pause.flows)


def mark_aborted(state: RunState, reason: str = "Aborted.") -> None:
    """End the run with the message `reason`, and fail its pending tasks."""
    state.status, state.message, state.pauses, state.waiting = "ABORTED", reason, [], False
    for task in state.pending_tasks:
        task.status = TaskStatus.FAILED


HANDLER_BY_OPTION: dict[str, Callable[[RunState, Pause, list[Finding]], None]] = {
    "approve": _handle_approve,
    "keep": _handle_keep,
    "revise": _handle_revise,
    "fix": _handle_fix,
    "manual": _handle_manual,
    "skip": _handle_skip,
    "replan": _handle_replan,
    "abort": lambda state, _pause, _feedback: mark_aborted(state),
}
