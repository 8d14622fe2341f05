"""For any order of events, a run completes only with passing evidence for the files that it publishes."""

import pickle

import pytest

from camel_kit_core.controller import events
from camel_kit_core.controller.reducer import reduce_state
from tests.support.randomized_simulation import DESIGNS, RandomizedSimulation, get_content_snapshot
from tests.support.simulation import Simulation


@pytest.mark.parametrize("batch", range(4))
def test_run_completes_only_with_passing_evidence(batch):
    completed_count = 0
    for seed in range(batch * 150, (batch + 1) * 150):
        run = RandomizedSimulation(seed)
        for _ in range(250):
            if run.state.has_ended:
                break
            run.run_step()
        state = run.state
        assert bool(state.skipped) <= run.has_user_skipped, seed
        if state.status == "COMPLETED":
            is_probed = all(check.status != "SKIPPED" for check in state.probe_evidence.checks)
            assert ("All checks passed" in state.message) == (is_probed and not state.skipped), seed
            passed = {criterion.id for criterion in state.evidence.criteria if criterion.status == "PASS"}
            assert set(state.design_summary.examples) <= passed | set(state.skipped), seed
            if not state.skipped:
                assert run.verified_content["verify"] == run.verified_content["stamp"] == get_content_snapshot(state), (
                    seed
                )
                completed_count += 1
    assert completed_count > 50, "too few runs completed for this test to mean anything"


def test_reduce_state_does_not_modify_its_input():
    run = Simulation(DESIGNS[1])
    task = run.run_until_stopped(until=lambda task: True)
    before, copy = run.state, pickle.loads(pickle.dumps(run.state))
    run.submit_result(task)
    assert before == copy != run.state
    assert reduce_state(before, events.RunResumed(1000)) == reduce_state(copy, events.RunResumed(1000))
