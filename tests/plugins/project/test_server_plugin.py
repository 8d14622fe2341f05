"""The POM's execution that lists the libraries of the server process."""

import pytest

from camel_kit_maven.pom import parse_pom
from camel_kit_project.pom.server_plugin import add_server_execution
from camel_kit_syntax.xml_tree import parse_xml
from camel_kit_verify.execution.pom_analysis import find_reason_for_maven

KAFKA, MAIL = "org.apache.kafka:kafka_2.13:4.4.0", "com.icegreen:greenmail:2.1.13"
PROFILE = "<profiles><profile><id>dev</id>{}</profile></profiles>"
DEFAULT_PROFILE = PROFILE.format("<activation><activeByDefault>true</activeByDefault></activation>")
OWN_ANTRUN = (
    "<build><plugins><plugin><artifactId>maven-antrun-plugin</artifactId><version>3.1.0</version>"
    "<executions><execution><id>own</id></execution></executions></plugin></plugins></build>"
)


def build_pom(elements=""):
    return f"<project>\n  <artifactId>shop</artifactId>\n  {elements}\n</project>\n".encode()


def add_execution(content, *dependencies):
    return add_server_execution(content, parse_pom(content), dependencies)


def list_texts(content, path):
    return [element.text for element in parse_xml(content, "pom.xml").find_all(path)]


def test_pom_is_unchanged_without_server_libraries():
    assert add_execution(build_pom()) == build_pom()


@pytest.mark.parametrize(
    ("elements", "section"),
    [
        ("", "profiles/profile/build"),
        (PROFILE.format(""), "profiles/profile/build"),
        (OWN_ANTRUN, "profiles/profile/build"),
        (DEFAULT_PROFILE, "build"),
        (DEFAULT_PROFILE + OWN_ANTRUN, "build"),
    ],
)
def test_later_runs_add_only_missing_libraries(elements, section):
    content = add_execution(build_pom(elements), KAFKA)
    assert add_execution(content, KAFKA) == content
    content = add_execution(content, KAFKA, MAIL)
    plugin_path = f"{section}/plugins/plugin"
    assert list_texts(content, f"{plugin_path}/artifactId") == ["maven-antrun-plugin"]
    assert list_texts(content, f"{plugin_path}/dependencies/*/artifactId") == ["kafka_2.13", "greenmail"]
    assert list_texts(content, f"{plugin_path}/executions/*/id").count("camel-kit-servers") == 1
    assert not parse_pom(content).dependencies


def test_default_profile_is_not_deactivated_by_another_profile():
    assert list_texts(add_execution(build_pom(DEFAULT_PROFILE), KAFKA), "profiles/profile/id") == ["dev"]


def test_own_plugin_version_is_not_overridden():
    assert not list_texts(add_execution(build_pom(OWN_ANTRUN), KAFKA), "profiles/profile/build/plugins/plugin/version")


@pytest.mark.parametrize(("elements", "needs_maven"), [("", False), (DEFAULT_PROFILE, False), (OWN_ANTRUN, True)])
def test_execution_alone_keeps_the_tests_in_the_daemon(tmp_path, elements, needs_maven):
    (tmp_path / "pom.xml").write_bytes(add_execution(build_pom(elements), KAFKA))
    assert bool(find_reason_for_maven(tmp_path)) == needs_maven
