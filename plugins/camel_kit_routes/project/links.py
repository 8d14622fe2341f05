"""The modules of a build that run together in one application."""

from contextlib import suppress
from functools import cache
lazy from collections.abc import Collection
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import Refusal
lazy from camel_kit_build.model import ProjectBuild


class ModuleLinks:
    """The dependencies between modules on disk. Each build is read once, and an unreadable one has no links."""

    def __init__(self) -> None:
        self.get_build = cache(detect_build)
        self._list_closures = cache(self._read_closures)

    def list_linked_modules(self, build: ProjectBuild) -> list[Path]:
        """List the modules that `build` depends on, those that depend on it, and what these depend on."""
        closures = [self.list_closure(build), *self.list_dependent_closures(build, {build.origin})]
        return list({module: None for closure in closures for module in closure if module != build.origin})

    def list_closure(self, build: ProjectBuild) -> list[Path]:
        """List the directory of `build`, and then the modules that it depends on."""
        with suppress(Refusal):
            return [build.origin, *build.list_siblings()]
        return [build.origin]

    def list_dependent_closures(self, build: ProjectBuild, directories: Collection[Path]) -> list[list[Path]]:
        """List the closure of each other module, in the build around `build`, that depends on one of `directories`."""
        with suppress(Refusal):
            if build.root_directory != build.origin:
                return [
                    closure
                    for closure in self._list_closures(build.root_directory)
                    if closure[0] not in directories and any(module in directories for module in closure)
                ]
        return []

    def _read_closures(self, root: Path) -> list[list[Path]]:
        return [self.list_closure(self.get_build(module)) for module in self.get_build(root).list_modules()]
