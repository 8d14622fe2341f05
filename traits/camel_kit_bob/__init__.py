"""IBM Bob 1: it has no sub-agents, so a mode that may edit only answer files does each task."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_bob.assets import HOST, MODE_BY_ROLE, PARENT_MODE
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.models import Backend, Call, ReadyTask, Run, Schedule, Task
lazy from camel_kit_core.traits import native

NATIVE_BACKEND = "bob-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("bob")]


@hookimpl
def dispatch(task: Task) -> Call | None:
    if task.backend != NATIVE_BACKEND:
        return None

    reason = (
        f"Read {task.brief} and do the task in it. Write the answer in its format to {task.result_path}, "
        f"adding to a long one with insert_content. Then switch_mode to {PARENT_MODE}."
    )
    return Call("switch_mode", {"mode_slug": MODE_BY_ROLE[task.role], "reason": reason})


@hookimpl
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Schedule(parallel=1, advice="The mode writes the answer file itself." if ready else "")
