"""Detects saves. A file event only triggers a comparison of the inputs of `verify` with their previous state."""

import os
import re
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Generator, Iterator, Sequence

lazy import watchfiles

from camel_kit_build.detection import detect_build
from camel_kit_core.api import PROJECT_SETTINGS_FILE, ErrorCode, Refusal, get_user_settings_path
from camel_kit_jvm.cache import compute_fingerprint
from camel_kit_jvm.snapshot import TOOL_DIRECTORIES, read_snapshot

QUIET_PERIOD_MILLISECONDS = 100  # events with shorter gaps are one save
POLL_INTERVAL_MILLISECONDS = 300
# The swap, backup, lock and temporary files of Vim, Emacs, JetBrains IDEs, Kate, GNOME and macOS.
EDITOR_FILE_PATTERN = re.compile(
    r"\..*\.sw[a-px]|4913|.*~|\.#.*|#.*#|.*___jb_(tmp|old)___|.*\.kate-swp|\.goutputstream-.*|\.DS_Store"
)
PARENT_BUILD_FILES = (
    "pom.xml",
    ".mvn/maven.config",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
    "gradle.properties",
)

type FileVersions = dict[Path, str]  # a text that changes whenever the file is written, by absolute path


class WatchedPaths(NamedTuple):
    directories: tuple[Path, ...]  # watched recursively
    files: tuple[Path, ...]  # polled, because a watch on a single file does not survive an atomic save


def watch_changes(root: Path, config_files: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield an empty list once `root` is watched, and then the files that changed since the previous yield began.

    `config_files` are further inputs.
    """
    root = root.resolve()
    paths = _find_watched_paths(root, config_files, None)
    versions: FileVersions | None = None
    while True:
        directories, is_new_watch = paths.directories, True
        with closing(_iterate_events(directories)) as events:
            for has_event in events:
                if not root.is_dir():
                    raise Refusal(ErrorCode.INVALID_INPUT, f"the project directory {root} no longer exists")
                polled_versions = _read_polled_versions(paths.files)
                if versions and not (has_event or is_new_watch) and polled_versions.items() <= versions.items():
                    continue
                paths, is_new_watch = _find_watched_paths(root, config_files, paths), False
                previous, versions = versions, _read_versions(paths)
                if previous is None:
                    yield []
                elif changed := sorted({path for path, _ in previous.items() ^ versions.items()}):
                    yield changed
                if paths.directories != directories:
                    break


def _iterate_events(directories: Sequence[Path]) -> Generator[bool]:
    """Yield true after each burst of file events in `directories`, and false after each poll interval without one."""
    # watchfiles yields nothing for a burst that its filter rejects, so a running build would starve the caller.
    for changes in watchfiles.watch(
        *directories,
        watch_filter=None,
        step=QUIET_PERIOD_MILLISECONDS,
        rust_timeout=POLL_INTERVAL_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        yield any(_is_input_path(Path(path), directory) for _, path in changes for directory in directories)


def _is_input_path(path: Path, directory: Path) -> bool:
    """Return whether `path` is in `directory`, and is not a log, an editor's file or in a tool's directory."""
    if not path.is_relative_to(directory) or EDITOR_FILE_PATTERN.fullmatch(path.name):
        return False
    parts = path.relative_to(directory).parts
    if "src" in parts:
        return TOOL_DIRECTORIES.isdisjoint(parts[: parts.index("src")])
    return TOOL_DIRECTORIES.isdisjoint(parts) and path.suffix != ".log"


def _find_watched_paths(root: Path, config_files: Sequence[Path], previous: WatchedPaths | None) -> WatchedPaths:
    """Return the inputs of the project in `root`. While its build file is unreadable, they are `previous`."""
    files = [get_user_settings_path(), *(path.absolute() for path in config_files), root / PROJECT_SETTINGS_FILE]
    try:
        build = detect_build(root)
        modules = {path for path in (*build.list_siblings(), *build.list_modules()) if path.is_dir()}
        parents = [parent for parent in root.parents if parent.is_relative_to(build.root_directory)]
    except Refusal, OSError:
        return previous or WatchedPaths((root,), tuple(files))
    files += (module / PROJECT_SETTINGS_FILE for module in sorted(modules))
    files += (parent / name for parent in parents for name in (*PARENT_BUILD_FILES, PROJECT_SETTINGS_FILE))
    return WatchedPaths((root, *sorted(path for path in modules if not path.is_relative_to(root))), tuple(files))


def _read_polled_versions(files: Sequence[Path]) -> FileVersions:
    return {path: compute_fingerprint([path]) for path in files}


def _read_versions(paths: WatchedPaths) -> FileVersions:
    """Return the versions of the files that `verify` reads. They include the time, so an undone edit counts too."""
    versions = _read_polled_versions(paths.files)
    for directory in paths.directories:
        try:
            files = read_snapshot(directory)
        except (Refusal, OSError) as error:  # `verify` reports it, unless a save in progress was the cause
            versions[directory] = str(error)
            continue
        for name, content in files.items():
            if _is_input_path(path := directory / name, directory) and not _is_own_output(path):
                versions[path] = content.digest + compute_fingerprint([path])
    return versions


def _is_own_output(path: Path) -> bool:
    """Return whether stdout or stderr is redirected to `path`."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return any(os.path.samestat(status, os.fstat(stream.fileno())) for stream in (sys.stdout, sys.stderr))
    return False
