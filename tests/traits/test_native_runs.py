"""The commands in the generated skills, run against the real controller."""

import json
import re
import shlex
from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, answer
from tests.support.hosts import ALERTS_ROUTE, run_git, run_init, write_alerts_design_without_steps
from tests.support.sample_design import add_tracing

pytestmark = pytest.mark.integration

EXTENDED = pytest.mark.extended


def run_skill_command(agent, skill, arguments=""):
    """Run the command that a skill gives, with the full handoff as its output, and answer the tasks."""
    [command] = re.findall(r"(?m)^Run `camel-kit ship (.*?) --short`", (agent.project / skill).read_text())
    return agent.drive_run(agent.call(*shlex.split(command.replace("ARGS", arguments))))


@pytest.mark.parametrize(
    ("host", "skill", "tool", "question_tool"),
    [
        ("claude", ".claude/skills/camel-brainstorm/SKILL.md", "Agent", "AskUserQuestion"),
        pytest.param("gemini", ".gemini/commands/camel-brainstorm.toml", "invoke_agent", "ask_user", marks=EXTENDED),
        pytest.param("bob", ".bob/commands/camel-brainstorm.md", "switch_mode", None, marks=EXTENDED),
        ("bob2", ".bob/skills/camel-brainstorm/SKILL.md", "spawn_subagent", None),
        ("qwen", ".qwen/commands/camel-brainstorm.md", "agent", "ask_user_question"),
        pytest.param("opencode", ".opencode/commands/camel-brainstorm.md", "task", "question", marks=EXTENDED),
        pytest.param("copilot", ".github/skills/camel-brainstorm/SKILL.md", "task", "ask_user", marks=EXTENDED),
        ("antigravity", ".agents/skills/camel-brainstorm/SKILL.md", "invoke_subagent", "ask_question"),
    ],
)
def test_brainstorm_skill_uses_host_tools(tmp_path, host, skill, tool, question_tool):
    run_init(tmp_path, host)
    questions = [{"text": "Where do orders come from?", "options": ["kafka", "files"]}]
    agent = ScriptedAgent(tmp_path, f"{host}-native", lambda task: answer(task, status="blocked", questions=questions))

    outcome = run_skill_command(agent, skill)
    agent.call("--abort")

    assert outcome.status == "PAUSED", outcome
    assert [task["call"]["tool"] for task in agent.tasks] == [tool]
    assert outcome.handoff["question"].get("call", {}).get("tool") == question_tool
    assert [call["tool"] for call in outcome.handoff.get("calls", ())] == (["todo_write"] if host == "qwen" else [])


@pytest.mark.jvm
def test_one_flow_run_from_text_uses_under_25000_characters(tmp_path):
    run_init(tmp_path, "claude")
    files = write_alerts_design_without_steps(tmp_path) | {
        "docs/design-spec.md": add_tracing((tmp_path / "design.md").read_text(encoding="utf-8"))
    }
    (tmp_path / "design.md").unlink()
    agent, skill = ScriptedAgent(tmp_path, "claude-native", files), ".claude/skills/camel-ship/SKILL.md"

    outcome = run_skill_command(
        agent, skill, "--ask never --text 'Raise an alert on Kafka for each reading above 30 degrees.'"
    )

    assert outcome.status == "COMPLETED", outcome
    assert [task["role"] for task in agent.tasks] == ["designer", "implementer", "reviewer"]
    read_paths = [tmp_path / skill, *(Path(task["brief"]) for task in agent.tasks)]
    printed = [json.dumps(ship_outcome.handoff) + ship_outcome.stderr for ship_outcome in agent.outcomes]
    assert sum(len(path.read_text(encoding="utf-8")) for path in read_paths) + sum(map(len, printed)) < 25_000


@pytest.mark.jvm
@EXTENDED
def test_phase_skills_pause_after_each_stage_and_publish_last(tmp_path):
    run_init(tmp_path, "claude")
    agent = ScriptedAgent(tmp_path, "claude-native", write_alerts_design_without_steps(tmp_path))
    run_git(tmp_path, "init")
    run_git(tmp_path, "commit", "--allow-empty", "-m", "First")

    for phase, arguments, document in [
        ("brainstorm", "design.md", "docs/design-spec.md"),
        ("plan", "", "docs/implementation-plan.md"),
        ("execute", "", "docs/implementation-plan.md"),
        ("verify", "", "docs/verification-report.md"),
    ]:
        outcome = run_skill_command(agent, f".claude/skills/camel-{phase}/SKILL.md", arguments)
        assert outcome.status == "PAUSED", outcome
        assert (tmp_path / document).is_file()
        assert not (tmp_path / ALERTS_ROUTE).exists()
    assert len(run_git(tmp_path, "worktree", "list").splitlines()) == 2

    assert agent.resume("--answer", "approve").status == "COMPLETED"
    assert (tmp_path / ALERTS_ROUTE).is_file()
    assert [task["role"] for task in agent.tasks] == ["implementer", "reviewer"]
    assert len(run_git(tmp_path, "worktree", "list").splitlines()) == len(run_git(tmp_path, "branch").splitlines()) == 1
