"""Artifacts that a route requires and the POM does not provide."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
lazy import tomllib
lazy from collections.abc import Iterable, Iterator

from camel_kit_build.model import BuildKind
from camel_kit_checks.analysis import external_definitions
from camel_kit_core.api import Refusal
from camel_kit_routes.dependencies import RequiredArtifact, find_required_artifacts
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_core.api import MAVEN_REPOSITORY
lazy from camel_kit_maven.local_repository import find_local_repository
lazy from camel_kit_maven.pom import MavenDependency, read_pom
lazy from camel_kit_routes.model import RouteFile

_JACKSON_3_SINCE = (4, 24)  # the catalog then names the Jackson 3 artifacts
# What an artifact provides beyond transitive_dependencies.toml: through a runtime, or as an equivalent implementation.
_ALSO_PROVIDES = {
    "spring-boot": "core",
    "platform-http-main": "rest",
    "platform-http-vertx": "rest",
    "microprofile-fault-tolerance": "resilience4j",
    **{f"jackson3{suffix}": f"jackson{suffix}" for suffix in ("", "xml", "-avro", "-protobuf")},
    **{f"jackson{suffix}": f"jackson3{suffix}" for suffix in ("", "xml", "-avro", "-protobuf")},
}
_COMPONENT_DEFINITION = r'(?:(?:addcomponent|bind|@\w+)\((?:\w+ ?= ?)?|<bean\s[^>]*=)"NAME"|component NAME\('
_COMMON_ARTIFACTS = ("platform-http", "jackson", "jaxb", "http", "attachments")
_REST_TRANSPORT_ARTIFACTS = frozenset(
    {"platform-http", "netty-http", "jetty", "undertow", "servlet", "coap", "knative"}
)


def check_dependencies(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each artifact that `route_file` requires and that is not on the class path of `project`."""
    if project.pom:
        required = find_required_artifacts(route_file, project.catalog, project.values)
        if problems := list(check_required_artifacts(required, project)):
            redefined = _find_redefined_artifacts(route_file, project)
            kept = [item for item in required if item.artifact not in redefined]
            yield from check_required_artifacts(kept, project) if redefined else problems
        if (
            project.runtime == "main"
            and "rest" in route_file.text
            and (rest_nodes := [node for node in route_file.elements if node.name == "rest" and not node.parent])
            and _REST_TRANSPORT_ARTIFACTS.isdisjoint(_get_class_path_artifacts(project, reads_repository=True))
        ):
            required_artifacts = [
                RequiredArtifact("camel-platform-http-main", "a REST service", node.line) for node in rest_nodes[:1]
            ]
            yield from check_required_artifacts(required_artifacts, project)


def _find_redefined_artifacts(route_file: RouteFile, project: Project) -> set[str]:
    """Return the artifacts of the schemes in `route_file` that name a bean, as `activemq` often does a JmsComponent."""
    return {
        component["artifactId"]
        for scheme in {endpoint.scheme for endpoint in route_file.endpoints}
        if (component := project.catalog.get_component(scheme))
        if re.search(_COMPONENT_DEFINITION.replace("NAME", re.escape(scheme)), project.source_text)
    }


def check_required_artifacts(required_artifacts: Iterable[RequiredArtifact], project: Project) -> Iterator[Problem]:
    """Report each of `required_artifacts` that is not on the class path of `project`."""
    if project.pom is None or project.pom.modules or external_definitions.is_provided_by_container(project):
        return
    for artifact, required_by, line in required_artifacts:
        name = shorten_artifact_name(artifact)
        if not _has_artifact(name, project):
            group, _, artifact_id = project.catalog.get_runtime_artifact(artifact).partition(":")
            coordinates = f"<groupId>{group}</groupId><artifactId>{artifact_id}</artifactId>"
            fix = f"add <dependency>{coordinates}</dependency> to pom.xml"
            if project.build.kind is not BuildKind.MAVEN:
                fix = f'add implementation("{group}:{artifact_id}") to {project.build.build_file}'
            message = f"{required_by} needs {artifact_id}, which {project.build.build_file} lacks"
            is_certain = external_definitions.has_known_class_path(project) and not _may_be_implied(name, project)
            yield Problem("missing-dependency", line, message, fix, is_certain)


def _has_artifact(name: str, project: Project) -> bool:
    """Return whether `project` has the artifact `name`. The slow POMs of the local repository are read last."""
    return (
        name in get_declared_artifacts(project)
        or name in _get_class_path_artifacts(project, reads_repository=False)
        or name in _get_class_path_artifacts(project, reads_repository=True)
    )


def _may_be_implied(name: str, project: Project) -> bool:
    """Return whether the artifact `name` is a basic one that `project` may get in a way that its POM does not show."""
    if project.generated_files or not project.pom:
        return False
    is_core = name in _load_transitive_dependencies(project.camel_release)[0]["core"].split()
    if project.runtime == "quarkus":  # its extensions depend on each other beyond the table
        return (is_core or name in _COMMON_ARTIFACTS) and not all(_read_transitive_artifacts(project).values())
    # Camel's test support brings its core, and Maven's plugins can start the application with it.
    return is_core and any(dependency.artifact.startswith("camel-test") for dependency in project.pom.dependencies)


def shorten_artifact_name(artifact: str) -> str:
    """Return the name that Camel's jar `artifact`, its starter and its extension share, such as `kafka`."""
    return artifact.removeprefix("camel-").removeprefix("quarkus-").removesuffix("-starter")


@lru_cache(maxsize=8)
def get_declared_artifacts(project: Project) -> frozenset[str]:
    """Return the short names of the Camel artifacts among the `dependencies` of `project`."""
    return frozenset(
        shorten_artifact_name(dependency.artifact)
        for dependency in project.dependencies
        if _is_camel_artifact(dependency)
    )


@lru_cache(maxsize=8)
def _get_class_path_artifacts(project: Project, *, reads_repository: bool) -> set[str]:
    """Return the short names of the Camel artifacts that `project` has directly or transitively.

    Without `reads_repository`, only the built-in tables give transitive dependencies.
    """
    names = set(get_declared_artifacts(project)) | set(_read_transitive_artifacts(project) if reads_repository else ())
    if project.runtime == "spring-boot":
        names.add("spring-boot")
    tables = [*_load_transitive_dependencies(project.camel_release), _ALSO_PROVIDES]
    if project.runtime == "quarkus":
        names.discard("core")  # its core extension is not camel-core
        tables.append({"rest": "platform-http"})
    while (
        additions := {provided for table in tables for name in names for provided in table.get(name, "").split()}
        - names
    ):
        names |= additions
    return names


@lru_cache(maxsize=4)
def _load_transitive_dependencies(release: tuple[int, ...]) -> list[dict[str, str]]:
    """Return the dependency tables for Camel `release`. They serve where Maven's local repository lacks a POM."""

    tables = tomllib.loads(Path(__file__).with_name("transitive_dependencies.toml").read_text(encoding="utf-8"))
    return [tables["all-releases"], tables["since-4-24" if release >= _JACKSON_3_SINCE else "before-4-24"]]


@lru_cache(maxsize=8)
def _read_transitive_artifacts(project: Project) -> dict[str, bool]:
    """Return the short name of each Camel artifact of `project`, and whether Maven's local repository has its POM."""

    repository = project.context.settings[MAVEN_REPOSITORY] or find_local_repository()
    pending, seen = list(project.dependencies), dict[str, bool]()
    while pending:
        current = pending.pop()
        if current.key in seen or not (_is_camel_artifact(current) or current.version[:1].isdigit()):
            continue
        seen[current.key] = False
        version = (
            current.version if current.version[:1].isdigit() else project.catalog.get_artifact_version(current.key)
        )
        with suppress(Refusal):
            pom = repository.joinpath(
                *current.group.split("."), current.artifact, version, f"{current.artifact}-{version}.pom"
            )
            transitive = [dependency for dependency in read_pom(pom).dependencies if dependency.is_transitive]
            seen[current.key] = True
            pending += [
                dependency
                for dependency in transitive
                if _is_camel_artifact(dependency) or dependency.group == current.group
            ]
    camel_keys = sorted((key for key in seen if key.startswith("org.apache.camel")), key=seen.__getitem__)
    return {shorten_artifact_name(key.partition(":")[2]): seen[key] for key in camel_keys}


def _is_camel_artifact(dependency: MavenDependency) -> bool:
    return dependency.artifact.startswith("camel-")
