"""The `--verbose` option that every command gets."""

import re

import click
import pytest

from camel_kit_core.cli import main
from tests.support import run_cli, write_files

PLUGIN_FILES = {
    "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
    "acme-1.dist-info/entry_points.txt": "[camel_kit]\nacme = camel_kit_acme\n",
    "camel_kit_acme.py": """
import logging, os, sys
from pathlib import Path
import click
from camel_kit_core import hookimpl
from camel_kit_core.api import Command, log_debug, run_process

@hookimpl
def register_commands():
    return [Command("acme", "A group.", "camel_kit_acme:acme")]

@click.group()
def acme(): ...

@acme.command()
def start():
    log_debug(__name__, "sending %s", os.environ["ACME_TOKEN"])
    logging.getLogger("library").debug("internal detail")
    run_process([sys.executable, "-c", "pass", "-Ddb.password=MADEUP02x"], cwd=Path.cwd(), timeout=60)
    click.echo("done")
""",
}


def run_plugin_command(directory, *arguments):
    env = {"PYTHONPATH": str(write_files(directory, PLUGIN_FILES)), "ACME_TOKEN": "MADEUP01x"}
    return run_cli("acme", *arguments, cwd=directory, env=env)


def test_every_command_has_verbose_option():
    root = click.Context(main)
    commands = [main.get_command(root, name) for name in main.list_commands(root)]
    assert {"ship", "validate", "verify"} <= {command.name for command in commands}
    for command in commands:
        assert sum("--verbose" in parameter.opts for parameter in command.params) == 1, command.name


@pytest.mark.parametrize("arguments", ["start --verbose", "--verbose start", "--verbose start --verbose"])
def test_verbose_logs_to_stderr_with_secrets_masked(tmp_path, arguments):
    result = run_plugin_command(tmp_path, *arguments.split())

    assert result.stdout == "done\n"
    message, start, end = result.stderr.splitlines()
    assert re.fullmatch(r"[0-9:.]{12} camel_kit_acme: sending \*\*\*", message)
    assert start.endswith("-c pass -Ddb.password=***")
    assert end.endswith("exit code 0")


def test_command_logs_nothing_without_verbose(tmp_path):
    result = run_plugin_command(tmp_path, "start")
    assert (result.stdout, result.stderr) == ("done\n", "")
