"""Pi as a headless worker."""

lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_items_at, get_value_at, text_at, total
from camel_kit_headless.programs import Launch, Program, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import HostEvent, ProgramOutput

READ_ONLY = ("--tools", "read,grep,find,ls", "--no-mcp", "--no-approve", "--no-extensions", "--no-skills")
# Pi reads any file of the user's, unless an extension stops the call.
PATH_RESTRICTION_EXTENSION = """\
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, resolve, sep } from "node:path";
const root = realpathSync(process.env.CAMEL_KIT_CANDIDATE);
const isInside = (path) => existsSync(path) && (realpathSync(path) + sep).startsWith(root + sep);
export default (pi) => pi.on("tool_call", ({ input: { path = "" } }) =>
  isAbsolute(path) && isInside(resolve(path))
    ? undefined
    : { block: true, reason: `Give the absolute path of something that exists in ${root}` });
"""


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("pi", build_launch, parse_output, is_step_start))


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    arguments = ["--print", "--mode", "json", "--no-session", "--no-prompt-templates", "--no-context-files", *READ_ONLY]
    arguments += ["--model", task.model] if task.model else []
    arguments += ["--thinking", task.effort] if task.effort else []
    environment = {"CAMEL_KIT_CANDIDATE": str(task.working_directory)}
    return Launch([*arguments, "--extension", "./confine.js"], environment, {"confine.js": PATH_RESTRICTION_EXTENSION})


def is_step_start(event: HostEvent) -> bool:
    return event.get("type") == "turn_start"


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    replies = [
        event["message"]
        for event in output.find_events("message_end")
        if get_value_at(event, "message.role") == "assistant"
    ]
    inputs = total(replies, "usage.input", "usage.cacheRead", "usage.cacheWrite")
    usage = Usage(inputs, total(replies, "usage.output"), total(replies, "usage.cost.total"))
    last = replies[-1] if replies else {}
    answer = "".join(text_at(part, "text") for part in get_items_at(last, "content"))
    return WorkerResult(answer, usage, text_at(last, "errorMessage"))  # Pi exits 0 after an API error
