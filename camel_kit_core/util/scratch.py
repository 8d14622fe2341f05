"""Temporary directories that are removed even if their process is killed: by the next process that looks."""

import contextlib
import shutil
from pathlib import Path
lazy import tempfile
lazy from collections.abc import Iterator

lazy from filelock import FileLock

_PREFIX = "camel-kit-"
_LOCK_FILE = "owner.lock"
_CONTENT_DIRECTORY = "scratch"  # created under the lock, so a directory without it may be about to be locked


@contextlib.contextmanager
def create_scratch_directory() -> Iterator[Path]:
    """Yield the resolved path of an empty private directory, and remove it afterwards."""
    remove_abandoned_scratch_directories()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        directory = Path(name).resolve()
        with FileLock(directory / _LOCK_FILE):
            (directory / _CONTENT_DIRECTORY).mkdir()
            yield directory / _CONTENT_DIRECTORY


def remove_abandoned_scratch_directories() -> None:
    """Remove each scratch directory whose lock is free. The system frees a lock when its holder dies."""
    for directory in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # in use (`Timeout` is an OSError), or another user's
            names = {path.name for path in directory.iterdir()}
            if names == {_CONTENT_DIRECTORY, _LOCK_FILE} and not directory.is_symlink():
                FileLock(directory / _LOCK_FILE).acquire(blocking=False).lock.release()
                shutil.rmtree(directory, ignore_errors=True)
