"""Downloads dependencies in a detached process while the designer works. The run's next job kills that process."""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path

lazy import psutil

from camel_kit_core.controller.effects import compute_effects
from camel_kit_core.core_settings import EARLY_DOWNLOAD
from camel_kit_core.engine.detached import start_detached_process
from camel_kit_core.engine.session import RunSession
from camel_kit_core.storage.run_store import RunStore, create_file_lock
from camel_kit_core.util.files import write_atomically
from camel_kit_core.util.log import log_debug
from camel_kit_core.util.processes import kill_process_tree
lazy from camel_kit_core.bootstrap import load_installed_plugins
lazy from camel_kit_core.util.verbose import log_to_stderr

# The prefetch and the early baseline both hold it, so that their builds never download at the same time.
DOWNLOAD_LOCK_FILE = "download.lock"
_PID_FILE = "prefetch.pid"


def start_prefetch(session: RunSession) -> None:
    """Start the process if the run waits for its first design, and a download is missing. Never raises."""
    state, store = session.state, session.store
    if state.design_summary or not state.has_model or not state.get_setting(EARLY_DOWNLOAD):
        return
    effects = compute_effects(state)
    if effects.job or all(task.role != "designer" for task in effects.tasks):
        return
    try:
        if session.workshop.needs_prefetch(session.build_stage_context(state)):
            process = start_detached_process(__name__, store, store.logs / "prefetch.log")
            write_atomically(store.directory / _PID_FILE, str(process.pid), is_durable=False)
    except Exception as error:  # the run's own steps report the cause, and a plugin's workshop may lack the method
        log_debug(__name__, "run %s: no prefetch: %r", store.id, error)


def stop_prefetch(store: RunStore) -> None:
    """Kill the process of the run `store` and its descendants, if it is running. Completed downloads remain."""
    pid_path = store.directory / _PID_FILE
    if not pid_path.exists():
        return
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(pid_path.read_bytes()))
        if {__name__, store.id} <= set(process.cmdline()):  # else another process has its PID by now
            kill_process_tree(process)
    pid_path.unlink(missing_ok=True)


def main(project: str, run_id: str, *flags: str) -> None:
    """Prefetch for the run `run_id` of the directory `project`. With `--verbose` in `flags`, log to stderr."""
    session = RunSession(RunStore(Path(project), run_id), load_installed_plugins())
    with (
        log_to_stderr() if "--verbose" in flags else nullcontext(),
        create_file_lock(session.store.directory / DOWNLOAD_LOCK_FILE),
    ):
        if not (state := session.state).has_ended:  # an abort may have preceded the start of this process
            session.workshop.prefetch_dependencies(session.build_stage_context(state))


if __name__ == "__main__":
    main(*sys.argv[1:])
