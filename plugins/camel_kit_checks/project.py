"""The project around a route file, as rules see it. Each part is computed on first use."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_catalog.catalog import Catalog, get_camel_release, open_catalog
from camel_kit_catalog.index_cache import create_isolated_context
from camel_kit_catalog.snapshots import open_legacy_catalog, replace_snapshot
from camel_kit_catalog.versions import CamelTarget, detect_target, get_default_target, parse_release
from camel_kit_checks.source_index import SourceIndex
from camel_kit_core.api import DESIGN_FILE, Refusal
from camel_kit_routes.configuration import ConfigurationProperty, read_configuration_file
from camel_kit_routes.discovery import classify_project_files
from camel_kit_routes.loader import parse_route_file
from camel_kit_routes.project.links import ModuleLinks
from camel_kit_routes.project.module import ModuleLoader, select_base_properties
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.loader import load_design
lazy from camel_kit_maven.pom import MavenDependency
lazy from camel_kit_routes.model import RouteFile

_SHARED_GROUP_PREFIXES = ("org.apache.", "com.github.", "io.github.", "org.springframework.", "io.quarkus.")


class ValidationOptions(NamedTuple):
    """What to check a project against, and which checks to leave out."""

    target: CamelTarget | None = None
    camel_version: str = ""
    constitution: bool = True
    dependencies: bool = True
    skip: frozenset[Path] = frozenset()  # files that count as absent
    trusted: bool = False  # the project's Maven configuration may fetch the catalog, as the project will be built
    generated: frozenset[Path] | None = None  # the files that a run writes; by default, those that the design names


class Project(ModuleLoader):
    """The files, POM, configuration and catalog of the project in `root`.

    `whole` is false for a file outside any project. `root` is then its directory, without the subdirectories.
    """

    def __init__(
        self, root: Path, whole: bool, options: ValidationOptions, context: Context, cache: ModuleCache | None = None
    ) -> None:
        self.root = root
        self.whole = whole
        self.options = options
        self.context = context
        self.cache = cache or ModuleCache()
        super().__init__(
            detect_build(root), classify_project_files(root, options.skip, recursive=whole), context.plugins
        )
        self.pom = None if root / self.build.build_file in options.skip else self.pom
        self.configuration = list(self.configuration)  # reading it now completes `problems`

    @cached_property
    def declared_target(self) -> CamelTarget | None:
        """The Camel that the options or the POM name. If it is None, the default is assumed."""
        target = self.options.target or (detect_target(self.root) if self.pom else None)
        version = self.options.camel_version
        if version and (not target or target.camel_version != version):
            return CamelTarget(target.runtime if target else "main", version)
        return target

    @cached_property
    def catalog(self) -> Catalog:
        target = self.declared_target or get_default_target()
        if not self._declares_legacy_camel:
            return open_catalog(replace_snapshot(target, self._catalog_context), self._catalog_context)
        if self._legacy_catalog:
            return self._legacy_catalog
        catalog = open_catalog(get_default_target(target.runtime), self._catalog_context)
        catalog.target = target  # the parsers nest the steps of Java as this version does
        return catalog

    @property
    def _catalog_context(self) -> Context:
        return self.context if self.options.trusted else create_isolated_context(self.context)

    @property
    def _declares_legacy_camel(self) -> bool:
        return self.declared_target is not None and () < parse_release(self.declared_target.camel_version) < (4,)

    @cached_property
    def _legacy_catalog(self) -> Catalog | None:
        return open_legacy_catalog(self.declared_target, self._catalog_context) if self.declared_target else None

    @cached_property
    def has_own_catalog(self) -> bool:
        """Whether `catalog` is of the release that the project runs on. With no build file, that is the default."""
        target = self.declared_target
        if self._declares_legacy_camel:
            return self._legacy_catalog is not None
        if target and not target.camel_version:
            return self.catalog.target.bom == target.bom
        if target and parse_release(target.camel_version) != self.camel_release:
            return False
        return bool(self.options.target or self.options.camel_version) or not self._hides_camel_version()

    def _hides_camel_version(self) -> bool:
        """Return whether the project depends on Camel, and takes its version from something that is not on disk."""
        if self.pom is None:
            return False
        items = (*self.pom.boms, *self.pom.managed, *self.dependencies, *filter(None, [self.pom.remote_parent]))
        versions = [item.version for item in items if "camel" in item.key]
        versions += [value for name, value in self.pom.properties.items() if "camel" in name]
        return bool(versions) and not any(version[:1].isdigit() for version in versions)

    @cached_property
    def camel_release(self) -> tuple[int, ...]:
        return get_camel_release(self.catalog)

    @property
    def runtime(self) -> str:
        return self.catalog.target.runtime

    @cached_property
    def values(self) -> dict[str, str]:
        """The properties whose values are known: outside any profile, and not expanded by the runtime or by Maven."""
        expands_references = self.runtime != "main" or not self.pom
        return {
            entry.key: entry.value
            for entry in select_base_properties(self.configuration)
            if entry.value and not (expands_references and "${" in entry.value)
        }

    @cached_property
    def property_keys(self) -> set[str]:
        """The key of every property that the project or a linked module defines."""
        return self._own_property_keys.union(*(module._own_property_keys for module in self.linked_projects))

    @cached_property
    def _own_property_keys(self) -> set[str]:
        """The key of every property in any profile, or in another properties file that the project refers to."""
        all_values = " ".join(entry.value for entry in self.configuration)
        extra_entries = (
            entry
            for path in self.files.properties
            if not self.pom or path.name in all_values or path.stem.lower() in self.source_text
            for entry in read_configuration_file(path)[0]
        )
        return {entry.key for entry in (*self.configuration, *extra_entries, *self.iter_blueprint_defaults())}

    @cached_property
    def generated_files(self) -> frozenset[Path]:
        """The route files that a run wrote, or is writing."""
        if self.options.generated is not None:
            return self.options.generated
        if (self.root / DESIGN_FILE).is_file():
            with suppress(Refusal):
                flows = design.flows.values() if (design := load_design(self.root)) else ()
                return frozenset(self.root / flow.route_file for flow in flows if not flow.is_in_place)
        return frozenset()

    @cached_property
    def is_self_contained(self) -> bool:
        """Whether the build shows that no module of the user that is not on disk supplies routes, beans or files."""
        if self.pom is None:
            return False
        on_disk = {(module.pom.group, module.pom.artifact) for module in (self, *self.linked_projects) if module.pom}
        group = self.pom.group
        return not any(
            _get_organization(dependency.group) == _get_organization(group)
            for dependency in self.dependencies
            if (dependency.group, dependency.artifact) not in on_disk
        )

    @cached_property
    def linked_projects(self) -> list[Project]:
        """The other modules on disk that run in one application with this one."""
        directories = self.cache.links.list_linked_modules(self.build) if self.pom else []
        return [self.cache.get_linked_project(directory, self) for directory in directories]

    @cached_property
    def dependencies(self) -> list[MavenDependency]:
        """The dependencies outside test scope that the project and its linked modules declare."""
        poms = (module.pom for module in (self, *self.linked_projects) if module.pom)
        return [dependency for pom in poms for dependency in pom.dependencies if dependency.scope != "test"]

    @cached_property
    def shared_configuration(self) -> list[ConfigurationProperty]:
        """The properties of the linked modules, then those of the project."""
        return [entry for module in (*self.linked_projects, self) for entry in module.configuration]

    @cached_property
    def closed(self) -> bool:
        """Whether the project's files contain every definition of a property or a bean."""
        return self.is_self_contained and self.has_configuration and not self.problems

    @cached_property
    def has_configuration(self) -> bool:
        """Whether the project or a linked module has a configuration file. A library usually has none."""
        return any(module.files.configuration for module in (self, *self.linked_projects))

    @cached_property
    def source_text(self) -> str:
        """The Java and XML sources, the Kamelets and the names of service files, in lower case."""
        return "\n".join(index.text for index in self.source_indexes)

    @cached_property
    def source_indexes(self) -> list[SourceIndex]:
        """The sources of the project, then those of each linked module."""
        return [module._source_index for module in (self, *self.linked_projects)]

    @cached_property
    def _source_index(self) -> SourceIndex:
        return SourceIndex(self.files.code, (path.name for path in self.files.others if "META-INF" in path.parts))

    def mentions(self, name: str) -> bool:
        """Return whether the code of the project or of a linked module may define `name`."""
        return any(index.may_define(name) for index in self.source_indexes)

    def parse_file(self, path: Path) -> RouteFile:
        """Parse the route file `path` against the project's catalog."""
        return parse_route_file(path, self.catalog, self.context.plugins)

    def add_configuration(self, path: Path) -> None:
        """Read `path` as a configuration file, whatever its name. Call it before any rule runs."""
        if path not in self.files.configuration:
            self.files.configuration.append(path)
            self.configuration += self.read_configuration(path)


class _LinkedProject(Project):
    """The module in `directory`, as `project` sees it: with the same catalog, and with no links of its own."""

    def __init__(self, directory: Path, project: Project) -> None:
        super().__init__(directory, True, project.options._replace(skip=frozenset()), project.context)
        self.linked_projects = []
        self.catalog = project.catalog


class ModuleCache:
    """What the projects of one check know of each other, so that each module is read only once for all others."""

    def __init__(self) -> None:
        self.links = ModuleLinks()
        self._projects: dict[tuple[Path, CamelTarget], Project] = {}

    def get_linked_project(self, directory: Path, project: Project) -> Project:
        """Return the module in `directory`, as `project` sees it."""
        key = directory, project.catalog.target
        if key not in self._projects:
            self._projects[key] = _LinkedProject(directory, project)
        return self._projects[key]


def _get_organization(group: str) -> str:
    """Return the part of the Maven `group` that its owner's other groups share, such as `com.acme`."""
    return group if group.startswith(_SHARED_GROUP_PREFIXES) else ".".join(group.split(".")[:2])
