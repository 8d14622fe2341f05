"""The projects on which `verify` is measured. Each flow reads from and writes to Kafka, and has three examples."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from camel_kit_catalog.versions import get_default_target
from tests.support import write_files
from tests.support.jvm import build_sample_design, get_route_path, write_generated_project

JAVA_MODULE = "java-module"
PARENT_POM = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId>
  <artifactId>depot-parent</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <modules>
    <module>parcels</module>
  </modules>
  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.apache.camel</groupId>
        <artifactId>camel-bom</artifactId>
        <version>CAMEL_VERSION</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
"""
MODULE_POM = """\
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.example</groupId>
    <artifactId>depot-parent</artifactId>
    <version>1</version>
  </parent>
  <artifactId>parcels</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-main</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-kafka</artifactId>
    </dependency>
  </dependencies>
</project>
"""
MAIN_CLASS = """\
package depot;

import org.apache.camel.main.Main;

public final class Application {
    public static void main(String[] arguments) throws Exception {
        new Main(Application.class).run(arguments);
    }
}
"""
ROUTE_BUILDER = """\
package depot;

import org.apache.camel.builder.RouteBuilder;

public class ParcelSortNUMBER extends RouteBuilder {
    @Override
    public void configure() {
        from("kafka:parcelsNUMBER").routeId("parcel-sortNUMBER").routeDescription("Revision 0")
            .choice()
                .when(simple("${header.weight} >= 30"))
                    .setHeader("label", constant("{{label}}"))
                    .to("kafka:heavyNUMBER")
                .otherwise()
                    .to("kafka:lightNUMBER")
            .end();
    }
}
"""
BUILDER_PATH = "src/main/java/depot/ParcelSortNUMBER.java"


class BenchmarkProject(NamedTuple):
    root: Path
    route_file: Path  # of the first flow
    format_revision: Callable[[int], str]  # returns a valid text of `route_file` that differs for each number


def write_benchmark_project(directory, kind, flow_count):
    """Write a project with `flow_count` flows to `directory`. `kind` is a runtime, or JAVA_MODULE."""
    if kind == JAVA_MODULE:
        return _write_java_module(directory, flow_count)
    design = build_sample_design(flow_count).replace("name: parcels", f"name: parcels\nruntime: {kind}")
    write_generated_project(directory, design)
    route_file = directory / get_route_path()
    text = route_file.read_text(encoding="utf-8")
    return BenchmarkProject(directory, route_file, lambda number: f"{text}# revision {number}\n")


def _write_java_module(directory, flow_count):
    """Write a parent POM, and its module with Java routes on Camel Main. A revision changes the bytecode."""
    write_files(directory, {"pom.xml": PARENT_POM.replace("CAMEL_VERSION", get_default_target().camel_version)})
    design = re.sub(r"(?m)^steps:\n(?: .*\n)+", "", build_sample_design(flow_count))
    design = re.sub(
        r"(?m)^id: parcel-sort(\d+)\n",
        lambda match: f"{match[0]}routeFile: {BUILDER_PATH.replace('NUMBER', match[1])}\n",
        design,
    )
    builders = {
        BUILDER_PATH.replace("NUMBER", number): ROUTE_BUILDER.replace("NUMBER", number)
        for number in map(str, range(1, flow_count + 1))
    }
    root = directory / "parcels"
    write_generated_project(
        root, design, {"pom.xml": MODULE_POM, "src/main/java/depot/Application.java": MAIN_CLASS, **builders}
    )
    path, text = next(iter(builders.items()))
    return BenchmarkProject(root, root / path, lambda number: text.replace("Revision 0", f"Revision {number}"))
