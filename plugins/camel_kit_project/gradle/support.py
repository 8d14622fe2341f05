"""The Gradle builds in which a run cannot work."""

import re
lazy from collections.abc import Iterator

from camel_kit_catalog.versions import CAMEL_GROUP, detect_target, parse_release
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_build.gradle.build import GradleBuild

MIN_GRADLE_RELEASE = (7, 3)  # the first that runs on Java 17
_WRAPPER_PROPERTIES = "gradle/wrapper/gradle-wrapper.properties"


def require_supported_gradle_build(build: GradleBuild) -> None:
    """Raise `Refusal` with the cause if no design could be built and tested in `build`."""
    if cause := next(_find_unsupported_causes(build), ""):
        raise Refusal(ErrorCode.INVALID_INPUT, f"{cause}. `camel-kit validate` and `camel-kit graph` work as it is")


def _find_unsupported_causes(build: GradleBuild) -> Iterator[str]:
    pom, target = build.read_declarations(), detect_target(build.directory)
    if "io.quarkus" in build.declarations.plugins or (target and target.runtime == "quarkus"):
        yield "the project builds Quarkus with Gradle, and the generated tests start Quarkus only under Maven"
    wrapper = re.search(r"/gradle-(\d+\.\d+)", read_text_or_empty(build.root_directory / _WRAPPER_PROPERTIES))
    if wrapper and parse_release(wrapper[1]) < MIN_GRADLE_RELEASE:
        minimum = ".".join(map(str, MIN_GRADLE_RELEASE))
        yield f"{_WRAPPER_PROPERTIES} selects Gradle {wrapper[1]}, and the tests need {minimum}; upgrade it"
    camel_versions = [item.version for item in (*pom.boms, *pom.dependencies) if item.group.startswith(CAMEL_GROUP)]
    known_versions = (*camel_versions, pom.properties["camel.version"])
    if (camel_versions or pom.remote_parent) and not any(re.fullmatch(r"\d[\w.-]*", text) for text in known_versions):
        yield (
            f"the Camel version of {build.build_file} cannot be read without running Gradle; "
            "add `camel.version=VERSION` to gradle.properties"
        )
    script_text = " ".join(statement.text for statement in build.declarations.statements)
    if re.search(r"\b(?:srcDirs ?=|setSrcDirs\b)", script_text) and not (build.directory / "src/main").is_dir():
        yield f"{build.build_file} has no sources in src/main, where generated files go; use the standard layout"
    has_main = any(item.artifact == "camel-main" and item.scope != "test" for item in pom.dependencies)
    if "war" in build.declarations.plugins and not has_main and (not target or target.runtime == "main"):
        yield "a servlet container starts the project's routes, and the tests start only Camel Main and Spring Boot"
