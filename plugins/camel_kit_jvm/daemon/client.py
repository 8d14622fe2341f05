"""Finds or starts a project's JVM daemon, and calls the harness or `javac`. `HarnessDaemon.java` is the server."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from typing import Any, NamedTuple
lazy from collections.abc import Sequence
lazy from pathlib import Path

import psutil

from camel_kit_core.api import ProcessResult, kill_process_tree, log_debug
from camel_kit_jvm import cache, settings
from camel_kit_jvm.daemon.deferred import run_deferred_calls
from camel_kit_jvm.daemon.launch import DAEMON_CLASS
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.daemon.launch import JvmLaunchOptions

GRACE_SECONDS = 15  # the daemon enforces the timeout itself; this is for one that no longer responds
LIVENESS_INTERVAL_SECONDS = 0.05
OUTPUT_TAIL_BYTES = 256 * 1024
SERVER_HOST_CLASS = "camelkit.servers.ServerHost"
SERVER_EXIT_TIMEOUT_SECONDS = 10
COMPILE_METHOD = "javac"
COMPILER_VERDICT_EXIT_CODES = (0, 1)  # the others are for a usage error or a crash


class JvmTerminatedError(Exception):
    """The daemon exited before it responded. `exceeded_limit` is true if the time or output limit was the cause."""

    def __init__(self, reason: str, *, output: str = "", exceeded_limit: bool = False) -> None:
        super().__init__(reason)
        self.output = output  # the end of the JVM's output
        self.exceeded_limit = exceeded_limit


class _Request(NamedTuple):
    method: str
    argument: str
    timeout_seconds: float
    project_classpath: Sequence[Path] = ()
    state_key: str | None = None  # None if no project code runs


class JvmDaemon:
    """The daemon of the project in `root`. The caller must hold the lock on `home`, the daemon's cache directory."""

    def __init__(self, home: Path, root: Path, launch: JvmLaunchOptions, context: Context) -> None:
        self.home, self.root, self.launch, self.context = home, root, launch, context
        self.ipc_directory = home / "ipc"
        self.process = self._find_running_process()
        self.output = ""  # what the daemon printed during the last request

    @property
    def _is_restart_required(self) -> bool:
        return (self.ipc_directory / "restart-required").exists()

    def call_harness(
        self, method: str, argument: str, project_classpath: Sequence[Path], state_key: str = ""
    ) -> dict[str, Any]:
        """Call the harness's `method` with `argument` and the class path `project_classpath`, and return its JSON.

        `state_key` identifies the classes that may change the JVM's global state. A daemon that has served another
        key is replaced. May raise `JvmTerminatedError`.
        """
        if self.process and cache.read_entry(self.ipc_directory / "state").get("key", state_key) != state_key:
            log_debug(__name__, "daemon %d not reused (changed: project classes)", self.process.pid)
            self.terminate()
        timeout_seconds = self.context.settings[settings.TEST_TIMEOUT]
        return self._execute_request(_Request(method, argument, timeout_seconds, project_classpath, state_key))

    def run_compiler(self, argument_file: Path) -> ProcessResult | None:
        """Run `javac` in the daemon on `argument_file`, whose paths are absolute. Return None if either crashed."""
        request = _Request(COMPILE_METHOD, str(argument_file), self.context.settings[settings.BUILD_TIMEOUT])
        try:
            exit_code = self._execute_request(request)["exitCode"]
        except JvmTerminatedError as error:
            return ProcessResult(1, "", "", str(error)) if error.exceeded_limit else None
        log_debug(__name__, "the daemon's compiler returned exit code %d", exit_code)
        output = (self.ipc_directory / "compiler-output").read_text(encoding="utf-8")
        return ProcessResult(exit_code, "", output) if exit_code in COMPILER_VERDICT_EXIT_CODES else None

    def _execute_request(self, request: _Request) -> dict[str, Any]:
        """Return the response to `request` of the running daemon, or of a new one.

        An earlier request may be why a reused daemon exits, so the request is then repeated in a new one. Raises
        `JvmTerminatedError` if that one exits too, or if the request exceeds a limit.
        """
        if self.process and self._is_restart_required:
            log_debug(__name__, "daemon %d not reused: it requires a restart", self.process.pid)
        elif self.process:
            try:
                return self._send_request(self.process, request)
            except JvmTerminatedError as error:
                if error.exceeded_limit:
                    raise
                log_debug(__name__, "the reused daemon exited; repeating %s %s in a new one", *request[:2])
        self.terminate()
        return self._send_request(self._start_process(), request)

    def release_process(self) -> None:
        """Leave the daemon running for the next command, unless `jvm.idle` is 0 or it requires a restart."""
        if not self.context.settings[settings.IDLE_TIMEOUT] or self._is_restart_required:
            self.terminate()

    def terminate(self) -> None:
        if self.process:
            _kill_daemon(self.process)
        self.process = None

    def _find_running_process(self) -> psutil.Process | None:
        """Return the running daemon if it can be reused. One that cannot is killed."""
        record = cache.read_entry(self.ipc_directory / "process")
        process = None
        with contextlib.suppress(KeyError, psutil.Error):
            recorded_process = psutil.Process(record["pid"])
            if str(self.ipc_directory) in recorded_process.cmdline():  # else another process has its PID by now
                process = recorded_process
        if not process:
            log_debug(__name__, "no daemon is running in %s", self.home)
            return None
        reason = cache.describe_key_change(record.get("key"), self.launch.key)
        if any((self.ipc_directory / name).exists() for name in ("request", "taken")):
            reason = "its last request was interrupted"
        if reason:
            log_debug(__name__, "daemon %d not reused (%s)", process.pid, reason)
            _kill_daemon(process)
            return None
        log_debug(__name__, "reusing daemon %d", process.pid)
        return process

    def _start_process(self) -> psutil.Process:
        for directory in (self.ipc_directory, self.home / "tmp"):
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(mode=0o700, exist_ok=True)
        (self.home / "project").mkdir(exist_ok=True)
        self.context.progress("Starting the JVM and its test servers...")
        archive = self.launch.archive
        sharing_option = f"-XX:SharedArchiveFile={archive}" if archive.exists() else "-XX:+RecordDynamicDumpInfo"
        command = [*self.launch.command, sharing_option, DAEMON_CLASS, self.ipc_directory, self.root, archive]
        with (self.ipc_directory / "output").open("ab") as output:
            self.process = psutil.Popen(
                [str(part) for part in command],
                cwd=self.home / "project",
                env=dict(self.launch.environment),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        log_debug(__name__, "started daemon %d with %s", self.process.pid, sharing_option)
        cache.write_entry(self.ipc_directory / "process", {"pid": self.process.pid, "key": self.launch.key})
        return self.process

    def _send_request(self, process: psutil.Process, request: _Request) -> dict[str, Any]:
        """Write the request file and return the response of `process`, which is killed on any error."""
        method, argument, timeout_seconds, project_classpath, state_key = request
        idle_seconds = max(self.context.settings[settings.IDLE_TIMEOUT], 1)
        lines = (int(idle_seconds * 1000), int(timeout_seconds * 1000), method, argument, *project_classpath)
        try:
            if state_key is not None and not (self.ipc_directory / "state").exists():
                cache.write_entry(self.ipc_directory / "state", {"key": state_key})
            (self.ipc_directory / "progress").unlink(missing_ok=True)
            os.truncate(self.ipc_directory / "output", 0)
            temporary_file = self.ipc_directory / "request.tmp"
            temporary_file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            temporary_file.replace(self.ipc_directory / "request")
            run_deferred_calls()
            self._wait_for_response(process, timeout_seconds)
            response: dict[str, Any] = json.loads((self.ipc_directory / "response").read_bytes())
            (self.ipc_directory / "response").unlink()
            (self.ipc_directory / "taken").unlink()
        except BaseException:
            self.terminate()
            raise
        finally:
            self.output = self._read_output()
        return response

    def _wait_for_response(self, process: psutil.Process, timeout_seconds: float) -> None:
        response_file, start_time = self.ipc_directory / "response", time.monotonic()
        progress_file = self.ipc_directory / "progress"  # written whenever the daemon restarts its own timeout
        next_check_seconds, deadline_seconds = LIVENESS_INTERVAL_SECONDS, timeout_seconds + GRACE_SECONDS
        while not response_file.exists():
            elapsed_seconds = time.monotonic() - start_time
            if elapsed_seconds > deadline_seconds:
                if not progress_file.exists():
                    raise _build_timeout_error(timeout_seconds)
                progress_file.unlink()
                deadline_seconds = elapsed_seconds + timeout_seconds + GRACE_SECONDS
            if elapsed_seconds > next_check_seconds:
                next_check_seconds = elapsed_seconds + LIVENESS_INTERVAL_SECONDS
                if not _is_alive(process) and not response_file.exists():
                    raise self._build_termination_error(timeout_seconds)
            time.sleep(min(0.001 + elapsed_seconds / 100, 0.05))

    def _build_termination_error(self, timeout_seconds: float) -> JvmTerminatedError:
        limit_file = self.ipc_directory / "stopped"
        if not limit_file.exists():
            return JvmTerminatedError(
                "The JVM ended before it gave a result", output=self._read_output().strip()[-2000:]
            )
        if limit_file.read_text(encoding="utf-8") == "time":
            return _build_timeout_error(timeout_seconds)
        return JvmTerminatedError("The code passed the output limit", exceeded_limit=True)

    def _read_output(self) -> str:
        with (self.ipc_directory / "output").open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - OUTPUT_TAIL_BYTES))
            return stream.read().decode(errors="replace")


def _kill_daemon(process: psutil.Process) -> None:
    """Kill `process` with its descendants. Its server process is first asked to exit, so that it deletes its files."""
    with contextlib.suppress(psutil.Error):
        for child in process.children():
            if SERVER_HOST_CLASS in child.cmdline():
                child.terminate()
                deadline = time.monotonic() + SERVER_EXIT_TIMEOUT_SECONDS
                while _is_alive(child) and time.monotonic() < deadline:
                    time.sleep(0.005)
    kill_process_tree(process)


def _build_timeout_error(timeout_seconds: float) -> JvmTerminatedError:
    return JvmTerminatedError(f"The code passed the time limit of {timeout_seconds:g} s", exceeded_limit=True)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
