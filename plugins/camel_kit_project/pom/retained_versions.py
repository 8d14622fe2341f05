"""The versions that a generated POM retains when it is generated again."""

lazy from collections.abc import Iterable

from camel_kit_catalog.versions import (
    CAMEL_GROUP,
    detect_pom_target,
    get_default_java_release,
    get_minimum_java_version,
)
from camel_kit_project.pom.libraries import strip_version
from camel_kit_project.pom.testcontainers import TESTCONTAINERS, is_outdated_testcontainers
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.parts import MavenPlugin, PomParts


def choose_java_release(previous: Pom | None, camel_version: str) -> int:
    """Return the Java release of the POM `previous`, else the default, and at least what `camel_version` requires."""
    release = (previous.java_release if previous else None) or get_default_java_release()
    return max(release, get_minimum_java_version(camel_version))


def retain_versions(parts: PomParts, previous: Pom | None, dependencies: ProjectDependencies) -> PomParts:
    """Return `parts` with the versions that the POM `previous` gives to its parent, libraries and plugins.

    A version that the design states wins. Another runtime or Camel version gets the versions that are tested with it.
    """
    if previous is None or detect_pom_target(previous) != dependencies.target:
        return parts
    stated = dependencies.design.dependencies
    previous_coordinates = {
        artifact.key: artifact.coordinates
        for artifact in (*filter(None, [previous.parent]), *previous.dependencies, *previous.plugins)
        if artifact.version
        and not artifact.group.startswith(CAMEL_GROUP)
        and not (artifact.key == TESTCONTAINERS and is_outdated_testcontainers(artifact.version))
    }
    previous_groups = {artifact.artifact: artifact.group for artifact in (*previous.boms, *previous.plugins)}

    def retain_version(coordinates: str) -> str:
        key = strip_version(coordinates)
        is_pinned = coordinates != key and "${" not in coordinates and coordinates not in stated
        return previous_coordinates.get(key, coordinates) if is_pinned else coordinates

    def retain_group(coordinates: str) -> str:
        # A retained version property, such as `quarkus.version`, may not exist in another group.
        group, artifact, *version = coordinates.split(":")
        retained_group = previous_groups.get(artifact, group) if "${" in coordinates else group
        return ":".join([retained_group, artifact, *version])

    def retain_plugin_versions(plugins: Iterable[MavenPlugin]) -> tuple[MavenPlugin, ...]:
        return tuple(
            plugin._replace(coordinates=retain_group(retain_version(plugin.coordinates))) for plugin in plugins
        )

    return parts._replace(
        parent=retain_version(parts.parent),
        properties={
            name: previous.properties.get(name, value) if name.endswith(".version") else value
            for name, value in parts.properties.items()
        },
        boms=tuple(map(retain_group, parts.boms)),
        dependencies=tuple(map(retain_version, parts.dependencies)),
        test_dependencies=tuple(map(retain_version, parts.test_dependencies)),
        plugins=retain_plugin_versions(parts.plugins),
    )
