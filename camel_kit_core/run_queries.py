"""Read-only queries of stored runs, for a plugin's commands. To change a run, start `CLI_COMMAND` with `ship`."""

lazy from pathlib import Path

from camel_kit_core.protocol.views import build_run_view
from camel_kit_core.storage.run_store import RunStore, open_store
lazy from camel_kit_core.engine import driver
lazy from camel_kit_core.models import Run


def get_run_revision(project: Path, run_id: str) -> int:
    """Return a number that changes whenever the run `run_id` is saved. It costs one `stat`."""
    return RunStore(project, run_id).get_revision()


def load_run(project: Path, run_id: str) -> Run:
    """Return the run `run_id` of `project`. Raises `Refusal` with `no-such-run` or `handoff-read-failed`."""
    store = open_store(project, run_id)
    return build_run_view(store, store.load_state())


def is_run_driven(run: Run) -> bool:
    """Return whether a live process is executing `run`."""
    return driver.is_driven(RunStore(run.project, run.id))


def get_changed_files(run: Run) -> dict[str, tuple[str, str]]:
    """Return the old and the new text of each file that `run` changes, by path.

    Before the release gate, these are only the flows' files.
    """
    store = RunStore(run.project, run.id)
    state = store.load_state()
    new_contents = {path: store.read_blob(blob_digest) for path, blob_digest in state.flow_file_digests.items()}
    new_contents |= {path: _read_optional_file(store.published / path) for path in state.release_digests}
    content_pairs = {
        path: (_read_optional_file(store.base / path), content) for path, content in sorted(new_contents.items())
    }
    return {
        path: (old.decode(errors="replace"), new.decode(errors="replace"))
        for path, (old, new) in content_pairs.items()
        if old != new
    }


def _read_optional_file(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
