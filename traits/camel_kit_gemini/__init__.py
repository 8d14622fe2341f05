"""Gemini CLI: a chain of named read-only agents, and a saved pointer to the run."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import write_atomically
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.models import Backend, Call, Question, ReadyTask, Run, Schedule, Task, Worker
lazy from camel_kit_core.traits import choice, headless, in_words, native, pointer, together
lazy from camel_kit_gemini.assets import HOST, RESUME_HINT_FILE, get_agent_for_role
lazy from camel_kit_gemini.worker import create_worker

NATIVE_BACKEND = "gemini-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("gemini"), headless("gemini", "gemini")]


@hookimpl
def dispatch(run: Run, task: Task) -> Call | Worker | None:
    if task.backend == "gemini":
        return create_worker(run, task)
    if task.backend != NATIVE_BACKEND:
        return None

    return Call("invoke_agent", {"agent_name": get_agent_for_role(task.role).name, "prompt": task.prompt})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Schedule(
        max_steps=max((get_agent_for_role(task.role).max_turns for task in ready), default=0),
        advice=together(ready),
    )


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    if run.backend != NATIVE_BACKEND:
        return None

    fields = choice(question) or in_words(question)
    return Call("ask_user", {"questions": [fields | {"type": "choice" if "options" in fields else "text"}]})


@hookimpl
def persist(run: Run) -> None:
    if run.backend != NATIVE_BACKEND:
        return

    write_atomically(run.project / RESUME_HINT_FILE, f"{pointer(run)}\n")
