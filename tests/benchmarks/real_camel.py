"""Real Camel on a JVM, for the checker to be compared with."""

import os
import subprocess
from pathlib import Path

from camel_kit_core.bootstrap import create_context
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.runner import run_maven
from camel_kit_maven.tools import find_java

JAVA_SOURCES = Path(__file__).with_name("java")
TUNED_JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
_LIBRARIES = ("org.slf4j:slf4j-nop:2.0.17", "com.h2database:h2:2.3.232")


def build_pom_text(version, artifacts, others=()):
    coordinates = [*(f"org.apache.camel:camel-{artifact}:{version}" for artifact in artifacts), *others]
    dependency = "    <dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>\n"
    dependencies = "".join(dependency.format(*artifact.split(":")) for artifact in coordinates)
    return (
        "<project>\n  <modelVersion>4.0.0</modelVersion>\n"
        "  <groupId>org.example</groupId><artifactId>depot</artifactId><version>1</version>\n"
        f"  <dependencies>\n{dependencies}  </dependencies>\n"
        "</project>\n"
    )


def compile_java_program(main_class, version, artifacts, directory):
    """Compile `main_class` into `directory`, and return the path of `java` and the arguments that start it."""
    directory.mkdir(parents=True)
    (directory / "pom.xml").write_text(build_pom_text(version, artifacts, _LIBRARIES), encoding="utf-8")
    goals = [f"{DEPENDENCY_PLUGIN}:build-classpath", "-Dmdep.outputFile=classpath.txt"]
    result = run_maven(directory, goals, create_context(directory))
    if result.exit_code != 0:
        raise RuntimeError(result.stdout)
    java, jars = find_java(), (directory / "classpath.txt").read_text(encoding="utf-8")
    source = JAVA_SOURCES / f"{main_class}.java"
    subprocess.run(
        [java.with_stem("javac"), "-proc:none", "-cp", jars, "-d", directory / "classes", source], check=True
    )
    # In a jar, since a class-data archive covers no directory.
    subprocess.run([java.with_stem("jar"), "cf", directory / "main.jar", "-C", directory / "classes", "."], check=True)
    return java, ["-cp", f"{jars}{os.pathsep}{directory / 'main.jar'}", main_class]
