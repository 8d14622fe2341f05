"""Grouping the requested files and directories by project, and by whether a parser can read them."""

import os
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Iterator, Sequence

from camel_kit_build.detection import detect_build
from camel_kit_checks.project import ModuleCache, Project, ValidationOptions
from camel_kit_checks.unread_routes import is_unread_route_file
from camel_kit_core.api import ErrorCode, Refusal, create_module_context
from camel_kit_routes.discovery import (
    YAML_SUFFIXES,
    find_project_root,
    has_camel_yaml_suffix,
    is_camel_resource,
    is_source_name,
)
lazy from camel_kit_core.api import Context


class FileSelection(NamedTuple):
    """The requested files of one project. The dicts are ordered sets."""

    project: Project
    readable: dict[Path, None]  # route files and configuration
    unread: dict[Path, None]  # route files that no parser can read


def select_files(paths: Sequence[Path], context: Context, options: ValidationOptions) -> list[FileSelection]:
    """Return one selection for each project that the files and directories in `paths` belong to."""
    selections: dict[Path, FileSelection] = {}
    for selection in _iter_selections(paths, context, options):
        merged = selections.setdefault(selection.project.root, selection)
        merged.readable.update(selection.readable)
        merged.unread.update(selection.unread)
    return list(selections.values())


def select_directory(project: Project, directory: Path) -> FileSelection:
    """Return the route files and the configuration of `project` that are in `directory`."""

    def filter_inside(paths: list[Path]) -> list[Path]:
        return paths if directory == project.root else [path for path in paths if path.is_relative_to(directory)]

    files = project.files
    route_files = filter(project.is_route_file, filter_inside(project.parsable_files))
    readable = dict.fromkeys([*route_files, *filter_inside(files.configuration)])
    others = (path for path in filter_inside([*files.yaml, *files.code]) if path not in readable)
    return FileSelection(project, readable, dict.fromkeys(filter(is_unread_route_file, others)))


def make_absolute(path: Path) -> Path:
    """Return `path` as an absolute path without `..`. Links stay, so that a finding has the path the user knows."""
    return path if path.is_absolute() and ".." not in path.parts else Path(os.path.abspath(path))  # noqa: PTH100


def _iter_selections(paths: Sequence[Path], context: Context, options: ValidationOptions) -> Iterator[FileSelection]:
    """Yield a selection for each of `paths`, and for each module in one that is a directory."""
    projects: dict[tuple[Path, bool], Project] = {}
    cache = ModuleCache()
    roots: dict[Path, tuple[Path, bool]] = {}
    pending = [make_absolute(path.parent if _is_build_file(path) else path) for path in paths]
    while pending:
        path = pending.pop(0)
        is_directory = not path.is_file()
        if is_directory and not path.is_dir():
            raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is not a file or a directory")
        directory = path if is_directory else path.parent
        root, is_project = roots.get(directory) or roots.setdefault(directory, find_project_root(directory))
        is_whole = is_project or is_directory
        if (root, is_whole) not in projects:
            projects[root, is_whole] = Project(root, is_whole, options, _get_project_context(root, context), cache)
        project = projects[root, is_whole]
        if is_directory:
            pending += [module for module in project.files.modules if module.is_relative_to(path)]
            yield select_directory(project, path)
        elif path not in options.skip:
            yield _select_file(project, path)


def _is_build_file(path: Path) -> bool:
    return path.name.startswith(("pom.", "build.")) and path.name == detect_build(path.parent).build_file


def _get_project_context(root: Path, context: Context) -> Context:
    """Return `context` with the settings of the project in `root`, if that is not the current project."""
    if root == context.project:
        return context
    return context._replace(settings=create_module_context(context, root).settings)


def _select_file(project: Project, path: Path) -> FileSelection:
    """Select `path`, which the user named. It is parsed as YAML routes unless it is known to be something else."""
    if (
        has_camel_yaml_suffix(path)
        or (path.suffix.lower() not in YAML_SUFFIXES and project.is_route_file(path))
        or not (is_source_name(path.name) or is_camel_resource(path))
    ):
        return FileSelection(project, readable={path: None}, unread={})
    return FileSelection(project, readable={}, unread={path: None} if is_unread_route_file(path) else {})
