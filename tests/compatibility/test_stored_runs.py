"""Runs that the release stored load without loss, and continue."""

import json
from pathlib import Path

import pytest

from camel_kit_core.storage.run_store import open_store
from camel_kit_core.testing import ScriptedAgent
from tests.compatibility.support import ROUTE_FILE, read_files, run_json_command
from tests.support import run_cli, write_files

# A key of the release's `state.json`, to its current name. Add an entry together with the migration that renames it.
RENAMED_KEYS = {
    "adoption": "edit_import",
    "answer_digest": "result_digest",
    "approved": "approved_design_digest",
    "blocked_in_a_row": "consecutive_blocked_count",
    "draft": "draft_digest",
    "earlier_design": "previous_design_digest",
    "existing": "existing_file_digests",
    "from_candidate": "from_workspace",
    "must_cover": "required_criteria",
    "outline": "design_summary",
    "requirements": "requirements_digest",
    "rounds": "fix_attempts",
    "shown": "shown_question_id",
    "stamped": "release_digests",
    "tree": "source_subdirectory",
    "unwritten": "pending_documents",
    "watched": "input_digests",
    "wording": "section_digest",
}
STATUSES = {"pending": "RUNNING", "paused": "PAUSED", "blocked": "PAUSED", "completed": "COMPLETED"}


def get_run_directory(project):
    (state_file,) = project.glob(".camel-kit/runs/*/state.json")
    return state_file.parent


def read_state(project):
    return json.loads((get_run_directory(project) / "state.json").read_bytes())["state"]


def find_differences(stored, saved, path="state"):
    """Yield a description of each value in `stored` that `saved` lacks or changes. `saved` may have additional keys."""
    if isinstance(stored, dict) and isinstance(saved, dict):
        for key, value in stored.items():
            current_key = RENAMED_KEYS[key] if RENAMED_KEYS.get(key) in saved else key
            if current_key in saved:
                yield from find_differences(value, saved[current_key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"
    elif isinstance(stored, list) and isinstance(saved, list) and len(stored) == len(saved):
        for index, (stored_item, saved_item) in enumerate(zip(stored, saved, strict=True)):
            yield from find_differences(stored_item, saved_item, f"{path}[{index}]")
    elif ".repairs[" in path:  # a sentence became a record
        if saved["description"] != stored or saved["kind"] == "note":
            yield f"{path} changed from {stored!r} to {saved!r}"
    elif stored != saved:
        yield f"{path} changed from {stored!r} to {saved!r}"


@pytest.fixture
def route(release_directory):
    return (release_directory / "published" / ROUTE_FILE).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*STATUSES, "all-fields"])
def test_load_and_save_preserve_every_stored_value(copy_project, name):
    project = copy_project(name)
    stored = read_state(project)
    store = open_store(project, None)
    state = store.load_state()
    (get_run_directory(project) / "state.json").unlink()

    store.save_state(state)

    assert list(find_differences(stored, read_state(project))) == []


@pytest.mark.parametrize(("name", "expected_status"), STATUSES.items())
def test_status_and_list_show_the_run(copy_project, name, expected_status):
    project = copy_project(name)
    run_id = get_run_directory(project).name

    run = run_json_command(project, "ship", "--status")["run"]
    listing = run_cli("ship", "--list", cwd=project).stdout

    assert (run["id"], run["status"], run["backend"]) == (run_id, expected_status, "claude-native")
    assert any(run_id in line and expected_status in line for line in listing.splitlines()), listing


@pytest.mark.jvm
def test_pending_run_accepts_its_task_result_and_passes_verification(copy_project, route):
    project = copy_project("pending")
    agent = ScriptedAgent(project, "claude-native", {ROUTE_FILE: route})
    (task,) = agent.call("--status").handoff["tasks"]
    assert task["taskId"] == read_state(project)["tasks"][-1]["id"]

    outcome = agent.drive_run(agent.submit_result(task))

    assert (outcome.status, outcome.code) == ("PAUSED", 0), outcome
    report = Path(outcome.handoff["run"]["report"]).read_text(encoding="utf-8")
    assert "3 of 3 criteria" in report
    assert "camel-jakson" in report, "the report must list the stored repair"


@pytest.mark.jvm
@pytest.mark.extended
def test_paused_run_completes_after_a_fix_for_newer_rules(copy_project, route):
    project = copy_project("paused")
    agent = ScriptedAgent(project, "claude-native", {ROUTE_FILE: route})

    # The unpublished route has no Kafka consumer group, which the release accepted. A fixer's result gets the default.
    question = agent.resume("--answer", "approve").handoff["question"]
    assert question["blocker"]
    assert "groupId" in question["text"]
    assert agent.resume("--answer", "fix").status == "PAUSED"
    outcome = agent.resume("--answer", "approve")

    assert outcome.status == "COMPLETED", outcome
    assert outcome.handoff["run"]["skipped"] == []
    assert "groupId=" in (project / ROUTE_FILE).read_text(encoding="utf-8")
    pom = (project / "pom.xml").read_text(encoding="utf-8")
    assert "<artifactId>camel-jackson</artifactId>" in pom, "the stored repair must apply"
    assert "camel-jakson" not in pom


@pytest.mark.jvm
def test_blocked_run_shows_its_fix_rounds_and_checks_a_manual_fix(copy_project, route):
    project = copy_project("blocked")
    agent = ScriptedAgent(project, "claude-native", {})
    strategies = [fix_round["strategy"] for fix_round in read_state(project)["flows"]["order-forward"]["rounds"]]
    blocked = agent.resume()
    assert (blocked.code, blocked.handoff["question"]["blocker"]) == (1, True)
    assert [strategy in blocked.handoff["question"]["text"] for strategy in strategies] == [True] * 3

    assert agent.resume("--answer", "manual").status == "PAUSED"
    write_files(get_run_directory(project) / "candidate", {ROUTE_FILE: route.replace("filter:", "filtre:")})
    outcome = agent.call("--resume")

    (task,) = outcome.handoff["tasks"]
    brief = Path(task["brief"]).read_text(encoding="utf-8")
    assert task["role"] == "fixer"
    assert "filtre" in brief
    assert strategies[-1] in brief


def test_resuming_a_completed_run_changes_no_file(copy_project):
    project = copy_project("completed")
    files = read_files(project)

    run = run_json_command(project, "ship", "--resume")["run"]

    assert run["status"] == "COMPLETED"
    assert ROUTE_FILE in run["published"]
    assert read_files(project) == files
