"""The job of the mutation check."""

lazy import traceback

from camel_kit_core.controller import mutation
from camel_kit_core.controller.job_results import MutantsTested
from camel_kit_core.mutants import MutantResult, MutationRecord
from camel_kit_core.util.files import write_atomically
lazy from camel_kit_core.controller.effects import Job
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.engine.session import RunSession


def run_mutation_check(session: RunSession, state: RunState, job: Job) -> MutantsTested:
    """Test the mutants of `job.flows`. The check never blocks a run, so after an error they are reported as not run."""
    session.progress("Testing mutants...")
    session.workspace.write_flow_files(state.flow_file_digests)
    records = mutation.get_current_records(state)
    earlier_results = {flow_id: records[flow_id].mutants if flow_id in records else () for flow_id in job.flows}
    try:
        mutants = session.workshop.test_mutants(session.build_stage_context(state), earlier_results)
    except Exception as error:
        log_path = session.store.logs / "mutation.log"
        write_atomically(log_path, traceback.format_exc())
        reason = f"the check failed with {type(error).__name__}; see {log_path.name} in the run's logs"
        mutants = [
            MutantResult(flow_id, state.design.flows[flow_id].files[0], 0, "all", "", "not-run", reason=reason)
            for flow_id in job.flows
        ]
    return MutantsTested(
        {
            flow_id: MutationRecord(
                mutation.compute_input_digest(state, flow_id),
                tuple(mutant for mutant in mutants if mutant.flow == flow_id),
            )
            for flow_id in job.flows
        }
    )
