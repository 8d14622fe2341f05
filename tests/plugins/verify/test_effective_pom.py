"""Which effective POMs the JVM daemon supports, and which edits need Maven."""

import pytest

from camel_kit_syntax.xml_tree import parse_xml
from camel_kit_verify.execution.effective_pom import (
    UnsupportedBuildError,
    has_default_delimiters,
    is_filtered_resource,
    list_generator_inputs,
    read_compiler_options,
    require_supported_build,
)

RELEASE = "<maven.compiler.release>21</maven.compiler.release>"


def format_plugin(artifact_id, options="", goal="generate", phase="", version="1"):
    execution = f"<phase>{phase}</phase><goals><goal>{goal}</goal></goals><configuration>{options}</configuration>"
    return (
        f"<plugin><artifactId>{artifact_id}</artifactId><version>{version}</version>"
        f"<executions><execution>{execution}</execution></executions></plugin>"
    )


def parse_project(plugins="", properties="", resource="", test_resource=""):
    text = f"""<project><properties>{properties}</properties><build><outputDirectory>target/classes</outputDirectory>
    <resources><resource><directory>src/main/resources</directory>{resource}</resource></resources>
    <testResources><testResource><directory>src/test/resources</directory>{test_resource}</testResource></testResources>
    <plugins>{plugins}</plugins></build></project>"""
    return parse_xml(text.encode(), "pom.xml")


@pytest.mark.parametrize(
    "plugin",
    [
        format_plugin("jaxb2-maven-plugin", goal="xjc"),
        format_plugin("unknown-maven-plugin", phase="package"),
        format_plugin("maven-antrun-plugin", '<target><copy file="a" todir="target/b"/></target>', "run", "validate"),
    ],
)
def test_require_supported_build_accepts_plugin(tmp_path, plugin):
    assert require_supported_build(parse_project(plugin), tmp_path) is None


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"properties": "<argLine>-javaagent:a.jar</argLine>"}, "argLine"),
        ({"test_resource": "<filtering>true</filtering>"}, "testResources"),
        ({"plugins": format_plugin("unknown-maven-plugin")}, "unknown"),
        ({"plugins": format_plugin("exec-maven-plugin", phase="compile")}, "exec"),
        ({"plugins": format_plugin("maven-surefire-plugin", "<argLine>-Da=b</argLine>")}, "surefire"),
        ({"plugins": format_plugin("maven-antrun-plugin", "<target><exec/></target>", phase="validate")}, "antrun"),
        ({"plugins": format_plugin("jaxb2-maven-plugin", goal="testXjc")}, "jaxb2"),
        ({"plugins": format_plugin("avro-maven-plugin", version="2-SNAPSHOT")}, "avro"),
        (
            {"plugins": format_plugin("maven-dependency-plugin", "<artifact>a:b:1-SNAPSHOT:zip</artifact>")},
            "dependency",
        ),
    ],
)
def test_require_supported_build_names_unsupported_part(tmp_path, parts, expected):
    with pytest.raises(UnsupportedBuildError, match=expected):
        require_supported_build(parse_project(**parts), tmp_path)


@pytest.mark.parametrize(("artifact_id", "is_input"), [("maven-resources-plugin", True), ("avro-maven-plugin", False)])
def test_list_generator_inputs_has_directory_only_if_generator_may_read_routes(tmp_path, artifact_id, is_input):
    project = parse_project(format_plugin(artifact_id, "<directory>src/main/resources</directory>"))
    assert (tmp_path / "src/main/resources" in list_generator_inputs(project, tmp_path, tmp_path)) is is_input


@pytest.mark.parametrize("location", ["https://example.com/api.yaml", __file__])
def test_list_generator_inputs_rejects_external_input(tmp_path, location):
    project = parse_project(format_plugin("openapi-generator-maven-plugin", f"<inputSpec>{location}</inputSpec>"))
    with pytest.raises(UnsupportedBuildError, match="outside the project"):
        list_generator_inputs(project, tmp_path, tmp_path)


def test_is_filtered_resource_applies_includes():
    project = parse_project(resource="<filtering>true</filtering><includes><include>**/app*.yml</include></includes>")
    assert is_filtered_resource(project, "application.yml")
    assert not is_filtered_resource(project, "routes/a.camel.yaml")


@pytest.mark.parametrize(("delimiter", "expected"), [("@", True), ("#", False)])
def test_has_default_delimiters_reads_resources_plugin(delimiter, expected):
    plugin = format_plugin("maven-resources-plugin", f"<delimiters><delimiter>{delimiter}</delimiter></delimiters>")
    assert has_default_delimiters(parse_project(plugin)) is expected


@pytest.mark.parametrize(
    ("options", "other_plugin", "expected"),
    [
        ("", "", (["--release", "21"], "UTF-8")),
        ("<release>17</release><parameters>true</parameters>", "", (["--release", "17", "-parameters"], "UTF-8")),
        ("<annotationProcessorPaths/>", "", None),
        ("<compilerArgs><arg>-Werror</arg></compilerArgs>", "", None),
        ("", format_plugin("aspectj-maven-plugin"), None),
    ],
)
def test_read_compiler_options_returns_only_reproducible_options(options, other_plugin, expected):
    plugins = format_plugin("maven-compiler-plugin", options, "compile") + other_plugin
    assert read_compiler_options(parse_project(plugins, RELEASE)) == expected
