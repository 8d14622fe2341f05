"""Which builds need Maven, and where the harness is compiled."""

import pytest

from camel_kit_citrus.paths import HARNESS_SOURCE_ROOT
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_verify.execution.pom_analysis import (
    find_reason_against_harness_build,
    find_reason_for_maven,
    has_harness_source_root,
)
from tests.support import write_files
from tests.support.existing_projects import copy_project

CHILD_POM = "<project><parent><artifactId>all</artifactId></parent></project>"
EMPTY_EXECUTION = "<executions><execution/></executions>"
EARLY_EXECUTION = "<executions><execution><phase>generate-sources</phase></execution></executions>"


def format_plugin(artifact_id, content):
    return f"<plugins><plugin><artifactId>{artifact_id}</artifactId>{content}</plugin></plugins>"


def format_compiler_argument(argument):
    configuration = f"<configuration><compilerArgs><arg>{argument}</arg></compilerArgs></configuration>"
    return format_plugin("maven-compiler-plugin", configuration)


def format_system_property(name):
    variables = f"<systemPropertyVariables><{name}>value</{name}></systemPropertyVariables>"
    return format_plugin("maven-surefire-plugin", f"<configuration>{variables}</configuration>")


def format_build_helper(*source_roots):
    executions = "".join(
        "<execution><goals><goal>add-test-source</goal></goals>"
        f"<configuration><sources><source>{source_root}</source></sources></configuration></execution>"
        for source_root in source_roots
    )
    return format_plugin("build-helper-maven-plugin", f"<executions>{executions}</executions>")


def write_child_project(directory, parent_build):
    parent_pom = f"<project><artifactId>all</artifactId><build>{parent_build}</build></project>"
    return write_files(directory, {"pom.xml": parent_pom, "app/pom.xml": CHILD_POM}) / "app"


@pytest.mark.parametrize(
    "build",
    [
        format_plugin("maven-compiler-plugin", "<configuration><release>17</release></configuration>"),
        format_plugin("spring-boot-maven-plugin", EMPTY_EXECUTION),
        format_build_helper(HARNESS_SOURCE_ROOT),
        format_plugin("quarkus-maven-plugin", EMPTY_EXECUTION),
        format_compiler_argument("-Xlint:unchecked"),
        format_system_property("java.util.logging.manager"),
    ],
)
def test_find_reason_for_maven_accepts_plain_build(tmp_path, build):
    assert find_reason_for_maven(write_child_project(tmp_path, build)) == ""


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (
            format_plugin("maven-compiler-plugin", "<configuration><annotationProcessorPaths/></configuration>"),
            "compiler",
        ),
        (format_plugin("maven-surefire-plugin", "<configuration><argLine>-Da=b</argLine></configuration>"), "surefire"),
        (format_compiler_argument("--enable-preview"), "compiler"),
        (format_system_property("quarkus.profile"), "surefire"),
        (format_plugin("cxf-codegen-plugin", EMPTY_EXECUTION), "cxf-codegen"),
        (format_plugin("exec-maven-plugin", EARLY_EXECUTION), "exec-maven"),
        (format_build_helper(HARNESS_SOURCE_ROOT, "src/it/java"), "build-helper"),
        ("<resources><resource><filtering>true</filtering></resource></resources>", "<resources>"),
    ],
)
def test_find_reason_for_maven_names_custom_build_step(tmp_path, build, expected):
    assert expected in find_reason_for_maven(write_child_project(tmp_path, build))


@pytest.mark.parametrize(
    ("parent", "value", "needs_maven"),
    [
        ("spring-boot-starter-parent", "me@example.org", False),
        ("spring-boot-starter-parent", "@project.version@", True),
        ("company-parent", "", True),
    ],
)
def test_find_reason_for_maven_checks_remote_parent(tmp_path, parent, value, needs_maven):
    pom = f"<project><parent><artifactId>{parent}</artifactId><relativePath/></parent></project>"
    write_files(tmp_path, {"pom.xml": pom, "src/main/resources/application.properties": f"a={value}"})
    assert bool(find_reason_for_maven(tmp_path)) is needs_maven


@pytest.mark.parametrize(
    ("test_source", "expected"),
    [
        ("import io.quarkus.test.junit.QuarkusTest; import jakarta.inject.Inject;", ""),
        ("import io.quarkus.test.Mock;", "src/test/java/Sample.java may define a bean"),
    ],
)
def test_find_reason_against_harness_build_detects_test_beans(tmp_path, test_source, expected):
    root = copy_project("quarkus-java", tmp_path, {"src/test/java/Sample.java": test_source})
    assert find_reason_against_harness_build(root, read_snapshot(root)) == expected


def test_find_reason_against_harness_build_accepts_parent_on_disk(tmp_path):
    assert find_reason_against_harness_build(write_child_project(tmp_path, ""), {}) == ""


@pytest.mark.parametrize(("source_roots", "expected"), [(["src/it/java"], False), (["a", HARNESS_SOURCE_ROOT], True)])
def test_has_harness_source_root_requires_harness_execution(tmp_path, source_roots, expected):
    assert has_harness_source_root(write_child_project(tmp_path, format_build_helper(*source_roots))) is expected
