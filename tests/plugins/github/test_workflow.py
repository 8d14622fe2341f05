import json
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.support import run_cli, write_files

CUSTOM_HOST_SETTINGS = (
    "github.ci.install=npm install --global 'a host: #1'\ngithub.ci.secrets=OPENAI_API_KEY, OTHER_KEY\n"
)
COMPILER_PLUGIN = """<plugin><artifactId>maven-compiler-plugin</artifactId>
<configuration><release>${jdk}</release></configuration></plugin>"""


def create_workflow(project, host, settings=""):
    write_files(project, {".camel-kit/config.properties": settings})
    result = run_cli("init", "--here", "--ai", host, "--ci", "github", cwd=project)
    assert result.returncode == 0, result.stderr
    return project / ".github" / "workflows" / "camel-kit.yml"


@pytest.mark.parametrize(("host", "settings"), [("claude", ""), ("bob2", ""), ("qwen", CUSTOM_HOST_SETTINGS)])
def test_workflow_passes_actionlint(tmp_path, host, settings):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not installed")
    linted = subprocess.run([actionlint, create_workflow(tmp_path, host, settings)], capture_output=True, check=False)
    assert (linted.returncode, linted.stdout) == (0, b"")


def test_workflow_has_minimal_permissions_and_no_event_text_in_commands(tmp_path):
    workflow = YAML(typ="safe").load(create_workflow(tmp_path, "qwen", CUSTOM_HOST_SETTINGS))
    job = workflow["jobs"]["ship"]
    assert workflow["permissions"] == {}
    assert job["permissions"] == {"actions": "read", "contents": "write", "issues": "write", "pull-requests": "write"}
    commands = [step["run"] for step in job["steps"] if "run" in step]
    assert "npm install --global 'a host: #1'" in commands
    assert not [command for command in commands if "${{" in command]
    assert [step["id"] for step in job["steps"] if "secrets." in json.dumps(step)] == ["ship"]


@pytest.mark.parametrize(
    ("pom_content", "expected"),
    [
        (None, "25"),
        ("<properties><maven.compiler.release>26</maven.compiler.release></properties>", "26"),
        ("<properties><java.version>17</java.version></properties>", "21"),
        (f"<properties><jdk>27</jdk></properties><build><plugins>{COMPILER_PLUGIN}</plugins></build>", "27"),
    ],
)
def test_workflow_sets_up_java_of_the_pom_and_current_python(tmp_path, pom_content, expected):
    write_files(tmp_path, {"pom.xml": f"<project>{pom_content}</project>"} if pom_content else {})
    for job in YAML(typ="safe").load(create_workflow(tmp_path, "claude"))["jobs"].values():
        options = {name: value for step in job["steps"] for name, value in step.get("with", {}).items()}
        assert options["java-version"] == expected
        assert sys.version.startswith(options["python-version"] + ".")


def test_workflow_restores_run_only_from_latest_artifact_of_same_repository(tmp_path, github, monkeypatch):
    steps = YAML(typ="safe").load(create_workflow(tmp_path, "claude"))["jobs"]["ship"]["steps"]
    [query] = [step["env"]["LATEST"] for step in steps if "LATEST" in step.get("env", {})]
    same_repository = {"head_branch": "main", "repository_id": 1, "head_repository_id": 1}
    uploads = [
        (same_repository, False),
        (same_repository, False),
        (same_repository, True),
        (same_repository | {"head_repository_id": 2}, False),
    ]
    github.artifacts = [
        {"id": n, "workflow_run": run, "expired": is_expired} for n, (run, is_expired) in enumerate(uploads, 1)
    ]
    monkeypatch.setenv("BRANCH", "main")
    command = ["gh", "api", "repos/acme/integrations/actions/artifacts", "--jq", query]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b"2"
