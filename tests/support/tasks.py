"""A run and a task for calling a worker directly."""

import time

from camel_kit_core.models import Run, Task
from camel_kit_core.settings import Settings, SettingValue

BRIEF = "Write the route for order-intake.\n"


def build_run_and_task(
    project, backend, *, brief=BRIEF, timeout_seconds=120, settings=None, origin="command line", **task
):
    """Return a run of `project` on `backend` with `settings` from `origin`, and a task with the extra fields `task`."""
    directory = project / ".camel-kit/runs/r1"
    candidate = directory / "candidate"
    candidate.mkdir(parents=True, exist_ok=True)
    (directory / "brief.md").write_text(brief, encoding="utf-8")
    values = {key: SettingValue(text, origin) for key, text in (settings or {}).items()}
    return (
        Run(
            id="r1",
            status="RUNNING",
            stage="execute",
            backend=backend,
            ask="never",
            project=project,
            tree=project,
            directory=directory,
            candidate=candidate,
            settings=Settings(values),
        ),
        Task(
            id="t1",
            stage="execute",
            role="implementer",
            flow="order-intake",
            attempt=1,
            status="pending",
            backend=backend,
            brief=directory / "brief.md",
            result_path=directory / "result.md",
            working_directory=candidate,
            files=(),
            input_digest="",
            deadline=time.time() + timeout_seconds,
            **task,
        ),
    )
