"""Creates the workspace as a detached git worktree, so that `git diff` in it shows the run's changes."""

import os
import shutil
from functools import partial
lazy from pathlib import Path

from camel_kit_core.api import build_git_environment, run_process
from camel_kit_core.models import Isolation


def create_worktree_isolation(repository: Path) -> Isolation | None:
    """Return the isolation, or None for a plain copy unless `repository` is a git root that has a commit."""
    if (
        not (repository / ".git").exists()
        or not shutil.which("git")
        or not _run_git(repository, "rev-parse", "--verify", "HEAD")
    ):
        return None
    return Isolation("worktree", partial(_add_worktree, repository), partial(_remove_worktree, repository))


def _add_worktree(repository: Path, workspace: Path) -> None:
    # Nothing is checked out, because the controller copies the user's files, committed or not.
    if _run_git(repository, "worktree", "add", "--force", "--detach", "--no-checkout", str(workspace), "HEAD"):
        _run_git(workspace, "read-tree", "HEAD")
    workspace.mkdir(parents=True, exist_ok=True)


def _remove_worktree(repository: Path, workspace: Path) -> None:
    # The directory is removed first: git refuses to remove a damaged worktree, but forgets a missing one.
    shutil.rmtree(workspace, ignore_errors=True)
    _run_git(repository, "worktree", "remove", "--force", str(workspace))


def _run_git(directory: Path, *arguments: str) -> bool:
    """Run git in `directory` without the repository's hooks, and return whether it succeeded."""
    command = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments]
    return run_process(command, cwd=directory, timeout=60, env=build_git_environment()).exit_code == 0
