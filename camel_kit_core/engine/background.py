"""Driving a run in a detached process, so that a host's shell timeout cannot interrupt it."""

import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
lazy from subprocess import Popen

from camel_kit_core.bootstrap import load_installed_plugins
from camel_kit_core.controller.effects import JobKind, compute_effects
from camel_kit_core.engine.activity import clear_activity, record_activity
from camel_kit_core.engine.detached import start_detached_process
from camel_kit_core.engine.driver import RunDriver, has_work, is_driven
from camel_kit_core.engine.session import RunSession
from camel_kit_core.engine.slots import create_driver_lock, try_lock
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.util.verbose import log_to_stderr
lazy from camel_kit_core.controller.state import RunState

POLL_SECONDS = 0.02
MAX_DRIVER_CRASHES = 3


def drive_in_background(session: RunSession, timeout_seconds: float) -> None:
    """Drive the run of `session` until it has no work. After `timeout_seconds`, return and leave it running."""
    deadline = time.monotonic() + timeout_seconds
    lock = create_driver_lock(session.store)
    child: Popen[bytes] | None = None
    crash_count = 0
    while has_work(session.state) or _is_releasing_resources(session):
        if (child is None or child.poll() is not None) and try_lock(lock):
            try:
                RunDriver(session).run_quick_jobs()
            finally:
                lock.release()
            if not has_work(session.state):
                return
            if child is not None and child.returncode != 0:
                crash_count += 1
            if crash_count >= MAX_DRIVER_CRASHES:
                last_log_line = (
                    _get_log_path(session.store)
                    .read_text(encoding="utf-8", errors="replace")
                    .strip()
                    .rpartition("\n")[2]
                )
                raise Refusal(
                    ErrorCode.IO_ERROR,
                    f"the run's background process keeps ending early; resume it later. {last_log_line}",
                )
            child = start_detached_process(__name__, session.store, _get_log_path(session.store))
        if time.monotonic() > deadline or _has_tasks_beside_mutation(session.state):
            return
        time.sleep(POLL_SECONDS)


def _has_tasks_beside_mutation(state: RunState) -> bool:
    """Return whether the parent agent has tasks, such as reviews, that need not wait for the mutation check."""
    effects = compute_effects(state)
    is_mutating = effects.job is not None and effects.job.kind == JobKind.MUTATE
    return is_mutating and state.backend_kind == "native" and bool(effects.tasks or state.pending_tasks)


def _is_releasing_resources(session: RunSession) -> bool:
    return session.state.status != "RUNNING" and not session.state.pending_tasks and is_driven(session.store)


def _get_log_path(store: RunStore) -> Path:
    return store.logs / "background.log"


def main(project: str, run_id: str, *flags: str) -> None:
    """Drive the run `run_id` of the directory `project`. With `--verbose` in `flags`, log to stderr."""
    store = RunStore(Path(project), run_id)
    with log_to_stderr() if "--verbose" in flags else nullcontext(), create_driver_lock(store):
        clear_activity(store)
        session = RunSession(store, load_installed_plugins(), partial(record_activity, store))
        RunDriver(session).drive_run(after_step=partial(clear_activity, store))


if __name__ == "__main__":
    main(*sys.argv[1:])
