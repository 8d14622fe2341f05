"""The mutation check, which runs once all flows pass their tests, and its one request for further examples.

Neither blocks the run: a mutant that still survives, or that did not run, is only reported.
"""

lazy from collections.abc import Mapping

from camel_kit_core.controller.state import FlowPhase, TaskStatus
from camel_kit_core.core_settings import MUTATION_ENABLED
from camel_kit_core.util.files import compute_digest
lazy from camel_kit_core.controller.state import RunState, TaskRecord
lazy from camel_kit_core.mutants import MutantResult, MutationRecord


def compute_input_digest(state: RunState, flow_id: str) -> str:
    """Return the digest of what the mutants of the flow `flow_id` depend on."""
    return compute_digest(repr((state.design.flows[flow_id].digest, sorted(state.flows[flow_id].files.items()))))


def get_current_records(state: RunState) -> dict[str, MutationRecord]:
    """Return the records, by flow id, that are about the flows as they are now."""
    return {
        flow_id: record
        for flow_id in state.flows
        if (record := state.mutation.records.get(flow_id))
        and record.input_digest == compute_input_digest(state, flow_id)
    }


def list_mutants(state: RunState) -> tuple[MutantResult, ...]:
    return tuple(mutant for record in get_current_records(state).values() for mutant in record.mutants)


def list_survivors(state: RunState) -> tuple[MutantResult, ...]:
    """Return the surviving mutants that a further example can kill."""
    return tuple(each for each in list_mutants(state) if each.status == "survived" and not each.is_likely_equivalent)


def list_flows_to_mutate(state: RunState) -> list[str]:
    """Return the flows whose mutants must run now. A caller's example can kill a mutant, so all flows must pass."""
    if not state.get_setting(MUTATION_ENABLED) or any(
        flow.phase not in {FlowPhase.REVIEW, FlowPhase.DONE} for flow in state.flows.values()
    ):
        return []
    records = get_current_records(state)
    return [
        flow_id
        for flow_id in state.flows
        if _is_written(state, flow_id) and (flow_id not in records or records[flow_id].has_new_examples)
    ]


def _is_written(state: RunState, flow_id: str) -> bool:
    """Return whether this run writes the flow `flow_id`. One that starts from `verify` writes only fixes."""
    return state.flows[flow_id].written if state.start_from == "verify" else state.is_new_work(flow_id)


def store_records(state: RunState, records: Mapping[str, MutationRecord]) -> None:
    """Store `records`. One whose flow has changed meanwhile has another input digest, so it does not count."""
    state.mutation.records |= records


def is_example_request(task: TaskRecord) -> bool:
    """Return whether `task` asks for examples that kill the surviving mutants."""
    return task.role == "designer" and task.stage != "brainstorm"


def needs_examples(state: RunState) -> bool:
    """Return whether the designer is to be asked, or is being asked, for examples that kill the survivors."""
    open_statuses = {TaskStatus.PENDING, TaskStatus.STALE}
    return (
        state.get_setting(MUTATION_ENABLED)
        and state.has_model
        and not state.design_was_given
        and all(flow.phase == FlowPhase.DONE for flow in state.flows.values())
        and all(task.status in open_statuses for task in state.tasks if is_example_request(task))
        and not list_flows_to_mutate(state)
        and bool(list_survivors(state))
    )


def is_finished(state: RunState) -> bool:
    return not (state.mutation.answer_digest or list_flows_to_mutate(state) or needs_examples(state))


def is_retest(state: RunState, flow_id: str) -> bool:
    """Return whether the flow `flow_id` has passed, and nothing but further examples has changed since."""
    return state.mutation.retested_revisions.get(flow_id) == state.flows[flow_id].revision
