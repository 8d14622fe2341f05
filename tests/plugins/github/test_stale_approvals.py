"""An approval from the board or from a comment does not apply to a design that was edited after the question."""

import httpx
import pytest

from camel_kit_core import api
from camel_kit_core.run_queries import load_run
from tests.support import run_cli, wait_until, write_files
from tests.support.board import serve_board
from tests.support.second_ship import DESIGN_FILE, FIRST_DESIGN, build_design, run_ship

pytestmark = pytest.mark.integration

EDITED_DESIGN = build_design(topic="other")


def load_latest_run(project):
    return load_run(project, api.list_run_ids(project)[-1])


def test_board_approval_causes_a_new_question_after_the_input_was_edited(tmp_path):
    write_files(tmp_path, {"input.md": FIRST_DESIGN})
    handoff = run_ship(tmp_path, tmp_path / "input.md", "--backend", "builtin", "--ask", "always")
    write_files(tmp_path, {"input.md": EDITED_DESIGN})
    with serve_board(tmp_path) as address, httpx.Client(trust_env=False, timeout=60) as client:
        origin, _, token = address.partition("/?token=")
        url, headers = f"{origin}/api/runs/{handoff['run']['id']}", {"Authorization": f"Bearer {token}"}
        approval = {"question": handoff["question"]["id"], "option": "approve"}
        client.post(f"{url}/answer", headers=headers | {"Origin": origin}, json=approval).raise_for_status()
        wait_until(lambda: load_latest_run(tmp_path).status == "PAUSED")
        page = client.get(url, headers=headers).json()
    design = api.read_run_documents(load_latest_run(tmp_path))["design"]
    assert (page["question"]["topic"], design) == ("design", EDITED_DESIGN)
    assert page["question"]["id"] != approval["question"]


def test_comment_approval_causes_a_new_question_after_the_design_was_edited(github):
    number = github.open_issue("Copy", FIRST_DESIGN)
    run_cli("ship", "--issue", number, "--ask", "always", cwd=github.project)
    github.add_comment(number, "developer", "/camel-kit approve")
    write_files(github.project, {DESIGN_FILE: EDITED_DESIGN})
    run_cli("ship", "--resume", cwd=github.project)
    assert load_latest_run(github.project).question.topic == "design"
    assert "topic.out: other" in github.list_comments(number)[-1]
