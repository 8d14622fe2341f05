"""Selects the next `ship` command for one issue from the run store and GitHub, so `watch` can restart at any time."""

import time
from typing import NamedTuple
lazy from collections.abc import Callable, Sequence
lazy from pathlib import Path

from camel_kit_core.api import build_resume_arguments, is_run_driven, read_text, write_atomically
from camel_kit_github import state, worktree
from camel_kit_github.issue_tracker.comments import find_reply, has_pending_answer, post_comment_once
from camel_kit_github.issue_tracker.issues import PHASE_PREFIX, TRIGGER_LABEL
from camel_kit_github.issue_tracker.phase_labels import remove_label, set_phase_label, suppress_abort_label, sync_run
from camel_kit_github.settings import LABEL_REQUIRED
from camel_kit_github.text import format_truncated_code_block
lazy from camel_kit_core.models import Run
lazy from camel_kit_github.issue_tracker.issues import GitHubIssue

RETRY_DELAYS_SECONDS = (2, 8, 30)  # seconds
PAUSED_LABELS = {f"{PHASE_PREFIX}needs-approval", f"{PHASE_PREFIX}needs-answer"}
RELABEL_ADVICE = f"To start again, take the label `{TRIGGER_LABEL}` off and put it back on."


class ShipCommand(NamedTuple):
    """A `ship` command to start at the time `not_before` or later. `retry_count_file` counts its starts."""

    description: str
    arguments: Sequence[str]
    not_before: float = 0
    retry_count_file: Path | None = None
    question_id: str = ""  # the question that the command answers
    previous_run_id: str = ""  # the issue's latest run, if the command starts a new one

    def has_advanced(self, run: Run) -> bool:
        """Return whether the command brought the issue's latest `run` to an end or to a new question."""
        is_still_asking = run.question is not None and run.question.id == self.question_id
        return run.id != self.previous_run_id and run.status != "RUNNING" and not is_still_asking

    def record_retry(self) -> None:
        if self.retry_count_file:
            write_atomically(self.retry_count_file, "." * (_read_retry_count(self.retry_count_file) + 1))


def is_busy(project: Path, number: int) -> bool:
    """Return whether a process, such as one that outlived the last watcher, is working on issue `number`."""
    if state.is_locked(project, f"issue-{number}"):
        return True
    run = state.read_claim(project, number)[1]
    return run is not None and run.status not in state.FINAL_STATUSES and is_run_driven(run)


def select_next_command(
    project: Path, issue: GitHubIssue, options: Sequence[str], report_status: Callable[[str], None]
) -> ShipCommand | None:
    """Return the command that starts, resumes or aborts the run of `issue`, or None if there is nothing to do.

    `options` are the arguments for a new run. `report_status` receives the reason if the issue is ignored.
    """
    claim, run = state.read_claim(project, issue.number)
    if run and run.status not in state.FINAL_STATUSES and (run.native or not run.settings[LABEL_REQUIRED]):
        return None  # a user started this run and must finish it
    is_new = (not run or run.status not in {"RUNNING", "PAUSED"}) and _has_new_trigger(
        issue, claim.trigger if run else None
    )
    if not is_new:
        return _select_resume_command(issue, run) if run else None
    if not issue.has_trusted_label(TRIGGER_LABEL):
        report_status("ignored, because a user without write access added the label")
        return None
    if run and run.status == "FAILED":
        suppress_abort_label(run)
        return ShipCommand("labelled again, so the failed run is aborted", ["--abort", run.id])
    arguments = [f"--issue={issue.number}", "--ask=never", "--create-pr", *options, "-p", f"{LABEL_REQUIRED.key}=true"]
    return ShipCommand(f"starting: {issue.title}", arguments, previous_run_id=claim.run_id)


def _has_new_trigger(issue: GitHubIssue, last_trigger: str | None) -> bool:
    return issue.trigger != last_trigger and not issue.has_current_phase_label()


def _select_resume_command(issue: GitHubIssue, run: Run) -> ShipCommand | None:
    """Return the command that answers, resumes or retries `run`, or None. Reports a final failure on `issue`."""
    sync_run(run)
    if run.status in state.FINAL_STATUSES:
        return None
    worktree.reattach_worktree(run.project, run.directory, run.notes.get("github.commit", "HEAD"))
    if run.status == "PAUSED" and run.question:
        if not (reply := find_reply(run, run.question)):
            return None
        return ShipCommand("answered in a comment", build_resume_arguments(run, reply), question_id=run.question.id)
    resume = build_resume_arguments(run)
    if run.status == "RUNNING":
        return ShipCommand("resuming", resume)
    retry_count_file = run.directory / "retries"
    # Without a model, only an error from a tool such as git, GitHub or Maven can have another result on a retry.
    is_retryable = run.backend != "builtin" or bool(run.error_code)
    if is_retryable and _read_retry_count(retry_count_file) < len(RETRY_DELAYS_SECONDS):
        return ShipCommand(
            "trying again",
            resume,
            min(run.updated, time.time()) + RETRY_DELAYS_SECONDS[_read_retry_count(retry_count_file)],
            retry_count_file,
        )
    _post_notice(run.project, issue, f"{run.id}/failed", "The run failed", run.message, RELABEL_ADVICE)
    return None


def _read_retry_count(retry_count_file: Path) -> int:
    return len(read_text(retry_count_file)) if retry_count_file.exists() else 0


def report_missing_run(project: Path, issue: GitHubIssue) -> str:
    """If a user answered a paused run that `project` does not have, report that on `issue` and return the cause."""
    is_paused = not PAUSED_LABELS.isdisjoint(issue.labels) and issue.has_current_phase_label()
    if (
        not is_paused
        or state.read_claim(project, issue.number)[1]
        or not has_pending_answer(issue.github, issue.number)
    ):
        return ""
    cause = "The paused run is not on this machine. In GitHub Actions, its artifact has expired or was deleted."
    _post_notice(project, issue, f"{issue.trigger}/missing", "The answer cannot be applied", cause, RELABEL_ADVICE)
    set_phase_label(issue.github, issue.number, "failed")
    return cause


def report_rejection(project: Path, issue: GitHubIssue, command: ShipCommand, reason: str) -> None:
    """Post on `issue` the `reason` why `command` rejected its text or an answer."""
    if command.question_id:
        _post_notice(
            project, issue, " ".join(command.arguments), "That answer was not taken", reason, "Please answer again."
        )
        return
    _post_notice(project, issue, issue.trigger, "This issue cannot be shipped as it is", reason, RELABEL_ADVICE)
    for label in issue.phase_labels:  # the phase label must be newer than the trigger
        remove_label(issue.github, issue.number, label)
    set_phase_label(issue.github, issue.number, "failed")


def _post_notice(project: Path, issue: GitHubIssue, key: str, heading: str, detail: str, advice: str) -> None:
    """Post a comment with `heading`, `detail` and `advice` on `issue`, once for each `key`."""
    code_block = format_truncated_code_block(detail.replace(str(project), "."), 8_000)
    text = f"### Camel-Kit: {heading}\n\n{code_block}\n\n{advice}"
    post_comment_once(issue.github, project, issue.number, key, lambda: text)
