"""What Camel-Kit knows about the build of one directory, whatever the build tool."""

from enum import StrEnum
from functools import cached_property
lazy from pathlib import Path

from camel_kit_core.api import find_original_directory
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_maven.resource_filtering import ResourceFilter


class BuildKind(StrEnum):
    MAVEN = "Maven"
    GRADLE = "Gradle"
    NONE = "none"


class ProjectBuild:
    """The build of `directory`, which may be a run's copy. This base class is that of a directory with no build file.

    Members that read a build file raise `Refusal` if it is unreadable.
    """

    kind = BuildKind.NONE
    build_file = ""  # its name in `directory`

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @cached_property
    def origin(self) -> Path:
        """The resolved directory that `directory` is a copy of, or `directory`. Other modules are relative to it."""
        return find_original_directory(self.directory)

    @property
    def root_directory(self) -> Path:
        """The directory of the multi-module build that includes `origin`, or else `origin`."""
        return self.origin

    @property
    def is_aggregator(self) -> bool:
        """Whether it has modules and builds no code of its own."""
        return False

    def list_modules(self) -> list[Path]:
        """List the directories that build code: `origin`, unless it is an aggregator, and its modules at any depth."""
        return [self.origin]

    def list_siblings(self) -> list[Path]:
        """List the directories of the modules on disk that this one depends on, directly or not."""
        return []

    def read_declarations(self) -> Pom | None:
        """Return the dependencies, BOMs and properties of the build file, with those that it inherits on disk."""
        return None

    def list_resource_filters(self) -> list[ResourceFilter]:
        """List the resource directories in which the build replaces tokens."""
        return []

    def find_managed_version(self, key: str) -> str:
        """Return the version of the library `key` that a downloaded parent or BOM manages, or ""."""
        return ""
