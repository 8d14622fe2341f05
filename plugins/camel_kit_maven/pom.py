"""Reading a POM without Maven, including what it inherits from parents on disk."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple
lazy from collections.abc import Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core.api import Refusal, find_original_directory
from camel_kit_maven.configuration import read_configured_properties
from camel_kit_maven.pom_files import (
    POM_FILE,
    find_modules,
    find_parent_path,
    list_default_sections,
    list_modules,
    parse_project_element,
    read_project_element,
)
from camel_kit_maven.reactor import find_enclosing_reactor
lazy from camel_kit_syntax.xml_tree import XmlElement

_COORDINATE_TAGS = ("groupId", "artifactId", "version")
_PLUGIN_GROUP = "org.apache.maven.plugins"
_MAX_PARENTS = 20
_MAX_REFERENCE_DEPTH = 20
_MAX_VALUE_LENGTH = 4096


class MavenDependency(NamedTuple):
    """A dependency, plugin or parent. A property that cannot be resolved stays as `${name}`."""

    group: str
    artifact: str
    version: str  # empty when it is managed
    scope: str
    line: int  # 0 when it is inherited
    is_optional: bool = False
    is_test_jar: bool = False

    @property
    def is_transitive(self) -> bool:
        """Whether a project that depends on this POM gets this dependency too."""
        return self.scope in {"compile", "runtime"} and not self.is_optional

    @property
    def key(self) -> str:
        return f"{self.group}:{self.artifact}"

    @property
    def coordinates(self) -> str:
        return f"{self.key}:{self.version}"


class Pom(NamedTuple):
    """The effective content of a POM."""

    group: str
    artifact: str
    version: str
    parent: MavenDependency | None
    remote_parent: MavenDependency | None  # the first ancestor that is not on disk: what it adds is not known
    properties: Mapping[str, str]
    boms: tuple[MavenDependency, ...]
    managed: tuple[MavenDependency, ...]  # the rest of dependencyManagement
    dependencies: tuple[MavenDependency, ...]
    plugins: tuple[MavenDependency, ...]
    repositories: Mapping[str, str]  # id to URL
    modules: tuple[str, ...]
    java_release: int | None  # that the main sources are compiled for
    packaging: str = "jar"
    managed_plugins: tuple[MavenDependency, ...] = ()
    plugin_dependencies: tuple[MavenDependency, ...] = ()
    has_detached_parent: bool = False  # a parent is in the reactor, and not at its `relativePath`
    source_encoding: str = ""  # of the Java sources, as Java names it; empty if it is not declared


def read_pom(path: Path) -> Pom:
    """Read the POM at `path`, with what it inherits from parents on disk. Raises `Refusal` if it is unreadable."""
    ancestry = read_pom_ancestry(path)
    directory = find_original_directory(path.parent)
    pom = _PomResolver(list(ancestry.values()), read_configured_properties(directory)).build_pom()
    return pom._replace(
        modules=find_modules(ancestry[path], directory),
        has_detached_parent=any(
            find_parent_path(ancestry[child], directory if child == path else child.parent) != parent
            for child, parent in pairwise(ancestry)
        ),
    )


def read_pom_ancestry(path: Path) -> dict[Path, XmlElement]:
    """Return the `<project>` of the POM at `path`, then that of each parent on disk, by their paths.

    The parents of a POM in a run's copy are those of its original.
    """
    project = read_project_element(path)
    ancestry = {path: project}
    path = original_path = find_original_directory(path.parent) / path.name
    while len(ancestry) <= _MAX_PARENTS and (parent := _find_parent(project, path)):
        path, project = parent
        if path in ancestry or path == original_path:
            break
        ancestry[path] = project
    return ancestry


def _find_parent(project: XmlElement, path: Path) -> tuple[Path, XmlElement] | None:
    """Return the parent of `project`, the POM at `path`, if it is at its `relativePath` or in its reactor."""
    artifact_id = project.get_text("parent/artifactId")
    if parent_path := find_parent_path(project, path.parent):
        with suppress(Refusal):  # Maven then looks for the parent elsewhere
            parent = read_project_element(parent_path)
            # From Maven 4 on, a parent may be given by its path alone.
            if artifact_id in {"", parent.get_text("artifactId")}:
                return parent_path, parent
    if artifact_id and (reactor := find_enclosing_reactor(path)):
        for parent_path in reactor.find_poms(artifact_id):
            return parent_path, reactor.projects[parent_path].element
    return None


def parse_pom(content: bytes, name: str = POM_FILE) -> Pom:
    """Parse the POM `content`, called `name` in errors. It is not on disk, so it inherits nothing."""
    return merge_lineage([parse_project_element(content, name)])


def merge_lineage(lineage: Sequence[XmlElement]) -> Pom:
    """Return the effective POM of `lineage`, which is a `<project>` followed by its ancestors."""
    return _PomResolver(lineage, {}).build_pom()


class _PomResolver:
    """Merges a project with its ancestors. The closest definition wins, and profiles active by default apply.

    `overrides` are properties from the command line, which win over those of any POM.
    """

    def __init__(self, lineage: Sequence[XmlElement], overrides: Mapping[str, str]) -> None:
        self.lineage = lineage
        self.project = lineage[0]
        self.values = {element.tag: element.text for _, element in reversed(self._find_inherited("properties/*"))}
        self.values |= overrides
        self.declared = list(self.values)
        for tag in _COORDINATE_TAGS:
            inherited = self.values[f"project.parent.{tag}"] = self._find_parent_coordinate(tag)
            self.values[f"project.{tag}"] = self.project.get_text(tag, inherited)

    def _find_parent_coordinate(self, tag: str) -> str:
        """Return the parent's `groupId`, `artifactId` or `version`, from its own POM where `<parent>` omits it."""
        values = (project.get_text(path) for project in self.lineage for path in (tag, f"parent/{tag}"))
        return next(filter(None, list(values)[1:]), "")

    def build_pom(self) -> Pom:
        """Return the effective POM."""
        managed = self._read_dependencies("dependencyManagement/dependencies/dependency")
        return Pom(
            group=self._resolve_properties("${project.groupId}"),
            artifact=self._resolve_properties("${project.artifactId}"),
            version=self._resolve_properties("${project.version}"),
            parent=self._get_direct_parent(),
            remote_parent=self._read_parent(self.lineage[-1]),
            properties={name: self._resolve_properties(self.values[name]) for name in self.declared},
            boms=tuple(dependency for dependency in managed if dependency.scope == "import"),
            managed=tuple(dependency for dependency in managed if dependency.scope != "import"),
            dependencies=self._read_dependencies("dependencies/dependency"),
            plugins=self._read_dependencies("build/plugins/plugin", group=_PLUGIN_GROUP),
            repositories={
                self._resolve_properties(element.get_text("id")): self._resolve_properties(element.get_text("url"))
                for _, element in self._find_inherited("repositories/repository")
            },
            modules=list_modules(self.project),
            java_release=self._find_java_release(),
            source_encoding=self._find_source_encoding(),
            packaging=self._resolve_properties(self.project.get_text("packaging", "jar")),
            managed_plugins=self._read_dependencies("build/pluginManagement/plugins/plugin", group=_PLUGIN_GROUP),
            plugin_dependencies=self._read_dependencies("build/plugins/plugin/dependencies/dependency")
            + self._read_dependencies("build/pluginManagement/plugins/plugin/dependencies/dependency"),
        )

    def _list_compiler_plugins(self) -> list[XmlElement]:
        plugins = [
            plugin
            for _, plugin in self._find_inherited("build/plugins/plugin")
            + self._find_inherited("build/*/plugins/plugin")
        ]
        return [plugin for plugin in plugins if plugin.get_text("artifactId") == "maven-compiler-plugin"]

    def _find_source_encoding(self) -> str:
        """Return the encoding of the compiler plugin's configuration or of the properties, or ""."""
        values = [plugin.get_text("configuration/encoding") for plugin in self._list_compiler_plugins()]
        names = map(self._resolve_properties, (*values, "${encoding}", "${project.build.sourceEncoding}"))
        return next((name for name in names if name and "$" not in name), "")

    def _find_java_release(self) -> int | None:
        """Return the Java release of the compiler plugin's configuration or of the properties, or None."""
        compilers = self._list_compiler_plugins()
        values = []
        for option in ("release", "source"):
            values += [
                *(plugin.get_text(f"configuration/{option}") for plugin in compilers),
                f"${{maven.compiler.{option}}}",
            ]
        versions = (self._resolve_properties(value).removeprefix("1.") for value in (*values, "${java.version}"))
        return next((int(version) for version in versions if re.fullmatch(r"[0-9]{1,3}", version)), None)

    def _find_inherited(self, path: str) -> list[tuple[XmlElement, XmlElement]]:
        """Return each element at `path` with the project that declares it, the closest first."""
        return [
            (project, element)
            for project in self.lineage
            for section in list_default_sections(project)
            for element in section.find_all(path)
        ]

    def _get_direct_parent(self) -> MavenDependency | None:
        parent = self._read_parent(self.project)
        group, artifact, version = (self._resolve_properties(f"${{project.parent.{tag}}}") for tag in _COORDINATE_TAGS)
        return parent._replace(group=group, artifact=artifact, version=version) if parent else None

    def _read_parent(self, project: XmlElement) -> MavenDependency | None:
        return next((self._read_dependency(project, parent) for parent in project.find_all("parent")), None)

    def _read_dependencies(self, path: str, group: str = "") -> tuple[MavenDependency, ...]:
        return tuple(self._read_dependency(project, element, group) for project, element in self._find_inherited(path))

    def _read_dependency(self, project: XmlElement, element: XmlElement, group: str = "") -> MavenDependency:
        """Return the dependency in `element` of `project`. `group` is the default group id."""
        return MavenDependency(
            self._resolve_properties(element.get_text("groupId", group)),
            self._resolve_properties(element.get_text("artifactId")),
            self._resolve_properties(element.get_text("version")),
            self._resolve_properties(element.get_text("scope", "compile")),
            element.line if project is self.project else 0,
            is_optional=self._resolve_properties(element.get_text("optional")) == "true",
            is_test_jar=element.get_text("type") == "test-jar" or element.get_text("classifier") == "tests",
        )

    def _resolve_properties(self, text: str) -> str:
        """Return `text` with each known `${name}` replaced."""
        for _ in range(_MAX_REFERENCE_DEPTH):
            if "${" not in text or len(text) > _MAX_VALUE_LENGTH:
                break
            text = re.sub(
                r"\$\{([^{}]+)\}", lambda match: self.values.get(match[1], match[0])[:_MAX_VALUE_LENGTH], text
            )
        return text
