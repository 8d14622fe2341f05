"""Discovery of a project's files, its configuration and placeholder defaults."""

import pytest

from camel_kit_routes.configuration import read_configuration_file
from camel_kit_routes.discovery import classify_project_files, find_route_files
from camel_kit_routes.placeholders import apply_environment_defaults
from tests.support import write_files


def test_find_route_files_returns_routes_of_each_dsl(tmp_path):
    routes = {
        "java/Routes.java": "class Routes extends RouteBuilder {}",
        "resources/camel/a.camel.yaml": "",
        "resources/camel/b.yaml": "- from: {uri: 'timer:a'}",
        "resources/camel/c.xml": '<route><from uri="timer:a"/></route>',
    }
    others = {"java/Bean.java": "class Bean {}", "resources/application.yaml": "camel: {}", "resources/log.xml": "<a/>"}
    write_files(tmp_path, routes | others)
    assert find_route_files(tmp_path) == [tmp_path / name for name in routes]


def test_classify_project_files_omits_generated_harness(tmp_path):
    write_files(tmp_path, {"pom.xml": "", "src/main/java/A.java": "", "test-harness/src/main/java/B.java": ""})
    assert classify_project_files(tmp_path).code == [tmp_path / "src/main/java/A.java"]


def test_read_configuration_file_keeps_last_value_of_repeated_key(tmp_path):
    write_files(tmp_path, {"application.properties": "a=1\n%dev.b=2\na=3\n"})
    properties, _ = read_configuration_file(tmp_path / "application.properties")
    assert [(entry.key, entry.value, entry.line, entry.profile) for entry in properties] == [
        ("a", "3", 3, ""),
        ("b", "2", 2, "dev"),
    ]


def test_read_configuration_file_reports_line_of_invalid_escape(tmp_path):
    write_files(tmp_path, {"application.properties": "a=1\nb=C:\\users\n"})
    properties, [problem] = read_configuration_file(tmp_path / "application.properties")
    assert (properties, problem.rule, problem.line) == ([], "unreadable-file", 2)
    assert str(tmp_path) not in problem.message


@pytest.mark.parametrize(
    ("text", "leading_only", "expected"),
    [
        ("{{env:URL:http://a}}/{{sys:path:b}}", False, "http://a/b"),
        ("{{env:URL:http://a}}/{{sys:path:b}}", True, "http://a/{{sys:path:b}}"),
        ("{{env:URL}}/{{path:b}}", False, "{{env:URL}}/{{path:b}}"),
    ],
)
def test_apply_environment_defaults_replaces_only_function_defaults(text, leading_only, expected):
    assert apply_environment_defaults(text, leading_only=leading_only) == expected
