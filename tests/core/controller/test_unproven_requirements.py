"""A run's last question and its last lines name each unproven requirement."""

from camel_kit_core.evidence import Evidence, RequirementResult
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary, build_passing_evidence

DESIGN = build_design_summary(build_flow_summary("a"))
PROVEN = RequirementResult("R1", "An order is stored", "PROVEN")


def run_with_requirements(*requirements, ask="never"):
    run = Simulation(DESIGN, ask=ask)
    run.run_until_stopped(verify=lambda: build_passing_evidence(DESIGN.examples) + Evidence(requirements=requirements))
    return run


def test_run_passes_all_checks_when_every_requirement_is_proven():
    assert run_with_requirements(PROVEN).state.message == "Pipeline complete. All checks passed."


def test_question_and_last_lines_name_unproven_requirement():
    unproven = RequirementResult("R2", "Orders are\nkept", "UNPROVEN", reason="no test")
    run = run_with_requirements(PROVEN, unproven, ask="smart")
    assert run.question.text.startswith("Verification passed, with 1 requirement unproven.")
    assert run.question.text.endswith("\nUnproven: R2: Orders are kept (no test)")

    run.send_reply("approve")
    run.run_until_stopped()
    assert run.state.message == "Unproven: R2: Orders are kept (no test)\nPipeline complete. 1 requirement unproven."


def test_last_lines_name_each_of_many_unproven_requirements():
    unproven = [RequirementResult(f"R{number}x", "a" * 500, "UNPROVEN", reason="b" * 500) for number in range(100)]
    message = run_with_requirements(*unproven).state.message
    assert all(requirement.id in message for requirement in unproven)
    assert len(message) < 3_500
