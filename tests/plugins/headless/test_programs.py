"""The shared runner, on a small program that stands in for a third party's host."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.output import text_at, total
from camel_kit_headless.programs import Launch, Program, program_worker
from tests.support import wait_until
from tests.support.tasks import BRIEF, build_run_and_task

PRELUDE = """
import json, os, subprocess, sys, time
def emit(**event): print(json.dumps(event), flush=True)
def record_attempt():
    with open(os.environ["ATTEMPT_LOG"], "a+") as log:
        log.write(f"{time.time()}\\n"); log.seek(0)
        return len(log.readlines())
"""


@pytest.fixture
def run_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("ATTEMPT_LOG", str(tmp_path / "attempts"))

    def parse_output(output):
        last = output.last("result")
        return WorkerResult(text_at(last, "text"), Usage(total(output.events, "tokens")), text_at(last, "error"))

    def run_worker(source, name=sys.executable, files=None, project="project", **task):
        launch = Launch(["-IS", "-c", PRELUDE + source], {"EXTRA": "added"}, files or {})
        program = Program(
            name, lambda *_: launch, parse_output, lambda event: event.get("type") == "step", ["is locked"]
        )
        return program_worker(*build_run_and_task(tmp_path / project, "acme", **task), program)()

    return run_worker


def test_worker_passes_brief_on_stdin_outside_project(run_worker, tmp_path):
    source = "emit(type='result', text=json.dumps([sys.stdin.read(), os.getcwd(), os.listdir(), os.environ['EXTRA']]))"

    prompt, working_directory, listing, extra = json.loads(run_worker(source, files={"policy.toml": ""}).text)

    assert prompt.endswith(BRIEF)
    assert str(tmp_path / "project/.camel-kit/runs/r1/candidate") in prompt
    assert not Path(working_directory).is_relative_to(tmp_path / "project")
    assert (listing, extra) == (["policy.toml"], "added")


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("pass", "acme: it ended with no answer"),
        ("emit(type='result', text=' \\n')", "acme: it ended with no answer"),
        ("print('Please log in', file=sys.stderr)", "acme: it ended with no answer: Please log in"),
        ("emit(type='result', text='half', error='no such model')", "acme: no such model"),
        (
            "emit(type='result', text='half'); sys.exit('bad flag\\n    at main.js:1')",
            "acme: it exited with 1: bad flag",
        ),
        ("sys.exit(3)", "acme: it exited with 3"),
    ],
)
def test_worker_fails_without_successful_result(run_worker, source, error):
    assert run_worker(source) == WorkerResult(error=error)


def test_worker_reports_missing_program(run_worker):
    assert "missing-tool: no-such-host is not on the PATH" in run_worker("", name="no-such-host").error


@pytest.mark.parametrize(
    "choice", [{"model": "--yolo"}, {"model": "a&b"}, {"effort": 'low" x="y'}, {"model": "%PATH%"}]
)
def test_worker_refuses_model_or_effort_with_special_characters(run_worker, tmp_path, choice):
    assert "invalid-input" in run_worker("record_attempt()", **choice).error
    assert not (tmp_path / "attempts").exists()


def test_worker_kills_process_tree_at_deadline(run_worker, tmp_path):
    source = f"""
child = subprocess.Popen([sys.executable, "-IS", "-c", "import time; time.sleep(100)"])
open({str(tmp_path / "pid")!r}, "w").write(str(child.pid))
emit(tokens=7); emit(type="result", text="early"); time.sleep(100)
"""
    result = run_worker(source, timeout_seconds=2)

    assert "deadline" in result.error
    assert (result.text, result.usage) == ("", Usage(7))
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        wait_until(
            lambda: child.status() == psutil.STATUS_ZOMBIE, timeout_seconds=30
        )  # a killed process takes a moment to go


def test_worker_does_not_start_program_after_deadline(run_worker, tmp_path):
    assert "deadline" in run_worker("record_attempt()", timeout_seconds=-1).error
    assert not (tmp_path / "attempts").exists()


def test_worker_stops_program_at_step_limit(run_worker):
    steps = "for _ in range(3): emit(type='step')\ntime.sleep({})\nemit(type='result', text='done')"

    assert run_worker(steps.format(0.2), max_steps=3).text == "done"
    assert "limit of 2 steps" in run_worker(steps.format(100), max_steps=2).error


def test_worker_backs_off_and_sums_usage_on_rate_limit(run_worker, tmp_path):
    source = "emit(type='result', tokens=5, **({'text': 'done'} if record_attempt() == 3 else {'error': 'HTTP 429'}))"

    assert run_worker(source, settings={"headless.backoff": "100ms"}) == WorkerResult("done", Usage(15))
    first, second, third = map(float, (tmp_path / "attempts").read_text().split())
    assert second - first >= 0.1
    assert third - second >= 0.2


def test_worker_retries_after_conflict_with_other_instance(run_worker):
    source = "emit(type='result', text='done') if record_attempt() == 2 else sys.exit('it is locked' + '\\nmore' * 9)"

    assert run_worker(source, settings={"headless.backoff": "1ms"}).text == "done"


@pytest.mark.parametrize(
    ("error", "settings", "expected_attempt_count"),
    [
        ("Overloaded", {"headless.backoff": "1ms", "headless.retries": "2"}, 3),
        ("429", {"headless.backoff": "1h"}, 1),
        ("429 insufficient_quota", {}, 1),
        ("401 in request req-429-x at /v1/503/", {}, 1),
    ],
)
def test_worker_stops_retrying_at_limit_or_on_non_retryable_error(
    run_worker, tmp_path, error, settings, expected_attempt_count
):
    result = run_worker(
        f"record_attempt(); emit(type='result', error={error!r})", settings=settings, timeout_seconds=30
    )

    assert error in result.error
    assert len((tmp_path / "attempts").read_text().split()) == expected_attempt_count


def test_worker_accepts_result_that_mentions_rate_limit(run_worker):
    assert run_worker("emit(type='result', text='on 429, rate limit')").text == "on 429, rate limit"


@pytest.mark.parametrize(
    "message",
    [
        "rejected: swordfish-swordfish",
        "Incorrect API key provided: swordfish0123456789",
        "no such model for the key swordfish0123456789",
        "Authorization: Bearer swordfish0123456789",
        "bad sk-ant-swordfish-swordfish",
        "proxy https://me:swordfish@proxy.example",
        "x" * 485 + " swordfish-swordfish",
    ],
)
def test_worker_masks_secrets_in_error(run_worker, monkeypatch, message):
    monkeypatch.setenv("ACME_API_KEY", "swordfish-swordfish")

    error = run_worker(f"emit(type='result', error={message!r})").error

    assert "***" in error
    assert "sword" not in error


def test_workers_run_in_parallel(run_worker):
    source = """
record_attempt()
while len(open(os.environ["ATTEMPT_LOG"]).readlines()) < 4: time.sleep(0.02)
emit(type="result", text="met")
"""

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(
            lambda number: run_worker(source, files={"a": "b"}, project=f"p{number}", timeout_seconds=30), range(4)
        )

    assert [result.text for result in results] == ["met"] * 4
