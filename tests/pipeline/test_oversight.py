"""Each cell of the oversight table, through the CLI and on real Camel."""

from pathlib import Path

import pytest

from camel_kit_core.storage.run_store import open_store
from camel_kit_core.testing import answer
from tests.support.sample_design import (
    CRITERION,
    DESIGN_FILE,
    MISSPELLED_ROUTE,
    VALID_ROUTE,
    VERBOSE_ROUTE,
    WRONG_THRESHOLD_ROUTE,
    create_scripted_agent,
    format_sample_design,
    get_error_code,
    get_question,
    get_route_path,
    list_option_ids,
    list_task_roles,
    start_ship,
)

pytestmark = pytest.mark.jvm

REVIEW_FINDINGS = [{"review": "quality", "severity": "important", "message": "it logs the body"}]
DESIGN_WITH_GAP = format_sample_design().replace("examples:", "  odd: file:{{topic}}-{{odd}}\nexamples:")
QUESTION = {"text": "Is ten big?", "options": ["big", "small"], "default": "big"}


def test_ask_always_pauses_at_design_findings_flow_and_report(tmp_path):
    agent = create_scripted_agent(
        tmp_path, [MISSPELLED_ROUTE, WRONG_THRESHOLD_ROUTE, VALID_ROUTE, VERBOSE_ROUTE], reviews=[REVIEW_FINDINGS]
    )
    outcome = agent.ship("design.md", "--ask", "always")
    assert (outcome.handoff["run"]["stage"], list_option_ids(outcome)) == ("brainstorm", ["approve", "revise", "abort"])
    assert (tmp_path / DESIGN_FILE).read_text() == format_sample_design()
    outcome = agent.resume()
    for expected in ("choise", CRITERION, "it logs the body"):
        assert expected in get_question(outcome)["text"]
        assert get_question(agent.resume()) == get_question(outcome), "with no `approve`, a bare resume asks again"
        outcome = agent.resume("--answer", "fix")
    assert "Suggestions" in get_question(outcome)["text"]
    assert "number-sort passes" in get_question(agent.resume())["text"]
    outcome = agent.resume()
    assert "Verification passed" in get_question(outcome)["text"]
    assert "2 of 2 criteria proven" in Path(outcome.handoff["run"]["report"]).read_text()
    assert not (tmp_path / "pom.xml").exists()


def test_ask_smart_fixes_findings_and_pauses_at_tests_suggestions_and_report(tmp_path):
    agent = create_scripted_agent(
        tmp_path, [MISSPELLED_ROUTE, WRONG_THRESHOLD_ROUTE, VALID_ROUTE, VERBOSE_ROUTE], reviews=[REVIEW_FINDINGS]
    )
    outcome = agent.ship("design.md")
    assert (list_task_roles(agent), list_option_ids(outcome)) == (
        ["implementer", "fixer"],
        ["fix", "manual", "skip", "abort"],
    )
    assert outcome.code == 0
    outcome = agent.resume("--answer", "fix")
    assert list_task_roles(agent)[2:] == ["fixer", "reviewer", "fixer", "reviewer"]
    first_review, second_review = (Path(agent.tasks[index]["brief"]).read_text() for index in (3, 5))
    assert "reviewed before" not in first_review
    assert all(part in second_review for part in ("reviewed before", "- important: it logs the body"))
    assert "Suggestions" in get_question(outcome)["text"]
    assert "Verification passed" in get_question(agent.resume("--answer", "fix"))["text"]
    outcome = agent.resume()
    assert outcome.handoff["run"]["message"].endswith("Pipeline complete. All checks passed.")
    assert (tmp_path / get_route_path()).read_text() == VALID_ROUTE


def test_ask_never_fixes_findings_and_does_not_block_on_a_suggestion(tmp_path):
    agent = create_scripted_agent(
        tmp_path, [MISSPELLED_ROUTE, WRONG_THRESHOLD_ROUTE, VERBOSE_ROUTE, WRONG_THRESHOLD_ROUTE]
    )
    outcome = agent.ship("design.md", "--ask", "never")
    assert outcome.status == "COMPLETED"
    assert "PAUSED" not in {previous_outcome.status for previous_outcome in agent.outcomes}
    assert (tmp_path / get_route_path()).read_text() == VERBOSE_ROUTE, (
        "a fix of a suggestion that breaks the route is undone"
    )
    assert "Suggestions that remain" in Path(outcome.handoff["run"]["report"]).read_text()


def test_run_blocks_after_three_failed_fixes_until_the_user_skips(tmp_path):
    agent = create_scripted_agent(tmp_path, [WRONG_THRESHOLD_ROUTE] * 4)
    outcome = agent.ship("design.md", "--ask", "never")
    text = get_question(outcome)["text"]
    assert (outcome.code, list_option_ids(outcome)) == (1, ["manual", "skip", "replan", "abort"])
    assert text.startswith(f"Auto-fix exhausted (3 rounds) for: {CRITERION}\nRound 1: idea 1\nRound 2: idea 2\n")
    brief = Path(agent.tasks[-1]["brief"]).read_text()
    assert all(part in brief for part in (CRITERION, "expected:", "actual:", "trace:", "idea 1\nidea 2", "must differ"))
    assert all("    +++ actual\n    @@ line 1\n    - 10" in output for output in (text, brief))
    assert get_question(agent.resume()) == get_question(outcome)
    assert not (tmp_path / get_route_path()).exists()
    run = agent.resume("--answer", "skip").handoff["run"]
    assert (run["status"], run["skipped"]) == ("COMPLETED", [CRITERION])
    assert run["message"].endswith("Pipeline complete. 1 check skipped.")
    assert "**INCOMPLETE**" in Path(run["report"]).read_text()


def test_manual_fix_names_the_file_and_rechecks_it(tmp_path):
    agent = create_scripted_agent(tmp_path, [WRONG_THRESHOLD_ROUTE])
    agent.ship("design.md")
    named = Path(get_question(agent.resume("--answer", "manual"))["text"].splitlines()[1].removeprefix("- "))
    assert named.read_text() == WRONG_THRESHOLD_ROUTE
    assert CRITERION in get_question(agent.resume())["text"], "unchanged, it fails again"
    named.write_text(VALID_ROUTE)
    assert "Verification passed" in get_question(agent.resume("--answer", "manual"))["text"]
    assert "fixer" not in list_task_roles(agent)


@pytest.mark.parametrize("ask", ["always", "smart", "never"])
def test_verify_failure_follows_the_oversight_level(tmp_path, ask):
    agent = create_scripted_agent(tmp_path)
    assert start_ship(agent, "--stop-after", "plan").status == "PAUSED"
    (tmp_path / get_route_path()).parent.mkdir(parents=True)
    (tmp_path / get_route_path()).write_text(MISSPELLED_ROUTE)
    outcome = start_ship(agent, "--start-from", "verify", "--ask", ask, source=DESIGN_FILE)
    assert outcome.handoff["run"]["stage"] == "verify"
    if ask == "never":
        assert list_task_roles(agent) == ["fixer"]
    else:
        assert list_option_ids(outcome) == ["fix", "manual", "skip", "abort"]


@pytest.mark.parametrize("ask", ["always", "smart", "never"])
def test_plan_gap_follows_the_oversight_level(tmp_path, ask):
    agent = create_scripted_agent(tmp_path, spec=DESIGN_WITH_GAP)
    outcome = start_ship(agent, "--ask", ask)
    outcome = agent.call("--resume") if ask == "always" else outcome
    if ask != "never":
        assert "no example reaches the sink `odd`" in get_question(outcome)["text"]
        outcome = agent.call("--resume", "--answer", "fix")
    [task] = outcome.handoff["tasks"]
    assert (task["role"], task["stage"], task["files"]) == ("planner", "plan", [DESIGN_FILE])
    assert "{{odd}}" in Path(task["brief"]).read_text()


@pytest.mark.parametrize("ask", ["always", "smart"])
def test_worker_question_pauses_and_a_different_answer_returns_to_the_designer(tmp_path, ask):
    agent = create_scripted_agent(tmp_path, spec="Sort numbers.")
    [task] = start_ship(agent, "--ask", ask).handoff["tasks"]
    outcome = agent.submit_result(task, answer(task, {DESIGN_FILE: format_sample_design()}, questions=[QUESTION]))
    assert (get_question(outcome)["text"], list_option_ids(outcome)) == ("Is ten big?", ["big", "small"])
    assert get_error_code(agent.call("--resume", "--answer", "huge")) == "invalid-input"
    [next_task] = agent.call("--resume", "--answer", "small").handoff["tasks"]
    assert "Is ten big? small" in Path(next_task["brief"]).read_text()


def test_ask_never_takes_the_default_fills_the_gap_and_reports_both(tmp_path):
    agent = create_scripted_agent(tmp_path, spec="Sort numbers.", designs=[format_sample_design()])
    [task] = start_ship(agent, "--ask", "never", "--stop-after", "verify").handoff["tasks"]
    outcome = agent.drive_run(
        agent.submit_result(task, answer(task, {DESIGN_FILE: DESIGN_WITH_GAP}, questions=[QUESTION]))
    )
    defaults = Path(outcome.handoff["run"]["report"]).read_text().partition("## Defaults taken")[2]
    assert "Is ten big? big" in defaults
    assert "no example reaches the sink" in defaults


@pytest.mark.parametrize(("status", "is_in_design"), [("done", True), ("blocked", False)])
def test_default_is_in_the_design_only_if_the_designer_assumed_it(tmp_path, status, is_in_design):
    agent = create_scripted_agent(tmp_path, spec="Sort numbers.")
    [task] = start_ship(agent, "--ask", "never").handoff["tasks"]
    files = {DESIGN_FILE: format_sample_design()} if status == "done" else {}
    agent.submit_result(task, answer(task, files, status=status, questions=[QUESTION]))
    decision = open_store(tmp_path, task["runId"]).load_state().decisions[0]
    assert (decision.question, decision.is_in_design) == ("Is ten big?", is_in_design)


def test_designer_asks_one_question_at_a_time_without_input(tmp_path):
    agent = create_scripted_agent(tmp_path)
    [task] = agent.call("--backend", agent.backend).handoff["tasks"]
    assert "Interview the user" in Path(task["brief"]).read_text()
    outcome = agent.submit_result(task, answer(task, status="blocked", questions=[{"text": "From where?"}, QUESTION]))
    assert get_question(outcome)["text"] == "From where?"
    assert get_question(agent.call("--resume", "--text", "Kafka"))["text"] == "Is ten big?"
    [next_task] = agent.call("--resume", "--answer", "big").handoff["tasks"]
    assert "From where? Kafka\nIs ten big? big" in Path(next_task["brief"]).read_text()


def test_required_approval_precedes_implementers_with_ask_never(tmp_path):
    agent = create_scripted_agent(tmp_path)
    outcome = start_ship(agent, "--ask", "never", "-p", "approval.required=true")
    assert "Approve its execution?" in get_question(outcome)["text"]
    assert outcome.handoff["run"]["settings"] == {"approval.required": {"value": "true", "origin": "command line"}}
    assert get_error_code(agent.call("--resume", "--question", "none")) == "stale-question"
    assert agent.call("--resume", "--answer", "abort").status == "ABORTED"
    assert not agent.tasks
