"""Pi: it has no sub-agents, so headless workers do the tasks."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.models import Backend, Run, Task, Worker
lazy from camel_kit_core.traits import headless
lazy from camel_kit_pi.assets import HOST
lazy from camel_kit_pi.worker import create_worker


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [headless("pi", "pi")]


@hookimpl
def dispatch(run: Run, task: Task) -> Worker | None:
    if task.backend != "pi":
        return None

    return create_worker(run, task)
