"""The plugin's state outside runs, in the git-ignored directory `.camel-kit/github/`."""

import json
from typing import NamedTuple
lazy from pathlib import Path

from filelock import FileLock, Timeout

from camel_kit_core.api import ErrorCode, Refusal, load_run, read_text, write_atomically
lazy from camel_kit_core.models import Run

FINAL_STATUSES = ("COMPLETED", "ABORTED")


class IssueClaim(NamedTuple):
    """An issue's latest run and the trigger that started it. It is written before the run is stored."""

    run_id: str = ""
    trigger: str = ""


def create_state_directory(project: Path) -> Path:
    """Create the state directory of `project` if necessary, and return its path."""
    path = project / ".camel-kit" / "github"
    write_atomically(path / ".gitignore", "*\n")
    return path


def create_lock(project: Path, name: str) -> FileLock:
    """Return the inter-process lock `name` of `project`. The operating system releases it after a crash."""
    return FileLock(create_state_directory(project) / f"{name}.lock", thread_local=False)


def acquire_lock(project: Path, name: str, conflict_message: str) -> FileLock:
    """Acquire and return the lock `name`, or raise Refusal with `conflict_message` if another process holds it."""
    lock = create_lock(project, name)
    try:
        lock.acquire(timeout=1)  # `is_locked` holds it for a moment
    except Timeout:
        raise Refusal(ErrorCode.RUN_ACTIVE, conflict_message) from None
    return lock


def is_locked(project: Path, name: str) -> bool:
    try:
        with create_lock(project, name).acquire(blocking=False):
            return False
    except Timeout:
        return True


def read_claim(project: Path, number: int) -> tuple[IssueClaim, Run | None]:
    """Return the claim on issue `number`, and its run if that was stored."""
    path = create_state_directory(project) / f"issue-{number}.json"
    if not path.exists():
        return IssueClaim(), None
    try:
        claim = IssueClaim(**json.loads(read_text(path)))
    except ValueError, TypeError:
        raise Refusal(ErrorCode.HANDOFF_READ_FAILED, f"{path} is damaged; delete it") from None
    return claim, find_stored_run(project, claim.run_id)


def write_claim(project: Path, number: int, claim: IssueClaim) -> None:
    write_atomically(create_state_directory(project) / f"issue-{number}.json", json.dumps(claim._asdict()))


def find_stored_run(project: Path, run_id: str) -> Run | None:
    """Return the run `run_id` of `project`, or None if it does not exist."""
    try:
        return load_run(project, run_id)
    except Refusal as error:
        if error.code != ErrorCode.NO_SUCH_RUN:
            raise
        return None
