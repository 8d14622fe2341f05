"""The recording of a draft's examples on the unchanged project, with a worker's inputs for the steps not reached."""

from camel_kit_core.controller.state import Step
from camel_kit_core.run_records import RecordingProgress
lazy from camel_kit_core.controller.job_results import ExamplesRecorded
lazy from camel_kit_core.controller.state import RunState, TaskRecord
lazy from camel_kit_core.run_records import DesignRevision

MAX_WORKER_ROUNDS = 2


def start_recording(state: RunState, design_digest: str) -> None:
    """Record the whole design that has `design_digest`, which is empty if there is no design yet."""
    assert state.revision is not None
    state.revision.recording = RecordingProgress(design_digest)
    state.set_step(Step.RECORD)


def is_recorded(revision: DesignRevision) -> bool:
    """Return whether the draft of `revision` is the result of a recording."""
    return revision.recording is not None and revision.recording.design_digest == revision.draft_digest


def is_waiting_for_inputs(state: RunState) -> bool:
    return bool(state.revision and state.revision.recording and state.revision.recording.needed_inputs)


def can_ask_worker(state: RunState) -> bool:
    """Return whether a worker may be asked for inputs after the current round."""
    return state.has_model and _get_progress(state).round_count < MAX_WORKER_ROUNDS


def handle_recorded_examples(state: RunState, result: ExamplesRecorded) -> None:
    """Ask a worker for the inputs that `result` needs, or else make its design the draft."""
    assert state.revision is not None
    round_count = _get_progress(state).round_count + 1
    state.revision.recording = RecordingProgress(
        result.design_digest,
        round_count,
        result.needed_inputs,
        notes=result.notes,
        has_task_per_flow=result.has_task_per_flow,
    )
    if result.needed_inputs:
        state.set_step(Step.DRAFT)
    else:
        state.revision.draft_digest = result.design_digest
        state.set_step(Step.PARSE_DRAFT)


def handle_inputs(state: RunState, inputs_digest: str) -> None:
    """Start a further round with the worker's answer that has `inputs_digest`."""
    _get_progress(state).inputs_digest = inputs_digest
    state.set_step(Step.RECORD)


def list_flows_waiting_for_inputs(state: RunState) -> list[str]:
    """Return the flows whose own worker has not given its inputs yet."""
    if not is_waiting_for_inputs(state) or not _get_progress(state).has_task_per_flow:
        return []
    progress = _get_progress(state)
    flow_ids = dict.fromkeys(finding.flow for finding in progress.needed_inputs)
    return [flow_id for flow_id in flow_ids if flow_id not in progress.flow_input_digests]


def is_flow_input_request(task: TaskRecord) -> bool:
    """Return whether `task` asks for the inputs of one flow."""
    return task.role == "designer" and bool(task.flow)


def handle_flow_inputs(state: RunState, flow_id: str, inputs_digest: str) -> None:
    """Store the answer for `flow_id`, which is empty if there is none. The last answer starts a further round."""
    if flow_id in list_flows_waiting_for_inputs(state):
        _get_progress(state).flow_input_digests[flow_id] = inputs_digest
        if not list_flows_waiting_for_inputs(state):
            state.set_step(Step.RECORD)


def _get_progress(state: RunState) -> RecordingProgress:
    assert state.revision is not None
    assert state.revision.recording is not None
    return state.revision.recording
