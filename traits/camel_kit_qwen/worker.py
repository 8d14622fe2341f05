"""Qwen Code as a headless worker."""

import json
lazy from pathlib import Path

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import text_at, total
from camel_kit_headless.programs import SYSTEM_PROMPT, Launch, Program, option, program_worker
lazy from camel_kit_core.models import Run, Task, Worker
lazy from camel_kit_headless.output import ProgramOutput

READ_ONLY = ("--safe-mode", "--approval-mode=default", "--core-tools=read_file,glob,grep_search")
# `--core-tools` does not cover these. Plan mode is no help: it tells the model to answer with a plan.
EXCLUDED_TOOLS = (
    "agent,skill,get_goal,update_goal,list_agents,tool_search,tool_call,task_stop,send_message,enter_worktree,"
    "exit_worktree,record_artifact,report_findings,web_fetch,cron_create,cron_list,cron_delete,loop_wakeup,"
    "zoom_image,read_mcp_resource"
)


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker that executes `task` of `run` with the host's program."""
    return program_worker(run, task, Program("qwen", build_launch, parse_output))


def build_launch(task: Task, _scratch: Path) -> Launch:
    """Return the arguments and the configuration that run `task` with read-only tools."""
    arguments = ["--output-format=json", "--chat-recording=false", *READ_ONLY, f"--exclude-tools={EXCLUDED_TOOLS}"]
    arguments += [f"--system-prompt={SYSTEM_PROMPT}", f"--include-directories={task.working_directory}"]
    arguments += [*option("--model", task.model), *option("--max-session-turns", task.max_steps)]
    model = {"reasoningEffort": task.effort} if task.effort else {}
    files = {
        ".qwen/settings.json": json.dumps({"$version": 4, "model": model}),
        # Qwen rewrites a prompt that mentions a file with `@`, but passes on a command's arguments as they are.
        ".qwen/commands/camel-task.md": "Do this task.",
    }
    return Launch(arguments, files=files, prefix="/camel-task ")


def parse_output(output: ProgramOutput) -> WorkerResult:
    """Return the result text, the usage and any error in the host's `output`."""
    result = output.last("result") or output.get_last_stderr_event()
    usage = Usage(total([result], "usage.input_tokens"), total([result], "usage.output_tokens"))
    return WorkerResult(text_at(result, "result"), usage, text_at(result, "error.message"))
