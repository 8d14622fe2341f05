"""The tutorial's trait is built, installed and used as a third party's would be."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from camel_kit_core.testing import ScriptedAgent
from tests.support import EXAMPLES, REPOSITORY, run_cli
from tests.support.hosts import ALERTS_ROUTE, write_alerts_design_without_steps

PACKAGE = EXAMPLES / "camel-kit-acme"


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    source = shutil.copytree(PACKAGE, tmp_path_factory.mktemp("source") / PACKAGE.name)
    site = tmp_path_factory.mktemp("site")
    uv = shutil.which("uv")
    install = [uv, "pip", "install", "--python", sys.executable] if uv else [sys.executable, "-m", "pip", "install"]
    subprocess.run([*install, "--quiet", "--no-deps", "--target", site, source], check=True)
    return {"PYTHONPATH": str(site)}


def test_tutorial_shows_whole_trait_in_under_60_lines():
    page = (REPOSITORY / "docs/plugins.md").read_text(encoding="utf-8")
    module = (PACKAGE / "camel_kit_acme.py").read_text(encoding="utf-8")

    assert module.count("\n") < 60
    for name in ("camel_kit_acme.py", "pyproject.toml", "test_acme.py"):
        assert (PACKAGE / name).read_text(encoding="utf-8") in page


def test_tutorial_trait_passes_conformance_suite(env, tmp_path):
    shutil.copy(PACKAGE / "test_acme.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stdout


def test_init_installs_tutorial_host(env, tmp_path):
    assert "Acme Agent" in run_cli("init", "--here", "--ai", "acme", cwd=tmp_path, env=env).stdout
    assert json.loads((tmp_path / ".acme/settings.json").read_text())["allow"] == ["shell(camel-kit *)"]


@pytest.mark.jvm
@pytest.mark.extended
def test_tutorial_trait_completes_run(env, tmp_path):
    agent = ScriptedAgent(tmp_path, "acme-native", write_alerts_design_without_steps(tmp_path), env=env)

    paused = agent.ship("design.md", "--ask", "smart")
    assert paused.handoff["question"]["call"]["tool"] == "choose", paused
    outcome = agent.resume("--answer", "approve")

    assert outcome.status == "COMPLETED", outcome
    assert [(task["role"], task["call"]["tool"]) for task in agent.tasks] == [
        ("implementer", "delegate"),
        ("reviewer", "delegate"),
    ]
    assert (tmp_path / ALERTS_ROUTE).is_file()
