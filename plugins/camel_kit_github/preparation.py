"""Validates and freezes the inputs of a run with `--issue` or `--create-pr`, before any model is called."""

import atexit

from attrs import evolve

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_core.models import Preparation
from camel_kit_design.loader import is_design
from camel_kit_github import state, worktree
from camel_kit_github.client import GitHubClient, GitHubRequestError, Json, find_gh
from camel_kit_github.delivery.local_files import validate_standard_paths
from camel_kit_github.delivery.pull_requests import find_open_pull_request, format_issue_branch_prefix
from camel_kit_github.git import fetch_commit, find_repository, list_remote_branches, run_git
from camel_kit_github.inherited_assertions import find_inherited_notes
from camel_kit_github.issue_tracker import label_settings, qa_state
from camel_kit_github.issue_tracker.issues import TRIGGER_LABEL, GitHubIssue, read_issue
from camel_kit_github.settings import BASE, LABEL_REQUIRED, REMOTE
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.models import RunRequest


def connect_to_repository(context: Context) -> tuple[GitHubClient, Json]:
    """Return a client and the repository's metadata. Raises Refusal if `gh` is missing or cannot see it."""
    find_gh()
    client = GitHubClient(find_repository(context.project, context.settings))
    try:
        return client.resolve_rename()
    except GitHubRequestError as error:
        if error.status != 404:
            raise
        raise GitHubRequestError(
            404, f"gh's login cannot see {client.repository}; check the remote and `gh auth status`"
        ) from None


def prepare_github_run(request: RunRequest) -> Preparation:
    """Read and claim the issue of `request`, and create a worktree if it asks for a pull request.

    A run with no issue takes its visual assertions from the text of `request`, or inherits them if that is empty.
    """
    notes = _find_assertion_notes(request)
    if request.issue is None and not request.create_pr:
        return Preparation(notes=notes)
    github, metadata = connect_to_repository(request.context)
    preparation = Preparation(notes={**notes, "github.repository": github.repository})
    if request.issue is not None:
        issue = read_issue(github, request.issue)
        trigger = _validate_trigger(issue, request.context)
        preparation = _prepare_from_issue(issue, request.context, preparation)
        _claim_issue(request, issue.number, trigger)
    if request.create_pr:
        base = request.context.settings[BASE] or metadata["default_branch"]
        preparation = _prepare_worktree(request, github, base, preparation)
    return preparation


def _find_assertion_notes(request: RunRequest) -> dict[str, str]:
    if request.issue is not None:
        return {}
    return (
        qa_state.parse_input_notes(request.text, "the input") if request.text else find_inherited_notes(request.context)
    )


def _validate_trigger(issue: GitHubIssue, context: Context) -> str:
    """Return the trigger of `issue` if a trusted user labelled it; else "", as the CLI's user vouches for it."""
    if issue.has_trusted_label(TRIGGER_LABEL):
        issue.validate_unchanged()
        return issue.trigger
    if context.settings[LABEL_REQUIRED]:
        raise Refusal(
            ErrorCode.NOT_TRIGGERED, f"nobody with write access has labelled issue #{issue.number} {TRIGGER_LABEL}"
        )
    return ""


def _prepare_from_issue(issue: GitHubIssue, context: Context, preparation: Preparation) -> Preparation:
    """Return `preparation` with the requirements, title, settings and required criteria of `issue`."""
    body = issue.visible_body
    required = qa_state.parse_qa_state(body, f"issue #{issue.number}")
    if not is_design(body):
        body = f"# {issue.title}\n\n{body.strip()}\n{qa_state.INSTRUCTION if required.critical_flows else ''}"
    labels = [label for label in issue.labels if label.lower().startswith(label_settings.SETTING_LABEL_PREFIX)]
    trusted = list(filter(issue.has_trusted_label, labels))
    for label in sorted(set(labels) - set(trusted)):
        context.progress(f"Ignoring the label {label!r}: it is from someone without write access")
    return Preparation(
        requirements=body,
        title=issue.title,
        settings=label_settings.build_issue_layer(trusted, context.settings, context.progress),
        must_cover=required.critical_flows,
        notes={**preparation.notes, **required.notes, "github.issue": str(issue.number)},
    )


def _claim_issue(request: RunRequest, number: int, trigger: str) -> None:
    """Record `request` as the only run of issue `number`. The lock is held until the process exits."""
    project = request.context.project
    lock = state.acquire_lock(project, f"issue-{number}", f"another process is shipping issue #{number}")
    atexit.register(lock.release)
    claim, previous_run = state.read_claim(project, number)
    if previous_run and previous_run.status not in state.FINAL_STATUSES:
        raise Refusal(
            ErrorCode.RUN_ACTIVE, f"run {previous_run.id} is unfinished for issue #{number}; resume or abort it"
        )
    if previous_run and claim.trigger == trigger and request.context.settings[LABEL_REQUIRED]:
        raise Refusal(
            ErrorCode.NOT_TRIGGERED, f"run {previous_run.id} has already handled issue #{number}; add the label again"
        )
    if claim.run_id and not previous_run:
        worktree.delete_worktree(project, request.directory.with_name(claim.run_id))
    state.write_claim(project, number, state.IssueClaim(request.run_id, trigger))


def _prepare_worktree(request: RunRequest, github: GitHubClient, base: str, preparation: Preparation) -> Preparation:
    """Check push access, and create the run's worktree from `base` or from the issue's open pull request."""
    project, remote = request.context.project, request.context.settings[REMOTE]
    notes = {**preparation.notes, "github.remote": remote, "github.base": base}
    start_branch = base
    if request.issue is not None and (
        pull_request := find_open_pull_request(github, project, remote, format_issue_branch_prefix(request.issue))
    ):
        start_branch = notes["github.branch"] = pull_request["head"]["ref"]
    if not (commit := list_remote_branches(project, remote, start_branch).get(start_branch)):
        raise Refusal(
            ErrorCode.MISSING_PREREQUISITE, f"{remote} has no branch {start_branch}; push it, or set {BASE.key}"
        )
    fetch_commit(project, remote, start_branch, commit)
    run_git(
        project,
        "push",
        "--dry-run",
        "--no-verify",
        "--quiet",
        remote,
        f"{commit}:refs/heads/camel-kit/{request.run_id}",
    )
    atexit.register(_remove_unless_stored, request)
    tree = worktree.add_worktree(project, request.directory, commit)
    validate_standard_paths(project, tree, request.context.settings)
    request.context.progress(
        f"Working on {remote}/{start_branch} ({commit[:7]}) in a worktree; your checkout is not changed"
    )
    return evolve(preparation, tree=tree, notes={**notes, "github.commit": commit})


def _remove_unless_stored(request: RunRequest) -> None:
    """Remove the worktree of `request` if its run was rejected before it was stored."""
    if not state.find_stored_run(request.context.project, request.run_id):
        worktree.delete_worktree(request.context.project, request.directory)
