"""Gemini CLI as a headless worker."""

import json
lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import get_items_at, text_at, total
from camel_kit_headless.programs import SYSTEM_PROMPT, Launch, Program, option, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import ProgramOutput

# Plan mode is not enough: a headless model may leave it, and then has every tool.
READ_ONLY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "glob", "grep_search", "list_directory"]
decision = "allow"
priority = 950
"""
THINKING_BUDGETS = {"minimal": 128, "low": 1024, "medium": 8192}  # Gemini 2.5 counts tokens, and has no levels


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("gemini", build_launch, parse_output))


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    arguments = ["--output-format=json", "--approval-mode=default", "--policy=read-only.toml", "--extensions=none"]
    arguments += ["--allowed-mcp-server-names=none"]
    files = {
        "read-only.toml": READ_ONLY,
        ".gemini/system.md": SYSTEM_PROMPT,
        ".gemini/settings.json": json.dumps(_build_settings(task)),
        # Gemini rewrites a prompt that mentions a file with `@`, but passes on a command's arguments as they are.
        ".gemini/commands/camel-task.toml": 'prompt = "Do this task."\n',
    }
    environment = {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_SYSTEM_MD": "true",
        "CAMEL_KIT_CANDIDATE": str(task.working_directory),  # `--include-directories` would split it at a comma
        # Gemini searches with `git grep` if it can, and to the user's repository the candidate is ignored.
        "GIT_CEILING_DIRECTORIES": str(task.working_directory.parent),
    }
    return Launch([*arguments, *option("--model", task.model)], environment, files, prefix="/camel-task ")


def _build_settings(task: Task) -> dict[str, object]:
    """Return Gemini's settings for `task`: the workspace, the step limit and the reasoning effort."""
    thinking = {
        "chat-base-2.5": {"thinkingBudget": THINKING_BUDGETS.get(task.effort, 24576)},
        "chat-base-3": {"thinkingLevel": task.effort.upper() if task.effort in THINKING_BUDGETS else "HIGH"},
    }
    overrides = [
        {"match": {"model": family}, "modelConfig": {"generateContentConfig": {"thinkingConfig": config}}}
        for family, config in thinking.items()
    ]
    return {
        "context": {"includeDirectories": ["$CAMEL_KIT_CANDIDATE"], "fileFiltering": {"respectGitIgnore": False}},
        "hooksConfig": {"enabled": False},
        "model": {"maxSessionTurns": task.max_steps} if task.max_steps else {},
        "modelConfigs": {"customOverrides": overrides} if task.effort else {},
    }


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    result = output.last() or output.get_last_stderr_event()
    models = get_items_at(result, "stats.models")
    usage = Usage(total(models, "tokens.prompt"), total(models, "tokens.candidates", "tokens.thoughts"))
    return WorkerResult(text_at(result, "response"), usage, text_at(result, "error.message"))
