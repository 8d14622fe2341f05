"""Google Antigravity: a wave as parallel `invoke_subagent` calls on a read-only custom agent."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_antigravity.assets import HOST
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.installer.parts import WORKER
lazy from camel_kit_core.models import Backend, Call, Question, ReadyTask, Run, Schedule, Task
lazy from camel_kit_core.traits import task_title, together

NATIVE_BACKEND = "antigravity-native"
MIN_OPTION_COUNT = 2


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    # `doctor` looks for the program; no task starts it.
    return [Backend(NATIVE_BACKEND, "native", "antigravity", "agy")]


@hookimpl
def dispatch(task: Task) -> Call | None:
    if task.backend != NATIVE_BACKEND:
        return None

    # The brief is git-ignored, so a sub-agent needs the parent's workspace instead of a new worktree.
    subagent = {"TypeName": WORKER, "Role": task_title(task), "Prompt": task.prompt, "Workspace": "inherit"}
    return Call("invoke_subagent", {"Subagents": [subagent]})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    advice = "A sub-agent runs in the background: wait for its message, which is the answer." if ready else ""
    return Schedule(advice=f"{advice} {together(ready)}".strip())


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    if run.backend != NATIVE_BACKEND or len(question.options) < MIN_OPTION_COUNT:
        return None

    options = [f"{option.id} ({option.label})" for option in question.options]
    fields = {"question": question.text, "options": options, "is_multi_select": False}
    return Call("ask_question", {"questions": [fields]})
