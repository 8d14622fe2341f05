"""OpenCode as a headless worker."""

import json
lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_value_at, text_at, total
from camel_kit_headless.programs import SYSTEM_PROMPT, Launch, Program, option, program_worker
from camel_kit_opencode.permissions import READ_ONLY
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import HostEvent, ProgramOutput

AGENT = "camel-kit-headless"  # OpenCode takes an agent that is unknown or not primary to mean `build`, which writes
# The workers of a wave race to create or upgrade OpenCode's database. They must share it, as it can hold the login.
DATABASE_LOCK_ERRORS = ("Failed query:", "database is locked")


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(
        run, task, Program("opencode", build_launch, parse_output, is_step_start, clashes=DATABASE_LOCK_ERRORS)
    )


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    directories = {"*": "deny", f"{task.working_directory.as_posix()}/*": "allow"}
    permission = {**READ_ONLY, "external_directory": directories}
    agent = {"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": permission} | (
        {"steps": task.max_steps} if task.max_steps else {}
    )
    arguments = ["run", "--format=json", f"--agent={AGENT}", f"--title=Camel-Kit {task.role}"]
    arguments += [*option("--model", task.model), *option("--variant", task.effort)]
    config = json.dumps({"agent": {AGENT: agent}, "share": "disabled", "snapshot": False})
    return Launch(arguments, {"OPENCODE_CONFIG_CONTENT": config, "OPENCODE_DISABLE_PROJECT_CONFIG": "1"})


def is_step_start(event: HostEvent) -> bool:
    return event.get("type") == "step_start"


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    steps = [get_value_at(event, "part") for event in output.find_events("step_finish")]
    inputs = total(steps, "tokens.input", "tokens.cache.read", "tokens.cache.write")
    usage = Usage(inputs, total(steps, "tokens.output", "tokens.reasoning"), total(steps, "cost"))
    if error := get_value_at(output.last("error"), "error"):
        cause = [get_value_at(error, "data.statusCode"), text_at(error, "data.message") or text_at(error, "name")]
        return WorkerResult(usage=usage, error=" ".join(str(part) for part in cause if part))
    last = get_value_at(output.last("step_finish"), "part.messageID")
    parts = [
        text_at(event, "part.text")
        for event in output.find_events("text")
        if get_value_at(event, "part.messageID") == last
    ]
    return WorkerResult("".join(parts), usage)
