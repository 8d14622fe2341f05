"""Codex CLI: its sub-agents cannot be made read-only, so headless workers do the tasks."""

from camel_kit_core import hookimpl
lazy from camel_kit_codex.assets import HOST
lazy from camel_kit_codex.worker import create_worker
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.models import Backend, Run, Task, Worker
lazy from camel_kit_core.traits import headless


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [headless("codex", "codex")]


@hookimpl
def dispatch(run: Run, task: Task) -> Worker | None:
    if task.backend != "codex":
        return None

    return create_worker(run, task)
