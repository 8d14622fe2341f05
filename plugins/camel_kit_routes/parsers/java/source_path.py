"""Finding the source file of a type: in the same source root, or in another module of the same build."""

import os
import re
from functools import cached_property, lru_cache
from pathlib import Path
lazy from collections.abc import Iterator

from camel_kit_core.api import Refusal, read_text
from camel_kit_routes.parsers.java.limits import LimitError
from camel_kit_routes.parsers.java.source import JavaSource
from camel_kit_routes.source_encoding import detect_encoding

_BUILD_FILES = ("pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_SKIPPED_DIRECTORIES = frozenset({"src", "target", "build", "node_modules"})
_MAX_MODULE_DEPTH = 6
_MAX_VISITED_DIRECTORIES = 5000
_LIBRARY_PACKAGES = (
    "java.",
    "javax.",
    "jakarta.",
    "org.springframework.",
    "org.slf4j.",
    "lombok.",
    "org.apache.camel.builder.",
)


class SourcePath:
    """The source roots that the file `source` can import from."""

    def __init__(self, source: JavaSource) -> None:
        self.loaded_paths: set[Path] = set()
        self._source = source
        self._directory = source.path.absolute().parent
        package = tuple(source.package.split(".")) if source.package else ()
        is_in_package = bool(package) and self._directory.parts[-len(package) :] == package
        self._root = self._directory.parents[len(package) - 1] if is_in_package else self._directory
        self._sources: dict[str, JavaSource | None] = {}

    def find_source(self, package: str, name: str) -> JavaSource | None:
        """Return the file that declares the top-level type `name` of `package`, or None if that is not certain."""
        if package == self._source.package and name in self._source.types:
            return self._source
        qualified_name = f"{package}.{name}"
        if qualified_name not in self._sources:
            is_library = qualified_name.startswith(_LIBRARY_PACKAGES)
            self._sources[qualified_name] = None if is_library else self._search_roots(package, name)
        return self._sources[qualified_name]

    def is_matched_elsewhere(self, pattern: str) -> bool:
        """Return whether another source file of the build matches the regular expression `pattern`."""
        expression = re.compile(pattern.encode())
        for path in self._iter_other_files():
            try:
                if expression.search(path.read_bytes()):
                    self.loaded_paths.add(path)
                    return True
            except OSError:
                continue
        return False

    def _iter_other_files(self) -> Iterator[Path]:
        own_path = self._directory / self._source.path.name
        for root in (self._root, *self._sibling_roots):
            paths = root.rglob("*.java") if root.name == "java" else root.glob("*.java")
            yield from (path for path in paths if path != own_path and path.is_file())

    def _search_roots(self, package: str, name: str) -> JavaSource | None:
        relative_path = Path(*package.split("."), f"{name}.java")
        # The Camel CLI compiles the files of one directory, whatever their packages.
        for path in (self._root / relative_path, self._directory / relative_path.name):
            if source := self._load_source(path, package):
                return source
        sources = [
            source for root in self._sibling_roots if (source := self._load_source(root / relative_path, package))
        ]
        return sources[0] if len({source.data for source in sources}) == 1 else None

    def _load_source(self, path: Path, package: str) -> JavaSource | None:
        try:
            status = path.stat()
        except OSError, ValueError:
            return None
        source = _parse_source(path, status.st_mtime_ns, status.st_size) if path.is_file() else None
        if source is None or source.package != package:
            return None
        self.loaded_paths.add(path)
        return source

    @cached_property
    def _sibling_roots(self) -> list[Path]:
        build_file = None
        for directory in (self._root, *self._root.parents):
            build_file = next((directory / name for name in _BUILD_FILES if (directory / name).is_file()), build_file)
            if (directory / ".git").exists() and ".camel-kit" not in directory.parts:
                break
        roots = _list_source_roots(build_file.parent, build_file.stat().st_mtime_ns) if build_file else ()
        return [root for root in roots if root != self._root]


@lru_cache(maxsize=128)
def _parse_source(path: Path, modification_time: int, size: int) -> JavaSource | None:
    """Return the parsed file `path`. `modification_time` and `size` are only part of the cache key."""
    try:
        return JavaSource(path, read_text(path, encoding=detect_encoding(path)))
    except Refusal, LimitError:
        return None


@lru_cache(maxsize=8)
def _list_source_roots(build_root: Path, modification_time: int) -> tuple[Path, ...]:
    """Return each `src/main/java` below `build_root`. `modification_time` is only part of the cache key."""
    roots = []
    for index, (directory, subdirectories, _) in enumerate(os.walk(build_root)):
        if index >= _MAX_VISITED_DIRECTORIES:
            break
        if "src" in subdirectories and Path(directory, "src/main/java").is_dir():
            roots.append(Path(directory, "src/main/java"))
        is_deepest = len(Path(directory).parts) - len(build_root.parts) >= _MAX_MODULE_DEPTH
        subdirectories[:] = sorted(
            name for name in subdirectories if not is_deepest and name[0] != "." and name not in _SKIPPED_DIRECTORIES
        )
    return tuple(roots)
