"""The controller's response to the results of the `resilience` check."""

import pytest

from camel_kit_core.evidence import CheckResult, Evidence, ScenarioResult
from tests.support.simulation import (
    Simulation,
    build_design_summary,
    build_failing_evidence,
    build_flow_summary,
    build_passing_evidence,
)

DESIGN = build_design_summary(build_flow_summary("a"))
SCENARIO_ID = "a/resilience:kill:out"


def build_skipped_scenario_evidence(*, is_disabled):
    scenario = ScenarioResult(SCENARIO_ID, "a", "kill", "out", "SKIPPED", "no broker", is_disabled=is_disabled)
    return build_passing_evidence(DESIGN.examples) + Evidence(
        (CheckResult("resilience", "SKIPPED"),), scenarios=(scenario,)
    )


def build_failed_scenario_evidence():
    return build_passing_evidence(DESIGN.examples) + build_failing_evidence("a", "resilience", criterion=SCENARIO_ID)


def test_scenario_that_cannot_run_makes_the_run_incomplete_without_blocking():
    run = Simulation(DESIGN)
    run.run_until_stopped(verify=lambda: build_skipped_scenario_evidence(is_disabled=False))
    assert (run.state.message, run.state.skipped_checks) == ("Pipeline complete. 1 check skipped.", ["resilience"])


@pytest.mark.parametrize("job", ["test", "verify"])
def test_scenario_that_keeps_failing_blocks_after_three_fixes_and_can_be_skipped(job):
    run = Simulation(DESIGN)
    run.run_until_stopped(**{job: build_failed_scenario_evidence})
    assert run.list_roles().count("fixer") == 3
    assert f"Auto-fix exhausted (3 rounds) for: {SCENARIO_ID}" in run.question.text

    run.send_reply("skip")
    run.run_until_stopped(verify=lambda: build_skipped_scenario_evidence(is_disabled=True))
    assert (run.state.message, run.state.skipped_checks) == ("Pipeline complete. 1 check skipped.", [SCENARIO_ID])


def test_failed_scenario_pauses_like_a_failed_example_under_smart_oversight():
    run = Simulation(DESIGN, "smart")
    run.run_until_stopped(test=build_failed_scenario_evidence)
    assert [option.id for option in run.question.options] == ["fix", "manual", "skip", "abort"]
