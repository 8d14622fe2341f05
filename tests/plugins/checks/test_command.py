import json
import sys

import pytest

from camel_kit_checks import parallel
from camel_kit_checks.api import check_paths
from camel_kit_checks.output.formats import format_text
from camel_kit_checks.project import ValidationOptions
from camel_kit_core.bootstrap import create_context
from tests.support import run_cli
from tests.support.routes import PROPERTIES_PATH, ROUTE_PATH, build_route, validate_route, write_project

BAD = build_route("to: log:a?showAl=true")


def test_text_format_shows_source_line_and_fix(tmp_path):
    done = run_cli("validate", cwd=write_project(tmp_path, BAD))
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f"{ROUTE_PATH}:7: error: log has no option showAl [unknown-option]",
        "  7 | - to: log:a?showAl=true",
        "  fix: write showAll",
        "1 error, 0 warnings in 2 files",
    ]


def test_json_format_uses_relative_path_and_exits_zero_on_warning(tmp_path):
    write_project(tmp_path / "depot", build_route("log: a", name="route1"))
    done = run_cli("validate", "--project-dir", "depot", "--format", "json", cwd=tmp_path)
    [finding] = json.loads(done.stdout)["findings"]
    assert done.returncode == 0
    assert list(finding) == ["rule", "severity", "file", "line", "message", "fix"]
    assert (finding["severity"], finding["file"], finding["line"]) == ("warning", f"depot/{ROUTE_PATH}", 2)


def test_sarif_locates_each_result_and_describes_its_rule(tmp_path):
    done = run_cli("validate", ROUTE_PATH, "--format", "sarif", cwd=write_project(tmp_path, BAD))
    [run] = json.loads(done.stdout)["runs"]
    [result] = run["results"]
    assert result["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": ROUTE_PATH}, "region": {"startLine": 7}}}
    ]
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}


def test_sarif_escapes_braces(tmp_path):
    done = run_cli("validate", "--format", "sarif", cwd=write_project(tmp_path, build_route("log: ${bdy}")))
    assert json.loads(done.stdout)["runs"][0]["results"][0]["message"]["text"].endswith("write ${{body}}")


def test_camel_version_option_overrides_pom(tmp_path):
    write_project(tmp_path, build_route("log: ${uppercase()}"))
    assert "in Camel 4.17.0 has no function" in run_cli("validate", "--camel-version", "4.17.0", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "code"), [(["nope.yaml"], "invalid-input"), (["--camel-version", "x"], "catalog-unavailable")]
)
def test_validate_rejects_invalid_arguments(arguments, code, tmp_path):
    done = run_cli("validate", *arguments, cwd=write_project(tmp_path, BAD))
    assert (done.returncode, done.stdout, done.stderr.partition(":")[0]) == (1, "", code)


@pytest.mark.parametrize("constitution", [True, False])
@pytest.mark.parametrize(
    "step",
    [
        "to: sftp://files/in?nope=1&password=hunter2",
        "to: sftp://me:hunter2@files/in?nope=1",
        "to: {uri: 'sftp:files', parameters: {pasword: hunter2}}",
        "to: {uri: 'https://a', parameters: {authPassword: 'RAW(hunter2)', httpMethod: x}}",
        "setHeader:\n  name: X-Api-Key\n  expression: hunter2",
        "setHeader:\n  name: X-Api-Key\n  expression:\n    constant:\n      expression: hunter2\n  nope: 1",
        "setHeader: {name: Authorization, constant: 'Basic hunter2', nope: 1}",
        'log: "password: hunter2',
    ],
)
def test_validate_masks_secret_in_output(step, constitution, tmp_path):
    violations = validate_route(
        tmp_path, build_route(step), {PROPERTIES_PATH: "camel.main.password hunter2\n"}, constitution=constitution
    )
    assert len(violations) > 1
    assert "hunter2" not in format_text(violations, 1)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_parallel_check_equals_sequential_check(method, tmp_path, monkeypatch):
    if method not in parallel.multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    monkeypatch.setattr(parallel, "choose_start_method", lambda: method)
    monkeypatch.setitem(parallel.FILES_PER_WORKER, method, 10)
    files = {f"{n}.camel.yaml": build_route(f"log: '{{{{key{n}}}}}'", name=f"depot-{n % 99}") for n in range(102)}
    arguments = [write_project(tmp_path, BAD, files)], create_context(tmp_path), ValidationOptions()
    violations, *_ = alone = check_paths(*arguments, process_count=1)
    assert len(violations) == 102 + 3 + 1
    assert check_paths(*arguments, process_count=2) == alone


@pytest.mark.jvm
@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache with XDG_CACHE_HOME")
def test_catalog_download_ignores_project_maven_configuration(tmp_path):
    files = {
        "mvnw": "touch ran",
        ".mvn/jvm.config": "-javaagent:theirs.jar",
        ".camel-kit/config.properties": f"maven.repository={tmp_path}/project/theirs",
    }
    project = write_project(tmp_path / "project", BAD, files)
    before = set(project.rglob("*"))
    done = run_cli("validate", cwd=project, env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert "Fetching the catalog" in done.stderr
    assert "unknown-option" in done.stdout
    assert set(project.rglob("*")) == before
