"""Maps a run's copy of a project to the directory that it was copied from."""

import json
import os
from pathlib import Path

from camel_kit_core.util.files import write_atomically

BASELINE_COPY_NAME = "baseline"  # a temporary workspace with the unchanged project
_COPY_NAMES = frozenset({"candidate", "base", "published", BASELINE_COPY_NAME})
_RECORD_NAME = "source.json"


def record_source_directory(run_directory: Path, source_directory: Path) -> None:
    """Record that the copies in `run_directory` are of `source_directory`. The record survives a move of both."""
    relative_path = Path(os.path.relpath(source_directory, run_directory)).as_posix()
    write_atomically(run_directory / _RECORD_NAME, json.dumps(relative_path))


def find_original_directory(directory: Path) -> Path:
    """Return the resolved directory that `directory` is a run's copy of, or `directory` itself if it is no copy.

    A module's parents and siblings are beside that directory, not beside the copy.
    """
    directory = directory.resolve()
    if directory.name not in _COPY_NAMES or directory.parts[-4:-2] != (".camel-kit", "runs"):
        return directory
    try:
        return (directory.parent / str(json.loads((directory.parent / _RECORD_NAME).read_bytes()))).resolve()
    except OSError, ValueError:
        return directory.parents[3]


def find_base_directory(directory: Path) -> Path | None:
    """Return the run's copy of the unchanged project if `directory` is a run's workspace, and otherwise None."""
    directory = directory.resolve()
    is_workspace = directory.name == "candidate" and find_original_directory(directory) != directory
    return directory.with_name("base") if is_workspace else None
