"""Recovery on `--resume` from a failure, an expired deadline or damaged files."""

from camel_kit_core.controller import execute_stage, mutation, tracing
from camel_kit_core.controller.pauses import cancel_questions
from camel_kit_core.controller.state import FlowPhase, FlowState, ManualEditImport, Step, TaskStatus
lazy from camel_kit_core.controller.events import RunResumed
lazy from camel_kit_core.controller.state import RunState


def handle_resume(state: RunState, event: RunResumed) -> None:
    """Clear a failure, or else fail the run if `event` reveals damaged files or expired tasks."""
    is_retry = bool(state.failure)
    state.set_failure("")
    expired_tasks = [
        task for task in state.pending_tasks if event.now > task.deadline and state.backend_kind == "native"
    ]
    for task in expired_tasks:
        task.status = TaskStatus.EXPIRED
    expired_tasks = [task for task in expired_tasks if not mutation.is_example_request(task)]
    if any(tracing.is_tracing_request(state, task) for task in expired_tasks):
        tracing.discard_revision(state)
        expired_tasks = []
    if event.damaged_digests:
        _discard_damaged_data(state, event.damaged_digests)
    if is_retry:
        _prepare_retry(state)
    elif event.damaged_digests:
        state.set_failure("Stored evidence failed its digest, and was set aside. Resume to do that work again.")
    elif expired_tasks:
        state.set_failure(f"No answer came for {', '.join(task.id for task in expired_tasks)} by the deadline.")


def _prepare_retry(state: RunState) -> None:
    """In a run with no model, import the user's edits and check again whatever was waiting for a model."""
    if not state.has_model and state.design_summary:  # with no model, only the user's edits can change the result
        state.edit_import = ManualEditImport(None, from_workspace=True, confirmed=True)
        for flow_id, flow in state.flows.items():
            if flow.phase == FlowPhase.FIX:
                execute_stage.recheck_flow(state, flow_id)
        if state.step == Step.DRAFT:
            state.revision, state.replans, state.gap_rounds = None, [], 0
            state.set_step(Step.PLAN)
            for flow_id, flow in state.flows.items():
                if flow.phase == FlowPhase.BLOCKED:
                    execute_stage.recheck_flow(state, flow_id)


def _discard_damaged_data(state: RunState, damaged_digests: frozenset[str]) -> None:
    """Remove each reference to `damaged_digests` from `state`, so that the work is repeated."""
    for task in state.tasks:
        if task.status in {TaskStatus.PENDING, TaskStatus.ACCEPTED} and damaged_digests & {
            task.brief_digest,
            task.result_digest,
        }:
            task.status = TaskStatus.FAILED
    for flow_id, flow in state.flows.items():
        if damaged_digests & {*flow.files.values(), *(flow.fallback or {}).values()}:
            cancel_questions(state, flows=[flow_id])
            execute_stage.recheck_flow(state, flow_id)
            state.flows[flow_id] = FlowState(FlowPhase.IMPLEMENT, revision=state.epoch)
    if state.revision and damaged_digests.intersection(state.revision.recording_digests):
        state.revision.recording = None
        state.set_step(Step.PARSE_DRAFT if state.revision.draft_digest else Step.PREPARE)
    if state.revision and state.revision.draft_digest in damaged_digests:
        state.revision.draft_digest, state.revision.errors = "", ()
        state.set_step(Step.DRAFT)
    state.manual_edits = {path: digest for path, digest in state.manual_edits.items() if digest not in damaged_digests}
    if state.requirements_digest in damaged_digests:
        state.requirements_digest = ""
    if state.previous_design_digest in damaged_digests:
        state.previous_design_digest = ""
