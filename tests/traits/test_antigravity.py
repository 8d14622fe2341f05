import json

import pytest

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins
from camel_kit_core.installer.parts import SKILLS, WORKER
from camel_kit_core.testing import sample_question, sample_run, sample_task
from tests.support import write_files
from tests.support.hosts import invoke_cli, read_front_matter, run_init, snapshot_files

MCP_FILE = ".agents/mcp_config.json"


def list_skill_backends(project):
    """Return the backend that each Ship skill in `project` starts, by the skill's top-level directory."""
    return {
        path.relative_to(project).parts[0]: path.read_text().split("ARGS --backend ")[1].split()[0]
        for path in project.glob(".*/skills/camel-ship/SKILL.md")
    }


def set_hosts(project, hosts):
    write_files(project, {".camel-kit/config.properties": f"hosts={hosts}\n"})
    assert run_init(project).exit_code == 0


def test_init_writes_skills_worker_and_mcp_entry(tmp_path):
    write_files(tmp_path, {MCP_FILE: '{"mcpServers": {"mine": {"command": "mine"}}}'})

    result = run_init(tmp_path, "antigravity")

    assert "/camel-ship requirements.md" in result.stdout
    assert {read_front_matter(path)["name"] for path in tmp_path.glob(".agents/skills/*/SKILL.md")} == set(SKILLS)
    worker = read_front_matter(tmp_path / f".agents/agents/{WORKER}.md")
    assert (worker["subagent"], worker["mainAgent"], worker["inheritMcp"]) == (True, False, False)
    assert json.loads((tmp_path / MCP_FILE).read_text())["mcpServers"] == {
        "mine": {"command": "mine"},
        "camel-kit": {"command": "camel-kit", "args": ["mcp"]},
    }


@pytest.mark.parametrize(
    ("other_host", "expected"),
    [
        ("claude", {".agents": "antigravity-native", ".claude": "claude-native"}),
        ("codex", {".agent": "antigravity-native", ".codex": "codex"}),
        ("gemini", {".agent": "antigravity-native"}),
    ],
)
def test_init_keeps_skills_of_hosts_separate(tmp_path, other_host, expected):
    run_init(tmp_path, other_host)
    backends_before = list_skill_backends(tmp_path)

    assert run_init(tmp_path, "antigravity").exit_code == 0
    assert list_skill_backends(tmp_path) == expected

    set_hosts(tmp_path, other_host)
    assert list_skill_backends(tmp_path) == backends_before
    assert not (tmp_path / f".agents/agents/{WORKER}.md").exists()
    assert not snapshot_files(tmp_path / ".agent")


def test_init_replaces_codex_skills_in_shared_directory(tmp_path):
    run_init(tmp_path, "codex")

    set_hosts(tmp_path, "antigravity")

    assert list_skill_backends(tmp_path) == {".agents": "antigravity-native"}


def test_doctor_reports_missing_program_and_worker(tmp_path, monkeypatch):
    run_init(tmp_path, "antigravity")
    (tmp_path / f".agents/agents/{WORKER}.md").unlink()
    monkeypatch.setenv("PATH", "")

    output = invoke_cli(tmp_path, "doctor").stdout

    assert "`agy` is not on the PATH" in output
    assert f".agents/agents/{WORKER}.md" in output


def test_hooks_return_documented_tool_arguments(tmp_path):
    plugins, run = load_installed_plugins(), sample_run(tmp_path, "antigravity-native")
    task, question = sample_task(run), sample_question(2)

    [subagent] = plugins.call_first(hookspecs.dispatch, run=run, task=task).arguments["Subagents"]
    [call] = plugins.call_all(hookspecs.ask, run=run, question=question)

    assert subagent.pop("Role").startswith("Camel implementer")
    assert subagent == {"TypeName": WORKER, "Prompt": task.prompt, "Workspace": "inherit"}
    [fields] = call.arguments["questions"]
    assert [option.split()[0] for option in fields.pop("options")] == ["option-0", "option-1"]
    assert fields == {"question": question.text, "is_multi_select": False}
    assert not plugins.call_all(hookspecs.ask, run=run, question=sample_question(0))
