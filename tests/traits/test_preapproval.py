"""`init` pre-approves only the commands of the skills, and narrows the rule that an earlier version wrote."""

import json
import re

import pytest

from camel_kit_core.installer.parts import APPROVED_SUBCOMMANDS
from camel_kit_core.util.files import compute_digest
from tests.support import REPOSITORY, run_cli, write_files

COMMANDS = [f"camel-kit {subcommand} *" for subcommand in APPROVED_SUBCOMMANDS]


@pytest.mark.parametrize(("host", "tool"), [("claude", "Bash"), ("qwen", "run_shell_command")])
def test_init_replaces_rule_for_every_command(host, tool, tmp_path):
    path = f".{host}/settings.json"
    write_files(tmp_path, {path: json.dumps({"permissions": {"allow": [f"{tool}(camel-kit *)", f"{tool}(ls *)"]}})})

    assert run_cli("init", "--ai", host, cwd=tmp_path).returncode == 0

    rules = json.loads((tmp_path / path).read_text())["permissions"]["allow"]
    assert {rule for rule in rules if rule.startswith(tool)} == {
        f"{tool}({command})" for command in (*COMMANDS, "ls *")
    }


def test_init_makes_opencode_ask_for_other_commands(tmp_path):
    config = {"agent": {"build": {"permission": {"bash": {"camel-kit *": "allow"}}}}}
    entries = {"opencode.json": {"agent.build.permission.bash.camel-kit *": compute_digest('"allow"')}}
    manifest = {"ci": "", "files": {}, "entries": entries}
    write_files(tmp_path, {"opencode.json": json.dumps(config), ".camel-kit/installed.json": json.dumps(manifest)})

    assert run_cli("init", "--ai", "opencode", cwd=tmp_path).returncode == 0

    rules = json.loads((tmp_path / "opencode.json").read_text())["agent"]["build"]["permission"]["bash"]
    assert list(rules.items()) == [("camel-kit *", "ask"), *((command, "allow") for command in COMMANDS)]


def test_skills_run_only_approved_subcommands():
    skills = "".join(path.read_text() for path in (REPOSITORY / "templates/camel_kit_templates/skills").iterdir())
    subcommands = set(re.findall(r"`camel-kit ([a-z]+)", skills))
    assert {"ship"} <= subcommands <= set(APPROVED_SUBCOMMANDS)
