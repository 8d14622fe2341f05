"""Projects whose examples run in the JVM daemon on the output of one Maven build."""

import json
import re
import shutil
import uuid
from pathlib import Path

import pytest

from camel_kit_project.layout import PROPERTIES_FILE
from tests.support import run_cli, write_files
from tests.support.jvm import NEEDS_MAVEN, build_sample_design, get_route_path, replace_in_file, write_generated_project

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

HEAVY, LIMIT = "parcel-sort1/heavy", "parcel-sort1/on the limit"
COORDINATES = "<groupId>{group}</groupId><artifactId>company</artifactId><version>1</version>"
PARENT_POM = """<project><modelVersion>4.0.0</modelVersion>{coordinates}<packaging>pom</packaging>
<properties><word>heavy</word></properties>
<build>
  <resources><resource><directory>src/main/resources</directory><filtering>true</filtering></resource></resources>
  <plugins>{plugins}</plugins>
</build></project>"""
GENERATOR = """<plugin><groupId>org.codehaus.mojo</groupId><artifactId>templating-maven-plugin</artifactId>
<version>3.0.0</version><executions><execution><goals><goal>filter-sources</goal></goals></execution></executions>
</plugin>"""
TEMPLATE_PATH, BEAN_PATH = "src/main/java-templates/own/Limits.java", "src/main/java/own/Scale.java"
JAVA_FILES = {
    TEMPLATE_PATH: "package own; public class Limits { public static final int WEIGHT = 30; }",
    BEAN_PATH: "package own; public class Scale { public static int getLimit() { return Limits.WEIGHT; } }",
}


@pytest.fixture
def repository_group():
    """A unique group id, and its directory in the local repository."""
    group = f"camel-kit-test-{uuid.uuid4().hex}"
    directory = Path.home() / ".m2/repository" / group
    yield group, directory
    shutil.rmtree(directory, ignore_errors=True)


def add_parent(root, parent_path, group, relative_path, plugins=""):
    coordinates = COORDINATES.format(group=group)
    write_files(parent_path.parent, {parent_path.name: PARENT_POM.format(coordinates=coordinates, plugins=plugins)})
    parent = f"<parent>{coordinates}<relativePath>{relative_path}</relativePath></parent>"
    replace_in_file(root / "pom.xml", "</modelVersion>", f"</modelVersion>{parent}")
    replace_in_file(root / PROPERTIES_FILE, "label=heavy", "label=${word}")


def run_verify(root):
    """Return the ids of the examples that did not pass in the daemon, and whether Maven ran a prebuild."""
    result = run_cli("verify", "--json", "--verbose", "-pjvm.idle=1m", cwd=root, timeout=900)
    verdict = json.loads(result.stdout)
    assert "running the tests through Maven" not in result.stderr, result.stderr
    assert re.search("prebuild cache (hit|miss)", result.stderr), result.stdout + result.stderr
    assert {item["status"] for item in verdict["criteria"]} <= {"PASS", "FAIL"}, result.stdout
    return [
        item["id"] for item in verdict["criteria"] if item["status"] != "PASS"
    ], "prebuild cache miss" in result.stderr


def test_verify_detects_each_edit_with_repository_parent_generator_and_filter(tmp_path, repository_group):
    group, group_directory = repository_group
    parent_path, route_path = group_directory / "company/1/company-1.pom", tmp_path / get_route_path()
    write_generated_project(tmp_path, build_sample_design(), JAVA_FILES)
    add_parent(tmp_path, parent_path, group, "", GENERATOR)
    replace_in_file(route_path, ">= 30", ">= ${bean:type:own.Scale?method=getLimit}")
    assert run_verify(tmp_path) == ([], True)

    replace_in_file(route_path, ">= $", "> $")
    assert run_verify(tmp_path) == ([LIMIT], False)

    replace_in_file(route_path, "> $", ">= $")
    replace_in_file(tmp_path / BEAN_PATH, "WEIGHT", "WEIGHT + 1")
    assert run_verify(tmp_path) == ([LIMIT], False)

    replace_in_file(tmp_path / BEAN_PATH, "WEIGHT + 1", "WEIGHT")
    assert run_verify(tmp_path) == ([], False)

    replace_in_file(parent_path, "<word>heavy", "<word>wrong")
    assert run_verify(tmp_path) == ([HEAVY], True)

    replace_in_file(route_path, "{{label}}", "heavy")
    assert run_verify(tmp_path) == ([], False)

    replace_in_file(tmp_path / TEMPLATE_PATH, "30", "31")
    assert run_verify(tmp_path) == ([LIMIT], True)


def test_verify_detects_each_edit_on_quarkus_with_parent_on_disk(tmp_path):
    root = tmp_path / "app"
    write_generated_project(root, build_sample_design().replace("name: parcels", "name: parcels\nruntime: quarkus"))
    add_parent(root, tmp_path / "pom.xml", "com.acme", "../pom.xml")
    assert run_verify(root) == ([], True)

    replace_in_file(root / get_route_path(), ">= 30", "> 30")
    assert run_verify(root) == ([LIMIT], False)

    replace_in_file(tmp_path / "pom.xml", "<word>heavy", "<word>wrong")
    assert run_verify(root) == ([HEAVY, LIMIT], True)


def test_verify_detects_edit_of_filtered_resource_on_spring_boot_with_sibling_module(tmp_path):
    root = tmp_path / "app"
    write_generated_project(root, build_sample_design().replace("name: parcels", "name: parcels\nruntime: spring-boot"))
    spring_parent = re.search(r"(?s)<parent>.*</parent>", (root / "pom.xml").read_text())[0]
    replace_in_file(root / "pom.xml", spring_parent, "")
    add_parent(root, tmp_path / "pom.xml", "com.acme", "../pom.xml")
    replace_in_file(tmp_path / "pom.xml", "</modelVersion>", f"</modelVersion>{spring_parent}")
    replace_in_file(root / PROPERTIES_FILE, "${word}", "@word@")
    replace_in_file(
        tmp_path / "pom.xml", "<build>", "<modules><module>app</module><module>lib</module></modules><build>"
    )
    parent = f"<parent>{COORDINATES.format(group='com.acme')}</parent>"
    sibling_files = {
        "pom.xml": f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>lib</artifactId></project>",
        "src/main/java/lib/Unit.java": "package lib; public class Unit {}",
    }
    write_files(tmp_path / "lib", sibling_files)
    dependency = "<dependency><groupId>com.acme</groupId><artifactId>lib</artifactId><version>1</version></dependency>"
    replace_in_file(root / "pom.xml", "\n  <dependencies>", f"\n  <dependencies>{dependency}")
    assert run_verify(root) == ([], True)

    replace_in_file(root / PROPERTIES_FILE, "=@word@", "=not @word@")
    assert run_verify(root) == ([HEAVY], True)
