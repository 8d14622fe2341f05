"""Finding the files with the user's text that a run would replace, and restoring them on abort."""

lazy from collections.abc import Iterable

from camel_kit_core.design_summary import Confirmation
from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS
from camel_kit_core.storage.document_footer import is_user_modified
from camel_kit_core.util.files import compute_file_digest, find_backup_name, write_atomically
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.storage.run_store import RunStore


def read_user_versions(store: RunStore, state: RunState) -> dict[str, tuple[bytes, ...]]:
    """Map each flow file that the user wrote or edited to their versions: the one in `base`, then a manual edit."""
    versions: dict[str, tuple[bytes, ...]] = {}
    for flow in state.design_summary.flows.values() if state.design_summary else ():
        for path in flow.files:
            generated_digest = (
                "" if path in flow.user_files else flow.generated.get(path) or flow.existing_file_digests.get(path, "")
            )
            if compute_file_digest(store.base / path) not in {"", generated_digest}:
                versions[path] = ((store.base / path).read_bytes(),)
            if path in state.manual_edits:
                versions[path] = (*versions.get(path, ()), store.read_blob(state.manual_edits[path]))
    return versions


def is_plan_given(store: RunStore, state: RunState) -> bool:
    """Return whether the run started from a plan with the user's text, which it then leaves as it is."""
    return state.starts_from_plan and is_user_modified(store.get_source_directory(state) / DOCUMENTS["plan"])


def find_document_overwrites(store: RunStore, state: RunState, documents: Iterable[str]) -> tuple[Confirmation, ...]:
    """Return a confirmation for each of `documents` ("plan", "report") that the user edited and has not kept."""
    source_directory = store.get_source_directory(state)
    paths = (DOCUMENTS[name] for name in documents if not (name == "plan" and is_plan_given(store, state)))
    return tuple(
        Confirmation(
            key=path,
            message=f"{path} has your edits, and this run writes that file again.",
            alternative=f"your version is renamed to {find_backup_name(source_directory, path)}.",
            path=path,
            blob_digest=store.save_blob((source_directory / path).read_bytes()),
        )
        for path in paths
        if path not in state.declined and is_user_modified(source_directory / path)
    )


def restore_documents(store: RunStore, state: RunState) -> None:
    """Put back each document whose replacement was approved, unless the user has edited the replacement."""
    source_directory = store.get_source_directory(state)
    replaced = {item.path: item.blob_digest for item in state.confirmed if item.path in DOCUMENTS.values()}
    for path, blob_digest in replaced.items():
        if path == DESIGN_FILE:
            is_generated = (
                state.design_summary is not None
                and compute_file_digest(source_directory / path) == state.written_design_digest
            )
        else:
            is_generated = not is_user_modified(source_directory / path)
        if is_generated:
            write_atomically(source_directory / path, store.read_blob(blob_digest), temporary_directory=store.directory)
