"""Runs a long-lived program, such as a server, that never outlives its caller. As a script, this is the watchdog."""

import contextlib
import os
import subprocess
import sys
import time
from typing import IO
lazy from collections.abc import Iterator, Mapping, Sequence
lazy from pathlib import Path

lazy import psutil

from camel_kit_core.util.log import log_debug
from camel_kit_core.util.processes import RUN_ID_VARIABLE, kill_marked_processes, kill_process_tree

# The program's descendants inherit this variable, which identifies those that have left its process tree.
_MARKER_VARIABLE = "CAMEL_KIT_SUPERVISED"
_TERMINATION_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 0.05
# On Windows, this detaches a child from the console, so that neither Ctrl-C nor closing the window reaches it.
_CREATION_FLAGS: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@contextlib.contextmanager
def start_supervised_process(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], output_file: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` in `cwd` with the environment `env`, writing its stdout and stderr to `output_file`.

    The program and its descendants are stopped when the block ends, or by a watchdog process if this process dies.
    """
    marker = os.urandom(16).hex()
    run_variables = {RUN_ID_VARIABLE: os.environ[RUN_ID_VARIABLE]} if RUN_ID_VARIABLE in os.environ else {}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, marker],
        # Without the run's id, the watchdog survives `--abort`, and then stops the processes that the abort missed.
        env={name: value for name, value in os.environ.items() if name != RUN_ID_VARIABLE},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=_CREATION_FLAGS,
    ) as watchdog:
        assert watchdog.stdin is not None
        log_debug(__name__, "starting in %s: %s", cwd, " ".join(command))
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**env, **run_variables, _MARKER_VARIABLE: marker},
            stdin=subprocess.DEVNULL,
            stdout=output_file,
            stderr=output_file,
            start_new_session=True,
            creationflags=_CREATION_FLAGS,
        )
        try:
            watchdog.stdin.write(f"{process.pid}\n".encode())
            yield process
        finally:
            with contextlib.suppress(psutil.Error):
                if process.poll() is None:
                    _terminate_process_tree(psutil.Process(process.pid))
            kill_process_tree(process)
            kill_marked_processes(_MARKER_VARIABLE, marker)
            watchdog.kill()


def _terminate_process_tree(root: psutil.Process) -> None:
    """Send SIGTERM to `root` and its descendants, and kill those that still run after the termination timeout."""
    processes = [root]
    with contextlib.suppress(psutil.Error):
        processes += root.children(recursive=True)
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + _TERMINATION_TIMEOUT_SECONDS
    while (processes := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL_SECONDS)
    for process in processes:
        kill_process_tree(process)


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _run_watchdog(marker: str) -> None:
    """Read a pid from stdin. When stdin closes, stop that process tree and every process that has `marker`."""
    with contextlib.suppress(ValueError, psutil.Error):  # the parent died before it wrote the pid, or the program ended
        process = psutil.Process(int(sys.stdin.readline()))
        sys.stdin.read()
        _terminate_process_tree(process)
        kill_process_tree(process)
    kill_marked_processes(_MARKER_VARIABLE, marker)


if __name__ == "__main__":
    _run_watchdog(sys.argv[1])
