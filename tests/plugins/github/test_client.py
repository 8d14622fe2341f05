import time

import pytest

from camel_kit_core.errors import Refusal
from camel_kit_core.util.verbose import log_to_stderr
from camel_kit_github import client
from camel_kit_github.client import GitHubClient, GitHubRequestError, GitHubUnavailableError
from camel_kit_github.git import parse_repository_url, try_run_git
from camel_kit_github.issue_tracker.issues import list_labelled_issues, read_issue
from tests.support.github import REPOSITORY, TOKEN, InjectedFailure


@pytest.fixture(autouse=True)
def _shorten_retry_delays(monkeypatch):
    monkeypatch.setattr(client, "INITIAL_RETRY_DELAY_SECONDS", 0.01)


def test_client_reads_all_pages_despite_errors_and_rate_limit(github):
    numbers = [github.open_issue("Title", "Body") for _ in range(5)]
    github.page_size = 2
    github.injected_failures = [
        InjectedFailure("GET /issues", 500),
        InjectedFailure("GET /issues", 403, (("Retry-After", "1"),)),
    ]
    started = time.monotonic()
    assert [issue.number for issue in list_labelled_issues(GitHubClient(REPOSITORY))] == numbers
    assert time.monotonic() - started >= 1


def test_client_reports_retry_time_of_long_rate_limit(github):
    github.injected_failures = [
        InjectedFailure("GET ", 403, (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", int(time.time()) + 900)))
    ]
    with pytest.raises(GitHubUnavailableError) as error:
        GitHubClient(REPOSITORY).get_resource()
    assert 800 < error.value.retry_after_seconds < 902
    assert len(github.requests) == 1


def test_client_does_not_retry_non_idempotent_request(github):
    number = github.open_issue("Title", "Body")
    github.injected_failures = [InjectedFailure("POST .*/comments", is_applied=True)]
    with pytest.raises(GitHubUnavailableError):
        GitHubClient(REPOSITORY).send_request(
            "POST", f"issues/{number}/comments", {"body": "Hello"}, is_idempotent=False
        )
    assert github.list_comments(number) == ["Hello"]


def test_can_write_requires_confirmed_write_permission(github):
    logins = ("maintainer", "developer", "triager", "stranger", "helper[bot]")
    assert [GitHubClient(REPOSITORY).can_write({"login": login}) for login in logins] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert not GitHubClient(REPOSITORY).can_write(None)
    github.injected_failures = [InjectedFailure("GET /collaborators/.*", 403)]
    with pytest.raises(GitHubRequestError):
        GitHubClient(REPOSITORY).can_write({"login": "maintainer"})


def create_edit(login):
    return lambda github: github.edit_body(1, login, "Other")


def create_rename(login):
    return lambda github: github.rename_issue(1, login, "Other")


def add_comment(github):
    github.add_comment(1, "stranger", "Any news?")


@pytest.mark.parametrize(
    ("author", "changes", "has_graphql", "is_accepted"),
    [
        ("stranger", [], True, True),
        ("stranger", [], False, True),
        ("stranger", [add_comment], True, True),
        ("stranger", [create_edit("stranger")], True, False),
        ("stranger", [create_edit("stranger"), add_comment], False, False),
        ("stranger", [create_edit("stranger"), create_edit("maintainer")], True, False),
        ("stranger", [create_edit("stranger"), lambda github: github.reapply_label(1)], True, True),
        ("stranger", [create_rename("stranger")], True, False),
        ("developer", [create_edit("developer"), create_rename("maintainer")], True, True),
        ("developer", [create_edit("helper[bot]")], True, False),
        ("developer", [add_comment], False, True),
    ],
)
def test_validate_unchanged_rejects_untrusted_edit_after_trigger(github, author, changes, has_graphql, is_accepted):
    github.open_issue("Title", "Body", author=author)
    github.has_graphql = has_graphql
    for change in changes:
        change(github)
    issue = read_issue(GitHubClient(REPOSITORY), 1)
    if is_accepted:
        issue.validate_unchanged()
    else:
        with pytest.raises(Refusal, match="issue-changed"):
            issue.validate_unchanged()


def test_verbose_log_shows_git_and_gh_calls_without_credentials(github, capsys):
    with log_to_stderr():
        try_run_git(github.project, "ls-remote", "--get-url", "https://user:MADEUP1@git.example.org/acme/orders")
        GitHubClient(REPOSITORY).get_resource()
    log = capsys.readouterr().err
    assert "ls-remote --get-url https://" in log
    assert f"GET repos/{REPOSITORY}: HTTP status 200" in log
    assert [secret for secret in ("MADEUP1", TOKEN) if secret in log] == []


def test_read_issue_rejects_closed_issue_pull_request_and_missing_issue(github):
    github.issues[github.open_issue("Title", "Body")]["state"] = "closed"
    github.issues[github.open_issue("Title", "Body")]["pull_request"] = {"url": ""}
    for number, cause in ((1, "is closed"), (2, "is a pull request"), (3, "has no issue #3")):
        with pytest.raises(Refusal, match=cause):
            read_issue(GitHubClient(REPOSITORY), number)


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("https://github.com/acme/orders", "github.com/acme/orders"),
        ("https://user:secret@www.github.com/acme/orders.js.git/", "github.com/acme/orders.js"),
        ("git@github.com:acme/orders.git", "github.com/acme/orders"),
        ("git@github.com:42/orders.git", "github.com/42/orders"),
        ("ssh://git@github.com:22/acme/orders.git", "github.com/acme/orders"),
        ("https://git.example.org:8443/acme/orders.git", "git.example.org:8443/acme/orders"),
        ("/srv/acme/orders.git", ""),
        ("srv/acme/orders.git", ""),
        ("file:///acme/orders.git", ""),
        ("C:/acme/orders.git", ""),
    ],
)
def test_parse_repository_url_returns_host_owner_and_name(monkeypatch, url, repository):
    monkeypatch.delenv("GH_HOST", raising=False)
    assert parse_repository_url(url) == repository
