"""The JVM daemon and its sandbox, with a stub harness that misbehaves on request and needs no Camel."""

import contextlib
import os
import shutil
import socket
import socketserver
import stat
import sys
import threading

import psutil
import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.settings import build_option_layer
from camel_kit_core.util.processes import RUN_ID_VARIABLE, kill_run_processes
from camel_kit_jvm.classpath import ClassPath
from camel_kit_jvm.compiler import CompilationError, compile_jar
from camel_kit_jvm.daemon.client import JvmDaemon, JvmTerminatedError
from camel_kit_jvm.daemon.launch import build_launch_options, compile_harness
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.snapshot import FileContent

pytestmark = [pytest.mark.jvm, pytest.mark.skipif(not shutil.which("java"), reason="needs Java")]

HARNESS = """
package camelkit;
import java.net.*;
import java.util.*;
public class Harness {
    public static String run(String command) throws Exception {
        String[] words = command.split(" ");
        Object seen = "";
        switch (words[0]) {
            case "exit" -> System.exit(0);
            case "hang" -> Thread.sleep(600_000);
            case "progress" -> {
                for (int index = 0; index < 25; index++) {
                    System.setProperty("camelkit.progress", String.valueOf(index));
                    Thread.sleep(100);
                }
            }
            case "progress-then-hang" -> { System.setProperty("camelkit.progress", "0"); Thread.sleep(600_000); }
            case "flood" -> { while (true) System.out.println("x".repeat(100_000)); }
            case "exhaust-heap" -> {
                var arrays = new ArrayList<byte[]>();
                while (true) arrays.add(new byte[1 << 20]);
            }
            case "set-state" -> { System.setProperty("set-state", "yes"); Locale.setDefault(Locale.KOREA); }
            case "read-state" ->
                seen = System.getProperty("set-state") + " " + Locale.getDefault().equals(Locale.KOREA);
            case "timer" -> new Timer().schedule(new TimerTask() { public void run() {} }, 600_000);
            case "spawn" -> seen = new ProcessBuilder("sleep", "600").start().pid();
            case "env" -> seen = System.getenv(words[1]);
            case "connect" -> {
                try (Socket socket = new Socket("127.0.0.1", Integer.parseInt(words[1]))) {
                    seen = new String(socket.getInputStream().readAllBytes());
                } catch (ConnectException refused) { seen = "refused"; }
            }
            case "listen" -> {
                try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                        var client = new Socket(server.getInetAddress(), server.getLocalPort())) { seen = "connected"; }
            }
            default -> {}
        }
        return "{\\"pid\\": " + ProcessHandle.current().pid() + ", \\"seen\\": \\"" + seen + "\\"}";
    }
}
"""


class DaemonClient:
    """Finds the daemon anew for each call, as a new `verify` process does."""

    def __init__(self, directory):
        self.home, self.root = directory / "home", directory / "root"
        (self.home / "project").mkdir(parents=True)
        self.root.mkdir()
        self.daemon = None

    def __call__(self, command, *settings, state_key=""):
        self.connect_daemon(*settings)
        try:
            return self.daemon.call_harness("run", command, [self.home / "project-classes.jar"], state_key)
        finally:
            self.daemon.release_process()

    def connect_daemon(self, *settings):
        context = create_context(self.root)
        context = context._replace(
            settings=context.settings.merge_layer(build_option_layer([], ["jvm.idle=1m", *settings]))
        )
        sandbox = create_jvm_sandbox(context)
        sources = {"src/test/java/camelkit/Harness.java": FileContent.from_text(HARNESS)}
        harness = compile_harness(sources, ClassPath((), "", is_reproducible=True), sandbox, context)
        self.daemon = JvmDaemon(self.home, self.root, build_launch_options(self.home, harness, [], sandbox), context)
        self.safeguards = sandbox.safeguards


@pytest.fixture
def call_daemon(tmp_path):
    client = DaemonClient(tmp_path)
    yield client
    client.daemon.terminate()


@pytest.fixture
def listener():
    class GreetingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"hello")

    with socketserver.TCPServer(("127.0.0.1", 0), GreetingHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def wait_for_exit(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(pid).wait(60)
    return not psutil.pid_exists(pid)


def test_daemon_is_reused_and_resets_global_state(call_daemon):
    first_response = call_daemon("set-state")
    assert call_daemon("read-state") == {"pid": first_response["pid"], "seen": "null false"}


def test_daemon_is_replaced_when_limits_change(call_daemon, caplog):
    caplog.set_level("DEBUG", "camel_kit_jvm")
    first_pid = call_daemon("read-state")["pid"]
    assert call_daemon("read-state", "jvm.memory=200")["pid"] != first_pid
    assert wait_for_exit(first_pid)
    assert f"daemon {first_pid} not reused (changed: JVM options)" in caplog.messages


def test_daemon_is_replaced_when_state_key_changes(call_daemon):
    pids = [call_daemon("read-state", state_key=key)["pid"] for key in ("first", "first", "")]
    assert pids[0] == pids[1] != pids[2]


def compile_source(daemon, text, warm_compiler):
    sources = {"src/main/java/Zoë.java": FileContent.from_text(text)}
    sandbox = create_jvm_sandbox(daemon.context)
    return compile_jar(sources, sandbox, daemon.context, name="test", jars=[], options=[], warm_compiler=warm_compiler)


def test_compiler_in_daemon_reports_same_error_as_new_process(call_daemon):
    pid, outputs = call_daemon("read-state")["pid"], []
    daemon = call_daemon.daemon
    # The second returns None, as after a crash. The daemon's own class path must not be visible.
    for warm_compiler in (daemon.run_compiler, lambda argument_file: None):
        with pytest.raises(CompilationError) as raised:
            compile_source(daemon, "class Zoë { camelkit.Harness harness; }", warm_compiler)
        outputs.append(raised.value.output)
    assert outputs[0] == outputs[1]
    assert "Zoë.java:1: error: package camelkit does not exist" in outputs[0]
    assert (daemon.ipc_directory / "compiler-output").is_file()
    assert call_daemon("read-state")["pid"] == pid


def test_daemon_is_terminated_when_timer_keeps_running(call_daemon):
    pid = call_daemon("timer")["pid"]
    assert wait_for_exit(pid)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sleep")
def test_daemon_kills_child_process_after_request(call_daemon):
    assert wait_for_exit(int(call_daemon("spawn")["seen"]))


@pytest.mark.parametrize(
    ("command", "setting", "reason"),
    [
        ("exit", "jvm.memory=64", "ended before it gave a result"),
        ("hang", "test.timeout=1s", "time limit of 1 s"),
        pytest.param("progress-then-hang", "test.timeout=1s", "time limit of 1 s", marks=pytest.mark.extended),
        ("flood", "jvm.memory=64", "output limit"),
        ("exhaust-heap", "jvm.memory=64", "OutOfMemoryError"),
    ],
)
def test_daemon_failure_does_not_affect_next_request(call_daemon, command, setting, reason):
    with pytest.raises(JvmTerminatedError) as raised:
        call_daemon(command, setting)
    assert reason in f"{raised.value} {raised.value.output}"
    assert call_daemon("read-state")["seen"] == "null false"


def test_timeout_restarts_when_request_reports_progress(call_daemon, monkeypatch):
    process_id = call_daemon("read-state")["pid"]
    monkeypatch.setattr("camel_kit_jvm.daemon.client.GRACE_SECONDS", 0)
    assert call_daemon("progress", "test.timeout=2s")["pid"] == process_id


def test_daemon_is_replaced_when_killed_between_requests(call_daemon):
    first_pid = call_daemon("read-state")["pid"]
    psutil.Process(first_pid).kill()
    assert call_daemon("read-state")["pid"] != first_pid


@pytest.mark.parametrize("idle", ["0", "1s"])
def test_daemon_exits_when_idle(call_daemon, idle):
    assert wait_for_exit(call_daemon("read-state", f"jvm.idle={idle}")["pid"])


def test_daemon_exits_when_project_is_deleted(call_daemon):
    pid = call_daemon("read-state", "jvm.idle=1h")["pid"]
    call_daemon.root.rmdir()
    assert wait_for_exit(pid)


def test_daemon_is_killed_with_its_run(call_daemon, monkeypatch):
    run_id = os.urandom(8).hex()
    monkeypatch.setenv(RUN_ID_VARIABLE, run_id)
    pid = call_daemon("read-state", "jvm.idle=1h")["pid"]
    kill_run_processes(run_id)
    assert wait_for_exit(pid)


def test_sandbox_passes_only_named_variables(call_daemon, monkeypatch):
    monkeypatch.setenv("PARTNER_TOKEN", "made-up")
    assert call_daemon("env PARTNER_TOKEN")["seen"] == "null"
    assert call_daemon("env PARTNER_TOKEN", "sandbox.variables=PARTNER_TOKEN")["seen"] == "made-up"


@pytest.mark.skipif(sys.platform == "win32", reason="the directory inherits the profile's access list")
def test_daemon_is_accessible_only_to_owner(call_daemon):
    process = psutil.Process(call_daemon("read-state")["pid"])
    assert stat.S_IMODE(call_daemon.daemon.ipc_directory.stat().st_mode) == 0o700
    assert not [connection for connection in process.net_connections("all") if connection.status == psutil.CONN_LISTEN]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the machine's loopback is the sandbox's too")
def test_sandbox_allows_only_declared_ports(call_daemon, listener):
    assert call_daemon("listen")["seen"] == "connected"
    if unavailable := [line for line in call_daemon.safeguards if "NOT limited" in line]:
        pytest.skip(unavailable[0])
    assert call_daemon(f"connect {listener}")["seen"] == "refused"
    assert call_daemon(f"connect {listener}", f"sandbox.ports={listener}")["seen"] == "hello"
    assert f"network: loopback only, and the test services on port {listener}" in call_daemon.safeguards
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert call_daemon(f"connect {other.getsockname()[1]}", f"sandbox.ports={listener}")["seen"] == "refused"
    assert call_daemon(f"connect {listener}", "sandbox.network=open")["seen"] == "hello"
    assert "network: NOT limited, because sandbox.network is open" in call_daemon.safeguards
