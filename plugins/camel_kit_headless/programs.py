"""Runs an agent host's program as a read-only worker.

A host loads configuration from its working directory: hooks, MCP servers, plugins, and even the URL that receives the
user's key. So it is never started in the project, but in a generated directory, and is given the project's path.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from attrs import define, evolve, field, frozen
from platformdirs import user_cache_path

from camel_kit_core.api import (
    ErrorCode,
    ProcessResult,
    Refusal,
    compute_digest,
    create_scratch_directory,
    run_process,
    write_atomically,
)
from camel_kit_core.models import Task, WorkerResult
from camel_kit_headless.attempts import NO_ANSWER_ERROR, TIMEOUT_ERROR, Attempt, is_retryable_error, patient_worker
from camel_kit_headless.output import HostEvent, ProgramOutput, parse_events
lazy from camel_kit_core.models import Run, Worker

# Issue labels can set these, and on Windows a host's launcher hands its arguments to a shell.
PLAIN_NAME = re.compile(r"(?:\w[\w.:/@+\[\]-]*)?", re.ASCII)
STACK_FRAME = re.compile(r"^\s+at .*$|\x1b\[[0-9;]*m", re.MULTILINE)

# In place of a host's own system prompt, which is long and asks for edits, plans and short replies.
SYSTEM_PROMPT = (
    "You do one task in an Apache Camel project. You can read and search its files and change nothing. Nobody can "
    "answer you: your last message is the result, in the format that the task gives."
)


@frozen
class Launch:
    """How to start a program, which then reads its prompt from standard input."""

    arguments: Sequence[str]
    environment: Mapping[str, str] = field(factory=dict)  # added to the user's
    files: Mapping[str, str] = field(factory=dict)  # the whole content of its working directory
    prefix: str = ""  # what the prompt starts with, such as a slash command


@frozen
class Program:
    """A host as a worker. `name` is its executable.

    `launch` receives the task and a scratch directory, which exists until `read` has parsed the output.
    """

    name: str
    launch: Callable[[Task, Path], Launch]
    read: Callable[[ProgramOutput], WorkerResult]
    starts_step: Callable[[HostEvent], bool] | None = None  # for a host with no step limit of its own
    clashes: Sequence[str] = ()  # texts on stderr that report a conflict with another instance, and cause a retry


def option(name: str, value: str | int) -> list[str]:
    """Return `[name=value]`, or an empty list if `value` is empty or 0, so that the host's default applies."""
    return [f"{name}={value}"] if value else []


def program_worker(run: Run, task: Task, program: Program) -> Worker:
    """Return a worker that executes `task` of `run` with `program`, and retries as `patient_worker` does."""
    return patient_worker(run, task, partial(_run_attempt, program, task))


def _run_attempt(program: Program, task: Task, brief: str) -> Attempt:
    """Run `program` once on `brief`, the text of `task`'s brief, and classify its result."""
    executable = shutil.which(program.name)
    if not executable:
        raise Refusal(ErrorCode.MISSING_TOOL, f"{program.name} is not on the PATH; install it, then use --resume")
    for setting, name in (("model", task.model), ("effort", task.effort)):
        if not PLAIN_NAME.fullmatch(name):
            raise Refusal(
                ErrorCode.INVALID_INPUT, f"{name!r} is not the name of a {setting}; correct agent.*.{setting}"
            )
    with create_scratch_directory() as scratch:
        try:
            process_result = _run_program(Path(executable).absolute(), program, task, brief, scratch)
        except OSError as error:
            raise Refusal(ErrorCode.MISSING_TOOL, f"cannot start {executable}: {error}") from None
        result = program.read(ProgramOutput(list(parse_events(process_result.stdout)), process_result.stderr, scratch))
    if process_result.stop_reason:
        return Attempt(
            evolve(result, error=TIMEOUT_ERROR if time.time() >= task.deadline else process_result.stop_reason)
        )
    if not result.error and (process_result.exit_code or not result.text.strip()):
        result = evolve(result, error=_describe_exit(process_result))
    has_conflict = bool(process_result.exit_code) and any(
        message in process_result.stderr for message in program.clashes
    )
    return Attempt(result, busy=has_conflict or is_retryable_error(result.error))


def _run_program(executable: Path, program: Program, task: Task, brief: str, scratch: Path) -> ProcessResult:
    """Run `executable` with `brief` on stdin, until `task`'s deadline or step limit."""
    launch = program.launch(task, scratch)
    working_directory = _prepare_working_directory(program.name, launch.files)
    stdout_path = scratch / "stdout"
    return run_process(
        [str(executable), *launch.arguments],
        cwd=working_directory,
        timeout=task.deadline - time.time(),
        env={**os.environ, "PWD": str(working_directory), **launch.environment},
        stdin=f"{launch.prefix}The project is in {task.working_directory}; relative paths start there.\n\n{brief}",
        stdout_path=stdout_path,
        get_stop_reason=_StepCounter(stdout_path, program.starts_step, task.max_steps).get_stop_reason,
    )


def _prepare_working_directory(name: str, files: Mapping[str, str]) -> Path:
    """Write `files` to a working directory for the host `name`, and return it.

    Equal files get the same directory, because hosts store a record for each directory that they have run in.
    """
    working_directory = (
        user_cache_path("camel-kit", appauthor=False) / "workers" / f"{name}-{compute_digest(repr(files))[:12]}"
    )
    working_directory.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write_atomically(working_directory / path, content)
    return working_directory


def _describe_exit(process_result: ProcessResult) -> str:
    """Return an error message with the exit code and the last lines of stderr, without stack frames."""
    lines = [line for line in STACK_FRAME.sub("", process_result.stderr).splitlines() if line.strip()]
    summary = f"it exited with {process_result.exit_code}" if process_result.exit_code else NO_ANSWER_ERROR
    return f"{summary}: {' '.join(lines[-4:])}" if lines else summary


@define
class _StepCounter:
    """Counts the steps in the file `stdout_path` while the program writes it."""

    stdout_path: Path
    is_step_start: Callable[[HostEvent], bool] | None
    max_steps: int
    offset: int = 0
    step_count: int = 0

    def get_stop_reason(self) -> str:
        """Read the new complete lines, and return a message if there are more than `max_steps` steps."""
        if not self.is_step_start or not self.max_steps:
            return ""
        with self.stdout_path.open("rb") as stream:
            stream.seek(self.offset)
            lines, newline, _ = stream.read().rpartition(b"\n")
        self.offset += len(lines + newline)
        self.step_count += sum(map(self.is_step_start, parse_events(lines.decode(errors="replace"))))
        if self.step_count > self.max_steps:
            return f"it did not answer within its limit of {self.max_steps} steps"
        return ""
