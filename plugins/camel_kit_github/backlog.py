"""Provides the board with the labelled issues, and with the issue and pull request of each run."""

from camel_kit_core.api import Backlog, BacklogItem, ErrorCode, Refusal, RunLinks, read_text
from camel_kit_github.client import GitHubClient, GitHubUnavailableError
from camel_kit_github.delivery.pull_requests import PULL_REQUEST_FILE
from camel_kit_github.git import find_repository
from camel_kit_github.issue_tracker.issues import list_labelled_issues
from camel_kit_github.settings import INTERVAL
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.models import Run


def fetch_issue_backlog(context: Context) -> Backlog:
    """Return the labelled issues that have no phase label, or a note that says why they cannot be listed."""
    refresh_seconds = context.settings[INTERVAL]
    try:
        github = GitHubClient(find_repository(context.project, context.settings), max_retry_wait_seconds=2)
        issues = list_labelled_issues(github)
    except GitHubUnavailableError as error:
        return Backlog(None, error.message, max(refresh_seconds, error.retry_after_seconds))
    except Refusal as error:
        has_no_remote = error.code == ErrorCode.MISSING_PREREQUISITE
        return Backlog(None, "This project has no GitHub remote." if has_no_remote else error.message, refresh_seconds)
    items = [
        BacklogItem(str(issue.number), issue.title, issue.fields.get("html_url", ""))
        for issue in issues
        if not issue.phase_labels
    ]
    return Backlog(items, refresh_seconds=refresh_seconds)


def read_run_links(run: Run) -> RunLinks:
    """Return the issue number of `run` and the URL of its pull request; each is "" if the run has none."""
    url_file = run.directory / PULL_REQUEST_FILE
    return RunLinks(run.notes.get("github.issue", ""), read_text(url_file) if url_file.exists() else "")
