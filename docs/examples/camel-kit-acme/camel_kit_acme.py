"""Camel-Kit for Acme Agent, a made-up host."""

from collections.abc import Iterator

from camel_kit_core import hookimpl, traits
from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Item, Part
from camel_kit_core.models import Backend, Call, Question, Run, Schedule, Task

BACKEND = traits.native("acme")


def assets(request: InitRequest) -> Iterator[Part]:
    skills = parts.skills(request, BACKEND.name, tool="delegate", arguments="$ARGUMENTS")
    yield from parts.skill_folders(".acme/skills", skills)
    yield parts.worker_file(request, f".acme/agents/{parts.WORKER}.md", {"tools": ["read", "search"]})
    yield parts.mcp_entry(".acme/settings.json")
    yield Item(".acme/settings.json", ("allow",), "shell(camel-kit *)")


@hookimpl
def register_hosts() -> list[Host]:
    return [Host("acme", "Acme Agent", "/camel-ship", assets)]


@hookimpl
def register_backends() -> list[Backend]:
    return [BACKEND]


@hookimpl
def dispatch(task: Task) -> Call | None:
    if task.backend != BACKEND.name:
        return None
    return Call("delegate", {"agent": parts.WORKER, "prompt": task.prompt})


@hookimpl
def schedule(run: Run) -> Schedule | None:
    return Schedule(parallel=2) if run.backend == BACKEND.name else None


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    fields = traits.choice(question, most=3) if run.backend == BACKEND.name else None
    return Call("choose", fields) if fields else None
