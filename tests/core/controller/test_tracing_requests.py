"""The planner's task for tracing gaps never stops a run, and is not repeated without progress."""

import pytest
from attrs import evolve

from camel_kit_core.controller import events, job_results
from camel_kit_core.controller.task_result import TaskResult, WorkerQuestion
from camel_kit_core.evidence import TRACING_CHECK, Finding
from camel_kit_core.models import Usage
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

GAPS = tuple(Finding(TRACING_CHECK, "important", f"S{number}") for number in range(3))
DESIGN = build_design_summary(build_flow_summary("a"), gaps=GAPS)


def run_until_planner(simulation):
    return simulation.run_until_stopped(until=lambda task: task.role == "planner")


def count_planner_tasks_at_completion(simulation):
    simulation.run_until_stopped()
    assert simulation.state.status == "COMPLETED"
    return simulation.list_roles().count("planner")


@pytest.mark.parametrize(
    "create_event",
    [
        lambda task: events.ResultSubmitted(TaskResult(task.id, "digest", "done"), 0.0, None),
        lambda task: events.ResultSubmitted(TaskResult(task.id, "digest", "failed"), 0.0, None),
        lambda task: events.WorkerFailed(task.id, "timeout", Usage()),
        lambda task: events.RunResumed(task.deadline + 1),
    ],
    ids=["no-file", "failed", "crashed", "expired"],
)
def test_run_completes_if_the_planner_gives_no_design(create_event):
    simulation = Simulation(DESIGN)
    simulation.send_event(create_event(run_until_planner(simulation)))
    assert count_planner_tasks_at_completion(simulation) == 1


@pytest.mark.parametrize(
    ("revised_design", "expected_count"),
    [
        (DESIGN, 1),
        (evolve(DESIGN, digest="reformatted"), 1),
        (evolve(DESIGN, digest="partly traced", gaps=GAPS[1:]), 2),
        (build_design_summary(build_flow_summary("a", version="2", example="changed")), 2),
    ],
    ids=["unchanged", "same-gaps", "fewer-gaps", "changed-example"],
)
def test_planner_is_asked_again_only_after_progress_or_a_new_error(revised_design, expected_count):
    simulation = Simulation(DESIGN)
    run_until_planner(simulation)
    simulation.design = revised_design
    assert count_planner_tasks_at_completion(simulation) == expected_count
    assert simulation.state.design.examples == DESIGN.examples


def test_run_completes_if_every_draft_is_rejected():
    simulation = Simulation(DESIGN)
    for attempt in range(4):
        simulation.submit_result(run_until_planner(simulation))
        rejection = job_results.DraftRejected((Finding("design", "important", f"error {attempt}"),))
        simulation.send_event(events.JobCompleted(simulation.effects.job, rejection))
    assert count_planner_tasks_at_completion(simulation) == 4


def test_run_completes_if_the_planner_stays_blocked():
    simulation = Simulation(DESIGN)
    for _ in range(2):
        simulation.submit_result(run_until_planner(simulation), status="blocked", questions=(WorkerQuestion("Why?"),))
    assert count_planner_tasks_at_completion(simulation) == 2
