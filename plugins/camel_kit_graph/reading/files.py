"""Finding the main sources of a project, and the module of each."""

import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
lazy from collections.abc import Collection, Iterator

from camel_kit_core.api import ErrorCode, Refusal, is_hidden_file, list_project_files
from camel_kit_graph.model import Module, SourceFile
from camel_kit_graph.reading.modules import ModuleRelations
from camel_kit_maven.reactor import cache_reactors
from camel_kit_routes.discovery import BUILD_FILES, classify_paths, is_configuration_name
from camel_kit_routes.project.links import ModuleLinks
from camel_kit_routes.project.module import ModuleLoader
lazy from camel_kit_core.api import PluginManager

MAX_FILE_COUNT = 200_000
_EXCLUDED_DIRECTORIES = frozenset({"target", "node_modules", "test-harness"})
# Relative to a module, and outside its `src/main`.
_NOT_MAIN_SOURCE = re.compile(r"(?:src/(?:it|\w*[Tt]est\w*)|tests?|build|bin|out|docs?|buildSrc)/")
_MAIN_DIRECTORY = re.compile(r"(?:(.*?)/)??src/main/")


def find_root(path: Path) -> Path:
    """Return the directory to read for `path`: its module if it is among that module's sources, else `path` itself."""
    for ancestor in (path, *path.parents):
        if any((ancestor / name).is_file() for name in BUILD_FILES) or (ancestor / ".git").exists():
            break
        if ancestor.name == "src" and (ancestor / "main").is_dir():
            return ancestor.parent
    directory = path if path.is_dir() else path.parent
    for ancestor in (directory, directory.parent):  # an application of the Camel CLI
        if any((ancestor / name).exists() for name in (*BUILD_FILES, ".git")) and ancestor == directory:
            break
        if (ancestor / "application.properties").is_file() and not (ancestor / "src/main").is_dir():
            return ancestor
    return directory


@cache_reactors()
def list_source_files(
    root: Path, selection: Path, plugins: PluginManager, *, include_dependents: bool
) -> list[SourceFile]:
    """Return the main sources below `root`, then those of the modules on disk that they depend on.

    Those at or below `selection` are marked as selected. With `include_dependents`, the modules of the same build that
    depend on one below `root` are included too.
    """
    links = ModuleLinks()
    origin = links.get_build(root).origin
    modules: dict[Path, Module] = {}
    files = list(_list_directory(root, origin, origin, modules))
    relations = ModuleRelations(links, origin, set(modules), include_dependents=include_dependents)
    for directory in relations.list_outside_directories():
        files += _list_directory(directory, directory, origin, modules)
    paths: defaultdict[Module, list[Path]] = defaultdict(list)
    for file in files:
        paths[file.module].append(file.path)
    for directory, module in modules.items():
        module.loader = ModuleLoader(links.get_build(directory), classify_paths(paths[module]), plugins)
    relations.describe_modules(modules)
    prefix = os.path.join(selection, "")  # noqa: PTH118 (comparing strings is much faster than `is_relative_to`)
    return [file._replace(is_selected=f"{file.path}{os.sep}".startswith(prefix)) for file in files]


def _list_directory(directory: Path, original: Path, origin: Path, modules: dict[Path, Module]) -> Iterator[SourceFile]:
    """Yield the main sources below `directory`, which is `original` or a run's copy of it, and add their `modules`.

    Names are relative to `origin`.
    """
    entries = list_project_files(
        directory,
        is_excluded_directory=lambda name: name[0] == "." or name in _EXCLUDED_DIRECTORIES,
        apply_ignore_rules=directory == original,
        follow_all_links=False,
        stop_after_count=MAX_FILE_COUNT,
    )
    if len(entries) > MAX_FILE_COUNT:
        message = f"{directory} has more than {MAX_FILE_COUNT:,} files; give the path of one project"
        raise Refusal(ErrorCode.INVALID_INPUT, message)
    prefix = f"{original.relative_to(origin, walk_up=True).as_posix()}/".removeprefix("./")
    module_names = _assign_module_names([entry.name for entry in entries])
    modules_by_name = {
        name: modules.setdefault(original / name, Module(f"{prefix}{name}".rstrip("/") or ".", original / name))
        for name in dict.fromkeys(module_names.values())
    }
    for name, is_ignored in entries:
        if name in module_names:
            path = directory / name
            is_private = is_ignored or (directory != original and is_hidden_file(path))
            yield SourceFile(prefix + name, path, modules_by_name[module_names[name]], is_private, is_selected=False)


def _assign_module_names(file_names: list[str]) -> dict[str, str]:
    """Map those of `file_names` that are main sources to the directory of their module, which is "" for the root."""
    split_names = [name.rpartition("/")[::2] for name in file_names]
    built = {directory for directory, name in split_names if name in BUILD_FILES}
    configured = {directory for directory, name in split_names if is_configuration_name(name)}
    matches = {name: _MAIN_DIRECTORY.match(name) for name in file_names}
    conventional = {match[1] or "" for match in matches.values() if match}
    known_modules = built | conventional
    module_names = {}
    for name, match in matches.items():
        if match:
            module = match[1] or ""
            is_main = not re.search(r"(?:^|/)src/", f"{module}/")  # a project among the tests of another is not
        else:
            module = _find_nearest_directory(name, known_modules)
            if module not in conventional:  # each directory with a configuration is an application of the Camel CLI
                module = max(module, _find_nearest_directory(name, configured), key=len)
                module = module.removesuffix("/config") if module != "config" else ""
            is_main = not _NOT_MAIN_SOURCE.match(name, len(module) + bool(module)) and "/src/test/" not in f"/{name}"
        if is_main:
            module_names[name] = module
    return module_names


def _find_nearest_directory(file_name: str, directories: Collection[str]) -> str:
    """Return the innermost of `directories` that contains `file_name`, else ""."""
    while file_name:
        file_name = file_name.rpartition("/")[0]
        if file_name in directories:
            break
    return file_name


def is_outside_main_directory(file: SourceFile) -> bool:
    """Return whether the module of `file` has a `src/main` that does not contain it."""
    return "/src/main/" not in f"/{file.name}" and (file.module.directory / "src/main").is_dir()


def get_top_directory(file: SourceFile) -> str:
    """Return the first segment of the path of `file` within its module."""
    return PurePosixPath(file.name.removeprefix(f"{file.module.name}/")).parts[0]
