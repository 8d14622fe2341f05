"""The driver, which runs a run's jobs and headless workers. One process at a time drives a run."""

import threading
import traceback
lazy from collections.abc import Callable

from camel_kit_core import hookspecs
from camel_kit_core.context import show_progress
from camel_kit_core.controller.effects import SLOW_JOBS, JobKind, compute_effects
from camel_kit_core.controller.events import RunFailed, SlotWaitChanged, WorkersLost
from camel_kit_core.controller.pauses import format_findings
from camel_kit_core.core_settings import EXECUTION_SLOTS, RETAINED_RUN_COUNT
from camel_kit_core.engine.inputs import import_user_edits
from camel_kit_core.engine.jobs import run_job
from camel_kit_core.engine.retention import compact_run, prune_runs
from camel_kit_core.engine.slots import ExecutionSlot, create_driver_lock, try_lock
from camel_kit_core.engine.tasks import issue_tasks, run_worker
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.models import Call
from camel_kit_core.util.processes import kill_run_processes
from camel_kit_core.util.scratch import remove_abandoned_scratch_directories
lazy from camel_kit_core.controller.effects import Effects
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.engine.session import RunSession
lazy from camel_kit_core.models import Task, Worker
lazy from camel_kit_core.storage.run_store import RunStore

POLL_SECONDS = 0.2
INTERNAL_ERROR_CODE = "internal-error"


def is_driven(store: RunStore) -> bool:
    """Return whether a process holds the driver lock of `store`."""
    lock = create_driver_lock(store)
    if try_lock(lock):
        lock.release()
        return False
    return True


def has_work(state: RunState) -> bool:
    """Return whether the run `state` can continue without the parent agent or the user."""
    effects = compute_effects(state)
    has_tasks = bool(effects.tasks or state.pending_tasks) and state.status == "RUNNING"
    return effects.job is not None or (has_tasks and state.backend_kind != "native")


def release_run_resources(session: RunSession) -> None:
    """Kill the run's processes and, if it has ended, compact it and prune older runs. Idempotent."""
    kill_run_processes(session.store.id)
    remove_abandoned_scratch_directories()
    if not (state := session.state).has_ended:
        return
    try:
        backups = compact_run(session.store, session.plugins)
        backups += prune_runs(
            session.store.project,
            session.plugins,
            keep_count=state.get_setting(RETAINED_RUN_COUNT),
            current_run_id=state.id,
        ).backups
    except OSError as error:  # the run's result is not affected
        show_progress(f"warning: could not prune the ended runs: {error}; `camel-kit clean` tries again")
        return
    for path in backups:
        session.progress(f"Saved your text as {path}")


class RunDriver:
    """Executes the effects of one run. The caller must hold the driver lock."""

    def __init__(self, session: RunSession) -> None:
        self.session = session
        self._workers: list[threading.Thread] = []
        self._worker_done_event = threading.Event()
        self._slot = ExecutionSlot(session.store.project)
        self._busy_marker = session.store.directory / "driving"

    def run_quick_jobs(self) -> None:
        """Run the jobs that take less time than starting a background process would."""
        while (
            (job := compute_effects(self.session.state).job)
            and job.kind not in SLOW_JOBS
            and not self._busy_marker.exists()
        ):
            self._run_guarded_step(quick=True)

    def drive_run(self, after_step: Callable[[], None] = lambda: None) -> None:
        """Run jobs and headless workers until the run has no work left. `after_step` is called between them."""
        session = self.session
        if self._busy_marker.exists():  # the last driver was killed, and its child processes may still run
            kill_run_processes(session.store.id)
        self._busy_marker.touch()
        if session.state.backend_kind == "headless" and session.state.pending_tasks:
            session.commit_events(WorkersLost())
        try:
            while any(worker.is_alive() for worker in self._workers) or has_work(session.state):
                self._run_guarded_step()
                after_step()
        except BaseException:
            kill_run_processes(session.store.id)
            raise
        finally:
            self._slot.release()
        if session.state.status != "RUNNING":
            release_run_resources(session)
        self._busy_marker.unlink()

    def _run_guarded_step(self, *, quick: bool = False) -> None:
        """Run one step, and commit any exception as a failure of the run."""
        session = self.session
        try:
            self._run_step(quick)
        except Refusal as refusal:
            session.commit_events(RunFailed.from_refusal(refusal))
        except OSError as error:
            session.commit_events(RunFailed(f"{ErrorCode.IO_ERROR}: {error}", ErrorCode.IO_ERROR))
        except Exception as error:  # record the cause, since this process may have no terminal
            log_path = session.store.logs / "error.log"
            log_path.write_text(traceback.format_exc(), encoding="utf-8")
            reason = f"{INTERNAL_ERROR_CODE}: {type(error).__name__}: {error}; the traceback is in {log_path}"
            session.commit_events(RunFailed(reason, INTERNAL_ERROR_CODE))
        session.sync_plugins()

    def _run_step(self, quick: bool) -> None:
        """Start the ready workers, then run the next job or wait. With `quick`, run only a job that is not slow."""
        session = self.session
        self._worker_done_event.clear()
        if (job := compute_effects(session.state).job) and job.kind in {
            JobKind.WRITE_DOCUMENT,
            JobKind.VERIFY,
            JobKind.RELEASE_GATE,
        }:
            import_user_edits(session)
        state = session.state
        effects = compute_effects(state)
        if not quick and not self._try_acquire_slot(state, effects):
            self._worker_done_event.wait(POLL_SECONDS)
            return
        if effects.tasks and state.backend_kind == "headless" and not quick:
            self._start_workers()
        if effects.job:
            if not (quick and effects.job.kind in SLOW_JOBS):
                run_job(session, state, effects.job)
        elif effects.tasks and not state.has_model:
            session.commit_events(RunFailed(self._format_missing_model_message(state, effects)))
        elif not quick:
            self._await_workers(state)

    def _await_workers(self, state: RunState) -> None:
        """Wait briefly for a worker thread. Raises `Refusal` if all have exited although a task is pending."""
        self._workers = [worker for worker in self._workers if worker.is_alive()]
        if self._workers:
            self._worker_done_event.wait(POLL_SECONDS)
        elif state.backend_kind == "headless" and self.session.state.pending_tasks:
            raise Refusal(ErrorCode.IO_ERROR, "a worker's answer could not be stored; free some disk space")

    def _try_acquire_slot(self, state: RunState, effects: Effects) -> bool:
        """Return whether `effects` may run now, acquiring an execution slot if they need one."""
        is_executing = state.stage in {"execute", "verify", "stamp"} and state.status == "RUNNING"
        is_slow = effects.job is None or effects.job.kind in SLOW_JOBS
        can_proceed = not (is_executing and is_slow) or self._slot.try_acquire(state.get_setting(EXECUTION_SLOTS))
        if state.waiting == can_proceed:
            self.session.commit_events(SlotWaitChanged(not can_proceed))
            if not can_proceed:
                self.session.progress("Waiting for an execution slot...")
        return can_proceed

    def _start_workers(self) -> None:
        for task, worker in issue_tasks(self.session):
            assert not isinstance(worker, Call), "a headless backend dispatches with a function"
            self.session.progress(f"Task {task.id}: {task.role} {task.flow}".rstrip() + f" on {task.backend}...")
            self._workers.append(threading.Thread(target=self._run_worker_thread, args=(task, worker), daemon=True))
            self._workers[-1].start()

    def _run_worker_thread(self, task: Task, worker: Worker) -> None:
        try:
            run_worker(self.session, task, worker)
        finally:
            self._worker_done_event.set()

    def _format_missing_model_message(self, state: RunState, effects: Effects) -> str:
        """Return the failure message for the first task of `effects` in a run that has no model."""
        task = effects.tasks[0]
        design_findings = (*state.revision.findings, *state.revision.errors) if state.revision else ()
        findings = state.flows[task.flow].findings if task.flow else design_findings
        backends = [backend.name for backend in self.session.plugins.collect_items(hookspecs.register_backends)]
        flow_suffix = f" for {task.flow}" if task.flow else ""
        lines = [
            f"The {task.role} task{flow_suffix} needs a model, and {state.backend} has none.",
            format_findings(findings),
            f"Start again with --backend and one of: {', '.join(sorted(set(backends) - {state.backend}))}.",
        ]
        return "\n".join(filter(None, lines))
