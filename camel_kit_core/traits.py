"""Helpers for a trait's hooks. Those for the files that `init` writes are in `camel_kit_core.installer.parts`."""

from typing import Any, Literal
lazy from collections.abc import Sequence

from camel_kit_core.models import STAGES, Backend
from camel_kit_core.util.plurals import format_count
lazy from camel_kit_core.models import Question, ReadyTask, Run, Stage, Task

MAX_HEADER_LENGTH = 12

type StageProgress = Literal["pending", "in_progress", "completed"]


def native(host: str) -> Backend:
    """Return the backend `<host>-native`, in which the agent that called the CLI dispatches the tasks."""
    return Backend(f"{host}-native", "native", host)


def headless(host: str, program: str) -> Backend:
    """Return the backend `<host>`, which starts the executable `program` for each task."""
    return Backend(host, "headless", host, program)


def task_title(task: Task) -> str:
    """Return a short title for `task`, for the host's list of running agents."""
    return f"Camel {task.role} {task.flow}".strip()


def together(ready: Sequence[ReadyTask]) -> str:
    """Return advice to dispatch the tasks `ready` in one turn, or "" if there are fewer than two."""
    return "Make the calls in one turn, so that they run in parallel." if len(ready) > 1 else ""


def in_words(question: Question, shown: int = 0) -> dict[str, Any]:
    """Return the `question` and `header` arguments that most question tools take.

    The text lists the options of `question` after the first `shown`.
    """
    remaining_options = "; ".join(f"{option.id} ({option.label})" for option in question.options[shown:])
    text = f"{question.text}\nYou can also type: {remaining_options}" if remaining_options else question.text
    return {"question": text, "header": question.topic.capitalize()[:MAX_HEADER_LENGTH]}


def choice(question: Question, *, least: int = 2, most: int = 4) -> dict[str, Any] | None:
    """Return `in_words` with up to `most` `options`, or None if `question` has fewer than `least`.

    Each label is the option's id, which is what `--answer` takes.
    """
    if len(question.options) < least:
        return None
    options = [{"label": option.id, "description": option.label} for option in question.options[:most]]
    return in_words(question, most) | {"options": options}


def checklist(run: Run) -> list[tuple[Stage, str, StageProgress]]:
    """Return each stage of `run`, with a line for a todo list and its progress."""
    current_index = len(STAGES) if run.status == "COMPLETED" else STAGES.index(run.stage)
    items: list[tuple[Stage, str, StageProgress]] = []
    for index, stage in enumerate(STAGES):
        line = stage.capitalize()
        if stage == "execute" and run.flows:
            line += f" ({sum(flow.done for flow in run.flows)}/{format_count(len(run.flows), 'flow')})"
        is_active = index == current_index and run.status != "ABORTED"
        items.append((stage, line, "completed" if index < current_index else "in_progress" if is_active else "pending"))
    return items


def pointer(run: Run) -> str:
    """Return the status of `run` and the command that continues it, for an agent that has lost its conversation."""
    state = f"Camel-Kit run {run.id} is {run.status} at the {run.stage} stage."
    if run.status in {"COMPLETED", "ABORTED"}:
        return state
    return f"{state} To see what it needs, run `camel-kit ship --status {run.id} --short`."
