"""The plugins in the release's manual work unchanged, and plugins receive the documented attributes."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, sample_run, sample_task
from camel_kit_headless.programs import Launch, Program, program_worker
from tests.compatibility.support import ROUTE_FILE, install_plugin, read_documented_members
from tests.support import run_cli

DOCUMENTED_ATTRIBUTES = read_documented_members("attributes")
RESULT_EVENT = {"type": "result", "text": "the result", "usage": {"input": 7, "output": 3}}


def find_missing_attributes(actual_attributes):
    """Return the documented attributes that `actual_attributes`, a mapping from object name to `dir()`, lacks."""
    return [
        f"{name}.{attribute}"
        for name, attributes in actual_attributes.items()
        for attribute in DOCUMENTED_ATTRIBUTES[name]
        if attribute not in attributes
    ]


@pytest.fixture
def trait_environment(release_directory, tmp_path):
    return install_plugin(tmp_path / "site", release_directory / "trait/camel_kit_acme.py")


def test_tutorial_trait_passes_its_own_test(copy_project, trait_environment):
    command = [sys.executable, "-m", "pytest", "-q", "test_acme.py"]
    env = os.environ | trait_environment

    result = subprocess.run(command, cwd=copy_project("trait"), env=env, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stdout


@pytest.mark.jvm
def test_tutorial_trait_dispatches_a_task(trait_environment, tmp_path):
    project = tmp_path / "demo"
    assert run_cli("init", "demo", "--ai", "acme", cwd=tmp_path, env=trait_environment).returncode == 0
    agent = ScriptedAgent(project, "acme-native", {}, env=trait_environment)

    outcome = agent.call("--text", "Copy each order.", "--backend", "acme-native")

    assert [task["call"]["tool"] for task in agent.tasks] == ["delegate"], outcome
    assert find_missing_attributes({"agent": dir(agent), "outcome": dir(outcome)}) == []


@pytest.mark.jvm
def test_sample_rule_reports_its_problem(copy_project, release_directory, tmp_path):
    project = copy_project("published")
    route_file = project / ROUTE_FILE
    route_file.write_text(route_file.read_text(encoding="utf-8").replace("http://", "ftp://"), encoding="utf-8")
    env = install_plugin(tmp_path / "site", release_directory / "samples/acme_rule.py")

    result = run_cli("validate", cwd=project, env=env)

    assert result.returncode == 1
    assert "ftp is not encrypted" in result.stdout, result.stderr


@pytest.mark.skipif(os.name == "nt", reason="the mock program needs a shebang line")
def test_sample_backend_runs_its_program(release_directory, tmp_path, monkeypatch):
    program = tmp_path / "acme"
    program.write_text(f"#!{sys.executable}\nimport sys\nsys.stdin.read()\nprint({json.dumps(RESULT_EVENT)!r})\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    backend = runpy.run_path(str(release_directory / "samples/acme_backend.py"))
    run = sample_run(tmp_path, "acme")
    outputs = []

    def read_output(output):
        outputs.append(output)
        return backend["read"](output)

    result = backend["worker"](run, sample_task(run))()
    program_worker(run, sample_task(run), Program("acme", lambda task, scratch: Launch([]), read_output))()

    assert (result.text, result.usage.input_tokens, result.usage.output_tokens) == ("the result", 7, 3), result
    assert find_missing_attributes({"output": dir(outputs[0])}) == []


@pytest.mark.jvm
def test_rules_and_runtimes_receive_the_documented_attributes(copy_project, release_directory, tmp_path):
    attributes_file = tmp_path / "attributes.jsonl"
    env = install_plugin(tmp_path / "site", Path(__file__).with_name("attribute_recorder.py"))
    env["ATTRIBUTES_FILE"] = str(attributes_file)
    route = (release_directory / "published" / ROUTE_FILE).read_text(encoding="utf-8")
    invalid_route = route.replace("kafka:{{topic.dead}}", "kafak:dead")
    agent = ScriptedAgent(copy_project("pending"), "claude-native", {ROUTE_FILE: invalid_route}, env=env)

    # The static checks reject the route, so no JVM starts.
    outcome = agent.submit_result(agent.call("--status").handoff["tasks"][0])

    assert [task["role"] for task in outcome.handoff["tasks"]] == ["fixer"], outcome
    records = [json.loads(line) for line in attributes_file.read_text(encoding="utf-8").splitlines()]
    actual_attributes = {name: attributes for record in records for name, attributes in record.items()}
    assert actual_attributes.keys() == DOCUMENTED_ATTRIBUTES.keys() - {"agent", "outcome", "output"}
    assert find_missing_attributes(actual_attributes) == []
