"""IBM Bob 2: a wave as parallel sub-agents on a read-only preset."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_bob2.assets import HOST
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.installer.parts import WORKER
lazy from camel_kit_core.models import Backend, Call, ReadyTask, Run, Schedule, Task
lazy from camel_kit_core.traits import native, together

NATIVE_BACKEND = "bob2-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("bob2")]


@hookimpl
def dispatch(task: Task) -> Call | None:
    if task.backend != NATIVE_BACKEND:
        return None

    return Call("spawn_subagent", {"name": WORKER, "description": task.prompt, "fork_context": False})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Schedule(advice=together(ready))
