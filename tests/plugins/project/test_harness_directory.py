"""The POM execution and the git attribute for the harness's directory."""

import pytest

from camel_kit_citrus.paths import HARNESS_SOURCE_ROOT
from camel_kit_core.errors import Refusal
from camel_kit_project.git_attributes import build_git_attributes
from camel_kit_syntax.xml_tree import parse_xml
from tests.support import write_files
from tests.support.applications import assert_only_insertions
from tests.support.designs import LEGACY_POM, PROJECT, format_design_text

GENERATED_LINE = b"test-harness/** linguist-generated"
JAR_PLUGIN = "<plugin><artifactId>maven-jar-plugin</artifactId></plugin>\n"
HELPER_PLUGIN = """\
<plugin>
  <groupId>org.codehaus.mojo</groupId><artifactId>build-helper-maven-plugin</artifactId><version>3.4.0</version>
  {}
</plugin>
"""
USER_EXECUTIONS = "<executions>\n<execution><id>user</id></execution>\n</executions>"


def read_helper_plugin(root):
    plugins = parse_xml((root / "pom.xml").read_bytes(), "pom.xml").find_all("build/plugins/plugin")
    (plugin,) = (plugin for plugin in plugins if plugin.get_text("artifactId") == "build-helper-maven-plugin")
    assert plugin.get_text("executions/execution/configuration/sources/source") == HARNESS_SOURCE_ROOT
    return plugin


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_new_pom_adds_harness_to_test_sources(build, tmp_path, runtime):
    build(format_design_text(project=f"{PROJECT}runtime: {runtime}\n"))
    assert read_helper_plugin(tmp_path).get_text("executions/execution/goals/goal") == "add-test-source"
    assert (tmp_path / ".gitattributes").read_bytes() == GENERATED_LINE + b"\n"


@pytest.mark.parametrize(
    ("build_xml", "version", "user_ids"),
    [
        (f"<plugins>\n{JAR_PLUGIN}</plugins>", "3.6.2", []),
        (f"<plugins>\n{JAR_PLUGIN}{HELPER_PLUGIN.format('<inherited>true</inherited>')}</plugins>", "3.4.0", []),
        (f"<plugins>\n{JAR_PLUGIN}{HELPER_PLUGIN.format(USER_EXECUTIONS)}</plugins>", "3.4.0", ["user"]),
        (f"<pluginManagement><plugins>\n{HELPER_PLUGIN.format('')}</plugins>\n</pluginManagement>", "", []),
    ],
    ids=["undeclared", "declared", "with executions", "managed"],
)
def test_user_pom_gets_harness_execution_once(build, tmp_path, build_xml, version, user_ids):
    original = LEGACY_POM.replace("</project>", f"<build>\n{build_xml}\n</build>\n</project>")
    write_files(tmp_path, {"pom.xml": original})
    for _ in range(2):
        build(format_design_text())
    plugin = read_helper_plugin(tmp_path)
    assert plugin.get_text("version") == version
    assert [element.text for element in plugin.find_all("executions/*/id")] == [*user_ids, "camel-kit-harness"]
    assert_only_insertions(original, (tmp_path / "pom.xml").read_text(encoding="utf-8"))


def test_generator_refuses_maven_module_at_harness_directory(build, tmp_path):
    write_files(tmp_path, {"test-harness/pom.xml": LEGACY_POM})
    with pytest.raises(Refusal, match="test-harness is a Maven project"):
        build(format_design_text())


@pytest.mark.parametrize(
    ("original", "added"),
    [
        (b"* text=auto\n", GENERATED_LINE + b"\n"),
        (b"# caf\xe9\r\n*.cmd eol=crlf", b"\r\n" + GENERATED_LINE + b"\r\n"),
        (b"# " + GENERATED_LINE + b"\n", GENERATED_LINE + b"\n"),
        (b"* text\n" + GENERATED_LINE, b""),
        (b"\xef\xbb\xbf/test-harness/** text -linguist-generated\n", b""),
    ],
)
def test_git_attributes_are_only_appended_to(tmp_path, original, added):
    write_files(tmp_path, {".gitattributes": original})
    assert build_git_attributes(tmp_path) == {".gitattributes": original + added}


def test_git_attributes_are_unchanged_when_utf_16(tmp_path):
    write_files(tmp_path, {".gitattributes": "* text\n".encode("utf-16")})
    assert build_git_attributes(tmp_path) == {}
