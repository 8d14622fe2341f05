"""The topics of the questions that a run asks the user, and the interpretation of a reply."""

from enum import StrEnum

from camel_kit_core.errors import ErrorCode, Refusal
lazy from camel_kit_core.models import Question, Reply


class QuestionTopic(StrEnum):
    """The values of `Question.topic`. They are stored, and hooks receive them."""

    WORKER_QUESTION = "question"
    DESIGN_APPROVAL = "design"
    DESIGN_CONFIRMATION = "confirmation"  # a design that is not accepted yet changes existing work
    INVALID_DRAFT = "draft"
    CRITERIA_CHANGED = "weakened"
    PLAN_GAPS = "gaps"
    PLAN_COMPLETED = "plan"
    PLAN_APPROVAL = "approval"
    FLOW_APPROVAL = "task"
    SUGGESTIONS = "suggestions"
    FAILED_CHECKS = "findings"
    FIXES_EXHAUSTED = "exhausted"
    ESCALATED = "escalated"
    MANUAL_FIX = "manual"
    OVERWRITE_CONFIRMATION = "overwrite"  # a job is about to replace a file that the user edited
    EXECUTION_COMPLETED = "execute"
    VERIFIER_FAILED = "verifier"
    REPORT_APPROVAL = "report"
    RELEASE_GATE_FAILED = "stamp"


def resolve_reply_option(question: Question, reply: Reply) -> str | None:
    """Return the id of the option that `reply` selects, "" for a text answer, or None if `question` stays open."""
    ids = {option.id.casefold(): option.id for option in question.options}
    if reply.option:
        if reply.option.casefold() not in ids:
            choices = ", ".join(ids.values()) or "none; answer with --text"
            raise Refusal(
                ErrorCode.INVALID_INPUT, f"{reply.option!r} is not an option of this question; options: {choices}"
            )
        return ids[reply.option.casefold()]
    if question.blocker:
        return None
    if question.topic == QuestionTopic.WORKER_QUESTION:
        return "" if reply.text else None
    # Text with no option requests a change, and must never count as approval.
    implied_options = ("revise", "fix") if reply.text else ("approve",)
    return next((option for option in implied_options if option in ids), None)
