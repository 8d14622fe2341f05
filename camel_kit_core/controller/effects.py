"""The next work of a run. Effects depend only on the state, so they can be computed again after a kill."""

from enum import StrEnum

from attrs import field, frozen

from camel_kit_core.controller import in_place, mutation, recording
from camel_kit_core.controller.confirmations import is_waiting_to_overwrite
from camel_kit_core.controller.state import FlowPhase, Step
from camel_kit_core.models import ReadyTask, Role
lazy from camel_kit_core.controller.state import RunState


class JobKind(StrEnum):
    """A kind of job. One that carries out a `Step` has that step's value."""

    PREPARE = "prepare"
    PARSE_DRAFT = "read"
    RECORD = "record"
    WRITE_DOCUMENT = "write"
    IMPORT_EDITS = "adopt"
    PROBE = "probe"
    INSPECT = "inspect"
    TEST = "test"
    MUTATE = "mutate"
    ADD_EXAMPLES = "add-examples"
    VERIFY = "verify"
    RELEASE_GATE = "stamp"
    PUBLISH = "publish"
    DELIVER = "deliver"


SLOW_JOBS = frozenset(
    {JobKind.RECORD, JobKind.PROBE, JobKind.TEST, JobKind.MUTATE, JobKind.VERIFY, JobKind.RELEASE_GATE, JobKind.DELIVER}
)
ROLE_BY_PHASE: frozendict[FlowPhase, Role] = frozendict(
    {FlowPhase.IMPLEMENT: "implementer", FlowPhase.REVIEW: "reviewer", FlowPhase.FIX: "fixer"}
)


@frozen
class Job:
    """Work that code does, as opposed to a task for a model."""

    kind: JobKind
    epoch: int
    flows: dict[str, int] = field(factory=dict)  # the revision to check, by flow id
    document: str = ""


@frozen
class Effects:
    job: Job | None = None
    tasks: tuple[ReadyTask, ...] = ()


def compute_effects(state: RunState) -> Effects:
    """Return the job to run and the tasks to issue in `state`."""
    if state.has_ended:
        return Effects()
    if is_waiting_to_overwrite(state):
        return Effects()
    if state.pending_documents and not state.failure:
        return Effects(Job(JobKind.WRITE_DOCUMENT, state.epoch, document=state.pending_documents[0]))
    return Effects() if state.failure else Effects(_select_job(state), _select_ready_tasks(state))


def _select_job(state: RunState) -> Job | None:
    """Return the job of the current step, if it has one that may run now. An import of edits has priority."""
    if state.edit_import:
        return Job(JobKind.IMPORT_EDITS, state.epoch)
    match state.step:
        case Step.EXECUTE:
            return _select_flow_job(state) or _select_mutation_job(state)
        case Step.PARSE_DRAFT | Step.RECORD:  # also while a question is open, so that the user can read the design
            return Job(JobKind(state.step), state.epoch)
        case Step.PREPARE | Step.PROBE | Step.VERIFY | Step.RELEASE_GATE | Step.PUBLISH | Step.DELIVER if (
            not state.pauses
        ):
            return Job(JobKind(state.step), state.epoch)
    return None


def _select_flow_job(state: RunState) -> Job | None:
    """Return the static checks of the flows that await them, or else the tests of the flows that are ready."""
    waiting_ids = in_place.list_waiting_flows(state)
    flows = {flow_id: flow for flow_id, flow in state.flows.items() if flow_id not in waiting_ids}
    if to_inspect := {flow_id: flow.revision for flow_id, flow in flows.items() if flow.phase == FlowPhase.INSPECT}:
        return Job(JobKind.INSPECT, state.epoch, to_inspect)
    to_test = {
        flow_id: flow.revision
        for flow_id, flow in flows.items()
        if flow.phase == FlowPhase.TEST
        and all(
            _is_callee_ready(state, callee_id, flow_id) for callee_id in state.design.get_downstream_flow_ids(flow_id)
        )
    }
    return Job(JobKind.TEST, state.epoch, to_test) if to_test else None


def _select_mutation_job(state: RunState) -> Job | None:
    if state.mutation.answer_digest:
        return Job(JobKind.ADD_EXAMPLES, state.epoch)
    revisions = {flow_id: state.flows[flow_id].revision for flow_id in mutation.list_flows_to_mutate(state)}
    return Job(JobKind.MUTATE, state.epoch, revisions) if revisions else None


def _is_callee_ready(state: RunState, callee_id: str, caller_id: str) -> bool:
    """Return whether `callee_id` has passed its tests, or, if it is in a cycle with `caller_id`, awaits them."""
    is_cycle = state.design.flows[callee_id].wave >= state.design.flows[caller_id].wave
    return state.flows[callee_id].phase in (
        {FlowPhase.TEST, FlowPhase.REVIEW, FlowPhase.DONE} if is_cycle else {FlowPhase.REVIEW, FlowPhase.DONE}
    )


def _select_ready_tasks(state: RunState) -> tuple[ReadyTask, ...]:
    """Return the required tasks whose flow has no pending task. An open question or import allows none."""
    if state.pauses or state.edit_import:
        return ()
    busy_flow_ids = {task.flow for task in state.pending_tasks}
    return tuple(task for task in _list_required_tasks(state) if task.flow not in busy_flow_ids)


def _list_required_tasks(state: RunState) -> list[ReadyTask]:
    """Return the tasks that the current step needs, which may be issued already."""
    match state.step:
        case Step.DRAFT if flow_ids := recording.list_flows_waiting_for_inputs(state):
            return [ReadyTask(state.stage, "designer", flow_id) for flow_id in flow_ids]
        case Step.DRAFT:
            return [ReadyTask(state.stage, "designer" if state.stage == "brainstorm" else "planner", "")]
        case Step.CRITIQUE:
            return [ReadyTask("plan", "reviewer", "")]
        case Step.MODEL_VERIFICATION:
            return [ReadyTask("verify", "verifier", "")]
        case Step.EXECUTE if mutation.needs_examples(state):
            return [ReadyTask(state.stage, "designer", "")]
        case Step.EXECUTE:
            return _list_flow_tasks(state)
    return []


def _list_flow_tasks(state: RunState) -> list[ReadyTask]:
    """Return a task for each flow that needs a worker and waits for no other flow."""
    writing_ids = (
        flow_id
        for flow_id, flow in state.flows.items()
        if flow.phase == FlowPhase.FIX
        or (flow.phase == FlowPhase.IMPLEMENT and _are_earlier_waves_done(state, flow_id))
    )
    editing_ids, stage = set(in_place.select_editing_flows(state, writing_ids)), state.stage
    return [
        ReadyTask(stage, ROLE_BY_PHASE[flow.phase], flow_id)
        for flow_id, flow in state.flows.items()
        if flow.phase == FlowPhase.REVIEW or flow_id in editing_ids
    ]


def _are_earlier_waves_done(state: RunState, flow_id: str) -> bool:
    """Return whether every flow of an earlier wave that `flow_id` calls is done."""
    flows = state.design.flows
    dependency_ids = [
        callee_id
        for callee_id in flows[flow_id].calls
        if callee_id in flows and flows[callee_id].wave < flows[flow_id].wave
    ]
    return all(state.flows[callee_id].phase == FlowPhase.DONE for callee_id in dependency_ids)
