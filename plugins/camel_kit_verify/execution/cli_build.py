"""Builds a directory that the Camel CLI runs, with a derived POM that is kept in the cache."""

from contextlib import contextmanager
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import write_atomically
from camel_kit_design.model import RESOURCES_DIRECTORY
from camel_kit_jvm import cache
from camel_kit_project.layout import POM_FILE
from camel_kit_verify.execution.maven_build import MavenBuildTool
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_verify.execution.build_tool import BuildResult, BuildTask


def store_derived_pom(files: FileSnapshot) -> Path:
    """Write the POM in `files` to the cache, and return its directory."""
    directory = cache.get_directory("derived-poms", files[POM_FILE].digest)
    if not (directory / POM_FILE).is_file():
        write_atomically(directory / POM_FILE, files[POM_FILE].read_bytes())
    return directory


def select_cli_sources(files: FileSnapshot) -> FileSnapshot:
    """Return the Java files of a CLI directory with `files`."""
    return {name: content for name, content in files.items() if "/" not in name and name.endswith(".java")}


class CliBuildTool(MavenBuildTool):
    """The `BuildTool` of a CLI directory. The snapshots that it gets have the derived POM."""

    release_command = "camel-kit verify"

    @contextmanager
    def run_task(
        self,
        root: Path,
        files: FileSnapshot,
        task: BuildTask,
        sandbox: Sandbox,
        context: Context,
        *,
        properties: tuple[str, ...] = (),
        extra_seconds: float = 0,
    ) -> Iterator[BuildResult]:
        resources = {
            f"{RESOURCES_DIRECTORY}/{name}": content
            for name, content in files.items()
            if not name.startswith(("src/", "test-harness/"))
        }
        sources = {f"src/main/java/{name}": content for name, content in select_cli_sources(files).items()}
        with super().run_task(
            store_derived_pom(files),
            files | resources | sources,
            task,
            sandbox,
            context,
            properties=properties,
            extra_seconds=extra_seconds,
        ) as result:
            yield result

    def find_reason_against_daemon(self, root: Path) -> str:
        return ""

    def has_harness_source_root(self, root: Path) -> bool:
        return True

    def prepare_copy(self, root: Path, scratch: Path) -> Path:
        return scratch / "project"
