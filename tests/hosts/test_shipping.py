"""A two-flow design goes to COMPLETED in each real host, and on each headless backend."""

import json
import subprocess
from pathlib import Path

import pytest

from camel_kit_core.api import list_run_ids, load_run
from camel_kit_core.util.files import compute_digest
from tests.hosts.dialects import DIALECTS, IDLE_TOOLS
from tests.hosts.install import PACKAGES
from tests.hosts.sandbox import KEY, parametrize_hosts, write_config
from tests.hosts.scripted_models import FLOWS, ScriptedParent, ScriptedWorkers, build_route, get_route_path
from tests.support import run_cli
from tests.support.defaults import open_defaults
from tests.support.model import INPUT_TOKENS, ScriptedModel

pytestmark = pytest.mark.jvm

DESIGN = Path(__file__).with_name("design-spec.md").read_text(encoding="utf-8")
ARGUMENTS = "design.md --ask never"
MAVEN_REPOSITORY = Path.home() / ".m2/repository"
JOBS = sorted((job, flow) for job in ("Review", "Write") for flow in FLOWS)

# The host's arguments, and what the user types. Only Copilot needs more approval than `init` writes: with no terminal,
# it ignores a skill's `allowed-tools`.
LAUNCH_BY_HOST = {
    "claude": (["--print", "--permission-mode=manual"], f"/camel-ship {ARGUMENTS}"),
    "gemini": ([], f"/camel-ship {ARGUMENTS}"),
    "qwen": (["--approval-mode=default"], f"/camel-ship {ARGUMENTS}"),
    "opencode": (["run", "--title=ship", "--command=camel-ship"], ARGUMENTS),
    "copilot": (
        ["--trust-folder", "--allow-tool=shell(camel-kit:*)", "--allow-tool=write"],
        f"/camel-ship {ARGUMENTS}",
    ),
    "codex": (["exec", "--trust", "-"], f"$camel-ship {ARGUMENTS}"),
    "pi": (["--print", "--approve"], f"/camel-ship {ARGUMENTS}"),
}


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """A sandbox has no network, so one run outside it fetches all that a run needs."""
    directory = tmp_path_factory.mktemp("warm")
    write_config(directory, {"project/design.md": DESIGN})
    with ScriptedModel(ScriptedWorkers()) as model:
        result = run_cli(
            *f"ship {ARGUMENTS} --backend openai --maven-repository".split(),
            MAVEN_REPOSITORY,
            cwd=directory / "project",
            env={"XDG_CACHE_HOME": str(directory), "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY},
        )
    assert result.returncode == 0, result.stdout + result.stderr
    return directory / "camel-kit"


@pytest.fixture
def project(sandbox, warm_cache):
    write_config(sandbox.home, {".config/camel-kit/config.properties": f"maven.repository={MAVEN_REPOSITORY}\n"})
    (sandbox.home / ".cache").mkdir()
    (sandbox.home / ".cache/camel-kit").symlink_to(warm_cache)
    write_config(sandbox.project, {"design.md": DESIGN})
    for command in ("init -q", "add .", "-c user.name=Test -c user.email=test@example.com commit -qm Design"):
        subprocess.run(["git", *command.split()], cwd=sandbox.project, env=sandbox.environment, check=True)
    return sandbox.project


def accept_trust_dialog(sandbox):
    """Write the files that accepting the host's trust dialogs would create in the sandbox's HOME."""
    project = str(sandbox.project)
    if sandbox.host == "claude":
        sandbox.extend_user_config(".claude.json", {"projects": {project: {"hasTrustDialogAccepted": True}}})
    if sandbox.host == "gemini":
        agents = {file.stem: compute_digest(file.read_bytes()) for file in sandbox.project.glob(".gemini/agents/*.md")}
        sandbox.extend_user_config(".gemini/trustedFolders.json", {project: "TRUST_FOLDER"})
        sandbox.extend_user_config(".gemini/acknowledgments/agents.json", {project: agents})


def assert_shipped(handoff, project, workers, tools):
    assert handoff["run"]["status"] == "COMPLETED", handoff["run"]["message"]
    assert "All checks passed" in handoff["run"]["message"]
    defaults = open_defaults(project, (project / "docs/design-spec.md").read_text(encoding="utf-8"))
    expected = [defaults.patch_route(defaults.design.flows[flow], build_route(flow)) for flow in FLOWS]
    assert [(project / get_route_path(flow)).read_text() for flow in FLOWS] == expected
    assert sorted(workers.completed_jobs) == JOBS
    assert [set(request.tools) - IDLE_TOOLS for request in workers.requests] == [tools] * len(workers.requests)


@parametrize_hosts()
def test_skill_completes_run_in_real_host(sandbox, project):
    host, dialect = sandbox.host, DIALECTS[sandbox.host]
    init_result = sandbox.run_command("camel-kit", "init", "--here", "--ai", host, script=None)
    assert init_result.exit_code == 0, init_result.stderr
    accept_trust_dialog(sandbox)
    is_serial = host == "qwen"
    parent, workers = (
        ScriptedParent(dialect, ARGUMENTS),
        ScriptedWorkers(dialect, overlap_timeout_seconds=3 if is_serial else 120),
    )

    def reply_to_request(request):
        if workers.is_worker_request(request):
            return workers(request)
        is_internal_request = not request.tools or "Managed memory" in request.user[-5000:]
        return "OK" if is_internal_request else parent(request)

    arguments, user_input = LAUNCH_BY_HOST[host]
    outcome = sandbox.run_command(sandbox.program, *arguments, stdin=user_input, script=reply_to_request)

    assert outcome.exit_code == 0, outcome.stderr
    assert_shipped(parent.handoffs[-1], project, workers, dialect.read_tools)
    assert "All checks passed" in outcome.stdout
    [run_id] = list_run_ids(project)
    assert load_run(project, run_id).backend == (host if host in {"codex", "pi"} else f"{host}-native")
    assert workers.overlap.is_set() != is_serial
    assert {call["tool"] for call in parent.calls_made} <= set(parent.requests[-1].tools)


@parametrize_hosts(*PACKAGES, "openai", always=())
def test_headless_backend_completes_run(sandbox, project):
    workers = ScriptedWorkers()
    ship = ["camel-kit", "ship", *ARGUMENTS.split(), "--backend", sandbox.host, "-p", "handoff.wait=10m", "--json"]

    outcome = sandbox.run_command(*ship, script=workers)

    assert outcome.exit_code == 0, outcome.stdout + outcome.stderr
    handoff = json.loads(outcome.stdout)
    assert_shipped(handoff, project, workers, DIALECTS[sandbox.host].read_tools if sandbox.host in DIALECTS else set())
    assert workers.overlap.is_set()
    assert handoff["run"]["usage"]["inputTokens"] == len(JOBS) * INPUT_TOKENS
    assert not [file for file in project.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
