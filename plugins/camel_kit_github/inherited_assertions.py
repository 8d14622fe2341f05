"""Finds the visual assertions of a run that has no input, and so continues from the project's design."""

from camel_kit_core.api import DESIGN_FILE, Refusal, list_run_ids, load_run, read_run_documents, read_text
from camel_kit_github.issue_tracker.qa_state import parse_input_notes
from camel_kit_verify.browser.model import ASSERTIONS_NOTE
lazy from camel_kit_core.api import Context


def find_inherited_notes(context: Context) -> dict[str, str]:
    """Return the notes with the visual assertions of the project's design, or else of the latest run that had any."""
    design_path = context.project / DESIGN_FILE
    if not design_path.is_file():
        return {}
    design_text = read_text(design_path)
    if notes := parse_input_notes(design_text, DESIGN_FILE):
        return notes
    for run_id in reversed(list_run_ids(context.project)):
        try:
            run = load_run(context.project, run_id)
            # A run in a worktree applies to this checkout only after its pull request has been merged.
            if ASSERTIONS_NOTE in run.notes and (
                run.tree == run.project or read_run_documents(run).get("design") == design_text
            ):
                context.progress(f"Using the visual assertions of run {run_id}")
                return {ASSERTIONS_NOTE: run.notes[ASSERTIONS_NOTE]}
        except Refusal:  # an unreadable run does not prevent a new one
            continue
    return {}
