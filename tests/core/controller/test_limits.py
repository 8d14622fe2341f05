import itertools

import pytest

from camel_kit_core.controller import events
from camel_kit_core.evidence import Finding
from camel_kit_core.models import Usage
from camel_kit_core.settings import SettingValue
from tests.support.simulation import Simulation, build_design_summary, build_failing_evidence, build_flow_summary

SINGLE_FLOW_DESIGN = build_design_summary(build_flow_summary("a"))


def is_planner(task):
    return task.role == "planner"


@pytest.mark.parametrize(("check", "limit"), [("build", 15), ("tests", 15), ("startup", 6), ("resilience", 15)])
def test_run_blocks_at_the_attempt_limit_of_each_check(check, limit):
    run, count = Simulation(SINGLE_FLOW_DESIGN), itertools.count()
    run.run_until_stopped(test=lambda: build_failing_evidence("a", check, rule=f"class {next(count)}"))
    assert run.question.blocker
    assert f"{limit} {check} attempts" in run.question.text
    assert next(count) == limit


def test_run_replans_after_three_failed_fixes_of_one_class():
    run, count = Simulation(SINGLE_FLOW_DESIGN), itertools.count()
    run.run_until_stopped(
        is_planner, test=lambda: build_failing_evidence("a", "build", "no-bean", message=f"bean {next(count)}")
    )
    assert run.list_roles() == ["implementer", "fixer", "fixer", "fixer", "planner"]


def test_run_replans_after_one_fix_of_a_missing_artifact():
    run = Simulation(SINGLE_FLOW_DESIGN)
    run.run_until_stopped(
        is_planner, test=lambda: build_failing_evidence("a", "build", "no-artifact", remedy="replan-after-fix")
    )
    assert run.list_roles() == ["implementer", "fixer", "planner"]


def test_replanning_stops_when_an_error_class_recurs():
    run = Simulation(SINGLE_FLOW_DESIGN)
    run.run_until_stopped(
        probe=lambda: build_failing_evidence("a", "probe", "no-component", message="no jetty", remedy="replan")
    )
    assert run.list_roles() == ["planner"]
    assert run.question.blocker
    assert "no-component came back.\nRe-plan 1: no jetty" in run.question.text


def test_replanning_stops_after_three_rounds():
    run, count = Simulation(SINGLE_FLOW_DESIGN), itertools.count()
    run.run_until_stopped(probe=lambda: build_failing_evidence("a", "probe", f"class {next(count)}", remedy="replan"))
    assert run.list_roles() == ["planner"] * 3
    assert run.question.text.startswith("Re-planning exhausted (3 rounds)")


def test_replan_rejects_changes_to_other_flows():
    run = Simulation(build_design_summary(build_flow_summary("a"), build_flow_summary("b")))
    planner = run.run_until_stopped(is_planner, probe=lambda: build_failing_evidence("a", "probe", remedy="replan"))
    run.design = build_design_summary(build_flow_summary("a", version="2"), build_flow_summary("b", version="2"))
    run.submit_result(planner)
    run.run_until_stopped(is_planner)
    assert [error.message for error in run.state.revision.errors] == ["flow b is not part of this re-plan"]


def test_replan_repeats_only_the_changed_flow():
    run = Simulation(build_design_summary(build_flow_summary("a", ["b"], wave=2), build_flow_summary("b")))
    run.run_until_stopped(until=lambda task: task.flow == "a")
    planner = run.run_until_stopped(is_planner, test=lambda: build_failing_evidence("a", "build", remedy="replan"))
    run.design, task_count = (
        build_design_summary(build_flow_summary("a", ["b"], wave=2, version="2"), build_flow_summary("b")),
        len(run.state.tasks),
    )
    run.submit_result(planner)
    run.run_until_stopped()
    assert run.state.status == "COMPLETED"
    assert {task.flow for task in run.state.tasks[task_count:]} == {"a"}


def test_fixer_forwards_a_finding_to_a_called_flow():
    run = Simulation(build_design_summary(build_flow_summary("a", ["b"], wave=2), build_flow_summary("b")))
    run.run_until_stopped(until=lambda task: task.flow == "a")
    fixer = run.run_until_stopped(
        lambda task: task.role == "fixer", test=lambda: build_failing_evidence("a", criterion="a/one")
    )
    run.submit_result(fixer, findings=(Finding("spec", "important", "it leaks a header", file="b.yaml"),))
    assert run.run_until_stopped(lambda task: True).flow == "b"
    assert run.state.flows["b"].findings[0].message == "it leaks a header"


def test_plan_review_ends_at_its_round_limit_or_with_no_finding():
    run = Simulation(SINGLE_FLOW_DESIGN, plan_review_rounds=2)
    for _ in range(2):
        reviewer = run.run_until_stopped(lambda task: task.role == "reviewer")
        run.submit_result(reviewer, findings=(Finding("spec", "important", "no example for 0"),))
    run.run_until_stopped()
    assert run.list_roles() == ["reviewer", "planner", "reviewer", "planner", "implementer", "reviewer"]
    passing_run = Simulation(SINGLE_FLOW_DESIGN, plan_review_rounds=5)
    passing_run.run_until_stopped()
    assert passing_run.list_roles() == ["reviewer", "implementer", "reviewer"]


def test_verifier_can_block_and_is_not_called_after_a_failure():
    run = Simulation(SINGLE_FLOW_DESIGN, verifier_enabled=True)
    run.submit_result(
        run.run_until_stopped(lambda task: task.role == "verifier"),
        findings=(Finding("spec", "important", "not asked for"),),
    )
    run.run_until_stopped()
    assert run.question.blocker
    failing_run = Simulation(SINGLE_FLOW_DESIGN, verifier_enabled=True)
    failing_run.run_until_stopped(verify=lambda: build_failing_evidence("a", criterion="a/one"))
    assert "verifier" not in failing_run.list_roles()


@pytest.mark.parametrize(("key", "usage"), [("budget_cost", Usage(cost=10.5)), ("budget_tokens", Usage(6, 5))])
def test_budget_fails_the_run_until_it_is_raised(key, usage):
    run = Simulation(SINGLE_FLOW_DESIGN, **{key: 10})
    run.submit_result(run.run_until_stopped(lambda task: True), usage=usage)
    run.send_event(events.RunResumed(0))
    assert run.state.status == "FAILED"
    assert "budget is spent" in run.state.failure
    run.send_event(events.RunReconfigured({key.replace("_", "."): SettingValue("20", "command line")}))
    run.send_event(events.RunResumed(0))
    run.run_until_stopped()
    assert run.state.status == "COMPLETED"
