"""One module of a project: its build, its properties and its route files. Each part is read on first use."""

import re
from functools import cached_property
lazy from collections.abc import Iterable, Iterator, Mapping
lazy from pathlib import Path

from camel_kit_core.api import Refusal
from camel_kit_routes.configuration import ConfigurationProperty, read_configuration_file
from camel_kit_routes.discovery import YAML_SUFFIXES, read_text_or_empty
from camel_kit_routes.loader import load_route_parsers
from camel_kit_routes.problems import Problem
lazy from camel_kit_build.model import ProjectBuild
lazy from camel_kit_core.api import PluginManager
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_routes.discovery import ProjectFiles
lazy from camel_kit_routes.model import RouteParser
lazy from camel_kit_routes.parsers.xml.source_map import get_local_name
lazy from camel_kit_syntax.xml_tree import parse_xml

_REFERRING_SUFFIXES = (".java", ".xml")


class ModuleLoader:
    """Reads the module that has `build` and `files`, with the route parsers of `plugins`."""

    def __init__(self, build: ProjectBuild, files: ProjectFiles, plugins: PluginManager) -> None:
        self.build = build
        self.files = files
        self.problems: list[Problem] = []  # of the build file and the configuration files that have been read
        self._plugins = plugins

    @cached_property
    def pom(self) -> Pom | None:
        """The declarations of the build file, or None if there is no readable one."""
        try:
            return self.build.read_declarations()
        except Refusal as error:
            line, fix = error.location.line if error.location else 1, f"make it a file that {self.build.kind} reads"
            path = self.build.directory / self.build.build_file
            self.problems.append(Problem("unreadable-file", line, error.cause, fix, file=path))
            return None

    @cached_property
    def configuration(self) -> list[ConfigurationProperty]:
        """The properties in the files that the runtime loads by their names. A later one overrides an earlier one."""
        paths = sorted(
            self.files.configuration, key=lambda path: (path.parent.name == "config", path.suffix == ".properties")
        )
        return [entry for path in paths for entry in self.read_configuration(path)]

    def read_configuration(self, path: Path) -> list[ConfigurationProperty]:
        """Return the properties in `path`, and add to `problems` if it is unreadable."""
        entries, problems = read_configuration_file(path)
        # Elsewhere in a build it may be a template, such as one of Helm, that the application does not load.
        root = self.build.directory
        is_loaded = (
            not problems or not self.pom or path.parent == root or path.is_relative_to(root / "src/main/resources")
        )
        self.problems += (problem._replace(certain=problem.certain and is_loaded) for problem in problems)
        return entries

    def list_named_properties_files(self) -> list[Path]:
        """List the other properties files that the module's code or configuration names, or that the CLI loads."""
        paths = self.files.properties
        if not paths or not (self.build.directory / "src/main").is_dir():
            return [path for path in paths if path.name != "gradle.properties" and "gradle" not in path.parts[-3:]]
        code = (path for path in self.files.code if path.suffix.lower() in _REFERRING_SUFFIXES)
        texts = (text for text in map(read_text_or_empty, (*self.files.configuration, *code)) if ".properties" in text)
        names = {name for text in texts for name in re.findall(r"[\w.-]+", text)}
        return [path for path in paths if path.name in names]

    def iter_blueprint_defaults(self) -> Iterator[ConfigurationProperty]:
        """Yield the default properties of the module's Blueprint files."""
        for path in self.files.code:
            if path.name.lower().endswith(".xml") and "blueprint" in path.parts[-3:]:
                yield from _read_blueprint_defaults(read_text_or_empty(path), path)

    @cached_property
    def parsable_files(self) -> list[Path]:
        """The files that have the suffix of a route parser."""
        suffixes = self.parsers.keys() - YAML_SUFFIXES  # other YAML files are Kamelets or configuration
        others = (*self.files.code, *self.files.others) if suffixes else ()
        return [*self.files.yaml, *(path for path in others if path.suffix.lower() in suffixes)]

    @cached_property
    def parsers(self) -> Mapping[str, RouteParser]:
        """The registered route parsers, by suffix."""
        return load_route_parsers(self._plugins)

    def is_route_file(self, path: Path) -> bool:
        """Return whether a registered parser finds routes in `path`."""
        parser = self.parsers.get(path.suffix.lower())
        return parser is not None and parser.is_route_file(path)


def select_base_properties(entries: Iterable[ConfigurationProperty]) -> Iterator[ConfigurationProperty]:
    """Yield those of `entries` that apply outside any profile, and whose value is not a token of the build."""
    return (entry for entry in entries if not entry.in_profile and not re.fullmatch("@.+@", entry.value))


def _read_blueprint_defaults(text: str, path: Path) -> Iterator[ConfigurationProperty]:
    """Yield the `<cm:default-properties>` in `text`, the content of `path`. Invalid XML has none."""
    try:
        root = parse_xml(text.encode(errors="replace"), path.name, "UTF-8")
    except Refusal:
        return
    for defaults in root.find_all("*/*"):
        for item in defaults.children if get_local_name(defaults) == "default-properties" else ():
            if key := item.attributes.get("name"):
                yield ConfigurationProperty(key, item.attributes.get("value", ""), path, item.line, in_profile=False)
