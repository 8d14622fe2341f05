"""Questions for the user. A question is shown once the pending tasks and jobs have finished."""

lazy from collections.abc import Iterable, Sequence

from attrs import evolve

from camel_kit_core.controller.state import FlowPhase, ManualEditImport, Pause
from camel_kit_core.diffs import format_diff
from camel_kit_core.models import STAGES, Option, Question
from camel_kit_core.questions import QuestionTopic
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.design_summary import Confirmation
lazy from camel_kit_core.evidence import Finding
lazy from camel_kit_core.models import Stage

MAX_LISTED_FINDINGS = 6
MAX_FINDING_CHARACTERS = 450
MAX_LOG_LINES = 8
MAX_LOG_LINE_CHARACTERS = 200
MAX_LIST_CHARACTERS = 6_000  # so that the handoff and a GitHub comment do not truncate a diff

APPROVE = Option("approve", "Approve and continue")
REVISE = Option("revise", "Revise as described")
FIX = Option("fix", "Auto-fix")
MANUAL = Option("manual", "Manual fix")
SKIP = Option("skip", "Skip")
REPLAN = Option("replan", "Re-plan")
ABORT = Option("abort", "Abort")


def open_question(
    state: RunState,
    topic: QuestionTopic,
    text: str,
    options: Iterable[Option],
    *,
    blocker: bool = False,
    flows: Iterable[str] = (),
    findings: Iterable[Finding] = (),
    assumed: str | None = None,
    stage: Stage | None = None,
    stops: bool = False,
    confirmations: Iterable[Confirmation] = (),
) -> None:
    """Append a question to `state.pauses`, without the `options` that need a model if the run has none.

    A `blocker` needs an explicit option. The other keywords are fields of `Pause`; `stage` defaults to the current one.
    """
    state.questions_asked += 1
    available_options = tuple(option for option in options if state.has_model or option not in (FIX, REVISE, REPLAN))
    question = Question(f"q{state.questions_asked}", topic.value, text, available_options, blocker)
    state.pauses.append(
        Pause(
            question=question,
            stage=stage or state.stage,
            flows=tuple(flows),
            findings=tuple(findings),
            assumed=assumed,
            stops=stops,
            confirmations=tuple(confirmations),
        )
    )


def end_stage(
    state: RunState, stage: Stage, topic: QuestionTopic, text: str, options: Iterable[Option], *, ask: bool
) -> None:
    """Open one question at the end of `stage` if `ask` is true or `--stop-after` names that stage."""
    stops = state.stop_after == stage
    if stops:
        text += f"\nStopped after {stage}, as asked. Approve to continue with {STAGES[STAGES.index(stage) + 1]}."
    if ask or stops:
        open_question(state, topic, text, options, stage=stage, stops=stops)


def cancel_questions(state: RunState, *, flows: Iterable[str] = (), whole_run: bool = False) -> None:
    """Remove the questions about any of `flows`, and with `whole_run` the approvals that concern no flow.

    The blocked flows of a removed question are checked again.
    """
    changed_flow_ids = set(flows)
    for pause in list(state.pauses):
        is_run_question = not pause.flows and pause.question.topic != QuestionTopic.WORKER_QUESTION
        if changed_flow_ids.intersection(pause.flows) or (whole_run and is_run_question):
            state.pauses.remove(pause)
            if pause.question.topic == QuestionTopic.MANUAL_FIX:  # import the user's edits so far
                state.edit_import = ManualEditImport(None, from_workspace=True, confirmed=True)
            for flow_id in pause.flows:
                if flow_id in state.flows and state.flows[flow_id].phase == FlowPhase.BLOCKED:
                    state.flows[flow_id].phase = FlowPhase.INSPECT


def renew_questions(state: RunState, note: str) -> None:
    """Give each open approval a new id and append `note`, so that no answer to its earlier text applies."""
    for index, pause in enumerate(state.pauses):
        if pause.question.topic != QuestionTopic.WORKER_QUESTION:
            state.questions_asked += 1
            text = pause.question.text if note in pause.question.text else f"{pause.question.text}\n{note}"
            state.pauses[index] = evolve(
                pause, question=evolve(pause.question, id=f"q{state.questions_asked}", text=text)
            )


def format_findings(findings: Sequence[Finding]) -> str:
    """Return the first of `findings` as a bulleted list, each with its diff, and the count of the rest."""
    items: list[str] = []
    for item in map(_format_finding, findings[:MAX_LISTED_FINDINGS]):
        if items and sum(map(len, items)) + len(item) > MAX_LIST_CHARACTERS:
            break
        items.append(item)
    if len(findings) > len(items):
        items.append(f"- and {len(findings) - len(items)} more")
    return "\n".join(items)


def _format_finding(finding: Finding) -> str:
    """Return `finding` as a list item. Its diff, or the end of its log, replaces values that would be truncated."""
    text, details = str(finding), format_diff(finding.diff, "    ").splitlines()
    if len(text) > MAX_FINDING_CHARACTERS and (details or "\n" in finding.actual):
        text = finding.format_headline()
        log_lines = finding.actual.strip().splitlines()[-MAX_LOG_LINES:]
        details = details or [f"    {truncate_text(line, MAX_LOG_LINE_CHARACTERS)}" for line in log_lines]
    return "\n".join([f"- {truncate_text(' '.join(text.split()), MAX_FINDING_CHARACTERS)}", *details])


def truncate_text(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
