"""Runs the project's own tests in a detached process while the designer works. No step of the run waits for it."""

import sys
from contextlib import nullcontext
from pathlib import Path

from camel_kit_core.core_settings import EARLY_BASELINE
from camel_kit_core.engine.detached import start_detached_process
from camel_kit_core.engine.prefetch import DOWNLOAD_LOCK_FILE
from camel_kit_core.engine.session import RunSession
from camel_kit_core.storage.run_store import RunStore, create_file_lock
from camel_kit_core.util.files import read_text, write_atomically
lazy from camel_kit_core.bootstrap import load_installed_plugins
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.util.verbose import log_to_stderr

_NOTICE_FILE = "baseline-notice.txt"


def start_baseline(store: RunStore, state: RunState) -> None:
    """Start the process if the run `state` begins with a designer's task, in a project that has tests."""
    has_designer = state.has_model and state.kind in {"ship", "debug"}
    needs_designer = has_designer and state.revision and not state.revision.draft_digest
    if needs_designer and state.get_setting(EARLY_BASELINE) and (store.base / "src/test").is_dir():
        start_detached_process(__name__, store, store.logs / "baseline.log")


def take_baseline_notice(store: RunStore) -> str:
    """Return the process's notice of failing tests, once. It is empty until the process has ended."""
    path = store.directory / _NOTICE_FILE
    notice = read_text(path) if path.is_file() else ""
    if notice:
        path.unlink(missing_ok=True)
    return notice


def main(project: str, run_id: str, *flags: str) -> None:
    """Build the baseline of the run `run_id` of the directory `project`. With `--verbose` in `flags`, log to stderr."""
    session = RunSession(RunStore(Path(project), run_id), load_installed_plugins())
    with (
        log_to_stderr() if "--verbose" in flags else nullcontext(),
        create_file_lock(session.store.directory / DOWNLOAD_LOCK_FILE),
    ):
        if notice := session.workshop.run_baseline(session.build_stage_context(session.state)):
            write_atomically(session.store.directory / _NOTICE_FILE, notice)


if __name__ == "__main__":
    main(*sys.argv[1:])
