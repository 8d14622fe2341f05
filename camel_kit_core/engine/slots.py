"""Execution slots, which limit a project's concurrent runs. A slot is a file lock, so a crash releases it."""

import contextlib
lazy from pathlib import Path

from filelock import Timeout
lazy from filelock import BaseFileLock

from camel_kit_core.storage.run_store import RUNS_DIRECTORY, create_file_lock
lazy from camel_kit_core.storage.run_store import RunStore


def try_lock(lock: BaseFileLock) -> bool:
    """Acquire `lock` without blocking, and return whether that succeeded."""
    with contextlib.suppress(Timeout):
        lock.acquire(blocking=False)
        return True
    return False


def create_driver_lock(store: RunStore) -> BaseFileLock:
    return create_file_lock(store.directory / "driver.lock")


class ExecutionSlot:
    def __init__(self, project: Path) -> None:
        self._directory = project / RUNS_DIRECTORY / ".slots"
        self._lock: BaseFileLock | None = None

    def try_acquire(self, slot_count: int) -> bool:
        """Acquire one of the first `slot_count` slots unless one is held, and return whether one is held now."""
        if self._lock is None:
            self._lock = next(
                filter(try_lock, (create_file_lock(self._directory / f"{index}.lock") for index in range(slot_count))),
                None,
            )
        return self._lock is not None

    def release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None
