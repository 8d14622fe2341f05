"""Copies a Gradle build to a scratch directory, so that Gradle writes nothing into the user's."""

lazy from pathlib import Path

from camel_kit_build.gradle.build import GradleBuild
from camel_kit_jvm.snapshot import FileSnapshot, read_snapshot, write_snapshot


def copy_other_projects(root: Path, scratch: Path) -> Path:
    """Copy the build of the project in `root` to `scratch`, without that project. Return where its files go."""
    build = GradleBuild(root)
    root_copy = scratch / build.root_directory.name
    if build.origin != build.root_directory:
        files = _remove_build_output(read_snapshot(build.root_directory), build, build.root_directory)
        prefix = f"{build.origin.relative_to(build.root_directory).as_posix()}/"
        write_snapshot({name: content for name, content in files.items() if not name.startswith(prefix)}, root_copy)
    return root_copy / build.origin.relative_to(build.root_directory)


def _remove_build_output(files: FileSnapshot, build: GradleBuild, directory: Path) -> FileSnapshot:
    """Return `files`, which are those of `directory` in `build`, without the output of earlier builds."""
    prefixes = tuple(
        f"{(project / 'build').relative_to(directory).as_posix()}/"
        for project in (*build.projects.values(), build.root_directory / "buildSrc")
        if project.is_relative_to(directory)
    )
    return {name: content for name, content in files.items() if not name.startswith(prefixes)}


def write_project_files(root: Path, files: FileSnapshot, directory: Path) -> None:
    """Make `directory` contain `files`, a snapshot of the project in `root`."""
    build = GradleBuild(root)
    write_snapshot(_remove_build_output(files, build, build.origin), directory)
