"""Finds the modules of a build that have Camel routes or a design."""

import os
import re
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Sequence

from camel_kit_build.detection import detect_build
from camel_kit_core.api import DESIGN_FILE, find_files
from camel_kit_maven.reactor import cache_reactors
from camel_kit_routes.discovery import find_route_files

_LAUNCHER_PATTERN = re.compile(rb"@SpringBootApplication|@QuarkusMain|org\.apache\.camel\.main\.(Main\b|\*)")
_TEST_NAME_PATTERN = re.compile(r"Test|IT\.|^IT|Spec\.|\.it\.yaml$")
_LAUNCHER_PLUGIN_PATTERN = re.compile(
    r"(spring-boot|quarkus|camel)-maven-plugin|io\.quarkus|org\.springframework\.boot|application"
)


class CamelModule(NamedTuple):
    directory: Path
    name: str  # its path from the root
    route_files: list[Path]
    is_library: bool  # it has no design and no launcher, and another module depends on it and so starts its routes


@cache_reactors()
def list_camel_modules(root: Path) -> list[CamelModule]:
    """List the modules of the aggregator in `root` that have routes or a design, or that start a sibling's routes."""
    build = detect_build(root)
    route_files = {directory: find_route_files(directory / "src/main") for directory in build.list_modules()}
    siblings = {directory: detect_build(directory).list_siblings() for directory in route_files}
    applications = {
        directory
        for directory in route_files
        if (directory / DESIGN_FILE).is_file()
        or (any(map(route_files.get, [directory, *siblings[directory]])) and has_launcher(directory))
    }
    selected = [directory for directory in route_files if route_files[directory] or directory in applications]
    libraries = {sibling for directory in selected for sibling in siblings[directory]} - applications
    return [
        CamelModule(directory, get_module_name(directory, build.origin), route_files[directory], directory in libraries)
        for directory in selected
    ]


@cache_reactors()
def list_other_modules(root: Path, modules: Sequence[CamelModule]) -> list[CamelModule]:
    """List the modules below `root` that are not in `modules` and need a build of their own, as libraries.

    Those are the modules that have tests, and those with sources that the build of no other module compiles.
    """
    build = detect_build(root)
    directories = build.list_modules()
    siblings = {sibling for directory in directories for sibling in detect_build(directory).list_siblings()}
    camel_directories = {module.directory for module in modules}
    return [
        CamelModule(directory, get_module_name(directory, build.origin), [], is_library=True)
        for directory in directories
        if directory not in camel_directories
        if has_own_tests(directory) or (directory not in siblings and (directory / "src/main").is_dir())
    ]


def has_own_tests(directory: Path) -> bool:
    """Return whether the module in `directory` has a test source that is named like a test, and not only helpers."""
    return any(_TEST_NAME_PATTERN.search(path.name) for path in find_files(directory / "src/test"))


def get_module_name(directory: Path, root: Path) -> str:
    """Return the path of the module in `directory` from `root`, with forward slashes."""
    return Path(os.path.relpath(directory, root)).as_posix()


def has_launcher(directory: Path) -> bool:
    """Return whether the module in `directory` has a main class or a plugin of its own that starts an application."""
    pom = detect_build(directory).read_declarations()
    if pom and any(plugin.line and _LAUNCHER_PLUGIN_PATTERN.fullmatch(plugin.artifact) for plugin in pom.plugins):
        return True
    sources = (path for path in find_files(directory / "src/main") if path.suffix in {".java", ".kt"})
    return any(_LAUNCHER_PATTERN.search(path.read_bytes()) for path in sources if path.is_file())
