"""A second run in a project with a hand-edited route and a test of the user's, on real Camel."""

from pathlib import Path

import pytest

from camel_kit_core.storage.run_store import open_store
from camel_kit_verify.verifier import verify_project
from tests.support import write_files
from tests.support.sample_design import (
    create_scripted_agent,
    format_sample_design,
    get_question,
    get_route_path,
    list_option_ids,
    list_task_roles,
)
from tests.support.second_ship import append_text, create_context, publish_unverified, run_ship

pytestmark = pytest.mark.integration

HOTFIX = "# hotfix: checked by the night shift\n"
USER_TEST_FILE = "src/test/java/camelkit/MyOwnTest.java"
USER_TEST = "package camelkit; class MyOwnTest { @org.junit.jupiter.api.Test void mine() { BODY } }"
REWORDED = format_sample_design(steps=True).replace("Ten or more", "Ten and more")


def test_ship_calls_no_implementer_for_an_unedited_route_when_only_prose_changes(tmp_path):
    publish_unverified(tmp_path, format_sample_design(steps=True))
    append_text(tmp_path / get_route_path(), HOTFIX)
    write_files(tmp_path, {"input.md": REWORDED})
    run_ship(tmp_path, tmp_path / "input.md", "--backend", "claude-native", "--stop-after", "plan")
    assert [flow.phase for flow in open_store(tmp_path, None).load_state().flows.values()] == ["inspect"]


@pytest.mark.jvm
def test_ship_asks_with_a_diff_before_replacing_a_hand_edited_route(tmp_path):
    publish_unverified(tmp_path, format_sample_design(steps=True))
    append_text(tmp_path / get_route_path(), HOTFIX)
    edited = (tmp_path / get_route_path()).read_text()
    agent = create_scripted_agent(tmp_path, spec=format_sample_design().replace("Ten or more", "Ten and more"))
    outcome = agent.ship("design.md", "--ask", "never")
    implementer_brief, reviewer_brief = (Path(task["brief"]).read_text() for task in agent.tasks)
    assert "Their edits must stay" in implementer_brief
    assert f"-{HOTFIX}" in reviewer_brief
    assert f"-{HOTFIX.strip()}" in get_question(outcome)["text"]
    assert (outcome.code, list_option_ids(outcome)) == (1, ["keep", "approve", "manual", "abort"])
    assert get_question(agent.resume()) == get_question(outcome)
    assert "Verification passed" in get_question(agent.resume("--answer", "keep", "--stop-after", "verify"))["text"]

    append_text(tmp_path / get_route_path(), "# second hotfix\n")
    assert "Verification passed" in get_question(agent.resume("--answer", "approve"))["text"]
    assert agent.resume("--answer", "approve").status == "COMPLETED"
    assert (tmp_path / get_route_path()).read_text() == f"{edited}# second hotfix\n"
    assert list_task_roles(agent) == ["implementer", "reviewer", "reviewer", "reviewer"]


@pytest.mark.jvm
def test_verify_fails_on_the_users_failing_test_in_the_harness_package(tmp_path):
    publish_unverified(tmp_path, format_sample_design(steps=True))
    body = 'org.junit.jupiter.api.Assertions.fail("uses " + Harness.class.getName());'
    write_files(tmp_path, {USER_TEST_FILE: USER_TEST.replace("BODY", body)})
    evidence = verify_project(tmp_path, create_context(tmp_path))
    assert [finding.rule for finding in evidence.findings if finding.blocks] == ["own-test"]
    assert any("uses camelkit.Harness" in finding.message for finding in evidence.findings)
