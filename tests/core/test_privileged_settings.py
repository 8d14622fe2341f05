"""Hosts run `camel-kit` without asking, so no argument of it may run a command or lift the sandbox."""

import json

import pytest
from click.testing import CliRunner

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins, load_settings
from camel_kit_core.cli import main
from camel_kit_core.errors import Refusal
from camel_kit_core.settings import Settings, build_option_layer, get_user_settings_path
from tests.support import run_cli, write_files

pytestmark = pytest.mark.integration

RESULTS_DIRECTORY = ".camel-kit/runs/20270101-000000-abcdef/results"
COMMAND_SETTING = "checks.verify.x=touch ran"
PRIVILEGED_PAIRS = [
    COMMAND_SETTING,
    "checks.verify.x=",
    " checks.setup.a.b = touch ran",
    "checks.env=GH_TOKEN",
    "github.ci.install=touch ran",
    "github.ci.secrets=DEPLOY_KEY",
    "sandbox.network=OPEN",
    "sandbox.ports=2375",
    "sandbox.variables=GH_TOKEN",
    "test.database.url=jdbc:postgresql://db.example.com/shop",
    "test.database.url=env:DATABASE_URL",
    "test.broker.url=tcp://localhost",
    "test.broker.url=tcp://localhost:0",
    "test.broker.user=env:GH_TOKEN",
    "test.database.password=env:GH_TOKEN",
    "openai.base.url=https://llm.example.com/v1",
    "openai.base.url=http://localhost.example.com/v1",
    "openai.key.variable=GH_TOKEN",
]
ORDINARY_PAIRS = [
    "sandbox.network=loopback",
    "sandbox.ports=",
    "test.database.url=jdbc:postgresql://localhost/postgres",
    "test.database.password=made-up",
    "test.broker.url=tcp://localhost:61616",
    "openai.base.url=http://127.0.0.1:11434/v1",
    "test.timeout=5m",
    "budget.cost=20",
]


def check_settings(settings):
    return settings.validate_values(load_installed_plugins().collect_items(hookspecs.register_settings))


@pytest.mark.parametrize("pair", PRIVILEGED_PAIRS)
def test_validate_values_refuses_privileged_value_only_in_option(pair, tmp_path):
    write_files(tmp_path, {".camel-kit/config.properties": pair})

    assert check_settings(load_settings(tmp_path)) == []
    with pytest.raises(Refusal, match=r"an option cannot set it.*\.camel-kit/config\.properties"):
        check_settings(Settings(build_option_layer((), [pair])))


@pytest.mark.parametrize("pair", ORDINARY_PAIRS)
def test_validate_values_accepts_ordinary_value_in_option(pair):
    assert check_settings(Settings(build_option_layer((), [pair]))) == []


@pytest.mark.parametrize(
    "name",
    [
        "settings.properties",
        "docs/design-spec.md",
        "src/main/resources/application.properties",
        ".camel-kit/ship-state.json",
        f"{RESULTS_DIRECTORY}/settings.properties",
        f"{RESULTS_DIRECTORY}/.camel-kit/config.properties",
        ".camel-kit/../settings.properties",
    ],
)
def test_validate_values_refuses_privileged_value_in_agent_writable_file(name, tmp_path):
    write_files(tmp_path, {name: COMMAND_SETTING})
    with pytest.raises(Refusal, match=":1: checks.verify.x can run a command"):  # noqa: RUF043
        check_settings(Settings(build_option_layer([tmp_path / name], ())))


def test_validate_values_accepts_privileged_value_in_settings_directories(tmp_path):
    paths = [tmp_path / ".camel-kit/staging.properties", get_user_settings_path().with_name("staging.properties")]
    for path in paths:
        write_files(path.parent, {path.name: COMMAND_SETTING})
        assert check_settings(Settings(build_option_layer([path], ()))) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["ship", "--text", "a", "--backend", "builtin", "-p", COMMAND_SETTING],
        ["ship", "--text", "a", f"--property={COMMAND_SETTING}"],
        ["ship", "--text", "a", "-c", "settings.properties"],
        ["verify", "-psandbox.network=open"],
        ["verify", "--config", "settings.properties"],
        ["watch", "--once", "-p", COMMAND_SETTING],
    ],
)
def test_cli_refuses_privileged_option_before_it_stores_anything(arguments, tmp_path):
    result = run_cli(*arguments, cwd=write_files(tmp_path, {"settings.properties": COMMAND_SETTING}))

    assert (result.returncode, "an option cannot set it" in result.stderr) == (1, True), result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["settings.properties"]


def test_resume_refuses_privileged_option(tmp_path):
    started = run_cli("ship", "--text", "Copy orders.", "--backend", "claude-native", "--json", cwd=tmp_path)
    assert started.returncode == 0, started.stderr

    result = run_cli("ship", "--resume", "--json", "-p", "sandbox.network=open", cwd=tmp_path)

    assert "an option cannot set it" in result.stderr


@pytest.mark.parametrize(
    "command", ["ship", "verify", "validate", "catalog", "doctor", "watch", "board", "mcp", "init"]
)
def test_cli_refuses_project_in_results_directory(command, tmp_path):
    write_files(tmp_path, {f"{RESULTS_DIRECTORY}/.camel-kit/config.properties": COMMAND_SETTING})

    result = run_cli(command, "--project-dir", RESULTS_DIRECTORY, cwd=tmp_path)

    assert (result.returncode, "cannot be a project's directory" in result.stderr) == (1, True)


def test_init_refuses_name_in_results_directory(tmp_path):
    result = run_cli("init", RESULTS_DIRECTORY, cwd=tmp_path)
    assert "cannot be a project's directory" in result.stderr


@pytest.mark.parametrize("directory", [RESULTS_DIRECTORY, "src/main/resources/repository"])
def test_validate_values_refuses_maven_repository_that_a_model_can_fill(directory, tmp_path):
    with pytest.raises(Refusal, match="must be outside"):
        check_settings(Settings(build_option_layer((), [f"maven.repository={tmp_path / directory}"])))


@pytest.mark.parametrize(
    ("command", "is_asked"),
    [
        ("PYTHONPATH=results camel-kit ship", True),
        ("A='b c' B=d \"camel-kit\" verify", True),
        ("camel-kit validate && JAVA_HOME=x c${X}amel-kit verify", True),
        ("camel-kit ship -p a=b --text 'let camel-kit do it'", False),
        ("CI=true npm test", False),
    ],
)
def test_check_command_asks_only_for_environment_prefix(command, is_asked):
    result = CliRunner().invoke(main, ["check-command"], input=json.dumps({"tool_input": {"command": command}}))

    decision = json.loads(result.stdout)["hookSpecificOutput"]["permissionDecision"] if result.stdout else None
    assert (result.exit_code, decision) == (0, "ask" if is_asked else None)
