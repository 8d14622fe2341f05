"""The acceptance of the examples that the designer adds for surviving mutants."""

from attrs import evolve

from camel_kit_core.controller import mutation
from camel_kit_core.controller.confirmations import find_unconfirmed
from camel_kit_core.controller.execute_stage import recheck_flow
from camel_kit_core.controller.state import FlowPhase
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.design_summary import DesignSummary


def handle_extended_design(state: RunState, summary: DesignSummary | None) -> None:
    """Accept `summary` if it only adds examples, and test the flows that gain one. Their files and reviews stay."""
    state.mutation.answer_digest = ""
    if summary is None or not _only_adds_examples(state, summary):
        return
    old_summary, records = state.design, mutation.get_current_records(state)
    state.design_summary, state.evidence = evolve(summary, confirmations=old_summary.confirmations), None
    state.queue_document("design")
    state.queue_document("plan")
    for flow_id, flow in state.flows.items():
        if summary.flows[flow_id].examples != old_summary.flows[flow_id].examples and flow.phase == FlowPhase.DONE:
            recheck_flow(state, flow_id)
            flow.phase, state.mutation.retested_revisions[flow_id] = FlowPhase.TEST, flow.revision
    for flow_id, record in records.items():
        state.mutation.records[flow_id] = evolve(
            record,
            input_digest=mutation.compute_input_digest(state, flow_id),
            has_new_examples=any(mutant.status == "survived" for mutant in record.mutants),
        )


def _only_adds_examples(state: RunState, summary: DesignSummary) -> bool:
    """Return whether `summary` has every accepted example and more, and has no new gap or confirmation."""
    return (
        summary.flows.keys() == state.design.flows.keys()
        and summary.examples.items() > state.design.examples.items()
        and {gap.message for gap in summary.gaps if gap.blocks} <= {gap.message for gap in state.design.gaps}
        and not find_unconfirmed(state, summary.confirmations)
    )
