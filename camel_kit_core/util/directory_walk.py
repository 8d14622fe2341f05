"""The walk of a user's directories. It imports only the standard library, so that `validate` starts quickly."""

import os
lazy from collections.abc import Iterator
lazy from fnmatch import fnmatch
lazy from pathlib import Path


def walk_directory(
    root: Path, *, ignore_errors: bool = True
) -> Iterator[tuple[str, list[os.DirEntry[str]], list[os.DirEntry[str]]]]:
    """Yield the prefix, the subdirectories and the other entries of each directory, depth-first and sorted by name.

    The prefix is the POSIX path relative to `root` with a trailing slash, or "" for `root`. The walk enters the
    subdirectories that the caller leaves in the list, including links, so the caller must remove cyclic links.
    With `ignore_errors`, a directory that cannot be listed is skipped instead of raising `OSError`.
    """
    pending_prefixes = [""]
    while pending_prefixes:
        prefix = pending_prefixes.pop()
        try:
            with os.scandir(root / prefix) as iterator:
                entries = sorted(iterator, key=lambda entry: entry.name)
        except OSError:
            if ignore_errors:
                continue
            raise
        subdirectories: list[os.DirEntry[str]] = []
        files: list[os.DirEntry[str]] = []
        for entry in entries:
            (subdirectories if _is_directory(entry) else files).append(entry)
        yield prefix, subdirectories, files
        pending_prefixes += (f"{prefix}{entry.name}/" for entry in reversed(subdirectories))


def find_files(root: Path, name_pattern: str = "*") -> Iterator[Path]:
    """Yield the files below `root` whose names match the glob `name_pattern`. Links to directories are not followed."""
    for prefix, subdirectories, files in walk_directory(root):
        subdirectories[:] = [entry for entry in subdirectories if not entry.is_symlink()]
        yield from (root / prefix / entry.name for entry in files if fnmatch(entry.name, name_pattern))


def _is_directory(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
