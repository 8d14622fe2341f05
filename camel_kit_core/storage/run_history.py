"""What a project's stored runs wrote into it, as opposed to what the user wrote."""

from typing import NamedTuple
lazy from pathlib import Path

from camel_kit_core.storage.run_store import load_runs


class RunHistory(NamedTuple):
    files: set[tuple[str, str]]  # path and digest of each published file that held no text of the user's
    design_parts: set[str]  # see `DesignSummary.generated_parts`
    designs: set[str]  # digests of whole generated designs, from runs that recorded no parts


def load_run_history(project: Path) -> RunHistory:
    """Collect the generated content of all stored runs of `project`."""
    history = RunHistory(set(), set(), set())
    for _, state in load_runs(project):
        summary = state.design_summary
        # The design of an aborted run is a draft with no other copy, unless it came from an input file.
        if summary is None or (state.status == "ABORTED" and not state.design_was_given):
            continue
        user_files = {path for flow in summary.flows.values() for path in flow.user_files} | set(state.manual_edits)
        history.files.update(item for item in state.release_digests.items() if item[0] not in user_files)
        if summary.generated_parts is not None:
            history.design_parts.update(summary.generated_parts)
        elif state.has_input_file or not state.design_was_given:
            history.designs.add(summary.digest)
    return history
