"""The `openai` backend, for any endpoint that implements OpenAI's Chat Completions API."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Setting
lazy from camel_kit_core.models import Backend, Run, Task, Worker
lazy from camel_kit_openai.chat import create_worker
lazy from camel_kit_openai.settings import OPENAI_SETTINGS


@hookimpl
def register_backends() -> list[Backend]:
    return [Backend("openai", "headless")]


@hookimpl
def register_settings() -> tuple[Setting[object], ...]:
    return OPENAI_SETTINGS


@hookimpl
def dispatch(run: Run, task: Task) -> Worker | None:
    if task.backend != "openai":
        return None

    return create_worker(run, task)
