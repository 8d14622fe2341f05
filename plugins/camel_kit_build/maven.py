"""The shape of a Maven project."""

from functools import cached_property
lazy from pathlib import Path

from camel_kit_build.model import BuildKind, ProjectBuild
from camel_kit_maven.pom_files import POM_FILE, find_modules, read_project_element
lazy from camel_kit_maven.local_repository import find_managed_version
lazy from camel_kit_maven.module_graph import ModuleGraph, read_module_graph
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_maven.reactor import read_reactor
lazy from camel_kit_maven.resource_filtering import ResourceFilter, read_resource_filters


class MavenBuild(ProjectBuild):
    """The build of a directory that has a POM."""

    kind = BuildKind.MAVEN
    build_file = POM_FILE

    @cached_property
    def _graph(self) -> ModuleGraph:
        return read_module_graph(self.directory)

    @property
    def root_directory(self) -> Path:
        return self._graph.root_pom.parent

    @property
    def is_aggregator(self) -> bool:
        return bool(find_modules(read_project_element(self.directory / POM_FILE), self.origin))

    def list_modules(self) -> list[Path]:
        if not self.is_aggregator:
            return [self.origin]
        projects = read_reactor(self.origin / POM_FILE).projects
        return [
            path.parent
            for path, project in projects.items()
            if project.element.get_text("packaging") != "pom" and path.parent != self.origin
        ]

    def list_siblings(self) -> list[Path]:
        return [path.parent for path in self._graph.siblings]

    def read_declarations(self) -> Pom:
        return self._graph.pom

    def list_resource_filters(self) -> list[ResourceFilter]:
        return read_resource_filters(self.directory / POM_FILE)

    def find_managed_version(self, key: str) -> str:
        return find_managed_version(self.directory / POM_FILE, key)
