"""The short handoff: what it keeps at each status, its size, and the commands in its `next`."""

import json
import shlex
from pathlib import Path

import pytest
from attrs import evolve

from camel_kit_claude import DISPATCH_ADVICE, WAIT_ADVICE, dispatch
from camel_kit_core.evidence import Evidence, RequirementResult
from camel_kit_core.models import Call, FlowProgress
from camel_kit_core.protocol.handoff import build_handoff, dump_compact_json
from camel_kit_core.protocol.short_handoff import shorten_handoff
from camel_kit_core.testing import answer
from camel_kit_core.testing.samples import sample_question, sample_run, sample_task
from tests.support.hosts import invoke_cli, run_init

RUN_ID = "20270109-044019-80728f"
RUN_DIRECTORY = Path("/home/user/meter-readings/.camel-kit/runs") / RUN_ID
ROUTE_FILE = "src/main/resources/camel/order-audit.camel.yaml"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return sample_run(tmp_path, "claude-native", id=RUN_ID, native=True, message="Stage 2 (Execute): in progress")


def build_short_handoff(run, *arguments, **options):
    return shorten_handoff(run, build_handoff(run, *arguments, **options, is_short=True))


def create_task(run, task_id):
    brief, result_path = RUN_DIRECTORY / f"briefs/{task_id}.md", RUN_DIRECTORY / f"results/{task_id}.txt"
    return evolve(sample_task(run), id=task_id, brief=brief, result_path=result_path)


def test_task_has_its_call_and_result_path_in_650_characters(run):
    task = create_task(run, "t2-80728f")
    call = dispatch(run, task)

    handoff = build_short_handoff(evolve(run, tasks=(task,)), {task.id: call}, advice=DISPATCH_ADVICE)

    assert handoff["tasks"] == [
        {"resultPath": str(task.result_path), "call": {"tool": "Agent", "arguments": call.arguments}}
    ]
    assert handoff["next"].startswith(DISPATCH_ADVICE)
    assert handoff["next"].endswith(f"camel-kit ship --submit {RUN_ID} --result t2-80728f.txt --short")
    assert len(dump_compact_json(handoff)) <= 650


def test_several_tasks_share_one_submit_command(run):
    tasks = (create_task(run, "t2-80728f"), create_task(run, "t3-80728f"))

    handoff = build_short_handoff(evolve(run, tasks=tasks))

    assert handoff["tasks"] == [{"resultPath": str(task.result_path)} for task in tasks]
    assert handoff["next"].endswith("--result RESULT_PATH --short")


def test_waiting_round_has_only_status_and_next_in_200_characters(run):
    handoff = build_short_handoff(evolve(run, skipped=("probe-services",)), advice=WAIT_ADVICE)

    assert handoff == {
        "run": {"status": "RUNNING"},
        "next": f"{WAIT_ADVICE} Run: camel-kit ship --resume {RUN_ID} --short",
    }
    assert len(dump_compact_json(handoff)) <= 200


def test_running_run_keeps_notice_and_checklist_calls(run):
    handoff = build_short_handoff(run, persist_calls=[Call("todo_write", {})], preface="Secrets were masked.")

    assert handoff["run"]["message"] == "Secrets were masked."
    assert handoff["calls"] == [{"tool": "todo_write", "arguments": {}}]


def test_paused_run_keeps_whole_question(run):
    run = evolve(run, status="PAUSED", question=sample_question(5), skipped=("resilience",))
    call = Call("ask_user", {"message": "Which topic?"})

    handoff = build_short_handoff(run, question_call=call)

    assert handoff["question"] == build_handoff(run, question_call=call)["question"]
    assert handoff["run"] == {"status": "PAUSED", "ask": "smart", "skipped": ["resilience"]}
    assert "never answer for them" in handoff["next"]


@pytest.mark.parametrize("status", ["FAILED", "ABORTED"])
def test_stopped_run_keeps_message(run, status):
    handoff = build_short_handoff(evolve(run, status=status, message="Maven cannot download camel-jq."))

    assert handoff["run"] == {"status": status, "message": "Maven cannot download camel-jq."}


def test_completed_run_keeps_verdict_and_counts_other_files(run):
    message = "Unproven: R3: Invoices are kept (no test)\nPipeline complete. 1 requirement unproven."
    flows = (FlowProgress("order-audit", "done", True, 1, (), (ROUTE_FILE,)),)
    run = evolve(run, status="COMPLETED", message=message, flows=flows, report=run.project / "report.md")

    handoff = build_short_handoff(evolve(run, published=("pom.xml", ROUTE_FILE, "README.md"), skipped=("mutation",)))

    assert handoff["run"] == {
        "status": "COMPLETED",
        "message": message,
        "report": str(run.report),
        "published": [ROUTE_FILE, "2 other files"],
        "skipped": ["mutation"],
    }


@pytest.mark.parametrize(("message_length", "expected_ids"), [(100, None), (5_000, ["R3"])])
def test_completed_run_lists_unproven_ids_only_if_message_is_truncated(run, message_length, expected_ids):
    evidence = Evidence(requirements=(RequirementResult("R3", "Invoices are kept", "UNPROVEN"),))

    handoff = build_short_handoff(evolve(run, status="COMPLETED", message="x" * message_length, evidence=evidence))

    assert handoff["run"].get("unproven") == expected_ids


@pytest.mark.integration
def test_commands_of_skill_and_next_drive_run_to_question(tmp_path):
    def run_command(command):
        return json.loads(invoke_cli(tmp_path, *shlex.split(command.rpartition("camel-kit ")[2])).stdout)

    run_init(tmp_path, "claude")
    skill = (tmp_path / ".claude/skills/camel-ship/SKILL.md").read_text(encoding="utf-8")
    assert len(skill) < 1_400
    start_command = skill.partition("Run `")[2].partition("`")[0]

    handoff = run_command(start_command.replace("ARGS", "--text 'Route orders.'"))
    result_path = Path(handoff["tasks"][0]["resultPath"])
    questions = [{"text": "Where do orders come from?", "options": ["kafka", "files"]}]
    result_path.write_text(answer({"taskId": result_path.stem}, status="blocked", questions=questions))
    handoff = run_command(handoff["next"])
    status = run_command("camel-kit ship --status --short")

    assert "Where do orders come from?" in handoff["question"]["text"]
    assert handoff["question"]["call"]["tool"] == "AskUserQuestion"
    assert (status["run"]["backend"], status["run"]["stage"]) == ("claude-native", "brainstorm")
    assert "--answer OPTION_ID --short" in status["next"]
    assert run_command("camel-kit ship --abort --short")["run"]["status"] == "ABORTED"
