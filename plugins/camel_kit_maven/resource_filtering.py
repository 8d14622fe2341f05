"""The tokens, such as `${name}` and `@name@`, that a build replaces when it copies a resource."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Mapping, Sequence

from camel_kit_core.api import Refusal, read_properties
from camel_kit_maven.pom import read_pom, read_pom_ancestry
from camel_kit_maven.pom_files import list_default_sections
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_syntax.xml_tree import XmlElement

DOLLAR_DELIMITER, AT_DELIMITER = "${*}", "@"
_SPRING_BOOT_PARENT = "spring-boot-starter-parent"
# Maven takes these from the environment, the JVM or its own model.
_IMPLICIT_NAME = r"(?:env|project|pom|settings|maven|user|java|os)\..+|basedir"


class ResourceFilter(NamedTuple):
    """Which files below `directory` are filtered, and with which values."""

    directory: Path
    values: Mapping[str, str | None]  # None stands for a value that only a run of the build determines
    delimiters: frozenset[str]
    includes: Sequence[str] = ()  # Ant patterns; all files if there is none
    excludes: Sequence[str] = ()

    def matches_file(self, path: Path) -> bool:
        """Return whether the build filters `path`."""
        if not path.is_relative_to(self.directory):
            return False
        matches_pattern = path.relative_to(self.directory).full_match
        return any(map(matches_pattern, self.includes or ["**"])) and not any(map(matches_pattern, self.excludes))

    def defines_name(self, name: str) -> bool:
        """Return whether the build has a value for `name`."""
        return name in self.values or bool(re.fullmatch(_IMPLICIT_NAME, name))


def read_resource_filters(pom_path: Path) -> list[ResourceFilter]:
    """Return a filter for each resource directory that the POM at `pom_path` filters. Refuses if it is unreadable."""
    lineage, pom = list(read_pom_ancestry(pom_path).values()), read_pom(pom_path)
    sections = [section for project in lineage for section in list_default_sections(project)]
    profiles = [profile for project in lineage for profile in project.find_all("profiles/profile")]
    parent = pom.remote_parent.artifact if pom.remote_parent else ""

    def resolve_path(text: str) -> Path:
        text = re.sub(r"\$\{([^{}]+)\}", lambda match: pom.properties.get(match[1], match[0]), text)
        return Path(os.path.normpath(pom_path.parent / re.sub(r"^\$\{(?:project\.|pom\.)?basedir\}", ".", text)))

    values: dict[str, str | None] = {
        item.tag: None for profile in profiles for item in profile.find_all("properties/*")
    }
    for element in (item for section in (*sections, *profiles) for item in section.find_all("build/filters/filter")):
        with suppress(Refusal):  # a profile may select one of several files, so only their keys count
            values |= {entry.key: None for entry in read_properties(resolve_path(element.text))}
    values |= {name: None if "${" in value else value for name, value in _list_values(pom).items()}
    delimiters = _read_delimiters(sections, has_spring_boot_parent=parent == _SPRING_BOOT_PARENT)
    resources = next(filter(None, (section.find_all("build/resources/resource") for section in sections)), [])
    if not resources and parent not in {"", _SPRING_BOOT_PARENT}:  # that parent may turn filtering on
        return [ResourceFilter(resolve_path("src/main/resources"), dict.fromkeys(values), delimiters)]
    resources += (resource for profile in profiles for resource in profile.find_all("build/resources/resource"))
    return [
        ResourceFilter(
            resolve_path(resource.get_text("directory")),
            values,
            delimiters,
            *(_list_patterns(resource, tag) for tag in ("includes", "excludes")),
        )
        for resource in resources
        if resource.get_text("filtering", "false").lower() != "false"
    ]


def _list_values(pom: Pom) -> dict[str, str]:
    coordinates = {"project.groupId": pom.group, "project.artifactId": pom.artifact, "project.version": pom.version}
    return {**pom.properties, **coordinates}


def _read_delimiters(sections: Sequence[XmlElement], *, has_spring_boot_parent: bool) -> frozenset[str]:
    """Return the delimiters that `sections`, of a POM and its parents, leave the resources plugin with."""
    configurations = [
        configuration
        for section in sections
        for plugin in section.find_all("build/plugins/plugin") + section.find_all("build/*/plugins/plugin")
        if plugin.get_text("artifactId") == "maven-resources-plugin"
        for configuration in plugin.find_all("configuration")
    ]
    settings = (configuration.get_text("useDefaultDelimiters") for configuration in configurations)
    if next(filter(None, settings), "false" if has_spring_boot_parent else "true") != "false":
        return frozenset({DOLLAR_DELIMITER, AT_DELIMITER})
    declared = {item.text for configuration in configurations for item in configuration.find_all("delimiters/*")}
    return frozenset({DOLLAR_DELIMITER if text == DOLLAR_DELIMITER else AT_DELIMITER for text in declared or {""}})


def _list_patterns(resource: XmlElement, tag: str) -> list[str]:
    patterns = (element.text.replace("\\", "/") for element in resource.find_all(f"{tag}/*"))
    return [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in patterns]
