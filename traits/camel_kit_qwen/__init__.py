"""Qwen Code: one task at a time, with a checklist and a checkpoint at each stage."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import write_atomically
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.installer.parts import WORKER
lazy from camel_kit_core.models import Backend, Call, Question, Run, Schedule, Task, Worker
lazy from camel_kit_core.traits import checklist, choice, headless, native, pointer, task_title
lazy from camel_kit_qwen.assets import HOST
lazy from camel_kit_qwen.worker import create_worker

NATIVE_BACKEND = "qwen-native"


@hookimpl
def register_hosts() -> list[Host]:
    return [HOST]


@hookimpl
def register_backends() -> list[Backend]:
    return [native("qwen"), headless("qwen", "qwen")]


@hookimpl
def dispatch(run: Run, task: Task) -> Call | Worker | None:
    if task.backend == "qwen":
        return create_worker(run, task)
    if task.backend != NATIVE_BACKEND:
        return None

    arguments = {"subagent_type": WORKER, "description": task_title(task), "prompt": task.prompt}
    return Call("agent", {**arguments, "run_in_background": False})


@hookimpl
def schedule(run: Run) -> Schedule | None:
    if run.backend != NATIVE_BACKEND:
        return None

    return Schedule(parallel=1)


@hookimpl
def ask(run: Run, question: Question) -> Call | None:
    if run.backend != NATIVE_BACKEND:
        return None

    fields = choice(question)
    return Call("ask_user_question", {"questions": [fields]}) if fields else None


@hookimpl
def persist(run: Run) -> Call | None:
    if run.backend != NATIVE_BACKEND:
        return None

    items = checklist(run)
    boxes = "".join(f"- [{'x' if progress == 'completed' else ' '}] {line}\n" for _, line, progress in items)
    write_atomically(run.directory / f"checkpoint-{run.stage}.md", f"{pointer(run)}\n\n{boxes}")
    todos = [{"id": stage, "content": line, "status": progress} for stage, line, progress in items]
    return Call("todo_write", {"todos": todos})
