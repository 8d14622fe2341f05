"""Decides from a Gradle project's scripts whether its tests can run without Gradle."""

import re

from camel_kit_build.gradle.declarations import PROCESSOR_SCOPE
lazy from camel_kit_build.gradle.build import GradleBuild

# These change neither what is compiled nor how it is tested.
_PLAIN_PLUGIN_PATTERN = re.compile(
    r"base|java|java-library|application|distribution|maven-publish|signing|idea|eclipse|jacoco|checkstyle|pmd"
    r"|org\.springframework\.boot|io\.spring\.dependency-management|com\.google\.cloud\.tools\.jib|org\.sonarqube"
    r"|com\.diffplug\.spotless|com\.gradleup\.shadow|com\.github\.johnrengelman\.shadow"
)
_CUSTOM_BUILD_PATTERN = re.compile(
    r"\b(?:sourceSets|srcDirs?|[pP]rocess(?:Test)?Resources|compilerArgs|jvmArgs|systemPropert(?:y|ies)|environment)\b"
)


def find_reason_for_gradle(build: GradleBuild) -> str:
    """Return why the tests of `build` need Gradle, or "" if the JVM daemon can run them.

    The daemon can if Gradle only compiles `src/main/java` and copies `src/*/resources` unchanged.
    """
    declarations = build.declarations
    if declarations.pom.remote_parent:
        return f"the build has a declaration that cannot be read: {declarations.pom.remote_parent.artifact}"
    for plugin_id in declarations.plugins:
        if not _PLAIN_PLUGIN_PATTERN.fullmatch(plugin_id):
            return f"the plugin {plugin_id} can affect the tests"
    for dependency in declarations.pom.dependencies:
        if dependency.scope == PROCESSOR_SCOPE and dependency.artifact != "spring-boot-configuration-processor":
            return f"the build has the annotation processor {dependency.artifact}"
    matches = (_CUSTOM_BUILD_PATTERN.search(statement.text) for statement in declarations.statements)
    return next((f"a build script uses {match[0]}" for match in matches if match), "")
