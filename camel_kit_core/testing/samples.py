"""Sample arguments for calling a hook outside a real run."""

import time
from typing import Any
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.models import FlowProgress, Option, Question, Role, Run, Stage, Task
from camel_kit_core.settings import Settings

STAGE_BY_ROLE: dict[Role, Stage] = {
    "designer": "brainstorm",
    "planner": "plan",
    "implementer": "execute",
    "reviewer": "execute",
    "fixer": "execute",
    "verifier": "verify",
}


def sample_run(project: Path, backend: str, **fields: Any) -> Run:
    """Return a run of `backend` in the execute stage, with one of two flows done, and create its directory.

    `fields` replace the run's attributes.
    """
    directory = project / ".camel-kit" / "runs" / "sample"
    directory.mkdir(parents=True, exist_ok=True)
    flows = (FlowProgress("order-intake", "done", True, 1, (), ()), FlowProgress("order-audit", "", False, 1, (), ()))
    run = Run(
        id=directory.name,
        status="RUNNING",
        stage="execute",
        backend=backend,
        ask="smart",
        project=project,
        tree=project,
        directory=directory,
        candidate=directory / "candidate",
        settings=Settings(),
        flows=flows,
    )
    return evolve(run, **fields)


def sample_task(run: Run, role: Role = "implementer", **fields: Any) -> Task:
    """Return a pending task of `run` for `role`, and write its brief. `fields` replace the task's attributes."""
    task = Task(
        id=f"{role}-1",
        stage=STAGE_BY_ROLE[role],
        role=role,
        flow="order-audit" if STAGE_BY_ROLE[role] == "execute" else "",
        attempt=1,
        status="pending",
        backend=run.backend,
        brief=run.directory / f"{role}-1.md",
        result_path=run.directory / "results" / f"{role}-1.txt",
        working_directory=run.candidate,
        files=(),
        input_digest="",
        deadline=time.time() + 600,
    )
    task.brief.write_text("A sample brief.\n", encoding="utf-8")
    return evolve(task, **fields)


def sample_question(options: int) -> Question:
    """Return a question whose number of options is `options`."""
    choices = tuple(Option(f"option-{number}", f"Choice {number}") for number in range(options))
    return Question("question-1", "question", "Which topic takes rejected orders?", choices)
