"""Finding the project that contains a path, the files of a project, and those among them that contain routes."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Collection, Iterable

from camel_kit_core.api import MAX_TEXT_BYTES, UnreadableFileError, read_text, walk_directory
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_build.model import BuildKind
lazy from camel_kit_routes.source_encoding import detect_encoding, get_declared_encoding

YAML_SUFFIXES = (".yaml", ".yml")
_CAMEL_YAML_SUFFIXES = (".camel.yaml", ".camel.yml")
_SOURCE_SUFFIXES = (".java", ".kt", ".groovy", ".scala", ".xml", ".kamelet.yaml")
BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_NON_SOURCE_DIRECTORIES = frozenset({"target", "build", "src/test", "src/it", "test-harness"})

_ROUTE_ENTRY = (
    r"(?m)^ {0,4}- +\{? *\"?(route\w*|from|beans|rest|restConfiguration|onException|errorHandler|templatedRoute)\"? *:"
)
_ROUTE_ENTRY_WITHOUT_DASH = r"(?m)^(route|routes|from):\s*$"
_ROUTE_BUILDER = (
    rb"(?:\b(?:extends|new)\s|[:<])\s*[\w.]{0,200}RouteBuilder\b|\bLambda\w*RouteBuilder\b"
    rb"|\bfromF?\(\s*[\"'](?:[a-z][\w+.-]*:|\{\{)"
)
_CAMEL_RESOURCE = rb"(?m)^(?:\xef\xbb\xbf)?apiVersion:\s*[\"']?camel\.apache\.org/"
_YAML_ROUTE = _CAMEL_RESOURCE + rb"|(?:^|\xff\xfe|\xfe\xff)[ \t]*- +(?:route|from):|^\[\s*\{\s*\"?(?:route|from)\b"
_NOT_CAMEL_YAML = rb"(?m)^(?:apiVersion:(?!\s*[\"']?camel\.)|openapi:|jobs:|services:|spring:)"


class RouteFormat(NamedTuple):
    """A language that routes are written in."""

    name: str
    first_route_pattern: bytes


ROUTE_FORMATS = {
    ".java": RouteFormat("Java", _ROUTE_BUILDER),
    ".kt": RouteFormat("Kotlin", _ROUTE_BUILDER),
    ".groovy": RouteFormat("Groovy", _ROUTE_BUILDER),
    ".scala": RouteFormat("Scala", _ROUTE_BUILDER),
    ".xml": RouteFormat("XML", rb"<(?:\w+:)?(?:(?:from|to)\s[^<>]*uri|rest\s[^<>]*path)\s*="),
    **dict.fromkeys(
        YAML_SUFFIXES, RouteFormat("a Kamelet, a Kubernetes resource or YAML of another form", _YAML_ROUTE)
    ),
}


class ProjectFiles(NamedTuple):
    """A project's files by kind, without its tests and build output."""

    yaml: list[Path]  # those that may contain routes
    configuration: list[Path]
    properties: list[Path]  # the other properties files
    code: list[Path]
    others: list[Path]
    modules: list[Path]  # subdirectories that have a build file, and whose files are not listed


def find_project_root(directory: Path) -> tuple[Path, bool]:
    """Return the root of the project that contains `directory` and True, or else `directory` and False."""
    for ancestor in (directory, *directory.parents):
        if any((ancestor / name).is_file() for name in (*BUILD_FILES, ".camel-kit/config.properties")):
            return ancestor, True
        if _is_gradle_subproject(ancestor):
            return ancestor, True
        if ancestor.parts[-3:] == ("src", "main", "resources"):
            return ancestor.parents[2], True
        is_excluded = ancestor.name[:1] == "." or ancestor.name == "target" or ancestor.parts[-2:] == ("src", "test")
        if is_excluded or (ancestor / ".git").exists():
            break
    return directory, False


def classify_project_files(root: Path, skip: Collection[Path] = (), *, recursive: bool = True) -> ProjectFiles:
    """Return the files under `root` by kind, except those in `skip`. Unless `recursive`, only those directly in it."""
    files = classify_paths(())
    has_build_file = any((root / name).is_file() for name in BUILD_FILES) or _is_gradle_subproject(root)
    ignored = _NON_SOURCE_DIRECTORIES if has_build_file else ()
    link_targets: set[Path] = set()
    for prefix, subdirectories, entries in walk_directory(root):
        directory, names = root / prefix, [entry.name for entry in entries]
        if prefix and directory.is_symlink():
            # Maven follows links in its source directories. A link to an ancestor would be followed forever.
            target = directory.resolve()
            is_cyclic = target in link_targets or root.resolve().is_relative_to(target)
            if is_cyclic or not directory.is_relative_to(root / "src/main"):
                subdirectories.clear()
                continue
            link_targets.add(target)
        has_sources = any(entry.name == "src" for entry in subdirectories)
        if prefix and (
            any(name in names for name in BUILD_FILES) or (has_sources and _is_gradle_subproject(directory))
        ):
            files.modules.append(directory)
            subdirectories.clear()
            continue
        subdirectories[:] = [
            entry
            for entry in subdirectories
            if recursive
            and entry.name[0] != "."
            and entry.name != "node_modules"
            and prefix + entry.name not in ignored
        ]
        for name in names:
            path = directory / name
            if not skip or path not in skip:
                _select_file_list(name, files).append(path)
    return files


def classify_paths(paths: Iterable[Path]) -> ProjectFiles:
    """Return `paths`, which are the files of one module, by kind."""
    files = ProjectFiles(yaml=[], configuration=[], properties=[], code=[], others=[], modules=[])
    for path in paths:
        _select_file_list(path.name, files).append(path)
    return files


def find_route_files(directory: Path) -> list[Path]:
    """Return the files under `directory` that contain routes in Camel's YAML, XML or Java DSL, sorted."""
    files = classify_project_files(directory)
    return sorted(filter(contains_routes, (*files.yaml, *files.code)))


def contains_routes(path: Path) -> bool:
    """Return whether `path` has routes in Camel's YAML, XML or Java DSL, judging by its text alone."""
    if path.suffix in YAML_SUFFIXES:
        return is_yaml_route_file(path)
    return path.suffix in {".java", ".xml"} and find_first_route_line(path) > 0


def is_configuration_name(name: str) -> bool:
    """Return whether a runtime loads the file `name` as its configuration."""
    return name.startswith(("application", "microprofile-config")) and bool(
        re.fullmatch(r"(application(-[\w-]+)?|microprofile-config)\.(properties|ya?ml)", name)
    )


def is_source_name(name: str) -> bool:
    """Return whether the file `name` is JVM source code, XML other than a POM, or a Kamelet."""
    return name.lower().endswith(_SOURCE_SUFFIXES) and name != "pom.xml"


def has_camel_yaml_suffix(path: Path) -> bool:
    """Return whether the name of `path` declares that it is a YAML route file."""
    return path.name.lower().endswith(_CAMEL_YAML_SUFFIXES)


def is_yaml_route_file(path: Path) -> bool:
    """Return whether the YAML file `path` is a route file, by its name or else by its top-level entries."""
    if has_camel_yaml_suffix(path):
        return path.is_file()
    try:
        text = read_text(path) if path.is_file() else ""
    except UnreadableFileError:  # Camel reads YAML only as UTF-8
        return False
    if re.search(r"(?m)^[A-Za-z]\w*:", text):
        return path.parent.name in {"camel", "routes"} and bool(re.search(_ROUTE_ENTRY_WITHOUT_DASH, text))
    return bool(re.search(_ROUTE_ENTRY, text))


def is_camel_resource(path: Path) -> bool:
    """Return whether `path` is one of Camel's Kubernetes resources, such as an Integration or a Pipe."""
    return bool(re.search(_CAMEL_RESOURCE, read_text_or_empty(path).encode()))


def find_first_route_line(path: Path) -> int:
    """Return the line at which the first route in `path` starts, in any DSL, or 0 if it contains none."""
    suffix = path.suffix.lower()
    if suffix in ROUTE_FORMATS:
        with suppress(OSError):
            content = path.read_bytes().replace(b"\0", b"")  # so that the ASCII patterns match UTF-16 too
            match = re.search(ROUTE_FORMATS[suffix].first_route_pattern, content)
            if match and not (suffix in YAML_SUFFIXES and re.search(_NOT_CAMEL_YAML, content)):
                return content.count(b"\n", 0, match.start()) + 1
    return 0


def read_source_text(path: Path) -> str | None:
    """Return the text of `path`, with `\\n` line ends; "" if it is binary; None if it is unreadable or too large.

    A file that is not UTF-8 is decoded as its route parser decodes it.
    """
    try:
        return read_text(path) if path.is_file() else None
    except UnreadableFileError as error:
        if error.is_too_large:
            return None
    encoding = get_declared_encoding(path) if path.suffix.lower() == ".xml" else "utf-8-sig"
    try:
        return read_text(path, encoding=detect_encoding(path) if encoding == "utf-8-sig" else encoding)
    except UnreadableFileError:
        return "" if os.access(path, os.R_OK) and path.stat().st_size <= MAX_TEXT_BYTES else None


def read_text_or_empty(path: Path) -> str:
    """Return the text of `path`, or "" if it is not a readable text file."""
    return read_source_text(path) or ""


def _is_gradle_subproject(directory: Path) -> bool:
    """Return whether Gradle's settings include `directory`, which then needs no build file of its own."""
    return (directory / "src/main").is_dir() and detect_build(directory).kind is BuildKind.GRADLE


def _select_file_list(name: str, files: ProjectFiles) -> list[Path]:
    """Return the list of `files` that the file `name` belongs in."""
    if is_configuration_name(name):
        return files.configuration
    if is_source_name(name):
        return files.code
    if name.lower().endswith(YAML_SUFFIXES) and name[0] != ".":
        return files.yaml
    return files.properties if name.lower().endswith(".properties") else files.others
