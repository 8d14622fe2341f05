"""Backups of the user's text that exists only in an ended run's directory, made before that is removed."""

import json
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS
from camel_kit_core.storage.document_footer import is_user_modified
from camel_kit_core.storage.run_store import ignore_in_git
from camel_kit_core.util.files import compute_digest, compute_file_digest, write_atomically
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.storage.run_history import RunHistory
lazy from camel_kit_core.storage.run_store import RunStore

BACKUPS_DIRECTORY = ".camel-kit/backups"
REQUIREMENTS_BACKUP = "requirements.md"


def back_up_unpublished_edits(store: RunStore, state: RunState) -> list[Path]:
    """Back up the user's edits in the workspace or worktree of an aborted run. Return the files written."""
    if state.status != "ABORTED":
        return []
    contents = {path: store.read_blob_if_intact(digest) for path, digest in state.manual_edits.items()}
    placed_record = store.directory / "placed.json"
    placed_digests = json.loads(placed_record.read_bytes()) if placed_record.is_file() else {}
    for flow in state.design_summary.flows.values() if state.design_summary else ():
        for path in flow.files:
            if compute_file_digest(store.workspace_directory / path) not in {
                "",
                placed_digests.get(path),
                compute_file_digest(store.base / path),
            }:
                contents[path] = (store.workspace_directory / path).read_bytes()
    design = store.get_source_directory(state) / DESIGN_FILE
    if (
        state.source_subdirectory
        and state.design_summary
        and compute_file_digest(design) not in {"", state.written_design_digest, state.previous_design_digest}
    ):
        contents[DESIGN_FILE] = design.read_bytes()
    return _write_backups(store, contents, overwrite=store.workspace_directory.exists())


def back_up_replaced_files(store: RunStore, state: RunState, history: RunHistory) -> list[Path]:
    """Save the user's versions of the files that the run replaced, and requirements that came from no file."""
    if state.design_summary and state.design_summary.generated_parts is None:
        contents = _find_unconfirmed_replacements(store, state, history)
    else:
        contents = {
            confirmation.path: store.read_blob_if_intact(confirmation.blob_digest)
            or _read_file(store.base / confirmation.path)
            for confirmation in state.confirmed
            if confirmation.path
        }
        flows = state.design_summary.flows.values() if state.design_summary else ()
        edited_paths = state.release_digests.keys() & {
            path for flow in flows if flow.in_place_file for path in flow.files
        }
        contents = {path: _read_file(store.base / path) for path in edited_paths} | contents
    requirements_parts = [
        b"" if state.has_input_file else store.read_blob_if_intact(state.requirements_digest),
        state.extra_text.encode(),
    ]
    return _write_backups(
        store, contents | {REQUIREMENTS_BACKUP: b"\n\n".join(filter(None, requirements_parts))}, overwrite=False
    )


def _find_unconfirmed_replacements(store: RunStore, state: RunState, history: RunHistory) -> dict[str, bytes]:
    """Return the files of `base` that are not in `history` and that lost a line, for a run with no confirmations."""
    documents = [path for path in DOCUMENTS.values() if path == DESIGN_FILE or is_user_modified(store.base / path)]
    contents = {path: _read_file(store.base / path) for path in (*state.release_digests, *documents)}
    return {
        path: content
        for path, content in contents.items()
        if (path, compute_digest(content)) not in history.files
        and compute_digest(content) not in history.designs
        and not set(content.splitlines()) <= set(_read_file(store.project / path).splitlines())
    }


def _write_backups(store: RunStore, contents: Mapping[str, bytes], *, overwrite: bool) -> list[Path]:
    """Back up each of `contents` that differs from the project's file, and return the files written."""
    written = []
    for path, content in contents.items():
        backup = store.project / BACKUPS_DIRECTORY / store.id / path
        if content and content != _read_file(store.project / path) and (overwrite or not backup.exists()):
            ignore_in_git(store.project, "/backups/")
            write_atomically(backup, content)
            written.append(backup)
    return written


def _read_file(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
