"""Writes the changes that the planner computed."""

import contextlib
import os
import time
from codecs import BOM_UTF8
lazy import shutil
lazy from collections.abc import Sequence
lazy from pathlib import Path

from camel_kit_core.installer.planner import resolve_project_path
from camel_kit_core.util.files import write_atomically
lazy from camel_kit_core.installer.planner import FileChange


def apply_changes(project: Path, changes: Sequence[FileChange]) -> str:
    """Apply `changes` to `project`. Return the relative path of the backup directory, or "" if none was needed."""
    backup_directory = _back_up_files(project, [change.path for change in changes if change.needs_backup])
    for change in changes:
        if change.action in {"keep", "none"}:
            continue
        file = resolve_project_path(project, change.path)
        if change.action == "remove":
            file.unlink()
            with contextlib.suppress(OSError):
                file.parent.rmdir()
        elif change.action == "create":
            _create_file(file, change.text)
        else:
            write_atomically(file, _encode_like_file(file, change.text) if change.action == "merge" else change.text)
    return backup_directory


def _create_file(file: Path, text: str) -> None:
    """Write `text` to the new `file`. No old content is at risk, so it is not flushed to disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.write_bytes(text.encode())
    except BaseException:
        file.unlink(missing_ok=True)
        raise


def _back_up_files(project: Path, paths: Sequence[str]) -> str:
    """Copy the files `paths` to a new backup directory, and return its relative path, or "" if there are none."""
    if not paths:
        return ""

    backup_directory = f".camel-kit/backups/{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    for path in paths:
        backup_path = resolve_project_path(project, f"{backup_directory}/{path}")
        backup_path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(resolve_project_path(project, path), backup_path)
    return backup_directory


def _encode_like_file(file: Path, text: str) -> bytes:
    """Encode `text` with the line ends and the byte-order mark that `file` has."""
    old_content = file.read_bytes()
    new_text = text.replace("\n", "\r\n") if b"\r\n" in old_content else text
    return (BOM_UTF8 if old_content.startswith(BOM_UTF8) else b"") + new_text.encode()
