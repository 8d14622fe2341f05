"""Codex CLI as a headless worker. It reads only through its shell, which is off, so it has the brief alone."""

import os
import tomllib
from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, read_text
from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_value_at, text_at, total
from camel_kit_headless.programs import Launch, Program, option, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import ProgramOutput

READ_ONLY = ("approval_policy=never", "web_search=disabled", "agents.enabled=false")
DISABLED_FEATURES = (
    "shell_tool hooks apps plugins goals sleep_tool image_generation view_image browser_use computer_use"
)


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("codex", build_launch, parse_output))


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    config = [*READ_ONLY, *option("model_reasoning_effort", task.effort)]
    config += [f"features.{name}=false" for name in DISABLED_FEATURES.split()]
    config += [f"mcp_servers.{name}.enabled=false" for name in _list_user_mcp_servers()]
    arguments = ["exec", "--json", "--sandbox=read-only", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
    return Launch([*arguments, *(f"--config={entry}" for entry in config), *option("--model", task.model), "-"])


def _list_user_mcp_servers() -> list[str]:
    """Return the user's MCP servers. Codex can disable them only by name, and an unknown name is an error."""
    file = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return list(tomllib.loads(read_text(file)).get("mcp_servers", ())) if file.exists() else []
    except tomllib.TOMLDecodeError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{file}: {error}") from None


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    turns = output.find_events("turn.completed")
    usage = Usage(total(turns, "usage.input_tokens"), total(turns, "usage.output_tokens"))
    messages = [
        event for event in output.find_events("item.completed") if get_value_at(event, "item.type") == "agent_message"
    ]
    answer = text_at(messages[-1], "item.text") if messages else ""
    return WorkerResult(answer, usage, text_at(output.last("turn.failed"), "error.message"))
