"""Claude Code as a headless worker."""

lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_items_at, text_at, total
from camel_kit_headless.programs import SYSTEM_PROMPT, Launch, Program, option, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import ProgramOutput

READ_ONLY = (
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
    "--strict-mcp-config",
    "--setting-sources=user",
    "--safe-mode",
)


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("claude", build_launch, parse_output))


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    arguments = ["--print", "--output-format=json", "--no-session-persistence", *READ_ONLY]
    arguments += [f"--add-dir={task.working_directory}", *option("--max-turns", task.max_steps)]
    arguments += [f"--system-prompt={SYSTEM_PROMPT}", *option("--model", task.model), *option("--effort", task.effort)]
    environment = {"CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1", "ENABLE_TOOL_SEARCH": "false"}
    return Launch(arguments, environment)


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    result = output.last()
    inputs = "usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens"
    usage = Usage(total([result], *inputs), total([result], "usage.output_tokens"), total([result], "total_cost_usd"))
    if result.get("is_error"):
        cause = text_at(result, "result") or " ".join(map(str, get_items_at(result, "errors"))) or "it failed"
        return WorkerResult(usage=usage, error=cause)
    return WorkerResult(text_at(result, "result"), usage)
