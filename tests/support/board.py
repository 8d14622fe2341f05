"""Starts the board and a browser, and stores sample runs for them."""

import contextlib
import shutil
import subprocess
import time

import pytest

from camel_kit_core.controller.pauses import ABORT, APPROVE, FIX, REVISE, SKIP, open_question
from camel_kit_core.controller.state import FlowState, RunState, TaskRecord
from camel_kit_core.design_summary import DesignSummary, FlowSummary
from camel_kit_core.models import Usage
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.storage.run_store import RunStore
from tests.support import CLI_PATH

CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
FLOWS = {
    "order-validation": (1, ()),
    "order-pricing": (1, ()),
    "order-routing": (2, ("order-validation", "order-pricing")),
    "order-intake": (3, ("order-routing",)),
}


@contextlib.contextmanager
def start_board(project):
    """Yield the board's process and its address."""
    with subprocess.Popen([CLI_PATH, "board"], cwd=project, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


@contextlib.contextmanager
def serve_board(project):
    with start_board(project) as (_, address):
        yield address


@contextlib.contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=CHROMIUM_ARGUMENTS) as browser,
    ):
        yield browser


def store_sample_run(project, number, title, *, step="deliver", status="COMPLETED", done=4, minutes=0, **state_fields):
    """Store a run of four flows that no process works on."""
    store = RunStore(project, f"20270101-000000-{number:06x}")
    state_fields = {
        "backend": "claude",
        "backend_kind": "headless",
        "notes": {"github.issue": str(number)},
    } | state_fields
    state = RunState(store.id, ask="never", status=status, step=step, title=title, **state_fields)
    state.updated = time.time() - 60 * minutes
    task_specs = [("designer", "")]
    if step != "draft":
        flows = {name: FlowSummary(name, "", "", (), {}, wave, calls) for name, (wave, calls) in FLOWS.items()}
        state.design_summary = DesignSummary("", title, flows)
        state.flows = {name: FlowState("done" if index < done else "implement") for index, name in enumerate(flows)}
        task_specs += [(role, name) for name in list(flows)[:done] for role in ("implementer", "reviewer")]
    for index, (role, flow) in enumerate(task_specs):
        tokens = 2000 + (number * 977 + index * 1409) % 5000
        task = TaskRecord(f"t{index}", "execute", role, flow, 1, "claude", (), "", 0, status="accepted")
        task.usage = Usage(tokens, tokens // 5, tokens / 90_000)
        state.tasks.append(task)
    if status == "PAUSED" and step == "plan":
        open_question(
            state,
            QuestionTopic.PLAN_APPROVAL,
            "The design and the plan are ready. Execute them?",
            (APPROVE, REVISE, ABORT),
        )
    elif status == "PAUSED":
        open_question(
            state,
            QuestionTopic.FIXES_EXHAUSTED,
            "Auto-fix exhausted (3 rounds) for: order-routing",
            (FIX, SKIP, ABORT),
            blocker=True,
        )
    store.save_state(state)
    return store
