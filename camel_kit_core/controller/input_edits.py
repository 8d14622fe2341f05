"""The user's edits to a run's inputs. A reply applies only to the text that its question was about."""

from camel_kit_core.controller import design_stage
from camel_kit_core.controller.confirmations import find_unconfirmed
from camel_kit_core.controller.pauses import cancel_questions, renew_questions
from camel_kit_core.controller.state import INPUT_FILE_PREFIX, ManualEditImport, Step
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.run_records import DesignRevision, RevisionPurpose
lazy from camel_kit_core.controller.events import DesignEdited, PreviousDesignEdited, RequirementsEdited
lazy from camel_kit_core.controller.state import RunState


def handle_design_edit(state: RunState, event: DesignEdited) -> None:
    """Accept the edited design once its consequences are confirmed, and ask again for any approval that was open."""
    state.input_digests[event.file] = event.file_digest
    needs_approval = any(
        pause.question.topic in {QuestionTopic.DESIGN_APPROVAL, QuestionTopic.CRITERIA_CHANGED}
        for pause in state.pauses
    )
    cancel_questions(state, whole_run=True)
    renew_questions(state, _describe_edit(event.file))
    if event.summary.needs_recording or find_unconfirmed(state, event.summary.confirmations):
        design_stage.request_revision(state, RevisionPurpose.DESIGN)
        state.revision = DesignRevision(
            RevisionPurpose.DESIGN, draft_digest=event.summary.digest, is_complete=event.file == DESIGN_FILE
        )
        state.pending_documents = [document for document in state.pending_documents if document != "design"]
        design_stage.handle_parsed_draft(state, event.summary)
    else:
        design_stage.accept_design(state, event.summary, needs_approval=needs_approval)


def handle_requirements_edit(state: RunState, event: RequirementsEdited) -> None:
    """Request a new design for the edited requirements. After execution has begun, only renew the open questions."""
    state.input_digests[event.file], state.requirements_digest = event.file_digest, event.requirements_digest
    if state.design_summary is None or any(pause.stage in {"brainstorm", "plan"} for pause in state.pauses):
        design_stage.request_revision(state, RevisionPurpose.DESIGN)
    else:
        renew_questions(state, f"{_describe_edit(event.file)} The design was written from its earlier text.")


def handle_previous_design_edit(state: RunState, event: PreviousDesignEdited) -> None:
    """Parse the proposed design again, against the project's edited design."""
    state.input_digests[DESIGN_FILE] = state.previous_design_digest = event.file_digest
    cancel_questions(state, whole_run=True)
    state.set_step(Step.PARSE_DRAFT)


def handle_flow_file_edit(state: RunState) -> None:
    """Request an import of the edited files, after which their flows are checked again."""
    state.pauses = [pause for pause in state.pauses if pause.question.topic != QuestionTopic.OVERWRITE_CONFIRMATION]
    renew_questions(state, _describe_edit("A flow's file"))
    state.edit_import = ManualEditImport(None, from_workspace=True, confirmed=True)


def _describe_edit(file: str) -> str:
    return f"{file.removeprefix(INPUT_FILE_PREFIX)} has changed since this question was first asked."
