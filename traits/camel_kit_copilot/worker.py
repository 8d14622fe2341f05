"""GitHub Copilot CLI as a headless worker."""

lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_items_at, get_value_at, parse_events, text_at, total
from camel_kit_headless.programs import Launch, Program, option, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import HostEvent, ProgramOutput

READ_ONLY = ("--available-tools=view,grep,glob", "--disable-builtin-mcps", "--no-ask-user", "--no-custom-instructions")
USAGE_FILE = "usage.json"


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("copilot", build_launch, parse_output, is_step_start))


def build_launch(task: Task, scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    arguments = ["--output-format=json", *READ_ONLY, f"--add-dir={task.working_directory}"]
    arguments += ["--disallow-temp-dir", f"--usage-output-file={scratch / USAGE_FILE}"]
    return Launch([*arguments, *option("--model", task.model), *option("--reasoning-effort", task.effort)])


def is_step_start(event: HostEvent) -> bool:
    return event.get("type") == "assistant.turn_start"


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    file = output.scratch / USAGE_FILE
    reports = parse_events(file.read_text(encoding="utf-8")) if file.exists() else ()
    models = [model for report in reports for model in get_items_at(report, "modelMetrics")]
    usage = Usage(total(models, "usage.inputTokens"), total(models, "usage.outputTokens"))
    if error := get_value_at(output.last("session.error"), "data"):
        return WorkerResult(usage=usage, error=text_at(error, "message") or "it failed")
    return WorkerResult(text_at(output.last("assistant.message"), "data.content"), usage)
