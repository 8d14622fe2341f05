"""The shape of a Gradle project."""

import re
from functools import cached_property
lazy from pathlib import Path

from camel_kit_build.gradle.settings import find_build_script, find_root_directory, find_settings_file, read_projects
from camel_kit_build.model import BuildKind, ProjectBuild
lazy from camel_kit_build.gradle.declarations import GradleDeclarations, read_declarations
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_maven.resource_filtering import AT_DELIMITER, DOLLAR_DELIMITER, ResourceFilter


class GradleBuild(ProjectBuild):
    """The build of a directory that has a Gradle script, or that the settings of a Gradle build include."""

    kind = BuildKind.GRADLE

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._script_name = find_build_script(directory, self.origin.name)
        self.build_file = self._script_name or "build.gradle"

    @property
    def exists(self) -> bool:
        """Whether `directory` is a Gradle project."""
        return bool(self._script_name or find_settings_file(self.directory) or self.root_directory != self.origin)

    @cached_property
    def root_directory(self) -> Path:
        return find_root_directory(self.origin)

    @cached_property
    def projects(self) -> dict[str, Path]:
        """The directory of each project of the whole build, by its path."""
        return read_projects(self.root_directory)

    @cached_property
    def declarations(self) -> GradleDeclarations:
        return self._read_project(self.origin)

    def locate_file(self, path: Path) -> Path:
        """Return the location in `directory` of a `path` that is below `origin`, and any other `path` as it is."""
        return self.directory / path.relative_to(self.origin) if path.is_relative_to(self.origin) else path

    @property
    def is_aggregator(self) -> bool:
        return self._is_aggregator(self.origin)

    def list_modules(self) -> list[Path]:
        directories = dict.fromkeys([self.origin, *self._list_subprojects(self.origin)])
        return [directory for directory in directories if not self._is_aggregator(directory)]

    def list_siblings(self) -> list[Path]:
        directories = [self.origin, *self.declarations.project_dependencies]
        for directory in directories:  # the list grows
            if directory != self.origin:
                dependencies = self._read_project(directory).project_dependencies
                directories += (dependency for dependency in dependencies if dependency not in directories)
        return [directory for directory in directories if directory != self.origin]

    def read_declarations(self) -> Pom:
        """Return the project's declarations, with the BOMs of its siblings, which Gradle applies to it too."""
        pom = self.declarations.pom
        siblings = [self._read_project(path).pom for path in self.list_siblings()]
        modules = self._list_subprojects(self.origin) if self.is_aggregator else ()
        return pom._replace(
            boms=(*pom.boms, *(bom._replace(line=0) for sibling in siblings for bom in sibling.boms)),
            dependencies=(
                *pom.dependencies,
                *(item._replace(line=0) for sibling in siblings for item in sibling.dependencies if item.is_transitive),
            ),
            remote_parent=next(filter(None, (item.remote_parent for item in (pom, *siblings))), None),
            modules=tuple(path.relative_to(self.origin).as_posix() for path in modules),
        )

    def list_resource_filters(self) -> list[ResourceFilter]:
        """List one filter for all resources if a script filters any. Its values are not evaluated."""
        source = " ".join(statement.text for statement in self.declarations.statements)
        patterns = {AT_DELIMITER: r"\bReplaceTokens\b", DOLLAR_DELIMITER: r"\bexpand\b"}
        delimiters = frozenset(delimiter for delimiter, pattern in patterns.items() if re.search(pattern, source))
        named_arguments = re.findall(r"""\b(\w++)["']? ?(?::|to\b)""", source)
        values = dict.fromkeys([*self.declarations.pom.properties, *named_arguments])
        return [ResourceFilter(self.directory / "src/main/resources", values, delimiters)] if delimiters else []

    def _read_project(self, origin: Path) -> GradleDeclarations:
        return read_declarations(origin, self.root_directory, self.locate_file)

    def _list_subprojects(self, directory: Path) -> list[Path]:
        return [path for path in self.projects.values() if directory in path.parents and path.is_dir()]

    def _is_aggregator(self, directory: Path) -> bool:
        return not (directory / "src/main").is_dir() and bool(self._list_subprojects(directory))
