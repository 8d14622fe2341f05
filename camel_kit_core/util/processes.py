"""Runs programs within time and output limits, and kills process trees."""

import contextlib
import os
import subprocess
import sys
import time
from typing import IO, NamedTuple
lazy import tempfile
lazy from collections.abc import Callable, Iterator, Mapping, Sequence
lazy from pathlib import Path

lazy import psutil

from camel_kit_core.util.log import log_debug

CLI_COMMAND = [sys.executable, "-P", "-m", "camel_kit_core"]
# Every process of a run has this variable, so that `--abort` finds it even after its parent was killed.
RUN_ID_VARIABLE = "CAMEL_KIT_RUN"
MAX_OUTPUT_BYTES = 64 * 1024 * 1024

_POLL_INTERVAL_SECONDS = 0.05
_SIGKILL = 9  # Windows has no `signal.SIGKILL`


class ProcessResult(NamedTuple):
    """The result of `run_process`. `stop_reason` describes the limit at which the program was killed, if any."""

    exit_code: int
    stdout: str
    stderr: str
    stop_reason: str = ""


def run_process(
    command: Sequence[str],
    *,
    cwd: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    max_output_bytes: int = MAX_OUTPUT_BYTES,
    stdout_path: Path | None = None,
    get_stop_reason: Callable[[], str] = str,
) -> ProcessResult:
    """Run `command` in `cwd` with no shell, and kill its whole process tree afterwards, also on an interrupt.

    It is stopped after `timeout` seconds, after `max_output_bytes` of output, or when `get_stop_reason`, which is
    polled, returns a non-empty text. `env` replaces the environment. `stdout_path` is a file that receives stdout.
    """
    run_variables = {RUN_ID_VARIABLE: os.environ[RUN_ID_VARIABLE]} if RUN_ID_VARIABLE in os.environ else {}
    with (
        tempfile.TemporaryFile() as stdin_file,
        stdout_path.open("w+b") if stdout_path else tempfile.TemporaryFile() as stdout_file,
        tempfile.TemporaryFile() as stderr_file,
    ):
        stdin_file.write(stdin.encode())
        stdin_file.seek(0)
        log_debug(__name__, "starting in %s: %s", cwd, " ".join(map(str, command)))
        start_time = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=None if env is None else {**env, **run_variables},
            stdin=stdin_file,
            stdout=stdout_file,
            stderr=stderr_file,
            start_new_session=True,
        )
        output_files = (stdout_file, stderr_file)
        try:
            with _kill_if_orphaned(process):
                stop_reason = _wait_within_limits(process, output_files, timeout, max_output_bytes, get_stop_reason)
        finally:
            kill_process_tree(process)
        outcome = stop_reason or f"exit code {process.returncode}"
        log_debug(__name__, "%s ended after %.2f s: %s", command[0], time.monotonic() - start_time, outcome)
        stdout, stderr = (_read_output(file, max_output_bytes) for file in output_files)
        return ProcessResult(process.returncode, stdout, stderr, stop_reason)


@contextlib.contextmanager
def _kill_if_orphaned(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Have the process group of `process` killed if this process dies, as by SIGKILL. Windows has no such groups."""
    if not hasattr(os, "killpg"):
        yield
        return
    # Only this process holds the watchdog's stdin open, so `read` returns when it dies.
    command = ["/bin/sh", "-c", f"read line; kill -s KILL -- -{process.pid}"]
    with subprocess.Popen(
        command,
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _wait_within_limits(
    process: subprocess.Popen[bytes],
    output_files: Sequence[IO[bytes]],
    timeout: float,
    max_output_bytes: int,
    get_stop_reason: Callable[[], str],
) -> str:
    """Wait until `process` exits and return "", or return the reason to stop it early."""
    deadline = time.monotonic() + timeout
    while process.poll() is None:
        if time.monotonic() > deadline:
            return f"it passed the time limit of {timeout:g} s"
        if sum(os.fstat(file.fileno()).st_size for file in output_files) > max_output_bytes:
            return f"it wrote more than {max_output_bytes} bytes of output"
        if reason := get_stop_reason():
            return reason
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_INTERVAL_SECONDS)
    return ""


def _read_output(file: IO[bytes], max_bytes: int) -> str:
    file.seek(0)
    return file.read(max_bytes).decode(errors="replace")


def kill_process_tree(process: subprocess.Popen[bytes] | psutil.Process) -> None:
    """Kill `process`, which must lead its own session, with its descendants and its process group.

    A `Popen` of `subprocess` or of `psutil` is also waited for, so that it leaves no zombie.
    """
    if not isinstance(process, subprocess.Popen):
        _kill_with_descendants(process)
    elif process.poll() is None:
        with contextlib.suppress(psutil.Error):
            _kill_with_descendants(psutil.Process(process.pid))
        process.kill()
    if hasattr(os, "killpg"):  # reaches the children that outlived `process`
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, _SIGKILL)
    if isinstance(process, subprocess.Popen) or isinstance(process, psutil.Popen):  # noqa: SIM101 (psutil is lazy)
        process.wait()


def kill_run_processes(run_id: str) -> None:
    """Kill every process that the run `run_id` started, except for this process and its ancestors."""
    kill_marked_processes(RUN_ID_VARIABLE, run_id)


def kill_marked_processes(variable_name: str, value: str) -> None:
    """Kill every process whose variable `variable_name` has `value`, except for this process and its ancestors."""
    current_process = psutil.Process()
    skipped_pids = {current_process.pid, *(parent.pid for parent in current_process.parents())}
    while marked_processes := [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get(variable_name) == value and process.pid not in skipped_pids
    ]:
        _kill_processes(marked_processes)
        skipped_pids.update(process.pid for process in marked_processes)


def _kill_with_descendants(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        _kill_processes([*process.children(recursive=True), process])


def _kill_processes(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
