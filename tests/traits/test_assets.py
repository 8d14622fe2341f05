import json
import re
import tomllib

import pytest

from camel_kit_core.installer.parts import SKILLS
from tests.support import write_files
from tests.support.hosts import HOSTS, load_yaml, read_front_matter, run_init, snapshot_files

WORKER = "camel-ship-worker"
RESULT_FILES = [".camel-kit/runs/r-1/results/t1.txt", "/p/.camel-kit/runs/r-1/results/t1.txt"]
RESULT_FILES += [r"C:\p\.camel-kit\runs\r-1\results\t1.txt"]
OTHER_FILES = ["pom.xml", ".camel-kit/runs/r-1/state.json", ".camel-kit/runs/r-1/results/../state.json"]
OTHER_FILES += [".camel-kit/runs/../results/a", ".camel-kit/runs/r-1/results/a/../../state.json"]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    directories = {host: tmp_path_factory.mktemp(host) for host in HOSTS}
    for host, directory in directories.items():
        run_init(directory, host)
    return directories


@pytest.mark.parametrize(
    ("host", "pattern", "key", "read_only"),
    [
        ("claude", ".claude/agents/*", "tools", "Read, Grep, Glob"),
        ("gemini", ".gemini/agents/*", "tools", ["read_file", "glob", "grep_search", "list_directory"]),
        ("bob2", ".bob/agents/*", "groups", ["read"]),
        ("qwen", ".qwen/agents/*", "tools", ["read_file", "glob", "grep_search"]),
        ("copilot", ".github/agents/*.agent.md", "tools", ["read", "search"]),
        ("antigravity", ".agents/agents/*", "tools", ["view_file", "grep_search"]),
    ],
)
def test_worker_files_allow_only_read_tools(projects, host, pattern, key, read_only):
    workers = {
        front_matter["name"]: front_matter[key] for front_matter in map(read_front_matter, projects[host].glob(pattern))
    }

    assert WORKER in workers
    assert all(tools == read_only for tools in workers.values())


def test_opencode_workers_deny_by_default(projects):
    workers = [read_front_matter(path) for path in projects["opencode"].glob(".opencode/agents/*")]

    assert {worker["steps"] for worker in workers} == {200, 500}
    for worker in workers:
        assert list(worker["permission"]) == ["*", "read", "glob", "grep"]
        assert worker["permission"]["*"] == "deny"


def test_bob2_assets_include_preset_mode_and_server(projects):
    bob = projects["bob2"] / ".bob"
    preset = read_front_matter(bob / f"agents/{WORKER}.md")
    [mode] = load_yaml((bob / "custom_modes.yaml").read_text())["customModes"]

    assert preset.keys() == {"name", "description", "groups", "allowForkContext", "maxTurns"}
    assert preset["allowForkContext"] is False
    assert {group if isinstance(group, str) else group[0] for group in mode["groups"]} >= {
        "read",
        "edit",
        "execute",
        "subagent",
    }
    assert mode["allowedSubagents"] == [WORKER]
    skill_names = {path.parent.name: read_front_matter(path)["name"] for path in bob.glob("skills/*/SKILL.md")}
    assert skill_names == {name: name for name in SKILLS}
    assert json.loads((bob / "mcp.json").read_text())["mcpServers"]["camel-kit"]["args"] == ["mcp"]


def test_bob_task_modes_edit_only_result_files(projects):
    parent, *modes = load_yaml((projects["bob"] / ".bob/custom_modes.yaml").read_text())["customModes"]

    assert parent["groups"] == ["read", "command", "mcp"]
    assert {path.stem for path in projects["bob"].glob(".bob/gates/*")} == {"always", "smart", "never"}
    assert len(modes) == 4
    for mode in modes:
        [_read, [_edit, limit]] = mode["groups"]
        assert [path for path in RESULT_FILES + OTHER_FILES if re.search(limit["fileRegex"], path)] == RESULT_FILES


def test_gemini_policy_allows_writing_only_result_files(projects):
    _shell, write = tomllib.loads((projects["gemini"] / ".gemini/policies/camel-kit.toml").read_text())["rule"]
    decoy = f'"file_path":"{RESULT_FILES[0]}"'

    def is_allowed(path):
        return re.search(
            write["argsPattern"], f'{{\0"content":{json.dumps(decoy)}\0,\0"file_path":{json.dumps(path)}\0}}'
        )

    assert [path for path in RESULT_FILES + OTHER_FILES if is_allowed(path)] == RESULT_FILES


def test_gemini_command_escapes_override_text(tmp_path):
    write_files(tmp_path, {".camel-kit/templates/skills/camel-ship.md.j2": "Say ''' and \\ and 😀.\n"})
    run_init(tmp_path, "gemini")

    command = tomllib.loads((tmp_path / ".gemini/commands/camel-ship.toml").read_text(encoding="utf-8"))
    assert command["prompt"] == "Say ''' and \\ and 😀.\n"


def test_codex_skills_leave_shared_directory_when_host_is_added(tmp_path):
    run_init(tmp_path, "codex")
    assert (tmp_path / ".agents/skills/camel-ship/SKILL.md").exists()

    run_init(tmp_path, "gemini")

    assert not snapshot_files(tmp_path / ".agents")
    assert (tmp_path / ".codex/skills/camel-ship/SKILL.md").exists()


def test_copilot_assets_reuse_existing_mcp_file(tmp_path):
    run_init(write_files(tmp_path, {".github/mcp.json": '{"mcpServers": {"mine": {}}}'}), "copilot")

    assert not (tmp_path / ".mcp.json").exists()
    assert list(json.loads((tmp_path / ".github/mcp.json").read_text())["mcpServers"]) == ["mine", "camel-kit"]


def test_opencode_assets_preserve_blanket_rules(tmp_path):
    user_config = {"permission": {"bash": "ask"}, "agent": {"build": {"permission": "ask"}}}
    run_init(write_files(tmp_path, {"opencode.jsonc": json.dumps(user_config)}), "opencode")

    config = json.loads((tmp_path / "opencode.jsonc").read_text())
    assert config == user_config | {"mcp": {"camel-kit": {"type": "local", "command": ["camel-kit", "mcp"]}}}
