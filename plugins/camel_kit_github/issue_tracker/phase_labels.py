"""Shows a run's phase as a label on its issue, and removes the run's worktree when it ends."""

from urllib.parse import quote

from camel_kit_core.api import QuestionTopic, read_text, write_atomically
from camel_kit_github import state, worktree
from camel_kit_github.client import GitHubClient, GitHubRequestError
from camel_kit_github.issue_tracker.issues import PHASE_PREFIX
lazy from camel_kit_core.models import Run

PHASE_LABEL_FILE = "phase-label"  # in the run's directory; holds the phase that the issue shows


def get_phase(run: Run) -> str:
    """Return the suffix of the phase label for the status and stage of `run`."""
    if run.status == "PAUSED":
        return (
            "needs-approval" if run.question and run.question.topic == QuestionTopic.PLAN_APPROVAL else "needs-answer"
        )
    if run.status == "RUNNING":
        return "waiting" if run.waiting else run.stage
    return "done" if run.status == "COMPLETED" else run.status.lower()


def sync_run(run: Run) -> None:
    """Update the phase label of `run`, and remove its worktree if it has ended.

    It sends no request if the label is current, so `watch` calls it again to recover from an outage.
    """
    if run.status in state.FINAL_STATUSES:
        remove_worktree(run)
    label_file, phase = run.directory / PHASE_LABEL_FILE, get_phase(run)
    if "github.issue" in run.notes and not (label_file.exists() and read_text(label_file) == phase):
        label_file.unlink(missing_ok=True)
        # Do not delay the run for a rate limit just to update a label.
        set_phase_label(
            GitHubClient(run.notes["github.repository"], max_retry_wait_seconds=2),
            int(run.notes["github.issue"]),
            phase,
        )
        write_atomically(label_file, phase)


def remove_worktree(run: Run) -> None:
    if (run.directory / worktree.WORKTREE_DIRECTORY).exists():
        worktree.delete_worktree(run.project, run.directory)


def suppress_abort_label(run: Run) -> None:
    """Record "aborted" as already shown for `run`: a new phase label would mark the new trigger as handled."""
    write_atomically(run.directory / PHASE_LABEL_FILE, "aborted")


def set_phase_label(github: GitHubClient, number: int, phase: str) -> None:
    """Set the label for `phase` on issue `number`. Old labels are removed last, so the issue always has one."""
    new_label = PHASE_PREFIX + phase
    for label in github.send_request("POST", f"issues/{number}/labels", {"labels": [new_label]}):
        if label["name"].startswith(PHASE_PREFIX) and label["name"] != new_label:
            remove_label(github, number, label["name"])


def remove_label(github: GitHubClient, number: int, name: str) -> None:
    """Remove the label `name` from issue `number`, if it has that label."""
    try:
        github.send_request("DELETE", f"issues/{number}/labels/{quote(name, safe='')}")
    except GitHubRequestError as error:
        if error.status != 404:
            raise
