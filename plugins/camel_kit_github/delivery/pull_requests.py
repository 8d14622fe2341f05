"""Delivers a run as a commit, a branch and one pull request. Every step is idempotent."""

import re
import time
lazy from pathlib import Path

from camel_kit_core.api import (
    DESIGN_FILE,
    GENERATED_DOCUMENT_MARKER,
    ErrorCode,
    Refusal,
    compute_digest,
    compute_file_digest,
    read_text,
    write_atomically,
)
from camel_kit_github import state, worktree
from camel_kit_github.client import (
    INITIAL_RETRY_DELAY_SECONDS,
    MAX_ATTEMPTS,
    GitHubClient,
    GitHubRequestError,
    GitHubUnavailableError,
    Json,
)
from camel_kit_github.delivery.local_files import validate_added_paths
from camel_kit_github.delivery.pull_request_body import build_pull_request_body
from camel_kit_github.git import fetch_commit, list_remote_branches, run_git
from camel_kit_github.text import create_slug, escape_references, format_single_line, format_truncated_code_block
lazy from camel_kit_core.models import Run

PULL_REQUEST_FILE = "pull-request"  # in the run's directory; holds the URL


def format_issue_branch_prefix(number: int | str) -> str:
    """Return the branch prefix for issue `number`. Each run appends six hexadecimal digits."""
    return f"camel-kit/issue-{number}"


def find_open_pull_request(github: GitHubClient, project: Path, remote: str, branch_prefix: str) -> Json | None:
    """Return an open pull request from a branch of `remote` that has `branch_prefix`, or None."""
    for branch in list_remote_branches(project, remote, f"{branch_prefix}-*"):
        if re.fullmatch(rf"{branch_prefix}-[0-9a-f]{{6}}", branch) and (
            pull_request := _find_pull_request(github, branch, "open")
        ):
            return pull_request
    return None


def open_pull_request(run: Run) -> str:
    """Commit and push the files that `run` published, create or update its pull request, and return a message."""
    github, remote, issue = (
        GitHubClient(run.notes["github.repository"]).resolve_rename()[0],
        run.notes["github.remote"],
        run.notes.get("github.issue"),
    )
    parent, existing_branch = run.notes["github.commit"], run.notes.get("github.branch")
    worktree.reattach_worktree(run.project, run.directory, parent)
    content = worktree.write_tree(run.tree, parent, run.published)
    if content == run_git(run.tree, "rev-parse", f"{parent}^{{tree}}"):
        return "The run changed nothing, so there is no new pull request."
    untracked_paths = validate_added_paths(run, parent, content)
    branch_prefix = format_issue_branch_prefix(issue) if issue else _format_design_branch_prefix(run)
    branch = existing_branch or f"{branch_prefix}-{compute_digest(run.id)[:6]}"
    title = escape_references(format_single_line(run.title if issue else _get_design_title(run), 120))
    report = read_text(run.report).replace(GENERATED_DOCUMENT_MARKER, "") if run.report else ""
    body = build_pull_request_body(_format_overwrite_warning(untracked_paths) + report, issue or "")
    with state.create_lock(run.project, f"pull-{compute_digest(branch_prefix)[:2]}"):
        _push_branch(run, branch, content, f"{title}\n\nShipped by Camel-Kit{f' for #{issue}' if issue else ''}.\n")
        pull_request = _find_pull_request(github, branch, "open" if existing_branch else "all")
        if pull_request and existing_branch:
            github.send_request("PATCH", f"pulls/{pull_request['number']}", {"body": body})
            return _record_pull_request(run, "Updated", pull_request)
        if not pull_request and (
            other_pull_request := find_open_pull_request(github, run.project, remote, branch_prefix)
        ):
            summary = _record_pull_request(run, "Kept", other_pull_request)
            return f"{summary}\nIt is open for the same work; this run's commit is on {branch}."
        fields = {"title": title, "body": body, "head": branch, "base": run.notes["github.base"]}
        return _record_pull_request(run, "Created", pull_request or _create_pull_request(github, fields))


def _format_overwrite_warning(paths: list[str]) -> str:
    if not paths:
        return ""
    warning = "**Back up your copies before you pull this.** It adds files that are git-ignored or untracked:"
    listing = format_truncated_code_block("\n".join(paths), 4_000)
    return f"{warning}\n\n{listing}\n\n"


def _get_design_title(run: Run) -> str:
    """Return the title of `run` with its changed flows. The title alone is the project's name, so it is not unique."""
    flows = [flow.id for flow in run.flows if set(flow.files) & set(run.published)]
    return f"{run.title}: {', '.join(flows)}" if flows else run.title


def _format_design_branch_prefix(run: Run) -> str:
    """Return a branch prefix that is the same for runs with the same design and base branch."""
    design_digest = compute_digest(run.notes["github.base"] + compute_file_digest(run.tree / DESIGN_FILE))
    return f"camel-kit/{create_slug(run.title)}-{design_digest[:8]}"


def _push_branch(run: Run, branch: str, content: str, message: str) -> None:
    """Push the git tree `content` to `branch` unless it is there. Raises Refusal if someone else has pushed."""
    remote, parent = run.notes["github.remote"], run.notes["github.commit"]
    tip = list_remote_branches(run.project, remote, branch).get(branch, parent)
    if tip == parent:
        commit = worktree.create_commit(run.tree, parent, content, message)
        run_git(run.project, "push", "--quiet", "--no-follow-tags", remote, f"{commit}:refs/heads/{branch}")
        return
    fetch_commit(run.project, remote, branch, tip)
    if content not in run_git(run.project, "log", "--format=%T", f"{parent}..{tip}").split():
        raise Refusal(
            ErrorCode.BRANCH_MOVED,
            f"someone pushed to {branch} during the run; abort it and ship again to build on that work",
        )


def _find_pull_request(github: GitHubClient, branch: str, status: str) -> Json | None:
    pull_requests = github.get_all_pages("pulls", head=f"{github.name.partition('/')[0]}:{branch}", state=status)
    return next((pull_request for pull_request in pull_requests if pull_request["head"]["ref"] == branch), None)


def _create_pull_request(github: GitHubClient, fields: Json, attempt: int = 1) -> Json:
    """Create a pull request from `fields`. After an error, check whether it was created before retrying."""
    try:
        created: Json = github.send_request("POST", "pulls", fields, is_idempotent=False)
    except (GitHubUnavailableError, GitHubRequestError) as error:
        if isinstance(error, GitHubUnavailableError) and error.retry_after_seconds:
            raise
        time.sleep(INITIAL_RETRY_DELAY_SECONDS * attempt)
        if existing := _find_pull_request(github, fields["head"], "open"):
            return existing
        if isinstance(error, GitHubRequestError) or attempt == MAX_ATTEMPTS:
            raise
        return _create_pull_request(github, fields, attempt + 1)
    return created


def _record_pull_request(run: Run, verb: str, pull_request: Json) -> str:
    """Save the URL of `pull_request` in the directory of `run`, and return a message that starts with `verb`."""
    write_atomically(run.directory / PULL_REQUEST_FILE, pull_request["html_url"])
    title = format_single_line(pull_request["title"])
    return f'{verb} PR #{pull_request["number"]}: "{title}"\n{pull_request["html_url"]}'
