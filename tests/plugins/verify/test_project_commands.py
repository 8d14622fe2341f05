import socket
import sys
from types import SimpleNamespace

import pytest

from camel_kit_core.context import Context
from camel_kit_core.errors import Refusal
from camel_kit_core.settings import Settings, build_option_layer
from camel_kit_verify.project_commands import create_extra_checks, freeze_commands
from camel_kit_verify.settings import ALL_SETTINGS
from tests.support import run_cli, write_files
from tests.support.github import format_relay_design
from tests.support.processes import wait_for_exit
from tests.support.qa import SERVER_SETTINGS


def format_python_command(code):
    return f'"{sys.executable}" -c "{code}"'


def run_commands(workspace, *pairs):
    settings = Settings(build_option_layer((), pairs))
    context = Context(workspace, settings, None, lambda _: None)
    (check,) = create_extra_checks(SimpleNamespace(notes=freeze_commands(settings).notes, skipped=()))
    evidence = check.run(workspace, context)
    return {result.id: result.status for result in evidence.checks}, evidence


def test_commands_share_one_copy_of_workspace(tmp_path):
    write_files(tmp_path, {"route.yaml": ""})
    setup, verify = (
        format_python_command("open('made', 'w')"),
        format_python_command("open('made'); open('route.yaml')"),
    )
    results, _ = run_commands(tmp_path, f"checks.verify.a={verify}", f"checks.setup.z={setup}")
    assert results == {"setup-z": "PASS", "verify-a": "PASS", "project-commands": "PASS"}
    assert [path.name for path in tmp_path.iterdir()] == ["route.yaml"]


def test_failed_command_reports_output_without_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "withheld")
    monkeypatch.setenv("TEST_LOGIN", "passed-value")
    command = format_python_command(
        "import os, sys; sys.exit(f'{os.getenv(sys.argv[1])} {os.getenv(sys.argv[2])} {sys.argv[3]}')"
    )
    results, evidence = run_commands(
        tmp_path, f"checks.verify.a={command} GH_TOKEN TEST_LOGIN $HOME", "checks.env=TEST_LOGIN"
    )
    assert results["project-commands"] == "FAIL"
    assert evidence.findings[0].actual == "None $TEST_LOGIN $HOME"


def test_command_is_skipped_when_missing_or_after_failed_setup(tmp_path):
    assert run_commands(tmp_path, "checks.verify.a=./absent")[0] == {
        "verify-a": "SKIPPED",
        "project-commands": "SKIPPED",
    }
    slow = format_python_command("import time; time.sleep(60)")
    results, evidence = run_commands(
        tmp_path, f"checks.setup.a={slow}", f"checks.verify.b={format_python_command('')}", "checks.timeout=200ms"
    )
    assert results == {"setup-a": "FAIL", "verify-b": "SKIPPED", "project-commands": "FAIL"}
    assert "time limit" in evidence.findings[0].message


@pytest.mark.parametrize(("command", "cause"), [("npm ci && npm test", "no shell"), ("echo 'a", "never closed")])
def test_command_setting_refuses_shell_syntax(tmp_path, command, cause):
    with pytest.raises(Refusal, match=cause):
        run_commands(tmp_path, f"checks.verify.a={command}")


def test_verify_command_reaches_server_that_starts_after_setup(tmp_path, monkeypatch):
    workspace, port_file = write_files(tmp_path / "workspace", {"route.yaml": ""}), tmp_path / "port"
    setup = format_python_command("open('made', 'w')")
    verify = format_python_command(
        "import os, sys, urllib.request; urllib.request.urlopen(os.environ['CAMEL_KIT_SERVER_URL'] + '/made'); "
        "open(sys.argv[1], 'w').write(sys.argv[2])"
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:  # it never responds
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        results, _ = run_commands(
            workspace,
            *(setting.replace("PORT", "HTTP_PORT") for setting in SERVER_SETTINGS),
            "checks.server.port.variable=HTTP_PORT",
            "checks.env=HTTP_PROXY",
            "checks.timeout=30s",
            f"checks.setup.a={setup}",
            f'checks.verify.b={verify} "{port_file}" $HTTP_PORT',
        )
    assert results == dict.fromkeys(("setup-a", "server", "verify-b", "project-commands"), "PASS")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(port_file.read_text())))


@pytest.mark.parametrize(
    ("ending", "timeout", "cause"),
    [("exit(3)", "30s", "exit code 3 before it was ready"), ("time.sleep(60)", "2s", "not ready within 2 s")],
)
def test_server_failure_reports_log_end_and_stops_children(tmp_path, ending, timeout, cause):
    server = format_python_command(
        "import subprocess, sys, time; print('first line' + 2000 * '.'); "
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(90)'], start_new_session=True); "
        f"print(child.pid, flush=True); {ending}"
    )
    results, evidence = run_commands(
        tmp_path,
        *SERVER_SETTINGS,
        f"checks.server.command={server}",
        f"checks.server.timeout={timeout}",
        f"checks.verify.a={format_python_command('')}",
    )
    assert results == {"server": "FAIL", "verify-a": "SKIPPED", "project-commands": "FAIL"}
    (finding,) = evidence.findings
    assert cause in finding.message
    assert "first line" not in finding.actual
    wait_for_exit(int(finding.actual.split()[-1]))


def test_server_fails_if_another_program_has_its_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        url = f"http://127.0.0.1:{other.getsockname()[1]}"
        results, evidence = run_commands(tmp_path, *SERVER_SETTINGS, f"checks.server.url={url}/health")
    assert (results["server"], evidence.findings[0].remedy) == ("FAIL", "escalate")
    assert f"another program already listens at {url}" in evidence.findings[0].message


@pytest.mark.parametrize(
    "pair",
    [
        "checks.server.command=",
        *(f"checks.server.url={url}" for url in ("", "http://example.invalid/", "http://localhost:${OTHER}/")),
    ],
)
def test_freeze_commands_refuses_incomplete_server(pair):
    with pytest.raises(Refusal, match=r"checks\.server\.url"):
        freeze_commands(Settings(build_option_layer((), [*SERVER_SETTINGS, pair])))


@pytest.mark.parametrize(
    "pair", ["server.command=a", "server.url=a", "server.timeout=1", "server.port.variable=A", "browser.program=a"]
)
def test_option_cannot_set_server_or_browser(pair):
    with pytest.raises(Refusal, match="an option cannot set it"):
        Settings(build_option_layer((), [f"checks.{pair}"])).validate_values(ALL_SETTINGS)


@pytest.mark.jvm
def test_resumed_run_uses_frozen_commands(tmp_path):
    project = write_files(tmp_path / "project", {"design.md": format_relay_design("orders")})
    failing, passing = (f"checks.verify.e2e={format_python_command(code)}" for code in ("raise SystemExit(3)", ""))
    write_files(project, {".camel-kit/config.properties": failing, ".camel-kit/passing.properties": passing})
    run_cli("ship", "design.md", "--ask", "never", "--stop-after", "plan", cwd=project)

    result = run_cli("ship", "--resume", "-c", ".camel-kit/passing.properties", cwd=project)

    assert result.returncode == 1
    assert "verify-e2e failed: it ended with exit code 3" in result.stdout + result.stderr
    assert not (project / "pom.xml").exists()
