"""Confirmation of changes to existing work. The question is a blocker at every oversight level."""

lazy from collections.abc import Iterable, Sequence

from camel_kit_core.controller.pauses import ABORT, REVISE, open_question
from camel_kit_core.models import Option
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.run_records import Decision
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.design_summary import Confirmation

APPROVE_CHANGES = Option("approve", "Approve these changes")
KEEP_EXISTING = Option("keep", "Keep what I have")
CHECK_FILES_AGAIN = Option("manual", "I have changed the files myself; check again")


def find_unconfirmed(state: RunState, confirmations: Iterable[Confirmation]) -> list[Confirmation]:
    """Return the `confirmations` that nobody has approved with exactly this message, details and digest."""
    confirmed = set(state.confirmed)
    return [confirmation for confirmation in dict.fromkeys(confirmations) if confirmation not in confirmed]


def request_confirmation(state: RunState, topic: QuestionTopic, confirmations: Sequence[Confirmation]) -> None:
    """Open one question that lists all `confirmations`."""
    lines = ["Confirm these changes to existing work:"]
    for confirmation in confirmations:
        alternative = f" With `keep`: {confirmation.alternative}" if confirmation.alternative else ""
        lines += [f"- {confirmation.message}{alternative}", *(f"    {line}" for line in confirmation.details)]
    keep_options = (KEEP_EXISTING,) if any(confirmation.alternative for confirmation in confirmations) else ()
    revise_options = (REVISE,) if topic == QuestionTopic.DESIGN_CONFIRMATION else ()
    options = (*keep_options, APPROVE_CHANGES, CHECK_FILES_AGAIN, *revise_options, ABORT)
    open_question(state, topic, "\n".join(lines), options, blocker=True, confirmations=confirmations)
    if (
        topic == QuestionTopic.OVERWRITE_CONFIRMATION
    ):  # the other open questions may refer to the document that is not written yet
        state.pauses.insert(0, state.pauses.pop())


def record_confirmation_reply(state: RunState, confirmations: Iterable[Confirmation], *, is_approved: bool) -> None:
    """Record the approval of `confirmations`, or the choice of their alternatives."""
    for confirmation in confirmations:
        if is_approved:
            state.confirmed += (confirmation,)
            state.decisions.append(Decision(confirmation.message, "approved", by_default=False))
        elif confirmation.alternative:
            state.declined += (confirmation.key,)
            answer = f"declined: {confirmation.alternative}"
            state.decisions.append(Decision(confirmation.message, answer, by_default=False))


def is_waiting_to_overwrite(state: RunState) -> bool:
    """Return whether an open question asks to replace a file that the user edited."""
    return any(pause.question.topic == QuestionTopic.OVERWRITE_CONFIRMATION for pause in state.pauses)
