"""The run store in `.camel-kit/runs/<id>/`. It is the source of truth; every other view of a run is derived from it."""

import re
from pathlib import Path
lazy from collections.abc import Iterator

lazy from filelock import BaseFileLock, FileLock

from camel_kit_core.controller.state import RunState, TaskStatus
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.storage.state_codec import decode_state, encode_state
from camel_kit_core.util.file_sharing import retry_while_file_in_use
from camel_kit_core.util.files import compute_digest, compute_file_digest, write_atomically

RUNS_DIRECTORY = ".camel-kit/runs"
STATE_FILES = ("state.json", "state.copy.json")
_RUN_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{6}")


def list_run_ids(project: Path) -> list[str]:
    """Return the ids of the runs of `project`, oldest first."""
    return sorted(path.parent.name for path in (project / RUNS_DIRECTORY).glob(f"*/{STATE_FILES[0]}"))


def open_store(project: Path, run_id: str | None) -> RunStore:
    """Return the store of the run `run_id`, or of the latest run for None. Raises `Refusal` if there is none."""
    run_ids = [run_id] if run_id else list_run_ids(project)
    if not run_ids:
        raise Refusal(ErrorCode.NO_SUCH_RUN, f"{project} has no run yet; start one with `camel-kit ship INPUT`")
    store = RunStore(project, run_ids[-1])
    if not _RUN_ID.fullmatch(store.id) or not (store.directory / STATE_FILES[0]).exists():
        raise Refusal(ErrorCode.NO_SUCH_RUN, f"{project} has no run {store.id}; `camel-kit ship --list` shows its runs")
    return store


def load_runs(project: Path) -> Iterator[tuple[RunStore, RunState]]:
    """Yield each of the project's runs whose state can be read, oldest first."""
    for run_id in list_run_ids(project):
        store = RunStore(project, run_id)
        try:
            state = store.load_state()
        except Refusal, FileNotFoundError:  # damaged, or being removed
            continue
        yield store, state


def ignore_in_git(project: Path, pattern: str) -> None:
    """Add `pattern` to `.camel-kit/.gitignore`. If that file is new, it also ignores itself."""
    path = project / ".camel-kit/.gitignore"
    content = path.read_bytes() if path.is_file() else b"/.gitignore\n"
    if pattern.encode() not in content.split():
        separator = b"" if content.endswith(b"\n") or not content else b"\n"
        write_atomically(
            path, content + separator + f"{pattern}\n".encode(), temporary_directory=project / RUNS_DIRECTORY
        )


def create_file_lock(path: Path) -> BaseFileLock:
    """Return a lock on `path` between processes and threads. The system releases it when its holder dies."""

    return FileLock(path, poll_interval=0.01)


class RunStore:
    def __init__(self, project: Path, run_id: str) -> None:
        self.project = project
        self.id = run_id
        self.directory = project / RUNS_DIRECTORY / run_id
        self.workspace_directory = self.directory / "candidate"
        self.base = self.directory / "base"
        self.published = self.directory / "published"
        self.documents = self.directory / "documents"
        self.logs = self.directory / "logs"
        self._loaded: tuple[bytes, RunState] | None = None

    def get_source_directory(self, state: RunState) -> Path:
        """Return the directory that the run reads and publishes to: the project, unless a plugin supplied another."""
        return self.directory / state.source_subdirectory if state.source_subdirectory else self.project

    def get_brief_path(self, task_id: str) -> Path:
        return self.directory / "briefs" / f"{task_id}.md"

    def get_accepted_result_path(self, task_id: str) -> Path:
        return self.directory / "answers" / f"{task_id}.txt"

    def get_result_path(self, task_id: str) -> Path:
        return self.directory / "results" / f"{task_id}.txt"

    def get_revision(self) -> int:
        """Return a number that changes with each commit."""
        return (self.directory / STATE_FILES[0]).stat().st_mtime_ns

    def load_state(self) -> RunState:
        """Return the committed state, from its copy if `state.json` is damaged. The caller must not modify it."""
        for name in STATE_FILES:
            if (self.directory / name).exists() and (state := self._read_state_file(self.directory / name)):
                return state
        raise Refusal(ErrorCode.HANDOFF_READ_FAILED, f"the state of run {self.id} is damaged; start a new run")

    def _read_state_file(self, path: Path) -> RunState | None:
        """Return the state in `path`, or None if it is damaged. Unchanged content is not decoded again."""
        content = retry_while_file_in_use(path.read_bytes)
        if self._loaded and self._loaded[0] == content:
            return self._loaded[1]
        if state := decode_state(content, self.id):
            self._loaded = (content, state)
        return state

    def save_state(self, state: RunState) -> None:
        content = encode_state(state)
        for name in reversed(STATE_FILES):  # the first is the commit, so it is written last
            write_atomically(self.directory / name, content)
        self._loaded = (content, state)

    def save_blob(self, content: str | bytes) -> str:
        """Store `content`, and return its digest."""
        write_atomically(self._get_blob_path(compute_digest(content)), content)
        return compute_digest(content)

    def read_blob(self, digest: str) -> bytes:
        """Return the content with `digest`, which is empty for "". Raises `Refusal` if it is missing or damaged."""
        if not digest:
            return b""
        if compute_file_digest(self._get_blob_path(digest)) != digest:
            raise self.create_damage_error()
        return self._get_blob_path(digest).read_bytes()

    def read_blob_if_intact(self, expected_digest: str) -> bytes:
        """Return the stored content with `expected_digest`, or nothing if it is missing or damaged."""
        return (
            self.read_blob(expected_digest)
            if compute_file_digest(self._get_blob_path(expected_digest)) == expected_digest
            else b""
        )

    def _get_blob_path(self, digest: str) -> Path:
        return self.directory / "blobs" / digest

    def find_damaged_digests(self, state: RunState) -> frozenset[str]:
        """Return the digests in `state` that their stored files do not match, and `state.json` if that is damaged."""
        blob_digests = {state.requirements_digest, state.previous_design_digest, *state.manual_edits.values()}
        blob_digests |= {
            state.design_summary.digest if state.design_summary else "",
            *((state.revision.draft_digest, *state.revision.recording_digests) if state.revision else ()),
        }
        blob_digests |= {
            digest for flow in state.flows.values() for digest in (flow.files | (flow.fallback or {})).values()
        }
        expected_digests = {self._get_blob_path(digest): digest for digest in blob_digests}
        for task in state.tasks:
            if task.status in {TaskStatus.PENDING, TaskStatus.ACCEPTED}:
                expected_digests |= {
                    self.get_brief_path(task.id): task.brief_digest,
                    self.get_accepted_result_path(task.id): task.result_digest,
                }
        damaged = {
            digest for path, digest in expected_digests.items() if digest and compute_file_digest(path) != digest
        }
        return frozenset(
            damaged if self._read_state_file(self.directory / STATE_FILES[0]) else {*damaged, STATE_FILES[0]}
        )

    def create_damage_error(self) -> Refusal:
        advice = f"run `camel-kit ship --resume {self.id}` twice to redo that work"
        return Refusal(ErrorCode.HANDOFF_READ_FAILED, f"stored evidence of run {self.id} fails its digest; {advice}")
