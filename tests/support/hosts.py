"""Helpers for the tests of `init` and of the traits."""

import subprocess

from click.testing import CliRunner
from ruamel.yaml import YAML

from camel_kit_core.cli import main
from camel_kit_design.loader import parse_design
from camel_kit_project.route_builder import format_designed_route
from tests.support import EXAMPLES, write_files

HOSTS = ("claude", "gemini", "bob", "bob2", "qwen", "opencode", "copilot", "codex", "pi", "antigravity")
ALERTS_ROUTE = "src/main/resources/camel/reading-check.camel.yaml"


def invoke_cli(project, *arguments):
    """Run the CLI with `arguments` on `project` in this process, which is ten times faster than a subprocess."""
    return CliRunner().invoke(main, [*arguments, "--project-dir", str(project)], catch_exceptions=False)


def run_init(project, *hosts, flags=()):
    return invoke_cli(project, "init", "--here", *(f"--ai={host}" for host in hosts), *flags)


def run_git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout


def snapshot_files(directory):
    """Return the bytes of every file under `directory`, by relative path."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def load_yaml(text):
    return YAML(typ="safe", pure=True).load(text)


def read_front_matter(path):
    return load_yaml(path.read_text(encoding="utf-8").split("---\n")[1])


def write_alerts_design_without_steps(project):
    """Write the alerts example without its `steps` as `design.md`, and return the script that supplies its route."""
    text = (EXAMPLES / "alerts/design-spec.md").read_text(encoding="utf-8")
    write_files(project, {"design.md": text[: text.index("\nsteps:")] + text[text.index("\nexamples:") :]})
    design = parse_design(text)
    return {ALERTS_ROUTE: format_designed_route(design, design.flows["reading-check"])}
