"""Starts `camel-kit ship` as a separate process, for commands that start, answer or resume runs."""

lazy import subprocess
lazy from collections.abc import Sequence
lazy from pathlib import Path

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.util.log import log_debug
from camel_kit_core.util.processes import CLI_COMMAND
lazy from camel_kit_core.models import Reply, Run


def start_ship(project: Path, arguments: Sequence[str], log_path: Path) -> subprocess.Popen[bytes]:
    """Start `camel-kit ship` with `arguments` in `project`, and return without waiting for it.

    Its output goes to the file `log_path` and not to a pipe, so it continues if the caller is killed.
    """
    command = [*CLI_COMMAND, "ship", *arguments, "--project-dir", str(project)]
    log_debug(__name__, "starting ship %s with output to %s", arguments[0].partition("=")[0], log_path)
    try:
        with log_path.open("wb") as output:
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
    except (OSError, ValueError) as error:
        raise Refusal(ErrorCode.IO_ERROR, f"cannot start `camel-kit ship`: {error}") from None


def build_resume_arguments(run: Run, reply: Reply | None = None) -> list[str]:
    """Return the `ship` arguments that resume `run`, and answer its open question with `reply` if that is given.

    They never answer a question that was opened after `run` was loaded, which `--resume` alone would approve.
    """
    if reply is None or run.question is None:
        return ["--resume", run.id, "--question", "none"]
    options = [f"--{name}={value}" for name, value in (("answer", reply.option), ("text", reply.text)) if value]
    return ["--resume", run.id, "--question", run.question.id, *options]
