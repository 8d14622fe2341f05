"""Publication of a run's files to the source directory: all or none, and never over a change by the user."""

import contextlib
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.evidence import UNEXPECTED_FILE, Finding
from camel_kit_core.util.files import compute_file_digest, read_bytes, write_atomically
from camel_kit_core.util.hidden_values import is_hidden_file
lazy from camel_kit_core.storage.run_store import RunStore


def create_unexpected_file_finding(path: str, cause: str, fix: str) -> Finding:
    return Finding("files", "important", f"unexpected file: {cause}", UNEXPECTED_FILE, file=path, fix=fix)


def find_conflicts(store: RunStore, source_directory: Path, files: Mapping[str, str]) -> list[Finding]:
    """Return a finding for each of `files`, digests by path, that is obstructed or that the user has changed."""
    findings = []
    for path, digest in files.items():
        target = source_directory / path
        if _is_obstructed(source_directory, target):
            findings.append(
                create_unexpected_file_finding(
                    path, "a link, a directory or a file is in the way of this path", "move it"
                )
            )
        elif compute_file_digest(target) not in {digest, compute_file_digest(store.base / path)}:
            findings.append(
                create_unexpected_file_finding(
                    path, "you changed it while the run was working", "keep it, or undo the change"
                )
            )
    return findings


def _is_obstructed(source_directory: Path, target: Path) -> bool:
    """Return whether `target` is a directory, has a file as a parent, or has a symbolic link in its path."""
    directories = [
        directory
        for directory in target.parents
        if directory.is_relative_to(source_directory) and directory != source_directory
    ]
    is_linked = any(path.is_symlink() for path in (target, *directories))
    return is_linked or target.is_dir() or any(directory.is_file() for directory in directories)


def publish_files(store: RunStore, source_directory: Path, files: Mapping[str, str]) -> list[Finding]:
    """Write `files`, digests by path, to `source_directory`, or write none and return the conflicts.

    After a kill, another call completes the publication.
    """
    altered = [
        create_unexpected_file_finding(path, "it was altered after the stamp", "verify again")
        for path, digest in files.items()
        if compute_file_digest(store.published / path) != digest
    ]
    if findings := altered or find_conflicts(store, source_directory, files):
        roll_back_publication(store, source_directory, files)
        return findings
    try:
        # The base's hidden values come from the user's own file, so that file changes last.
        for path in sorted(files, key=lambda path: is_hidden_file(store.base / path)):
            _replace_file(store, store.published / path, source_directory, path)
    except BaseException:
        roll_back_publication(store, source_directory, files)
        raise
    return []


def roll_back_publication(store: RunStore, source_directory: Path, files: Mapping[str, str]) -> None:
    """Restore each of `files` that was published. New files are removed first, to free space on a full disk."""
    for path in sorted(files, key=lambda path: (store.base / path).exists()):
        if (
            not _is_obstructed(source_directory, source_directory / path)
            and compute_file_digest(source_directory / path) == files[path]
        ):
            _replace_file(store, store.base / path, source_directory, path)


def _replace_file(store: RunStore, source: Path, source_directory: Path, path: str) -> None:
    """Copy `source` to `path` in `source_directory`. If `source` is missing, remove `path` and its empty parents."""
    target = source_directory / path
    if source.is_file():
        write_atomically(target, read_bytes(source), temporary_directory=store.directory)
        return
    target.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # stop at the first directory that is not empty
        for directory in target.parents[: path.count("/")]:
            directory.rmdir()
