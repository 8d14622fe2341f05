"""The controller's rules for the mutation check, and for its one request for further examples."""

import pytest
from attrs import evolve

from camel_kit_core.controller import events
from camel_kit_core.controller.effects import JobKind
from camel_kit_core.controller.state import FlowPhase
from camel_kit_core.controller.task_result import WorkerQuestion
from camel_kit_core.models import Usage
from tests.support.simulation import Simulation, build_design_summary, build_failing_evidence, build_flow_summary

FLOW = build_flow_summary("a")
EXTENDED_FLOW = evolve(FLOW, digest="2", examples=FLOW.examples | {"a/three": "3"})


def create_simulation(*flows, is_design_given=False, **options):
    simulation = Simulation(build_design_summary(*(flows or [FLOW])), mutation_enabled=True, **options)
    simulation.state.design_was_given, simulation.mutant_status = is_design_given, "survived"
    return simulation


def run_until_request(simulation):
    return simulation.run_until_stopped(until=lambda task: task.role == "designer")


def assert_survivor_is_reported(simulation):
    simulation.run_until_stopped()
    assert simulation.state.status == "COMPLETED"
    assert "1 of 1 mutant survived" in simulation.state.message
    assert [mutant.status for mutant in simulation.state.evidence.mutants] == ["survived"]


def test_mutation_job_runs_beside_the_review():
    simulation = create_simulation()
    simulation.run_until_stopped(until=lambda task: task.role == "implementer")
    simulation.submit_result(simulation.state.pending_tasks[0])
    while simulation.effects.job.kind != JobKind.MUTATE:
        simulation.send_event(simulation.create_success_event(simulation.effects.job))
    assert [task.role for task in simulation.effects.tasks] == ["reviewer"]


def test_likely_equivalent_survivor_is_reported_without_a_request():
    simulation = create_simulation()
    simulation.mutant_is_likely_equivalent = True
    assert_survivor_is_reported(simulation)
    assert "designer" not in [task.role for task in simulation.state.tasks]


def test_survivor_asks_the_designer_once_and_repeats_no_review():
    simulation = create_simulation()
    run_until_request(simulation)
    simulation.design = build_design_summary(EXTENDED_FLOW)
    assert_survivor_is_reported(simulation)
    assert simulation.list_roles() == ["implementer", "reviewer", "designer"]
    assert "a/three" in simulation.state.design.examples


def test_failing_new_example_goes_to_the_fixer():
    simulation = create_simulation()
    run_until_request(simulation)
    simulation.design = build_design_summary(EXTENDED_FLOW)
    failures = [build_failing_evidence("a", criterion="a/three")]
    simulation.run_until_stopped(test=lambda: failures.pop() if failures else None)
    assert simulation.list_roles() == ["implementer", "reviewer", "designer", "fixer", "reviewer"]
    assert simulation.state.status == "COMPLETED"


def test_extended_design_is_ignored_if_it_changes_an_example():
    simulation = create_simulation()
    run_until_request(simulation)
    simulation.design = build_design_summary(evolve(EXTENDED_FLOW, examples=EXTENDED_FLOW.examples | {"a/one": "x"}))
    assert_survivor_is_reported(simulation)
    assert simulation.state.design.examples == FLOW.examples


@pytest.mark.parametrize(
    "end_task",
    [
        lambda simulation, task: simulation.submit_result(task, status="failed"),
        lambda simulation, task: simulation.submit_result(evolve(task, files=())),
        lambda simulation, task: simulation.submit_result(task, status="blocked", questions=(WorkerQuestion("Why?"),)),
        lambda simulation, task: simulation.send_event(events.WorkerFailed(task.id, "timeout", Usage())),
        lambda simulation, task: simulation.send_event(events.RunResumed(task.deadline + 1)),
    ],
    ids=["failed", "no file", "blocked", "worker error", "expired"],
)
def test_unusable_answer_does_not_stop_the_run(end_task):
    simulation = create_simulation()
    end_task(simulation, run_until_request(simulation))
    assert_survivor_is_reported(simulation)
    assert simulation.list_roles().count("designer") == 1


@pytest.mark.parametrize("options", [{"is_design_given": True}, {"kind": "none"}])
def test_survivor_is_only_reported_without_a_designer(options):
    simulation = create_simulation(build_flow_summary("a", derived={"a.yaml": "steps"}), **options)
    assert_survivor_is_reported(simulation)
    assert simulation.list_roles() == []


def test_run_from_verify_mutates_no_existing_flow():
    simulation = create_simulation(build_flow_summary("a", existing_file_digests={"a.yaml": "route"}))
    simulation.state.start_from = "verify"
    simulation.run_until_stopped()
    assert (simulation.state.status, simulation.state.evidence.mutants) == ("COMPLETED", ())


def test_unchanged_published_flow_is_not_mutated():
    published = build_flow_summary("b", existing_file_digests={"b.yaml": "route"}, shipped=True)
    simulation = create_simulation(FLOW, published)
    run_until_request(simulation)
    assert simulation.state.flows["b"].phase == FlowPhase.DONE
    assert list(simulation.state.mutation.records) == ["a"]
