"""Each call is checked against the tool's schema as the real host sends it to its model."""

import shutil

import pytest

import camel_kit_gemini
import camel_kit_qwen
from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins
from camel_kit_core.models import ReadyTask
from camel_kit_core.testing import sample_question, sample_run, sample_task
from tests.support import write_files
from tests.support.hosts import run_git, run_init, snapshot_files

WORKER = "camel-ship-worker"
WAVE = [ReadyTask("execute", "implementer", flow) for flow in ("a", "b")]


def call_dispatch(project, host, role="implementer"):
    run = sample_run(project, f"{host}-native")
    return load_installed_plugins().call_first(hookspecs.dispatch, run=run, task=sample_task(run, role))


def call_schedule(project, host, ready=WAVE):
    return load_installed_plugins().call_first(
        hookspecs.schedule, run=sample_run(project, f"{host}-native"), ready=ready
    )


def call_ask(project, host, options):
    run = sample_run(project, f"{host}-native")
    return load_installed_plugins().call_all(hookspecs.ask, run=run, question=sample_question(options))


@pytest.mark.parametrize(
    ("host", "tool", "fixed", "texts"),
    [
        ("claude", "Agent", {"subagent_type": WORKER}, {"description", "prompt"}),
        ("gemini", "invoke_agent", {"agent_name": "camel-implementer"}, {"prompt"}),
        ("bob", "switch_mode", {"mode_slug": "camel-implement"}, {"reason"}),
        ("bob2", "spawn_subagent", {"name": WORKER, "fork_context": False}, {"description"}),
        ("qwen", "agent", {"subagent_type": WORKER, "run_in_background": False}, {"description", "prompt"}),
        ("opencode", "task", {"subagent_type": WORKER}, {"description", "prompt"}),
        (
            "copilot",
            "task",
            {"agent_type": WORKER, "mode": "sync", "name": "camel-implementer-1"},
            {"description", "prompt"},
        ),
    ],
)
def test_dispatch_returns_host_tool_call(tmp_path, host, tool, fixed, texts):
    call = call_dispatch(tmp_path, host)

    assert call.tool == tool
    assert {key: value for key, value in call.arguments.items() if key not in texts} == fixed
    assert all(call.arguments[key] for key in texts)


@pytest.mark.parametrize(
    ("host", "key", "declared"),
    [
        ("gemini", "agent_name", "name: {}\n"),
        ("opencode", "subagent_type", "name: {}\n"),
        ("bob", "mode_slug", "slug: {}\n"),
    ],
)
def test_dispatch_names_installed_agent_for_each_role(tmp_path, host, key, declared):
    run_init(tmp_path, host)
    written = b"".join(snapshot_files(tmp_path).values()).decode()
    roles = ("designer", "planner", "implementer", "reviewer", "fixer", "verifier")

    agents = {call_dispatch(tmp_path, host, role).arguments[key] for role in roles}

    assert len(agents) >= 3
    assert all(declared.format(agent) in written for agent in agents)


def test_schedule_returns_host_specific_limits(tmp_path):
    assert [call_schedule(tmp_path, host).parallel for host in ("qwen", "bob", "claude", "bob2")] == [1, 1, None, None]
    assert call_schedule(tmp_path, "opencode").max_steps == 500
    assert call_schedule(tmp_path, "opencode", [ReadyTask("brainstorm", "designer", "")]).max_steps == 200
    assert "background" in call_schedule(tmp_path, "claude").advice
    assert "ScheduleWakeup" in call_schedule(tmp_path, "claude", []).advice


@pytest.mark.parametrize(
    ("host", "tool"), [("claude", "AskUserQuestion"), ("qwen", "ask_user_question"), ("gemini", "ask_user")]
)
def test_ask_lists_options_after_fourth_in_text(tmp_path, host, tool):
    [call] = call_ask(tmp_path, host, 5)
    [question] = call.arguments["questions"]

    assert call.tool == tool
    assert [option["label"] for option in question["options"]] == [f"option-{number}" for number in range(4)]
    assert "option-4 (Choice 4)" in question["question"]
    assert len(question["header"]) <= 12


@pytest.mark.parametrize("options", [0, 1])
def test_ask_avoids_choice_tool_with_fewer_than_two_options(tmp_path, options):
    assert call_ask(tmp_path, "claude", options) == call_ask(tmp_path, "qwen", options) == []
    assert call_ask(tmp_path, "gemini", options)[0].arguments["questions"][0]["type"] == "text"


def test_qwen_persist_writes_checklist_and_checkpoint_per_stage(tmp_path):
    for stage in ("plan", "execute"):
        run = sample_run(tmp_path, "qwen-native", stage=stage)
        call = camel_kit_qwen.persist(run)

    assert call.tool == "todo_write"
    assert [todo["status"] for todo in call.arguments["todos"]] == [*["completed"] * 2, "in_progress", *["pending"] * 2]
    assert "- [x] Brainstorm\n- [ ] Plan" in (run.directory / "checkpoint-plan.md").read_text()
    assert "- [ ] Execute (1/2 flows)" in (run.directory / "checkpoint-execute.md").read_text()


def test_gemini_persist_writes_resume_hint_named_in_context_file(tmp_path):
    run_init(tmp_path, "gemini")
    camel_kit_gemini.persist(sample_run(tmp_path, "gemini-native", status="PAUSED"))

    pointer = tmp_path / (tmp_path / "GEMINI.md").read_text().split("`")[1]
    assert "camel-kit ship --status sample --short" in pointer.read_text()


def call_isolate(project):
    return load_installed_plugins().call_first(hookspecs.isolate, run=sample_run(project, "claude-native"))


def test_claude_isolate_returns_none_without_commit(tmp_path):
    assert call_isolate(tmp_path) is None
    run_git(tmp_path, "init")
    assert call_isolate(tmp_path) is None


@pytest.mark.parametrize("deleted_meanwhile", [False, True])
def test_claude_isolation_close_restores_repository(tmp_path, monkeypatch, deleted_meanwhile):
    run_git(write_files(tmp_path, {"a.txt": "a\n", "staged.txt": "b\n", ".gitignore": ".camel-kit\n"}), "init")
    run_git(tmp_path, "add", "a.txt")
    run_git(tmp_path, "commit", "-m", "First")
    run_git(tmp_path, "add", "staged.txt")
    state = [("worktree", "list"), ("branch", "--all"), ("status", "--short")]
    before = [run_git(tmp_path, *command) for command in state]
    candidate = sample_run(tmp_path, "claude-native").candidate

    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/index"))
        call_isolate(tmp_path).open(candidate)
    write_files(candidate, {"a.txt": "changed\n"})
    assert run_git(candidate, "status", "--short") == " M a.txt\n"
    if deleted_meanwhile:
        shutil.rmtree(candidate)
    call_isolate(tmp_path).close(candidate)

    assert [run_git(tmp_path, *command) for command in state] == before
    assert not candidate.exists()
