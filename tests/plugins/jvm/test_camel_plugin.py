"""`camel-kit install-camel-plugin`, and `camel kit` on the real Camel CLI."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from camel_kit_core.installer.parts import APPROVED_SUBCOMMANDS
from tests.support import run_cli, write_files
from tests.support.camel_cli import install_camel_cli, install_camel_script

COMMAND = "install-camel-plugin"
CONFIG_FILE = ".camel-jbang-plugins.json"
OTHER_PLUGINS = {"forage": {"name": "forage", "command": "forage", "dependency": "a.b:forage:1"}}
OTHER_KIT = {"kit": {"name": "kit", "command": "kit", "dependency": "a.b:camel-jbang-plugin-kit:1"}}
ARGUMENTS = [
    "--help",
    "-h",
    "--version",
    "--",
    "@file",
    "@@x",
    "a b",
    '"q"',
    "it's",
    "",
    "é日本",
    "C:\\a b\\",
    "*",
    "kit",
]
# A Camel-Kit plugin with a command that prints what it receives.
ECHO_PLUGIN = {
    "echo_plugin-1.dist-info/METADATA": "Name: echo-plugin\nVersion: 1\n",
    "echo_plugin-1.dist-info/entry_points.txt": "[camel_kit]\necho = echo_plugin\n",
    "echo_plugin.py": """\
import json, os, sys
import click
from camel_kit_core import hookimpl
from camel_kit_core.api import Command

@hookimpl
def register_commands():
    return [Command("echo", "Print the input.", "echo_plugin:print_input")]

@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def print_input():
    print(json.dumps([sys.argv[2:], sys.stdin.read(), os.getcwd()]))
    print("diagnostic", file=sys.stderr)
    sys.exit(7)
""",
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


@pytest.fixture
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("camel home")


def write_plugins(home, plugins):
    write_files(home, {CONFIG_FILE: json.dumps({"plugins": plugins})})


def read_plugins(home):
    return json.loads((home / CONFIG_FILE).read_text())["plugins"]


def install_scripted_cli(home, monkeypatch, version="4.22.3", kit_commands="echo camel-kit"):
    version_commands = f'echo "Camel CLI version: {version}"; echo "    user.home = {home}" >&2'
    install_camel_script(home, monkeypatch, f'if [ "$1" = kit ]; then {kit_commands}; else {version_commands}; fi')


def run_camel_kit(*arguments, cwd, env=None, stdin=""):
    """Run `camel kit` with an empty PATH."""
    return subprocess.run(
        [shutil.which("camel"), "kit", *arguments],
        cwd=cwd,
        env=os.environ | {"PATH": ""} | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


@pytest.mark.jvm
def test_camel_kit_passes_everything_through_until_uninstalled(home, tmp_path, monkeypatch):
    install_camel_cli(home, monkeypatch)
    write_plugins(home, OTHER_PLUGINS | OTHER_KIT)
    result = run_cli(COMMAND, "--force", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    version = read_plugins(home)["kit"]["dependency"].rpartition(":")[2]
    artifact_directory = home / ".m2/repository/local/camelkit/camel-jbang-plugin-kit" / version
    assert artifact_directory.is_dir()

    result = run_camel_kit("init", "--here", "--ai", "bob2", "--force", cwd=tmp_path)
    assert (result.returncode, (tmp_path / ".bob").is_dir()) == (0, True), result.stderr

    directory = write_files(tmp_path / "a project", {"file": "expanded", **ECHO_PLUGIN})
    env = {"PYTHONPATH": str(directory), "LC_ALL": "C"}
    result = run_camel_kit("echo", *ARGUMENTS, cwd=directory, env=env, stdin="input é\n")
    assert (result.returncode, result.stderr.splitlines()[-1]) == (7, "diagnostic"), result.stderr
    assert json.loads(result.stdout) == [ARGUMENTS, "input é\n", str(directory)]

    assert run_cli(COMMAND, "--uninstall", cwd=tmp_path).returncode == 0
    assert (read_plugins(home), artifact_directory.exists()) == (OTHER_PLUGINS, False)


@pytest.mark.jvm
def test_install_changes_nothing_when_repeated(home, tmp_path, monkeypatch):
    install_scripted_cli(home, monkeypatch)
    modification_times = []
    for _ in range(2):
        assert run_cli(COMMAND, cwd=tmp_path).returncode == 0
        modification_times.append({path: path.stat().st_mtime_ns for path in home.rglob("*")})
    assert modification_times[0] == modification_times[1]
    assert list(read_plugins(home)) == ["kit"]


@pytest.mark.jvm
def test_install_restores_plugins_when_cli_cannot_load_plugin(home, tmp_path, monkeypatch):
    install_scripted_cli(home, monkeypatch, kit_commands="echo no parent POM >&2; exit 1")
    write_plugins(home, OTHER_KIT)
    result = run_cli(COMMAND, "--force", cwd=tmp_path)
    assert (result.returncode, "no parent POM" in result.stderr) == (1, True), result.stderr
    assert (read_plugins(home), list(home.rglob("*.jar"))) == (OTHER_KIT, [])


@pytest.mark.parametrize("name", ["kit", "toolkit"])
def test_command_keeps_other_kit_plugin_without_force(home, tmp_path, monkeypatch, name):
    install_scripted_cli(home, monkeypatch)
    write_plugins(home, {name: OTHER_KIT["kit"]})
    result = run_cli(COMMAND, cwd=tmp_path)
    assert (result.returncode, "a.b:camel-jbang-plugin-kit:1; pass --force" in result.stderr) == (1, True)
    assert "not installed" in run_cli(COMMAND, "--uninstall", cwd=tmp_path).stdout
    assert read_plugins(home) == {name: OTHER_KIT["kit"]}


@pytest.mark.parametrize(
    ("version", "files", "expected"),
    [
        ("4.18.0", {}, "is the Camel CLI 4.18.0, and the plugin supports only"),
        ("4.24.0-SNAPSHOT", {}, "is the Camel CLI 4.24.0-SNAPSHOT, and"),
        ("unknown", {}, "printed no Camel version"),
        ("4.22.3", {CONFIG_FILE: "{"}, "is not a list of Camel CLI plugins"),
        ("4.22.3", {}, "there is no javac beside"),
    ],
)
def test_install_refuses_unusable_environment(home, tmp_path, monkeypatch, version, files, expected):
    install_scripted_cli(write_files(home, files), monkeypatch, version)
    write_files(tmp_path, {"bin/java": "", "release": 'JAVA_VERSION="25"'}).joinpath("bin/java").chmod(0o755)
    result = run_cli(COMMAND, cwd=tmp_path, env={"JAVA_HOME": str(tmp_path)})
    assert (result.returncode, expected in result.stderr) == (1, True), result.stderr
    assert {path.name for path in home.iterdir()} == {"camel", *files}


def test_install_refuses_without_camel(tmp_path):
    result = run_cli(COMMAND, cwd=tmp_path, env={"PATH": ""})
    assert (result.returncode, "missing-tool: `camel` is not on the PATH" in result.stderr) == (1, True)


def test_command_is_not_preapproved():
    assert not COMMAND.startswith(APPROVED_SUBCOMMANDS)
