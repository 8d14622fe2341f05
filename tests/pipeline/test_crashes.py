"""Kills and a full disk, on real runs."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import pytest

from camel_kit_core.api import list_run_ids
from camel_kit_core.run_queries import load_run
from camel_kit_core.storage.run_store import open_store
from camel_kit_core.testing import answer
from camel_kit_core.util.processes import kill_run_processes
from tests.support import CLI_PATH
from tests.support.sample_design import (
    DESIGN_FILE,
    add_tracing,
    create_scripted_agent,
    format_sample_design,
    format_sample_route,
    get_route_path,
    read_user_files,
    start_ship,
)

pytestmark = pytest.mark.jvm

REPORT = "docs/verification-report.md"
DESIGN = add_tracing(format_sample_design(2))


class KillInjector:
    """Ships a design, and kills the CLI and its child processes at random moments, once while it publishes."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.kills = self.kills_in_publication = 0
        self.accepted = set()
        create_scripted_agent(project, spec="Sort numbers.")

    def ship_with_kills(self, kills):
        while (run := self.load_latest_run()) is None or run.status != "COMPLETED":
            arguments = self.prepare_next_command(run)
            process = subprocess.Popen([CLI_PATH, "ship", *arguments], cwd=self.project, stdout=subprocess.DEVNULL)
            should_kill = self.kills < kills and self.random.random() < 0.75
            self.wait_or_kill(process, time.monotonic() + (self.random.expovariate(1) if should_kill else 600))
        assert len(self.accepted) == len(run.tasks) == 5, "no task was done twice"
        return {path: content for path, content in read_user_files(self.project).items() if path != REPORT}

    def load_latest_run(self):
        if not (run_ids := list_run_ids(self.project)):
            return None
        run = load_run(self.project, run_ids[-1])
        assert run.status in {"RUNNING", "COMPLETED"}, run.message
        accepted = {task.id for task in run.tasks if task.status == "accepted"}
        assert accepted >= self.accepted, "an accepted answer was lost"
        self.accepted = accepted
        return run

    def prepare_next_command(self, run):
        as_json = ["--json"] if self.random.randrange(2) else []  # in the background, or in the foreground
        if run is None:
            return ["design.md", "--ask", "never", "--backend", "claude-native", *as_json]
        if (task := next((task for task in run.tasks if task.status == "pending"), None)) is None:
            return ["--resume", *as_json]
        texts = {DESIGN_FILE: DESIGN, get_route_path(task.flow): format_sample_route(task.flow)}
        task.result_path.write_text(answer({"taskId": task.id}, {path: texts[path] for path in task.files}))
        return ["--submit", run.id, "--result", str(task.result_path), *as_json]

    def wait_or_kill(self, process, deadline):
        while process.poll() is None:
            is_publishing = not self.kills_in_publication and (self.project / "pom.xml").exists()
            if is_publishing or time.monotonic() > deadline:
                process.kill()
                for run_id in list_run_ids(self.project):
                    kill_run_processes(run_id)
                process.wait()
                self.kills += 1
                self.kills_in_publication += is_publishing
                return
            time.sleep(0.001)
        assert process.returncode == 0


@pytest.mark.timeout(3600)
@pytest.mark.extended
@pytest.mark.parametrize("kills", [8, 200])
def test_ship_publishes_the_same_files_after_random_kills(tmp_path, kills):
    agent = create_scripted_agent(tmp_path / "calm", spec="Sort numbers.", designs=[DESIGN])
    assert agent.ship("design.md", "--ask", "never").status == "COMPLETED"
    expected = {path: content for path, content in read_user_files(agent.project).items() if path != REPORT}
    kill_count = seed = 0
    while kill_count < kills:
        injector = KillInjector(tmp_path / f"run{seed}", seed)
        assert injector.ship_with_kills(min(kills, 25)) == expected
        assert injector.kills_in_publication
        kill_count, seed = kill_count + injector.kills, seed + 1


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    if not hasattr(os, "geteuid") or os.geteuid() or subprocess.run(mount, check=False).returncode:
        pytest.skip("a small disk is a tmpfs, which only root on Linux can mount")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill_disk(disk, free_bytes):
    stats = os.statvfs(disk)
    (disk / "filler").write_bytes(bytes(max(stats.f_bavail * stats.f_frsize - free_bytes, 0)))


def test_ship_loses_no_data_on_a_full_disk(small_disk, tmp_path_factory):
    project = small_disk / "project"
    agent = create_scripted_agent(project)
    [task] = start_ship(agent, "-p", "review.model=false").handoff["tasks"]
    task["resultPath"] = str(tmp_path_factory.mktemp("elsewhere") / "answer.txt")
    fill_disk(small_disk, free_bytes=0)
    refused = agent.submit_result(task)
    assert (refused.code, "No space left" in refused.stderr) == (1, True)
    assert [pending["taskId"] for pending in agent.call("--status").handoff["tasks"]] == [task["taskId"]]
    (small_disk / "filler").unlink()
    assert agent.drive_run(agent.submit_result(task)).status == "PAUSED"

    before = read_user_files(project).keys()
    store = open_store(project, None)
    size = sum(4096 + path.stat().st_size for path in store.workspace_directory.rglob("*") if path.is_file())
    fill_disk(small_disk, free_bytes=size * 5 // 4)  # enough for the release gate's copy and part of the publication
    failed = agent.resume()
    assert (failed.code, "No space left" in failed.stderr + json.dumps(failed.handoff)) == (1, True)
    assert store.load_state().step == "publish"
    assert read_user_files(project).keys() == before
    (small_disk / "filler").unlink()
    assert agent.resume().status == "COMPLETED"
    assert Path(project / get_route_path()).read_text() == format_sample_route()
