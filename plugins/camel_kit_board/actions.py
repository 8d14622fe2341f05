"""Answers, resumes and aborts runs by starting `camel-kit ship`."""

import threading
import time

from camel_kit_core.api import ErrorCode, QuestionTopic, Refusal, build_resume_arguments, load_run, start_ship
from camel_kit_core.models import Reply
lazy from camel_kit_core.models import Question, Run

ACTION_TIMEOUT_SECONDS = 30


def execute_action(run: Run, action: str, fields: object) -> None:
    """Apply `action` ("answer", "resume" or "abort") to `run`, with the request's JSON body `fields`.

    Returns when the run's state shows the action, or after ACTION_TIMEOUT_SECONDS. The `ship` process then continues
    independently of the board. Raises Refusal if the action is invalid or `ship` rejects it.
    """
    log_path = run.directory / "board.log"
    process = start_ship(run.project, _build_ship_arguments(run, action, fields), log_path)
    threading.Thread(target=process.wait, daemon=True).start()
    deadline = time.monotonic() + ACTION_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        exit_code = process.returncode
        current_run = load_run(run.project, run.id)
        if exit_code == 0 or _has_taken_effect(action, run, current_run):
            return
        if exit_code is not None:
            last_line = log_path.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
            raise Refusal(ErrorCode.NOT_TAKEN, last_line)
        time.sleep(0.1)


def _has_taken_effect(action: str, before: Run, after: Run) -> bool:
    if action == "abort":
        return after.status == "ABORTED"
    return after.question != before.question if action == "answer" else after.updated != before.updated


def _build_ship_arguments(run: Run, action: str, fields: object) -> list[str]:
    """Return the `ship` arguments for `action` on `run`. Raises Refusal if the action or `fields` are invalid."""
    if action == "abort":
        return ["--abort", run.id]
    if action == "resume" and not run.native:
        return build_resume_arguments(run)
    if action == "answer":
        arguments = build_resume_arguments(run, _parse_reply(run, fields))
        # A native run's tasks are issued once, and its parent agent must be the one to receive them.
        return [*arguments, "--record-only"] if run.native else arguments
    advice = f"resume it from the {run.backend} agent" if action == "resume" else "use answer, resume or abort"
    raise Refusal(
        ErrorCode.INVALID_INPUT, f"action {action!r} is not valid for run {run.id} with status {run.status}; {advice}"
    )


def _parse_reply(run: Run, fields: object) -> Reply:
    """Return the reply in `fields`. Raises Refusal if it is empty, has an unused text, or is for a closed question."""
    values = fields if isinstance(fields, dict) else {}
    question_id, option, text = (values.get(name, "") for name in ("question", "option", "text"))
    if not (isinstance(option, str) and isinstance(text, str)) or not (option or text.strip()):
        raise Refusal(ErrorCode.INVALID_INPUT, f"the answer for run {run.id} needs an option or a text")
    if not run.question or run.question.id != question_id:
        raise Refusal(
            ErrorCode.STALE_QUESTION, f"question {question_id!r} is not open in run {run.id} with status {run.status}"
        )
    label = next((candidate.label for candidate in run.question.options if candidate.id == option), "")
    if label and text.strip() and option not in list_text_options(run.question):
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f'"{label}" does not use your text, so nothing was sent. Clear the text, or choose another option.',
        )
    return Reply(option, text.strip())


def list_text_options(question: Question) -> list[str]:
    """Return the ids of the options of `question` that pass a text to a worker. "" stands for a text alone."""
    option_ids = [option.id for option in question.options]
    if question.topic == QuestionTopic.WORKER_QUESTION:
        return ["", *option_ids]
    if question.topic == QuestionTopic.SUGGESTIONS:  # its fixer receives only the suggestions
        return []
    return [option_id for option_id in option_ids if option_id in {"revise", "fix", "replan"}]
