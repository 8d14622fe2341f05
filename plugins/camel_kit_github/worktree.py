"""Manages a run's git worktree, and creates the commit from it."""

import shutil
import tempfile
from pathlib import Path
lazy from collections.abc import Iterable

from camel_kit_core.api import create_scratch_directory
from camel_kit_github import state
from camel_kit_github.git import run_git, try_run_git

WORKTREE_DIRECTORY = "worktree"


def add_worktree(project: Path, run_directory: Path, commit: str) -> Path:
    """Check `commit` out under `run_directory`, and return the directory in it that corresponds to `project`."""
    root = run_directory / WORKTREE_DIRECTORY
    with state.create_lock(project, "worktrees"):
        run_git(project, "worktree", "add", "--quiet", "--detach", str(root), commit)
    source_directory = root / run_git(project, "rev-parse", "--show-prefix")
    source_directory.mkdir(parents=True, exist_ok=True)
    return source_directory


def delete_worktree(project: Path, run_directory: Path) -> None:
    """Delete the worktree in `run_directory`, and unregister it from the repository of `project`."""
    root = run_directory / WORKTREE_DIRECTORY
    with state.create_lock(project, "worktrees"):
        # Delete the directory first: git refuses to remove an incomplete worktree, but unregisters a missing one.
        shutil.rmtree(root, ignore_errors=True)
        try_run_git(project, "worktree", "remove", "--force", "--force", str(root))


def reattach_worktree(project: Path, run_directory: Path, commit: str) -> None:
    """Register a worktree that was copied from another clone with the clone `project`, keeping its files."""
    root = run_directory / WORKTREE_DIRECTORY
    if not root.exists() or try_run_git(root, "rev-parse", "--git-dir").exit_code == 0:
        return
    with state.create_lock(project, "worktrees"), tempfile.TemporaryDirectory(dir=run_directory) as scratch:
        run_git(project, "worktree", "add", "--quiet", "--detach", "--no-checkout", scratch, commit)
        (Path(scratch) / ".git").replace(root / ".git")
        run_git(root, "worktree", "repair")
        run_git(root, "read-tree", commit)


def write_tree(source_directory: Path, parent: str, paths: Iterable[str]) -> str:
    """Write and return the git tree of `parent` with only `paths` updated from `source_directory`."""
    with create_scratch_directory() as scratch:
        index_environment = {"GIT_INDEX_FILE": str(scratch / "index")}
        run_git(source_directory, "read-tree", parent, env=index_environment)
        path_list = "".join(f"{path}\0" for path in paths)
        run_git(
            source_directory,
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            env=index_environment,
            stdin=path_list,
        )
        return run_git(source_directory, "write-tree", env=index_environment)


def create_commit(source_directory: Path, parent: str, content: str, message: str) -> str:
    """Commit the git tree `content` on `parent`. No hook runs, so the pushed files are the verified ones."""
    identity: dict[str, str] = {}
    if (
        try_run_git(source_directory, "var", "GIT_COMMITTER_IDENT").exit_code
        or try_run_git(source_directory, "var", "GIT_AUTHOR_IDENT").exit_code
    ):
        for role in ("AUTHOR", "COMMITTER"):
            identity |= {f"GIT_{role}_NAME": "Camel-Kit", f"GIT_{role}_EMAIL": "camel-kit@localhost"}
    signing = (
        ["-S"] if try_run_git(source_directory, "config", "--bool", "commit.gpgSign").stdout.strip() == "true" else []
    )
    return run_git(source_directory, "commit-tree", *signing, "-p", parent, content, env=identity, stdin=message)
