"""The download of dependencies beside the designer, and the progress of a cold run."""

import socket

import psutil
import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_core.testing import ScriptedAgent
from camel_kit_verify.prefetch import has_missing_downloads, prefetch_dependencies
from tests.support import wait_until, write_files
from tests.support.jvm import NEEDS_MAVEN, build_sample_design, create_quiet_context
from tests.support.processes import wait_for_exit
from tests.support.sample_design import add_tracing

pytestmark = NEEDS_MAVEN

MIRROR_SETTINGS = (
    "<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>http://127.0.0.1:{}/</url></mirror></mirrors>"
    "</settings>"
)


@pytest.fixture
def stalled_run(tmp_path, monkeypatch):
    """A run whose prefetch waits for a mirror that never responds: its agent, its designer's task and its processes."""
    root = tmp_path / "project"
    root.mkdir()
    open_catalog(get_default_target(), create_quiet_context(root))
    with socket.create_server(("127.0.0.1", 0)) as mirror:
        write_files(tmp_path, {"settings.xml": MIRROR_SETTINGS.format(mirror.getsockname()[1])})
        monkeypatch.setenv("MAVEN_ARGS", f"--settings {tmp_path / 'settings.xml'}")
        agent = ScriptedAgent(root, "claude-native", {"docs/design-spec.md": add_tracing(build_sample_design())})
        options = ("--backend", "claude-native", "--ask", "never", "--maven-repository", str(tmp_path / "repository"))
        settings = ("-p", "download.early=true", "-p", "handoff.wait=2s")
        (task,) = agent.call("--text", "Sort parcels", *options, *settings).handoff["tasks"]
        try:
            process = psutil.Process(int((root / ".camel-kit/runs" / task["runId"] / "prefetch.pid").read_text()))
            wait_until(lambda: len(process.children()) > 1, timeout_seconds=120)  # Maven and its watchdog
            yield agent, task, [process, *process.children()]
        finally:
            agent.call("--abort", task["runId"])


def test_abort_kills_prefetch(stalled_run):
    agent, task, processes = stalled_run

    assert agent.call("--abort", task["runId"]).status == "ABORTED"
    for process in processes:
        wait_for_exit(process.pid)


@pytest.mark.extended
def test_design_kills_prefetch_and_handoff_names_activity(stalled_run):
    agent, task, processes = stalled_run

    assert agent.submit_result(task).status == "RUNNING"
    for process in processes:
        wait_for_exit(process.pid)
    wait_until(
        lambda: "Resolving the dependencies" in agent.call("--resume", task["runId"]).handoff["run"]["message"],
        timeout_seconds=120,
    )


@pytest.mark.extended
def test_prefetch_fills_empty_repository_and_counts_downloads(tmp_path):
    root, lines = tmp_path / "project", []
    root.mkdir()
    context = create_quiet_context(root, f"maven.repository={tmp_path / 'repository'}", progress=lines.append)
    assert has_missing_downloads(root, "", context)

    prefetch_dependencies(root, "", context)

    assert not has_missing_downloads(root, "", context)
    assert has_missing_downloads(root, "Run it on Quarkus.", context)
    assert any(line.startswith("Downloading with Maven: ") for line in lines), lines
    assert not list(root.iterdir())
