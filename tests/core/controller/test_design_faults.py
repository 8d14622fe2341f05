"""Failures that only another design can resolve, and the changes that a re-plan must announce."""

from functools import partial

import pytest

from camel_kit_core.controller.task_result import WorkerQuestion
from camel_kit_core.errors import Refusal
from camel_kit_core.evidence import Finding
from tests.support.simulation import Simulation, build_design_summary, build_failing_evidence, build_flow_summary

SINGLE_FLOW_DESIGN = build_design_summary(build_flow_summary("a"))
GENERATED_ROUTE_DESIGN = build_design_summary(build_flow_summary("a", derived={"a.yaml": "steps"}))
REASON = "the token call has no sink"


def is_fixer(task):
    return task.role == "fixer"


def is_planner(task):
    return task.role == "planner"


def fail_example():
    return build_failing_evidence("a", criterion="a/one", expected="one call", actual="two calls")


def fail_scenario():
    return build_failing_evidence("a", "resilience", "crash", criterion="a/crash", message="1 message was lost")


def request_replan(run, test=fail_example):
    run.submit_result(run.run_until_stopped(is_fixer, test=test), status="replan", summary=REASON)


def test_design_fault_reaches_the_planner_with_the_reason_and_the_failure():
    run = Simulation(SINGLE_FLOW_DESIGN)
    request_replan(run)
    planner = run.run_until_stopped(is_planner)
    objection, failure = run.state.revision.findings
    assert REASON in objection.message
    assert (failure.criterion, failure.actual) == ("a/one", "two calls")

    run.design = build_design_summary(build_flow_summary("a", version="2"))
    run.submit_result(planner)
    run.run_until_stopped()
    assert run.state.status == "COMPLETED"
    assert run.list_roles() == ["implementer", "fixer", "planner", "implementer", "reviewer"]


def test_design_fault_blocks_when_it_recurs_after_a_replan():
    run = Simulation(SINGLE_FLOW_DESIGN)
    request_replan(run)
    request_replan(run)
    assert run.list_roles() == ["implementer", "fixer", "planner", "fixer"]
    assert run.question.blocker
    assert "in a/one came back" in run.question.text
    assert REASON in run.question.text


def test_design_faults_of_different_examples_are_replanned_up_to_the_limit():
    run = Simulation(SINGLE_FLOW_DESIGN)
    for number in range(4):
        request_replan(run, partial(build_failing_evidence, "a", criterion=f"a/example {number}"))
    assert run.list_roles().count("planner") == 3
    assert "Re-planning exhausted (3 rounds)" in run.question.text


def test_replan_may_change_the_flows_that_the_failed_flow_calls():
    flows = build_flow_summary("a", ["b"], wave=2), build_flow_summary("b"), build_flow_summary("c")
    run = Simulation(build_design_summary(*flows))
    run.run_until_stopped(lambda task: task.flow == "a")
    run.submit_result(run.run_until_stopped(lambda task: task.flow == "a"))
    request_replan(run)
    assert run.state.revision.flows == ("a", "b")


def test_fixer_that_repeats_a_decided_question_starts_a_replan():
    run = Simulation(SINGLE_FLOW_DESIGN)
    questions = (WorkerQuestion("Add a token sink?", default="change the design"),)
    for _ in range(2):
        run.submit_result(run.run_until_stopped(is_fixer, test=fail_example), status="blocked", questions=questions)
    assert run.run_until_stopped(lambda task: True).role == "planner"
    assert "Add a token sink? change the design" in run.state.revision.findings[0].message


def test_design_fault_in_a_suggestion_keeps_the_passing_route():
    run = Simulation(SINGLE_FLOW_DESIGN)
    reviewer = run.run_until_stopped(lambda task: task.role == "reviewer")
    files = run.state.flows["a"].files
    run.submit_result(reviewer, findings=(Finding("quality", "suggestion", "rename the sink"),))
    run.submit_result(run.run_until_stopped(is_fixer), status="replan", summary=REASON)
    run.run_until_stopped()
    assert (run.state.status, run.state.replans, run.state.flows["a"].files) == ("COMPLETED", [], files)


def test_replan_status_is_refused_for_other_roles():
    run = Simulation(SINGLE_FLOW_DESIGN)
    reviewer = run.run_until_stopped(lambda task: task.role == "reviewer")
    with pytest.raises(Refusal, match="only a fixer"):
        run.submit_result(reviewer, status="replan", summary=REASON)


@pytest.mark.parametrize("ask", ["never", "smart"])
@pytest.mark.parametrize(
    ("before", "after", "needs_approval"),
    [
        ("at-least-once", "at-most-once", True),
        ("exactly-once", "at-least-once", True),
        ("at-least-once", "", True),
        ("", "at-most-once", True),
        ("at-least-once", "exactly-once", False),
    ],
)
def test_replan_needs_approval_for_a_weaker_delivery(ask, before, after, needs_approval):
    run = Simulation(build_design_summary(build_flow_summary("a", delivery=before)), ask)
    planner = run.run_until_stopped(is_planner, probe=lambda: build_failing_evidence("a", "probe", remedy="replan"))
    run.design = build_design_summary(build_flow_summary("a", version="2", delivery=after))
    run.submit_result(planner)
    run.run_until_stopped(lambda task: True)
    assert (run.question is not None and "delivery was weakened" in run.question.text) == needs_approval
    assert run.state.design.flows["a"].delivery == (before if needs_approval else after)


def test_failed_scenario_of_a_generated_route_is_replanned_once():
    run = Simulation(GENERATED_ROUTE_DESIGN)
    run.run_until_stopped(test=fail_scenario)
    assert run.list_roles() == ["planner"]
    assert run.question.blocker
    assert "1 message was lost" in run.question.text


@pytest.mark.parametrize(
    ("kind", "ask", "expected_options"),
    [("none", "never", ["manual", "skip", "abort"]), ("native", "smart", ["manual", "skip", "replan", "abort"])],
)
def test_failed_scenario_of_a_generated_route_blocks_with_its_cause(kind, ask, expected_options):
    run = Simulation(GENERATED_ROUTE_DESIGN, ask, kind)
    run.run_until_stopped(test=fail_scenario)
    assert run.list_roles() == []
    assert [option.id for option in run.question.options] == expected_options
    assert "change the design:\n- a/crash: 1 message was lost" in run.question.text
