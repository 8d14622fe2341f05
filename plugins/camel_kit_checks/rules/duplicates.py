"""Ids and consumers that occur twice in the routes that one application loads."""

import os
import re
from functools import lru_cache
from pathlib import Path
lazy from collections.abc import Iterable, Iterator, Sequence

from camel_kit_checks.analysis import external_definitions
from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.problems import Problem
from camel_kit_routes.route_filter import RouteFilter
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import LocatedName, RouteFileSymbols

_CONDITION_ANNOTATION = r"@(?:Profile|Conditional\w*|(?:If|Unless)Build\w+|Lookup(?:If|Unless)\w+|Alternative|Vetoed)\b"
_SPRING_STEREOTYPE = r"@(?:Component|Service|Configuration|SpringBootApplication)\b"
_BUILDER_FILTER_KEY = r"(?i)java-?routes-?(?:in|ex)clude|routes-discovery|route-?filter|routes-?builder-?classes"


def check_duplicates(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report each id, and each exclusive consumer, that `file_symbols` have twice."""
    for file, line, name, location, is_certain in _find_repeats(
        ((item.path, item.ids) for item in file_symbols), project
    ):
        message = f"there is already the id {name}, at {location}"
        yield Problem("duplicate-id", line, message, "give this one an id of its own", is_certain, file)
    consumers = ((item.path, item.consumed) for item in file_symbols)
    for file, line, name, location, is_certain in _find_repeats(consumers, project):
        message = f"there is already a consumer of {name}, at {location}"
        yield Problem("duplicate-consumer", line, message, "give this endpoint a name of its own", is_certain, file)


def _find_repeats(
    files: Iterable[tuple[str, list[LocatedName]]], project: Project
) -> Iterator[tuple[Path, int, str, str, bool]]:
    """Yield the file, line and name of each repeat in `files`, its first location, and whether both are loaded."""
    first_locations: dict[str, tuple[str, int]] = {}
    for path, names in files:
        for name, line in names:
            if name not in first_locations:
                first_locations[name] = (path, line)
                continue
            first_path, first_line = first_locations[name]
            first_file, file = Path(first_path), Path(path)
            if first_file == file:
                yield file, line, name, f"line {first_line}", True
            elif (is_loaded := _is_loaded(file, project)) != _is_loaded(first_file, project):
                if is_loaded:  # the first is a copy that the application ignores
                    first_locations[name] = (path, line)
            elif not _are_alternatives(first_file, file, project):
                yield file, line, name, f"{first_file.name}:{first_line}", _run_together(first_file, file, project)


def _is_loaded(file: Path, project: Project) -> bool:
    """Return False if the build of `project` has `file`, and nothing shows that the application loads it."""
    if not project.pom:
        return True
    if file.suffix == ".java":
        return project.runtime != "spring-boot" or bool(re.search(_SPRING_STEREOTYPE, read_text_or_empty(file)))
    relative = Path(os.path.relpath(file, project.root)).as_posix()
    # In a build directory, Camel's class path scan also descends into subdirectories of `camel/`.
    return relative.startswith("src/main/resources/camel/") or _get_route_filter(project).is_loaded(relative)


@lru_cache(maxsize=1)
def _get_route_filter(project: Project) -> RouteFilter:
    return RouteFilter(project.values)


def _are_alternatives(first: Path, second: Path, project: Project) -> bool:
    """Return whether the files `first` and `second` of `project` are probably never loaded together."""
    if not project.pom and not (first.is_relative_to(second.parent) or second.is_relative_to(first.parent)):
        return True  # with no build file, each directory may be an application of its own
    texts = [read_text_or_empty(file) for file in (first, second) if file.suffix in {".java", ".xml"}]
    return any(re.search(_CONDITION_ANNOTATION, text) for text in texts) or (
        len(texts) == 2 and all("camelContext" in text and text.lstrip().startswith("<") for text in texts)
    )


def _run_together(first: Path, second: Path, project: Project) -> bool:
    """Return whether `project` certainly loads both of the files `first` and `second`."""
    suffixes = {first.suffix, second.suffix}
    if not suffixes.isdisjoint({".java", ".xml"}) and not (_is_loaded(first, project) and project.pom):
        return False
    if ".java" in suffixes and (
        project.source_text.count("static void main(") > 1
        or any(re.search(_BUILDER_FILTER_KEY, entry.key) for entry in project.configuration)
    ):
        return False
    if project.runtime == "main" and not all(_is_registered(file, project) for file in (first, second)):
        return False
    source_directory = project.root / "src" / "main"
    return first.parent == second.parent or all(file.is_relative_to(source_directory) for file in (first, second))


def _is_registered(file: Path, project: Project) -> bool:
    """Return False if `file` is a Java builder that Camel Main in `project` may neither be given nor discover."""
    if file.suffix != ".java":
        return True
    if "addroutes" in project.source_text:
        return bool(
            re.search(
                rf"new {re.escape(file.stem.lower())}\(|\b{re.escape(file.stem.lower())}\.class", project.source_text
            )
        )
    return project.has_configuration and not external_definitions.runs_in_container(project)
