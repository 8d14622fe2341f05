"""Finding a project's main class, and the start command that the report names."""

import pytest

from camel_kit_project.commands import get_project_commands
from camel_kit_project.main_class import MainClass, find_main_class
from camel_kit_runtimes.main.runtime import CamelMainRuntime
from camel_kit_runtimes.spring_boot.runtime import SpringBootRuntime
from tests.support import write_files
from tests.support.existing_projects import copy_project

POM = """<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version>
<properties>{}</properties><build><plugins>{}</plugins></build></project>"""
MAIN_SOURCE = "import org.apache.camel.main.Main; class X { public static void main(String[] a) { new Main().run(); } }"
CLIENT_SOURCE = "class X { void main() { new DefaultCamelContext().start(); } }"
SPRING_MAIN = "org.apache.camel.spring.Main"


def format_plugin(artifact, configuration, *, in_execution=False):
    element = f"<configuration>{configuration}</configuration>"
    element = f"<executions><execution>{element}</execution></executions>" if in_execution else element
    return f"<plugin><artifactId>{artifact}</artifactId>{element}</plugin>"


def build_pom(*plugins, properties=""):
    return {"pom.xml": POM.format(properties, "".join(plugins))}


CAMEL_PLUGIN = build_pom(
    format_plugin("camel-maven-plugin", "<mainClass>${entry}</mainClass>"), properties="<entry>a.Entry</entry>"
)
JAR_PLUGIN = build_pom(
    format_plugin("exec-maven-plugin", "<mainClass>a.Generator</mainClass>", in_execution=True),
    format_plugin("maven-jar-plugin", "<archive><manifest><mainClass>a.Entry</mainClass></manifest></archive>"),
)
SOURCES = {"src/main/java/a/Entry.java": MAIN_SOURCE, "src/main/java/a/Client.java": CLIENT_SOURCE}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (CAMEL_PLUGIN, MainClass("a.Entry")),
        (JAR_PLUGIN, MainClass("a.Entry")),
        (build_pom(properties="<exec.mainClass>a.Client</exec.mainClass>") | SOURCES, MainClass("a.Client")),
        (build_pom() | SOURCES, MainClass("a.Entry")),
        (build_pom() | SOURCES | {"src/main/java/a/Second.java": MAIN_SOURCE}, None),
        (build_pom(properties="<exec.mainClass>org.apache.camel.main.Main</exec.mainClass>") | SOURCES, None),
        (build_pom(properties="<exec.mainClass>a; rm</exec.mainClass>"), None),
        ({"build.gradle": "// mainClass = 'a.Old'\napplication { mainClass = 'a.Entry' }"}, MainClass("a.Entry")),
        ({"build.gradle.kts": 'application {\n  mainClass.set("a.Entry")\n}'}, MainClass("a.Entry")),
        (build_pom() | {"src/main/resources/META-INF/spring/a.xml": "<camelContext/>"}, MainClass(SPRING_MAIN)),
        (
            build_pom(format_plugin("camel-maven-plugin", "<applicationContextUri>a.xml</applicationContextUri>")),
            MainClass(SPRING_MAIN, ("-ac", "a.xml")),
        ),
    ],
)
def test_find_main_class_prefers_build_file_to_sources(tmp_path, files, expected):
    assert find_main_class(write_files(tmp_path, files)) == expected


@pytest.mark.parametrize(
    ("project", "files", "runtime", "expected"),
    [
        ("main-java", {}, CamelMainRuntime, "mvn compile exec:java"),
        ("main-java", CAMEL_PLUGIN, CamelMainRuntime, "mvn compile camel:run"),
        ("main-java", JAR_PLUGIN, CamelMainRuntime, "mvn compile exec:java -Dexec.mainClass=a.Entry"),
        ("spring-xml", {}, SpringBootRuntime, "mvn spring-boot:run"),
        ("spring-xml", build_pom(), SpringBootRuntime, ""),
    ],
)
def test_start_command_uses_only_plugins_of_pom(tmp_path, project, files, runtime, expected):
    assert get_project_commands(copy_project(project, tmp_path, files), runtime()).start_command == expected
