"""Failures of the release gate, the limits of a re-plan, and what a second run preserves."""

import re
from pathlib import Path

import pytest

from camel_kit_core.testing import answer
from tests.support import run_cli, write_files
from tests.support.sample_design import (
    CRITERION,
    DESIGN_FILE,
    FLOW,
    PROJECT,
    VALID_ROUTE,
    WRONG_THRESHOLD_ROUTE,
    create_scripted_agent,
    format_sample_design,
    get_question,
    get_route_path,
    list_option_ids,
    list_task_roles,
    read_user_files,
    start_ship,
)

pytestmark = pytest.mark.jvm

PROPERTIES = "src/main/resources/application.properties"
REMOVED_COMPONENT = format_sample_design().replace("small: file:{{topic}}-small", "small: direct-vm:small")


@pytest.mark.parametrize(
    "ask", [*(pytest.param(ask, marks=pytest.mark.extended) for ask in ("always", "smart")), "never"]
)
def test_release_gate_blocks_on_an_unexpected_file_or_a_user_change(tmp_path, ask):
    agent = create_scripted_agent(tmp_path)
    outcome = agent.ship("design.md", "--ask", ask, "--stop-after", "verify", "-p", "review.model=false")
    while outcome.handoff["run"]["stage"] != "verify":
        outcome = agent.resume()
    write_files(Path(agent.tasks[0]["workingDirectory"]), {"src/main/java/Unexpected.java": "class Unexpected {}"})
    write_files(tmp_path, {PROPERTIES: "# mine\nown.key=1\n"})
    before = read_user_files(tmp_path).keys()
    outcome = agent.resume()
    assert (outcome.code, outcome.handoff["run"]["stage"], list_option_ids(outcome)) == (
        1,
        "stamp",
        ["fix", "manual", "abort"],
    )
    assert all(path in get_question(outcome)["text"] for path in ("Unexpected.java", PROPERTIES))
    assert read_user_files(tmp_path).keys() == before
    assert (tmp_path / PROPERTIES).read_text() == "# mine\nown.key=1\n"
    if ask == "never":
        (tmp_path / DESIGN_FILE).unlink()
        assert agent.resume("--answer", "fix").status == "COMPLETED"
        assert (tmp_path / DESIGN_FILE).read_text() == format_sample_design()
        assert (tmp_path / PROPERTIES).read_text().startswith("# mine\nown.key=1\n")
        assert not list(tmp_path.glob("src/**/Unexpected.java"))


def test_missing_component_is_replanned_before_any_implementer(tmp_path):
    changed_criteria_design = (
        format_sample_design()
        .replace('given: {body: "9"}', 'given: {body: "1"}')
        .replace('[{body: "9"}]', '[{body: "1"}]')
    )
    agent = create_scripted_agent(
        tmp_path, spec=REMOVED_COMPONENT, designs=[changed_criteria_design, format_sample_design()]
    )
    outcome = agent.ship("design.md", "--ask", "never", "--stop-after", "verify")
    assert list_task_roles(agent) == ["planner"]
    findings = Path(agent.tasks[0]["brief"]).read_text().partition("## Findings")[2]
    assert "has no component direct-vm" in findings
    assert re.findall(r"In place of `(.+)` the catalog has", findings) == ["direct-vm"]
    assert get_question(outcome)["blocker"]
    assert "nine is small" in get_question(outcome)["text"]
    assert (tmp_path / DESIGN_FILE).read_text() == REMOVED_COMPONENT
    outcome = agent.resume("--answer", "revise")
    assert "Re-planned because" in Path(outcome.handoff["run"]["report"]).read_text()


def test_worker_can_add_but_not_change_a_property(tmp_path):
    agent = create_scripted_agent(tmp_path)
    [task] = start_ship(agent, "--ask", "never", "-p", "review.model=false").handoff["tasks"]
    route = {get_route_path(): VALID_ROUTE.replace(">= 10", ">= {{limit}}")}
    [fixer] = agent.submit_result(task, answer(task, route, properties={"limit": 10, "topic": "other"})).handoff[
        "tasks"
    ]
    assert "changes topic" in Path(fixer["brief"]).read_text()
    assert (
        agent.drive_run(agent.submit_result(fixer, answer(fixer, route, properties={"limit": 10}))).status
        == "COMPLETED"
    )
    assert {"limit=10", "topic=numbers"} <= set((tmp_path / PROPERTIES).read_text().splitlines())


def test_second_run_adds_a_flow_and_preserves_the_edited_first_flow(tmp_path):
    write_files(
        tmp_path,
        {"first.md": format_sample_design(steps=True), "second.md": PROJECT + FLOW.replace("NAME", "number-more")},
    )
    assert run_cli("ship", "first.md", "--ask", "never", cwd=tmp_path).returncode == 0
    route = tmp_path / get_route_path()
    route.write_text(route.read_text() + "# checked by the night shift\n")
    first = read_user_files(tmp_path)
    agent = create_scripted_agent(tmp_path)
    assert agent.ship("second.md", "--ask", "never").status == "COMPLETED"
    assert {task["flow"] for task in agent.tasks} == {"number-more"}
    first_flow_files = {path for path in first if "number-sort" in path}
    assert len(first_flow_files) == 4  # the route, two tests and the scenarios
    assert all(read_user_files(tmp_path)[path] == first[path] for path in first_flow_files)
    assert "4 of 4 criteria proven" in (tmp_path / "docs/verification-report.md").read_text()


def test_builtin_backend_names_the_failed_example_and_resumes_after_a_fix(tmp_path):
    write_files(tmp_path, {"design.md": format_sample_design(), get_route_path(): WRONG_THRESHOLD_ROUTE})
    result = run_cli("ship", "design.md", "--ask", "never", "--stop-after", "verify", cwd=tmp_path)
    assert result.returncode == 1
    assert all(part in result.stdout for part in (CRITERION, "Expected:", "Actual:", "needs a model"))
    write_files(tmp_path, {get_route_path(): VALID_ROUTE})
    assert "Verification passed" in run_cli("ship", "--resume", cwd=tmp_path).stdout
