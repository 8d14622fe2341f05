"""The planner's revision for tracing gaps. It never stops a run: the gaps that remain are reported as unproven."""

from camel_kit_core.controller.state import Step
from camel_kit_core.evidence import TRACING_CHECK
from camel_kit_core.run_records import RevisionPurpose
lazy from camel_kit_core.controller.state import RunState, TaskRecord
lazy from camel_kit_core.design_summary import DesignSummary
lazy from camel_kit_core.evidence import Finding
lazy from camel_kit_core.run_records import DesignRevision

MAX_TRACING_ROUNDS = 2  # fewer than MAX_FIX_ATTEMPTS, so that a round remains for a gap that blocks


def list_requestable_gaps(state: RunState) -> list[Finding]:
    """Return the tracing gaps of the accepted design, or none if the planner may not be asked to fill them."""
    can_request = (
        state.has_model
        and state.kind == "ship"
        and not state.starts_from_plan
        and not (state.design_was_given and state.ask != "never")
        and not state.is_tracing_exhausted
        and state.gap_rounds < MAX_TRACING_ROUNDS
    )
    return [gap for gap in state.design.gaps if gap.check == TRACING_CHECK and can_request]


def is_tracing_revision(state: RunState) -> bool:
    """Return whether `state.revision` addresses tracing gaps and nothing else."""
    revision = state.revision
    return (
        revision is not None
        and revision.purpose == RevisionPurpose.GAPS
        and {finding.check for finding in revision.findings} == {TRACING_CHECK}
    )


def is_tracing_request(state: RunState, task: TaskRecord) -> bool:
    return task.role == "planner" and is_tracing_revision(state)


def record_progress(state: RunState, revision: DesignRevision, summary: DesignSummary) -> None:
    """Allow no further request if `summary` fills none of the tracing gaps of `revision`. A new design resets that."""
    requested_messages = {finding.message for finding in revision.findings if finding.check == TRACING_CHECK}
    if revision.purpose == RevisionPurpose.DESIGN:
        state.is_tracing_exhausted = False
    elif requested_messages and requested_messages <= {gap.message for gap in summary.gaps}:
        state.is_tracing_exhausted = True


def discard_revision(state: RunState) -> None:
    """Discard the tracing revision, allow no further request, and continue with the accepted design."""
    state.revision, state.is_tracing_exhausted, state.consecutive_blocked_count = None, True, 0
    state.set_step(Step.PLAN)
