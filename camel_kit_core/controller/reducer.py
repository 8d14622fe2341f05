"""The controller's entry point."""

import pickle

from camel_kit_core.controller import (
    added_examples,
    confirmations,
    design_stage,
    events,
    execute_stage,
    input_edits,
    job_results,
    mutation,
    recording,
    recovery,
    replies,
    submissions,
    tracing,
    verify_stage,
)
from camel_kit_core.controller.effects import Effects, Job, compute_effects
from camel_kit_core.controller.state import Step, TaskStatus
from camel_kit_core.core_settings import BUDGET_COST, BUDGET_TOKENS
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.questions import QuestionTopic
lazy from camel_kit_core.controller.state import RunState


def reduce_state(before: RunState, event: events.Event) -> tuple[RunState, Effects]:
    """Return the state after `event`, and its effects, without modifying `before`.

    Raises `Refusal` if `event` is not valid in `before`.
    """
    if before.has_ended:
        _validate_event_after_end(before, event)
        return before, Effects()
    state: RunState = pickle.loads(pickle.dumps(before))  # a deep copy, ten times as fast as `deepcopy`
    if isinstance(event, events.JobCompleted):
        _apply_job_result(state, event.job, event.result)
    else:
        _apply_event(state, event)
    if not state.has_ended:
        _advance_state(state)
    effects = compute_effects(state)
    if not state.has_ended:
        is_idle = effects.job is None and not state.pending_tasks
        state.status = "FAILED" if state.failure else "PAUSED" if state.pauses and is_idle else "RUNNING"
    return state, effects


def _validate_event_after_end(state: RunState, event: events.Event) -> None:
    """Raise `Refusal` if `event` tries to continue the ended run `state`. Any other event is ignored."""
    if state.status == "ABORTED" and isinstance(
        event, events.ResultSubmitted | events.RunResumed | events.QuestionAnswered
    ):
        raise Refusal(ErrorCode.RUN_ABORTED, f"run {state.id} was aborted; start a new one with `camel-kit ship`")
    if isinstance(event, events.ResultSubmitted):
        submissions.validate_submission(state, event.result, event.now)


def _apply_event(state: RunState, event: events.Event) -> None:  # noqa: C901 - one flat case for each event
    """Apply `event`, which is not a `JobCompleted`, to `state`."""
    match event:
        case events.TasksIssued(tasks):
            state.tasks += tasks
        case events.ResultSubmitted():
            submissions.handle_submission(state, event)
        case events.WorkerFailed(task_id, reason, usage):
            task = state.find_task(task_id)
            assert task is not None
            task.usage = usage
            if task.status == TaskStatus.PENDING:
                task.status = TaskStatus.FAILED
                if tracing.is_tracing_request(state, task):
                    tracing.discard_revision(state)
                elif recording.is_flow_input_request(task):
                    recording.handle_flow_inputs(state, task.flow, "")
                elif not mutation.is_example_request(task):
                    state.set_failure(f"The {task.role} of task {task_id} failed: {reason}")
        case events.WorkersLost():
            state.invalidate_tasks("", *state.flows)
        case events.QuestionAnswered(question_id, reply):
            replies.handle_reply(state, question_id, reply)
        case events.QuestionShown(question_id):
            state.shown_question_id = question_id
        case events.RunResumed():
            recovery.handle_resume(state, event)
        case events.RunReconfigured(values, stop_after, host_version):
            state.values = dict(state.settings.merge_layer(values).values)
            state.stop_after = stop_after or state.stop_after
            state.host_version = host_version or state.host_version
        case events.RequirementsEdited():
            input_edits.handle_requirements_edit(state, event)
        case events.DesignEdited():
            input_edits.handle_design_edit(state, event)
        case events.PreviousDesignEdited():
            input_edits.handle_previous_design_edit(state, event)
        case events.FlowFilesEdited():
            input_edits.handle_flow_file_edit(state)
        case events.RunAborted(reason):
            replies.mark_aborted(state, reason)
        case events.RunFailed(reason, error_code):
            state.set_failure(reason, error_code)
            state.waiting = False
        case events.SlotWaitChanged(waiting):
            state.waiting = waiting


def _apply_job_result(state: RunState, job: Job, result: job_results.JobResult) -> None:
    """Apply the `result` of `job` to `state`, unless the run has changed since `job` started."""
    if isinstance(result, job_results.FlowsChecked):  # validated against each flow's revision
        if state.step == Step.EXECUTE:
            execute_stage.handle_check_result(state, job, result.evidence_by_flow)
        return
    if isinstance(result, job_results.MutantsTested):
        mutation.store_records(state, result.records)
        return
    # A write is recorded even if its job is outdated, or the file would look like an edit by the user.
    if (
        isinstance(result, job_results.DocumentWritten)
        and job.document == "design"
        and result.digest != state.input_digests.get(DESIGN_FILE)
    ):
        state.input_digests[DESIGN_FILE] = state.written_design_digest = result.digest
    if job == compute_effects(state).job:
        _apply_current_job_result(state, job, result)


def _apply_current_job_result(state: RunState, job: Job, result: job_results.JobResult) -> None:  # noqa: C901 - one flat case for each result
    """Apply the `result` of `job`, which is the job that `state` is waiting for."""
    match result:
        case job_results.ConfirmationRequired(unconfirmed):
            confirmations.request_confirmation(state, QuestionTopic.OVERWRITE_CONFIRMATION, unconfirmed)
        case job_results.WorkspacePrepared() if state.adoption:
            recording.start_recording(state, state.previous_design_digest)
        case job_results.WorkspacePrepared() if state.migration_source:
            recording.start_recording(state, "")
        case job_results.WorkspacePrepared() if state.revision:
            state.set_step(Step.PARSE_DRAFT if state.revision.draft_digest else Step.DRAFT)
        case job_results.DraftParsed(summary):
            design_stage.handle_parsed_draft(state, summary)
        case job_results.DraftRejected(errors):
            design_stage.reject_draft(state, errors)
        case job_results.ExamplesRecorded(stop_reason=stop_reason) if stop_reason:
            replies.mark_aborted(state, stop_reason)
        case job_results.ExamplesRecorded(errors=errors) if errors:
            design_stage.reject_draft(state, errors)
        case job_results.ExamplesRecorded():
            recording.handle_recorded_examples(state, result)
        case job_results.DocumentWritten():
            state.pending_documents.remove(job.document)
        case job_results.EditsImported(file_digests):
            replies.handle_imported_edits(state, file_digests)
        case job_results.ProbeCompleted(evidence):
            execute_stage.handle_probe_result(state, evidence)
        case job_results.DesignExtended(extended_summary):
            added_examples.handle_extended_design(state, extended_summary)
        case job_results.VerificationCompleted(evidence):
            verify_stage.handle_verification_result(state, evidence)
        case job_results.ReleaseGateCompleted(evidence, file_digests):
            verify_stage.handle_release_gate_result(state, evidence, file_digests)
        case job_results.PublicationFailed(findings):
            verify_stage.handle_publication_failure(state, findings)
        case job_results.FilesPublished():
            state.set_step(Step.DELIVER)
        case job_results.RunDelivered(message_lines):
            verify_stage.handle_delivery(state, message_lines)


def _advance_state(state: RunState) -> None:
    """Make the transitions that need no job or task, and fail the run if it exceeds a budget."""
    if state.step == Step.PLAN and not state.pauses and not state.edit_import:
        design_stage.advance_plan(state)
    if state.step == Step.EXECUTE and not state.pauses and not state.edit_import:
        execute_stage.finish_stage_if_done(state)
    usage, cost_limit, token_limit = state.usage, state.get_setting(BUDGET_COST), state.get_setting(BUDGET_TOKENS)
    tokens = usage.input_tokens + usage.output_tokens
    if cost_limit and usage.cost > cost_limit:
        state.set_failure(
            f"The budget is spent: ${usage.cost:.2f} of ${cost_limit:.2f}. Raise {BUDGET_COST.key} to continue."
        )
    elif token_limit and tokens > token_limit:
        state.set_failure(
            f"The budget is spent: {tokens} of {token_limit} tokens. Raise {BUDGET_TOKENS.key} to continue."
        )
