"""OpenCode: a read-only worker for each of its plan, build and general roles, with step limits."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.models import Backend, Call, Question, ReadyTask, Run, Schedule, Task, Worker
lazy from camel_kit_core.traits import choice, headless, native, task_title, together
lazy from camel_kit_opencode.assets import AGENT_BY_STAGE, HOST
lazy from camel_kit_opencode.worker import create_worker

NATIVE_BACKEND = "opencode-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("opencode"), headless("opencode", "opencode")]


@hookimpl
def dispatch(run: Run, task: Task) -> Call | Worker | None:
    if task.backend == "opencode":
        return create_worker(run, task)
    if task.backend != NATIVE_BACKEND:
        return None

    agent = AGENT_BY_STAGE[task.stage]
    return Call("task", {"subagent_type": agent.name, "description": task_title(task), "prompt": task.prompt})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend not in {NATIVE_BACKEND, "opencode"}:
        return None

    return Schedule(
        max_steps=max((AGENT_BY_STAGE[task.stage].steps for task in ready), default=0),
        advice=together(ready) if run.backend == NATIVE_BACKEND else "",
    )


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Call("question", {"questions": [choice(question, least=0, most=len(question.options))]})
