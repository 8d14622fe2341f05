import json

import pytest

from camel_kit_checks.api import run_static_check
from camel_kit_core.bootstrap import create_context
from tests.benchmarks.real_camel import build_pom_text
from tests.support import run_cli, write_files
from tests.support.routes import ROUTE_PATH, build_route, summarize_violations, validate_route, write_project

KOTLIN_FILE = "src/main/kotlin/Routes.kt"
KOTLIN_ROUTE = "package demo\nclass Routes : RouteBuilder() {}"
GROOVY_FILE = "src/main/groovy/routes.groovy"
GROOVY_ROUTE = "from('timer:tick').to('log:a')"
VALID_ROUTE = build_route("to: log:out")
UNREAD_FILES = {
    KOTLIN_FILE: (KOTLIN_ROUTE, 2),
    GROOVY_FILE: (GROOVY_ROUTE, 1),
    "src/main/resources/wrapped.xml": ('<service>\n<route><from uri="timer:tick"/></route></service>', 2),
    "src/main/resources/utf16.yaml": (VALID_ROUTE.encode("utf-16"), 1),
    "src/main/resources/flow-style.yaml": ('[{"route": {"from": {"uri": "timer:t"}}}]', 1),
    "src/main/resources/kamelets/a.kamelet.yaml": ("apiVersion: camel.apache.org/v1\nkind: Kamelet\n", 1),
    "deploy/pipe.yaml": ("# a pipe\napiVersion: camel.apache.org/v1\nkind: Pipe\n", 2),
}


@pytest.mark.parametrize("name", UNREAD_FILES)
def test_validate_reports_unread_route_file_at_its_line(name, tmp_path):
    content, line = UNREAD_FILES[name]
    [violation] = validate_route(tmp_path, VALID_ROUTE, {name: content})
    assert (violation.rule, violation.severity, violation.file, violation.line) == (
        "unread-routes",
        "warning",
        tmp_path / name,
        line,
    )


def test_validate_ignores_sources_without_routes(tmp_path):
    files = {
        "src/main/java/demo/Rate.java": 'class Rate { Object rate = Money.from("12.50"); }',
        "src/main/resources/logback.xml": '<configuration><root level="INFO"/></configuration>',
        "deploy/policy.yaml": "apiVersion: networking.k8s.io/v1\nspec:\n  ingress:\n  - from:\n    - podSelector: {}\n",
        "src/test/kotlin/Routes.kt": KOTLIN_ROUTE,
    }
    assert validate_route(tmp_path, VALID_ROUTE, files) == []


def test_validate_fails_when_no_route_could_be_read(tmp_path):
    write_project(tmp_path, None, {GROOVY_FILE: GROOVY_ROUTE, KOTLIN_FILE: KOTLIN_ROUTE})
    result = run_cli("validate", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stdout.endswith("; 2 route files NOT checked\n")
    findings = json.loads(run_cli("validate", "--format", "json", cwd=tmp_path).stdout)["findings"]
    assert [finding["file"] for finding in findings] == [GROOVY_FILE, KOTLIN_FILE]


def test_validate_counts_unread_files_beside_yaml_routes(tmp_path):
    result = run_cli("validate", cwd=write_project(tmp_path, VALID_ROUTE, {KOTLIN_FILE: KOTLIN_ROUTE}))
    assert result.returncode == 0
    assert result.stdout.endswith("0 errors, 1 warning in 2 files; 1 route file NOT checked\n")


def test_validate_does_not_parse_named_kotlin_file_as_yaml(tmp_path):
    write_project(tmp_path, VALID_ROUTE, {KOTLIN_FILE: KOTLIN_ROUTE})
    result = run_cli("validate", KOTLIN_FILE, "--format", "json", cwd=tmp_path)
    assert result.returncode == 1
    assert [finding["rule"] for finding in json.loads(result.stdout)["findings"]] == ["unread-routes"]


def test_validate_reads_routes_behind_directory_link(tmp_path):
    project = tmp_path / "project"
    write_files(tmp_path, {"shared/b.camel.yaml": build_route("to: log:a?showAl=true", name="parcel-copy")})
    write_project(project, VALID_ROUTE)
    (project / "src/main/resources/linked").symlink_to(tmp_path / "shared")
    (project / "src/main/resources/cycle").symlink_to(project / "src/main")
    assert summarize_violations(validate_route(project, VALID_ROUTE)) == [("unknown-option", "error")]


def test_static_check_is_skipped_until_unread_routes_are_accepted(tmp_path):
    write_project(tmp_path, VALID_ROUTE, {KOTLIN_FILE: KOTLIN_ROUTE})
    assert run_static_check(tmp_path, create_context(tmp_path)).status == "INCOMPLETE"
    assert run_static_check(tmp_path, create_context(tmp_path), only=[ROUTE_PATH]).status == "PASS"
    write_files(tmp_path, {".camel-kit/config.properties": "rules.unread-routes.severity=off\n"})
    assert run_static_check(tmp_path, create_context(tmp_path)).status == "PASS"


def test_static_check_is_skipped_for_routes_in_modules(tmp_path):
    parent = build_pom_text("4.22.3", ("main", "yaml-dsl", "core")).replace(
        "</project>", "<modules><module>app</module></modules></project>"
    )
    write_project(tmp_path / "app", VALID_ROUTE)
    write_project(tmp_path, VALID_ROUTE, {"pom.xml": parent})
    evidence = run_static_check(tmp_path, create_context(tmp_path))
    assert (evidence.status, [finding.rule for finding in evidence.findings]) == ("INCOMPLETE", ["unread-routes"])
