"""The errors that users see as one line. Any other exception is a bug, and keeps its traceback."""

from enum import StrEnum
from typing import NamedTuple
lazy from collections.abc import Iterable
lazy from difflib import get_close_matches
lazy from pathlib import Path


class ErrorCode(StrEnum):
    """The codes of Camel-Kit's own refusals. Their values are stable."""

    BACKEND_MISMATCH = "backend-mismatch"
    BRANCH_MOVED = "branch-moved"
    CATALOG_UNAVAILABLE = "catalog-unavailable"
    CONFLICTING_RESULT = "conflicting-result"
    FETCH_FAILED = "fetch-failed"
    FILE_NOT_ALLOWED = "file-not-allowed"
    GIT_FAILED = "git-failed"
    HANDOFF_READ_FAILED = "handoff-read-failed"
    INVALID_INPUT = "invalid-input"
    IO_ERROR = "io-error"
    ISSUE_CHANGED = "issue-changed"
    MALFORMED_RESULT = "malformed-result"
    MISSING_PREREQUISITE = "missing-prerequisite"
    MISSING_TOOL = "missing-tool"
    NO_SUCH_RUN = "no-such-run"
    NOT_FOUND = "not-found"
    NOT_TAKEN = "not-taken"
    NOT_TRIGGERED = "not-triggered"
    RUN_ABORTED = "run-aborted"
    RUN_ACTIVE = "run-active"
    RUN_STOPPED = "run-stopped"
    STALE_QUESTION = "stale-question"
    STALE_STAGE_INPUT = "stale-stage-input"
    TASK_EXPIRED = "task-expired"
    UNKNOWN_TASK = "unknown-task"


class SourceLocation(NamedTuple):
    """A line of a file."""

    path: Path
    line: int


class Refusal(Exception):
    """A request that was not carried out. The CLI prints it as one line.

    `code` is an `ErrorCode`, or a plugin's own stable text. `message` names what is wrong and says what to do. With a
    `location`, the attribute `message` starts with the file and the line, and `cause` has the text without them.
    """

    def __init__(self, code: str, message: str, location: SourceLocation | None = None) -> None:
        super().__init__(code, message, location)
        self.code = code
        self.cause = message
        self.location = location
        self.message = f"{location.path}:{location.line}: {message}" if location else message

    def __str__(self) -> str:
        return f"{self.code}: {' '.join(self.message.splitlines())}"


def find_closest_match(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the one of `candidates` most similar to `word`, ignoring case, or None if none reaches `cutoff`."""
    by_lower_case = {name.lower(): name for name in candidates}
    matches = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None
