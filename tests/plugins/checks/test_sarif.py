"""The fields of `validate --format sarif` that GitHub code scanning requires."""

import json

from tests.support import run_cli
from tests.support.routes import ROUTE_PATH, build_route, write_project

TYPO = "to: log:a?showAl=true"


def run_sarif(directory):
    [run] = json.loads(run_cli("validate", "--format", "sarif", cwd=directory).stdout)["runs"]
    return run


def get_fingerprints(directory, text):
    results = run_sarif(write_project(directory, text))["results"]
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]


def test_sarif_describes_rules_and_uses_repository_paths_from_a_subdirectory(tmp_path):
    (tmp_path / ".git").mkdir()
    run = run_sarif(write_project(tmp_path / "my module", build_route(TYPO)) / "src")
    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": f"my%20module/{ROUTE_PATH}"}
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert rules["unknown-option"]["fullDescription"] == {
        "text": "The endpoint has no such option. The application does not build, load or start."
    }
    assert all(f"rules.{name}.severity" in rule["help"]["text"] for name, rule in rules.items())


def test_sarif_fingerprints_are_distinct_and_stable_when_lines_move(tmp_path):
    fingerprints = get_fingerprints(tmp_path, build_route(TYPO, TYPO))
    assert len(set(fingerprints)) == 2
    assert get_fingerprints(tmp_path, build_route("log: a", TYPO, "log: b", TYPO)) == fingerprints
