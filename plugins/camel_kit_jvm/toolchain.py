"""The interface through which a build tool supplies a project's class path."""

from typing import NamedTuple, Protocol
lazy from pathlib import Path

lazy from camel_kit_core.api import Context, ProcessResult
lazy from camel_kit_jvm.cache import KeyParts


class DependencyResolutionError(Exception):
    """The build tool could not list a project's dependencies. `process` has its output."""

    def __init__(self, process: ProcessResult) -> None:
        super().__init__(process)
        self.process = process


class GradleResolutionError(DependencyResolutionError):
    """`process` has Gradle's output, not Maven's."""


class ResolvedLibrary(NamedTuple):
    key: str  # group:artifact
    version: str
    scope: str  # one of Maven's
    path: str
    is_sibling: bool = False  # it was built from a module on disk


class LibraryListing(NamedTuple):
    libraries: tuple[ResolvedLibrary, ...]
    dynamic_input: str = ""  # a version that could resolve differently next time with the same key
    parent_poms: tuple[str, ...] = ()  # the paths of the module's ancestors in the local repository


class Toolchain(Protocol):
    def compute_key(self, root: Path, context: Context) -> KeyParts:
        """Return all that decides the libraries of the project in `root`. A copy of it must have the same key."""

    def list_libraries(self, root: Path, context: Context, output_directory: Path) -> LibraryListing:
        """Resolve the test class path of `root`, or raise `DependencyResolutionError`.

        The jars of sibling modules go to `output_directory`, which is cached under the same key.
        """
