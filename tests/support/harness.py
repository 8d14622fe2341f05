"""Runs designs through the Java harness on real Camel, in one shared JVM."""

import json
import os
import subprocess
from itertools import count
from pathlib import Path
from textwrap import dedent

import javaproperties
from attrs import frozen

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget, get_pinned_coordinates, get_tested_releases
from camel_kit_citrus import generator
from camel_kit_citrus.harness_result import HarnessResult, parse_harness_result
from camel_kit_citrus.paths import HARNESS_SOURCE_ROOT
from camel_kit_citrus.results import evaluate_example_result
from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_design.model import BEANS_FILE
from camel_kit_jvm.server_libraries import prepare_server_directory
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.runner import run_maven
from camel_kit_maven.tools import find_java
from camel_kit_project.route_builder import format_designed_route
from tests.support import write_files

CAMEL_ARTIFACTS = "main core yaml-dsl kafka http jackson sql jdbc jms ftp mail netty-http spring"
LIBRARIES = (
    "h2 HikariCP postgresql artemis-jakarta-client activemq-client"
    " citrus-base citrus-yaml minimal-json junit-jupiter slf4j-simple"
)
MYSQL_DRIVERS = ("com.mysql:mysql-connector-j:8.4.0", "org.mariadb.jdbc:mariadb-java-client:4.0.0")
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>example</groupId><artifactId>harness-tests</artifactId><version>1</version>
<dependencyManagement><dependencies>{}</dependencies></dependencyManagement><dependencies>{}</dependencies></project>"""
DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"

# Each input line has tab-separated fields: a project, a test or scenario (empty to only start), and system properties.
DRIVER = """
import java.io.*; import java.net.*; import java.nio.file.*; import java.util.*;
public class Driver {
    public static void main(String[] arguments) throws Exception {
        PrintStream responses = new PrintStream(System.out, true, "UTF-8");
        System.setOut(System.err);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = lines.readLine()) != null; ) {
            String[] fields = line.split("\\t", -1);
            Properties saved = (Properties) System.getProperties().clone();
            System.setProperty("camelkit.project", fields[0]);
            for (int i = 2; i < fields.length; i++) {
                System.setProperty(fields[i].split("=", 2)[0], fields[i].split("=", 2)[1]);
            }
            URL[] directories = {Path.of(fields[0], "src/test/resources").toUri().toURL(),
                             Path.of(fields[0], "src/main/resources").toUri().toURL()};
            ClassLoader loader = new URLClassLoader(directories, Driver.class.getClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            responses.println(fields[1].isEmpty() ? camelkit.Harness.start("")
                    : fields[1].contains("#") ? camelkit.Harness.runScenario(fields[1])
                    : fields[1].endsWith(".json") ? camelkit.Harness.runProcessScenarios(fields[1])
                    : camelkit.Harness.run(fields[1]));
            System.setProperties(saved);
        }
        System.exit(0);
    }
}
"""


@frozen
class ExampleResult:
    criterion: object
    findings: list
    result: HarnessResult

    @property
    def status(self):
        return self.criterion.status

    def __str__(self):
        return "\n".join(map(str, self.findings)) or f"{self.status}: {self.criterion.actual}"


class HarnessFixture:
    """A JVM with Camel `version` and the default libraries, plus the coordinates `extra`, minus those in `without`."""

    def __init__(self, directory, version="4.22.3", extra=(), without=()):
        self.directory = directory
        self.project_numbers = count()
        self.server_directories = {}
        self.context = create_context(directory)
        self.fixtures = generator.load_fixtures(self.context)
        self.catalog = open_catalog(CamelTarget("main", version), self.context)
        camel = [f"org.apache.camel:camel-{name}:{version}" for name in CAMEL_ARTIFACTS.split()]
        available = [*camel, *map(get_pinned_coordinates, LIBRARIES.split()), *MYSQL_DRIVERS, *extra]
        coordinates = [name for name in available if name.split(":")[1].removeprefix("camel-") not in without]
        netty_bom = f"io.netty:netty-bom:{get_tested_releases('main')[version]['netty']}"
        boms = [] if "netty-http" in without else [netty_bom]
        self.class_path = self._compile_harness(resolve_class_path(directory, coordinates, self.context, boms))
        options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto", "-Dcamelkit.containers=false"]
        with (directory / "jvm.log").open("w") as log:
            self.jvm = subprocess.Popen(
                [find_java(), *options, f"-Djava.io.tmpdir={directory}", "-cp", self.class_path, "Driver"],
                cwd=directory,
                env=os.environ | {"PARTNER_TOKEN": "the real secret"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    def _compile_harness(self, jars):
        harness = Path(generator.__file__).with_name("harness").glob("src/main/**/*.java")
        sources = [source for source in harness if source.stem != "ContainerLauncher" or "testcontainers" in jars]
        sources += [source for fixture in self.fixtures for source in fixture.java_sources]
        write_files(self.directory, {"Driver.java": DRIVER})
        javac = [find_java().with_name("javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8"]
        subprocess.run([*javac, "-d", "classes", "-cp", jars, "Driver.java", *sources], cwd=self.directory, check=True)
        return f"{self.directory / 'classes'}{os.pathsep}{jars}"

    def close(self):
        self.jvm.communicate(timeout=60)

    def write_project(self, text, *, change=None, files=None, disabled=()):
        """Return the design of `text` and its project. `change` injects a fault: an (old, new) text of the routes."""
        design = parse_design(text)
        routes = {flow.route_file: format_designed_route(design, flow) for flow in design.flows.values() if flow.steps}
        routes |= files or {}
        if change:
            assert any(change[0] in str(route) for route in routes.values()), routes
            routes = {path: route.replace(*change) for path, route in routes.items()}
        if design.beans:
            routes[BEANS_FILE] = json.dumps([{"beans": design.beans}])
        properties = {"src/main/resources/application.properties": javaproperties.dumps(design.properties)}
        tests = generator.generate_test_files(design, self.catalog, fixtures=self.fixtures, disabled=disabled)
        tests = {path: content for path, content in tests.items() if not path.startswith(HARNESS_SOURCE_ROOT)}
        root = write_files(self.directory / f"project{next(self.project_numbers)}", routes | properties | tests)
        server_dependencies = generator.list_server_dependencies(design, fixtures=self.fixtures)
        self.server_directories[root] = prepare_server_directory(server_dependencies, self.context)
        return design, root

    def call_harness(self, root, test="", settings=()):
        return parse_harness_result(self.send_request(root, test, settings))

    def send_request(self, root, test, settings):
        """Return the driver's JSON response."""
        settings = [f"servers.directory={self.server_directories[root]}", *settings]
        self.jvm.stdin.write("\t".join([str(root), test, *(f"camelkit.{setting}" for setting in settings)]) + "\n")
        self.jvm.stdin.flush()
        return json.loads(self.jvm.stdout.readline())

    def run_examples(self, text, *, settings=(), only="", **options):
        """Return the result of each example of the design `text` whose name contains `only`, by name."""
        design, root = self.write_project(text, **options)
        results = {}
        for flow in design.flows.values():
            for example in (example for example in flow.examples if only in example.name):
                result = self.call_harness(root, generator.get_test_path(flow.id, example), settings)
                results[example.name] = ExampleResult(*evaluate_example_result(design, example, result), result)
        return results

    def get_failures(self, text, **options):
        """Return the message of each example of the design `text` that does not pass, by name."""
        results = self.run_examples(text, **options)
        assert results
        return {name: str(result) for name, result in results.items() if result.status != "PASS"}

    def get_failure_message(self, text, before, after, **options):
        """Replace `before` with `after` in the routes, assert that an example fails, and return the messages."""
        results = self.run_examples(text, change=(before, after), **options).values()
        assert "FAIL" in {result.status for result in results}
        return "\n".join(str(result) for result in results if result.status == "FAIL")


def build_design_text(*flows, project=""):
    """Return a design. Each of `flows` is a block's text without a description; a single one needs no id."""
    blocks = [f"```yaml project\nname: trial\n{dedent(project)}\n```"]
    for flow in map(dedent, flows):
        id_line = "" if flow.lstrip().startswith("id:") else "id: trial-run\n"
        blocks.append(f"```yaml flow\n{id_line}description: Try something out\n{flow}\n```")
    return "\n\n".join(blocks)


def resolve_class_path(directory, coordinates, context, boms=()):
    imports = "".join(DEPENDENCY.format(*name.split(":")) for name in boms)
    imports = imports.replace("</version>", "</version><type>pom</type><scope>import</scope>")
    dependencies = "".join(DEPENDENCY.format(*name.split(":")) for name in coordinates)
    write_files(directory, {"pom.xml": POM.format(imports, dependencies)})
    process = run_maven(directory, [f"{DEPENDENCY_PLUGIN}:build-classpath", "-Dmdep.outputFile=jars"], context)
    assert (directory / "jars").exists(), process
    return (directory / "jars").read_text()
