"""Freeing the disk space of ended runs. A run that can be resumed is never modified."""

import shutil
from typing import NamedTuple
lazy from pathlib import Path

lazy from filelock import BaseFileLock

from camel_kit_core import hookspecs
from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.engine.backups import back_up_replaced_files, back_up_unpublished_edits
from camel_kit_core.engine.slots import create_driver_lock, try_lock
from camel_kit_core.protocol.views import build_run_view
from camel_kit_core.storage.run_history import load_run_history
from camel_kit_core.storage.run_store import RUNS_DIRECTORY, create_file_lock, load_runs
from camel_kit_core.util.project_copies import BASELINE_COPY_NAME
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.plugin_manager import PluginManager
lazy from camel_kit_core.storage.run_store import RunStore

_REMOVED_PREFIX = ".removed-"
_COMPACTED_MARKER = "compacted"


class PruneResult(NamedTuple):
    removed_run_ids: list[str]
    backups: list[Path]


def compact_run(store: RunStore, plugins: PluginManager) -> list[Path]:
    """Remove an ended run's copies of the project, except for the files in its diff. Returns the backups written."""
    with _create_lock(store.project):
        return _compact_run(store, store.load_state(), plugins) if store.directory.exists() else []


def prune_runs(project: Path, plugins: PluginManager, *, keep_count: int, current_run_id: str = "") -> PruneResult:
    """Remove all but the `keep_count` runs that ended last, and compact those.

    A run that is in use is left, and `current_run_id` counts as the last.
    """
    result = PruneResult([], [])
    if not (project / RUNS_DIRECTORY).is_dir():
        return result
    with _create_lock(project):
        ended_runs = [(store, state) for store, state in load_runs(project) if state.has_ended]
        ended_runs.sort(key=lambda run: (run[1].id == current_run_id, run[1].updated), reverse=True)
        history = load_run_history(project) if len(ended_runs) > keep_count else None
        for index, (store, state) in enumerate(ended_runs):
            is_removed = index >= keep_count
            is_compact = (store.directory / _COMPACTED_MARKER).exists() and not store.workspace_directory.exists()
            if (is_compact and not is_removed) or not try_lock(lock := create_driver_lock(store)):
                continue
            lock.release()  # nothing starts to drive a run that has ended, and Windows cannot move an open file
            result.backups.extend(_compact_run(store, state, plugins))
            if is_removed and history:
                result.backups.extend(back_up_replaced_files(store, state, history))
                # The rename removes the run in one step, for readers and after a kill.
                store.directory.rename(store.directory.with_name(_REMOVED_PREFIX + store.id))
                result.removed_run_ids.append(store.id)
        for directory in (project / RUNS_DIRECTORY).glob(f"{_REMOVED_PREFIX}*"):
            shutil.rmtree(directory, ignore_errors=True)
    return result


def _compact_run(store: RunStore, state: RunState, plugins: PluginManager) -> list[Path]:
    """Back up the user's edits, then remove the workspace and the unchanged files of `base`. Return the backups."""
    backups = back_up_unpublished_edits(store, state)
    run = build_run_view(store, state)
    flow_files = (path for flow in run.flows for path in flow.files)
    replaced = (confirmation.path for confirmation in state.confirmed)
    _remove_other_files(store.base, {*state.release_digests, *flow_files, *replaced, *DOCUMENTS.values()})
    if store.workspace_directory.exists() and (isolation := plugins.call_first(hookspecs.isolate, run=run)):
        isolation.close(store.workspace_directory)
    for directory in (store.workspace_directory, store.directory / BASELINE_COPY_NAME):
        shutil.rmtree(directory, ignore_errors=True)
    plugins.call_all(hookspecs.release_run, run=run)
    (store.directory / _COMPACTED_MARKER).touch()
    return backups


def _remove_other_files(root: Path, retained_paths: set[str]) -> None:
    for directory, _, names in root.walk(top_down=False):
        for path in (directory / name for name in names):
            if path.relative_to(root).as_posix() not in retained_paths:
                path.chmod(0o600)  # Windows does not remove a read-only file
                path.unlink()
        if not any(directory.iterdir()):
            directory.rmdir()


def _create_lock(project: Path) -> BaseFileLock:
    return create_file_lock(project / RUNS_DIRECTORY / ".prune.lock")
