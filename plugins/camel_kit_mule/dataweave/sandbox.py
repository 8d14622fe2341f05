"""The child process that hosts the DataWeave engine, with its limits on time, memory and output."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

from attrs import frozen
lazy import psutil

from camel_kit_core.api import kill_process_tree
from camel_kit_mule.dataweave import sandbox_worker
from camel_kit_mule.dataweave.engine_errors import EngineError

_POLL_INTERVAL_SECONDS = 0.05
_STARTUP_TIMEOUT_SECONDS = 60
_RESPONSE_PREFIX = sandbox_worker.RESPONSE_PREFIX.encode()


@frozen
class Limits:
    timeout_seconds: float = 20  # for one script
    memory_bytes: int = 1 << 30  # the resident size of the process
    output_bytes: int = 2 << 20  # of one script's encoded result and log


class Response(NamedTuple):
    output: str
    log: str  # what the engine wrote to its standard streams


def find_package_directory() -> Path | None:
    """Return the directory that contains the `dataweave` package, or None if it is not installed."""
    spec = find_spec("dataweave")
    return Path(spec.origin).parent.parent if spec and spec.origin else None


class SandboxProcess:
    """Starts on first use, and again after a script exceeded a limit. It is not thread-safe."""

    def __init__(self, package_directory: Path, limits: Limits) -> None:
        self._package_directory = package_directory
        self._limits = limits
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._isolation = ""

    def get_isolation(self) -> str:
        """Return the operating system's mechanism that denies files and sockets, or "" if there is none."""
        self._ensure_started()
        return self._isolation

    def run_script(self, script: str, request: object) -> Response:
        """Run `script`, which has all of the engine's privileges, with the JSON input `request`."""
        stdin = self._ensure_started()
        with suppress(OSError):  # `_read_response` reports that the process has exited
            stdin.write(json.dumps({"script": script, "input": request}).encode() + b"\n")
            stdin.flush()
        response, log = self._read_response(self._limits.timeout_seconds)
        if "error" in response:
            raise EngineError(f"the DataWeave engine failed: {response['error'].partition('\n')[0]}")
        return Response(response["output"], log)

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            kill_process_tree(process)
            with suppress(OSError):
                process.stdin.close()

    def _ensure_started(self) -> IO[bytes]:
        """Start the process unless it is running, and return its standard input."""
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", sandbox_worker.__file__, str(self._package_directory)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=self._package_directory,
                start_new_session=True,
                env={"TZ": "UTC", "LC_ALL": "C.UTF-8"}
                | {key: os.environ[key] for key in {"SYSTEMROOT"} & {*os.environ}},
            )
            self._lines = SimpleQueue()
            arguments = (self._process.stdout, self._lines, self._limits.output_bytes + 1)
            threading.Thread(target=_enqueue_lines, args=arguments, daemon=True).start()
            self._isolation = self._read_response(_STARTUP_TIMEOUT_SECONDS)[0]["isolation"]
        assert self._process.stdin is not None
        return self._process.stdin

    def _read_response(self, timeout_seconds: float) -> tuple[dict[str, str], str]:
        """Return the next response and the log before it. Any failure ends the process."""
        deadline, log = time.monotonic() + timeout_seconds, bytearray()
        try:
            while True:
                line = self._read_line(deadline)
                if line is None:
                    raise EngineError(f"the script exceeded the timeout of {timeout_seconds:g} s")
                if not line:
                    last_line = log.decode(errors="replace").strip().rpartition("\n")[2]
                    raise EngineError(f"the DataWeave engine exited: {last_line[:200]}")
                if len(log) + len(line) > self._limits.output_bytes:
                    raise EngineError(f"the script exceeded the output limit of {self._limits.output_bytes} bytes")
                if line.startswith(_RESPONSE_PREFIX):
                    return json.loads(line.removeprefix(_RESPONSE_PREFIX)), log.decode(errors="replace")
                log += line
        except BaseException:
            self.close()
            raise

    def _read_line(self, deadline: float) -> bytes | None:
        """Return the next line of output, b"" at its end, or None at `deadline`."""
        while time.monotonic() < deadline:
            with suppress(Empty):
                return self._lines.get(timeout=_POLL_INTERVAL_SECONDS)
            if self._measure_memory() > self._limits.memory_bytes:
                raise EngineError(f"the script exceeded the memory limit of {self._limits.memory_bytes >> 20} MiB")
        return None

    def _measure_memory(self) -> int:
        assert self._process is not None
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            # On Windows, the interpreter of a virtual environment is a child of its launcher.
            children = process.children() if os.name == "nt" else []
            return sum(member.memory_info().rss for member in (process, *children))
        return 0


def _enqueue_lines(stream: IO[bytes], lines: SimpleQueue[bytes], max_length: int) -> None:
    with stream:
        while line := stream.readline(max_length):
            lines.put(line)
    lines.put(b"")
