"""The Surefire execution that runs the fault scenarios."""

import pytest

from camel_kit_project.pom.resilience_plugin import add_resilience_execution
from camel_kit_syntax.xml_tree import parse_xml

SUREFIRE = "<plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.1.0</version></plugin></plugins>"


@pytest.mark.parametrize(
    ("build", "expected_path", "expected_version"),
    [
        (SUREFIRE, "build/plugins/plugin", "3.1.0"),
        (f"<pluginManagement>{SUREFIRE}</pluginManagement>", "build/pluginManagement/plugins/plugin", "3.1.0"),
        ("", "build/pluginManagement/plugins/plugin", ""),
    ],
)
def test_execution_is_added_once_with_no_goal_and_keeps_surefire_version(build, expected_path, expected_version):
    content = add_resilience_execution(f"<project><build>{build}</build></project>".encode())
    [plugin] = parse_xml(content, "pom.xml").find_all(expected_path)
    assert plugin.get_text("version") == expected_version
    assert [element.tag for element in plugin.find_all("executions/execution/*")] == ["id", "configuration"]
    assert add_resilience_execution(content) == content
