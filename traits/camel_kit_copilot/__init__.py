"""GitHub Copilot CLI: a wave as parallel `task` calls on a read-only agent."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_copilot.assets import HOST
lazy from camel_kit_copilot.worker import create_worker
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.installer.parts import WORKER
lazy from camel_kit_core.models import Backend, Call, Question, ReadyTask, Run, Schedule, Task, Worker
lazy from camel_kit_core.traits import headless, native, task_title, together

NATIVE_BACKEND = "copilot-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("copilot"), headless("copilot", "copilot")]


@hookimpl
def dispatch(run: Run, task: Task) -> Call | Worker | None:
    if task.backend == "copilot":
        return create_worker(run, task)
    if task.backend != NATIVE_BACKEND:
        return None

    arguments = {"name": f"camel-{task.id}", "description": task_title(task), "prompt": task.prompt}
    return Call("task", {"agent_type": WORKER, "mode": "sync", **arguments})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Schedule(advice=f"Give bash an initial_wait of 120. {together(ready)}".strip())


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    if run.backend != NATIVE_BACKEND:
        return None

    # The form adds a free-text choice of its own.
    options = [{"const": option.id, "title": option.label} for option in question.options]
    field = {"type": "string", "title": "Answer", **({"oneOf": options} if options else {})}
    return Call("ask_user", {"message": question.text, "requestedSchema": {"properties": {"answer": field}}})
