"""Transferred issues, renamed repositories, and paused runs whose artifact is gone."""

import pytest

from camel_kit_github.client import GitHubClient, GitHubRequestError
from camel_kit_github.issue_tracker.issues import read_issue
from camel_kit_github.issue_tracker.phase_labels import set_phase_label
from tests.support import run_cli
from tests.support.github import REPOSITORY, format_relay_design

pytestmark = pytest.mark.integration


@pytest.mark.parametrize("new_number", [1, 2])
@pytest.mark.parametrize("command", [("ship", "--create-pr"), ("watch", "--once")])
def test_command_rejects_transferred_issue(github, command, new_number):
    github.open_issue("Another issue", "")
    number = github.open_issue("Relay", format_relay_design("orders"))
    github.transfers[number] = ("acme/other", new_number)
    result = run_cli(*command, "--issue", number, cwd=github.project)
    assert result.returncode == 1
    assert f"issue #{number} was transferred to acme/other#{new_number}" in result.stderr
    assert [request for request in github.requests if not request.startswith("GET")] == []


def test_client_does_not_write_to_issue_transferred_during_a_run(github):
    number = github.open_issue("Relay", "")
    github.transfers[number] = ("acme/other", 7)
    with pytest.raises(GitHubRequestError, match="moved to another repository"):
        set_phase_label(GitHubClient(REPOSITORY), number, "plan")


def test_client_reads_and_writes_under_old_name_of_renamed_repository(github):
    number = github.open_issue("Relay", "", labels=("camel-kit:phase:plan",))
    github.name = "newco/renamed"
    assert read_issue(GitHubClient(REPOSITORY), number).title == "Relay"
    set_phase_label(GitHubClient(REPOSITORY), number, "execute")
    assert github.list_labels(number) == ["camel-kit:phase:execute"]


def open_paused_issue(github, *, author, answer):
    number = github.open_issue(
        "Relay", format_relay_design("orders"), labels=("camel-kit", "camel-kit:phase:needs-approval")
    )
    github.add_comment(number, "maintainer", "/camel-kit answer to an earlier question")
    github.add_comment(number, "maintainer", "<!-- camel-kit 0123 -->\n### Camel-Kit needs your approval")
    github.add_comment(number, author, answer)
    return number


@pytest.mark.parametrize("answer", ["/camel-kit approve", "approve"])
def test_watch_reports_answer_to_missing_run(github, answer):
    number = open_paused_issue(github, author="developer", answer=answer)
    assert run_cli("watch", "--once", "--issue", number, cwd=github.project).returncode == 1
    assert "artifact has expired" in github.list_comments(number)[-1]
    assert github.list_labels(number) == ["camel-kit", "camel-kit:phase:failed"]


@pytest.mark.parametrize(
    ("author", "answer", "options"),
    [
        ("outsider", "approve", ("--issue=1",)),
        ("developer", "I will look.", ("--issue=1",)),
        ("developer", "approve", ()),
    ],
)
def test_watch_leaves_paused_run_of_another_machine_unchanged(github, author, answer, options):
    number = open_paused_issue(github, author=author, answer=answer)
    assert run_cli("watch", "--once", *options, cwd=github.project).returncode == 0
    assert (github.list_comments(number)[-1], github.list_labels(number)[-1]) == (
        answer,
        "camel-kit:phase:needs-approval",
    )
