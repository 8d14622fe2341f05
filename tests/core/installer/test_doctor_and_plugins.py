import json

import pytest

from tests.support import run_cli, write_files
from tests.support.hosts import invoke_cli, run_init

BROKEN_PLUGIN_FILES = {
    "faulty-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: faulty\nVersion: 1.0\n",
    "faulty-1.0.dist-info/entry_points.txt": "[camel_kit]\nabsent = absent\nlate = late\nfailing = failing\n",
    "late.py": "from camel_kit_core import hookimpl\n@hookimpl\ndef register_hosts():\n    raise OSError('no hosts')\n",
    "failing.py": "from camel_kit_core import hookimpl\n@hookimpl\ndef diagnose():\n    raise OSError('no verdict')\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "project").mkdir()
    run_init(tmp_path / "project", "pi")
    return tmp_path / "project"


def parse_diagnoses(stdout):
    return {check["subject"]: (check["status"], check["detail"]) for check in json.loads(stdout)["checks"]}


def test_doctor_finds_host_without_starting_it(project, tmp_path):
    assert parse_diagnoses(invoke_cli(project, "doctor", "--json").stdout)["Pi"] == (
        "warning",
        "`pi` is not on the PATH",
    )
    program = write_files(tmp_path, {"bin/pi": f"#!/bin/sh\n: > {tmp_path}/started\n"}) / "bin/pi"
    program.chmod(0o755)

    diagnoses = parse_diagnoses(invoke_cli(project, "doctor", "--json").stdout)

    assert diagnoses["Pi"] == ("ok", str(program))
    assert diagnoses["Generated files"][0] == "ok"
    assert not (tmp_path / "started").exists()


def test_doctor_reports_each_kind_of_drift(project):
    (project / ".pi/prompts/camel-plan.md").unlink()
    write_files(project, {".pi/prompts/camel-ship.md": "mine", ".pi/mcp.json": "{}"})

    result = invoke_cli(project, "doctor")

    assert result.exit_code == 1
    assert "error   .pi/prompts/camel-plan.md: missing" in result.stdout
    assert "warning .pi/prompts/camel-ship.md: edited" in result.stdout
    assert "warning .pi/mcp.json: out of date" in result.stdout


def test_doctor_reports_invalid_files(project):
    write_files(project, {".pi/mcp.json": "{", ".camel-kit/config.properties": "hosts=pi,gone\nworkers.parallel=0\n"})

    diagnoses = parse_diagnoses(invoke_cli(project, "doctor", "--json").stdout)

    assert {diagnoses[subject][0] for subject in ("Generated files", "Settings", "gone")} == {"error"}
    assert "config.properties:2" in diagnoses["Settings"][1]


def test_doctor_and_plugins_report_broken_plugins(project, tmp_path):
    env = {"PYTHONPATH": str(write_files(tmp_path / "site", BROKEN_PLUGIN_FILES))}

    listed = json.loads(run_cli("plugins", "--json", cwd=project, env=env).stdout)
    diagnoses = parse_diagnoses(run_cli("doctor", "--json", cwd=project, env=env).stdout)

    assert listed["broken"] == [
        {"name": "absent", "error": "No module named 'absent'"},
        {"name": "late", "error": "no hosts"},
    ]
    assert {"name": "failing", "package": "faulty 1.0", "hooks": ["diagnose"]} in listed["plugins"]
    assert {diagnoses[f"Plugin {name}"][0] for name in ("absent", "late", "failing")} == {"error"}
    assert diagnoses["Generated files"][0] == "ok"


def test_plugins_lists_hooks_of_each_plugin(tmp_path):
    lines = {line.split()[0]: line for line in invoke_cli(tmp_path, "plugins").stdout.splitlines()}

    assert "isolate" in lines["claude"]
    assert "isolate" not in lines["qwen"]
