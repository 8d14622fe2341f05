"""`doctor` and `init` accept a project that the release initialized."""

import json

import pytest

from tests.compatibility.support import read_files, run_json_command
from tests.support import run_cli, write_files

SETTINGS_FILE = ".camel-kit/config.properties"
SHIP_SKILL = ".claude/skills/camel-ship/SKILL.md"


def get_file_diagnoses(project):
    """Return the `doctor` checks about files that `project` contains."""
    checks = run_json_command(project, "doctor")["checks"]
    return [check for check in checks if (project / check["subject"]).is_file() and check["status"] != "ok"]


def test_doctor_reports_only_outdated_files(copy_project):
    project = copy_project("init")

    diagnoses = get_file_diagnoses(project)

    assert diagnoses
    assert [check for check in diagnoses if check["status"] != "warning" or "out of date" not in check["detail"]] == []


def test_init_updates_generated_files_and_preserves_user_settings(copy_project):
    project = copy_project("init")
    settings, paths = (project / SETTINGS_FILE).read_bytes(), read_files(project).keys()

    result = run_cli("init", "--here", cwd=project)

    assert (result.returncode, result.stderr) == (0, "")
    assert get_file_diagnoses(project) == []
    assert read_files(project).keys() >= paths
    assert (project / SETTINGS_FILE).read_bytes() == settings
    assert "Bash(git status)" in json.loads((project / ".claude/settings.json").read_bytes())["permissions"]["allow"]


def test_init_preserves_an_edited_file(copy_project):
    project = write_files(copy_project("init"), {SHIP_SKILL: "Edited by the user.\n"})

    run_cli("init", "--here", cwd=project)

    assert (project / SHIP_SKILL).read_text(encoding="utf-8") == "Edited by the user.\n"
    assert [check["subject"] for check in get_file_diagnoses(project)] == [SHIP_SKILL]


@pytest.mark.jvm
def test_ship_reads_the_settings_file(copy_project):
    project = copy_project("init")

    result = run_cli("ship", "--text", "Copy each order.", "--backend", "claude-native", "--json", cwd=project)

    assert (result.returncode, result.stderr) == (0, "")
    settings = json.loads(result.stdout)["run"]["settings"]
    assert settings["agent.reviewer.model"] == {"value": "small", "origin": "project"}
