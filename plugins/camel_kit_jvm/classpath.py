"""Resolves a project's libraries with its build tool, once for each toolchain key."""

from typing import NamedTuple
lazy from pathlib import Path

from camel_kit_core.api import log_debug
from camel_kit_jvm import cache
from camel_kit_jvm.toolchain import ResolvedLibrary
from camel_kit_jvm.toolchains import compute_toolchain_key, get_toolchain
lazy from camel_kit_core.api import Context


class ClassPath(NamedTuple):
    libraries: tuple[ResolvedLibrary, ...]
    fingerprint: str  # of the libraries' files and of the parent POMs in the local repository
    is_reproducible: bool  # False when a snapshot, a version range or a module could resolve differently next time

    def list_jars(self, *excluded_scopes: str) -> list[str]:
        """List the paths of the libraries whose scope is not one of `excluded_scopes`."""
        return [library.path for library in self.libraries if library.scope not in excluded_scopes]


def resolve_classpath(root: Path, context: Context) -> ClassPath:
    """Return the test class path of the project in `root`, or raise `DependencyResolutionError`."""
    key = compute_toolchain_key(root, context)
    if classpath := load_cached_classpath(key):
        log_debug(__name__, "class path cache hit: %d libraries", len(classpath.libraries))
        return classpath
    cache.log_shared_cache_miss("class path", key, context.project)
    libraries, dynamic_input, parents = get_toolchain(root).list_libraries(root, context, _get_cache_path(key).parent)
    fingerprint = cache.compute_fingerprint([*(library.path for library in libraries), *parents])
    if dynamic_input:
        log_debug(__name__, "class path not cached: it has the dynamic version or module %s", dynamic_input)
    else:
        cache.write_entry(
            _get_cache_path(key), {"libraries": libraries, "parents": parents, "fingerprint": fingerprint}
        )
    return ClassPath(libraries, fingerprint, is_reproducible=not dynamic_input)


def load_cached_classpath(toolchain_key: cache.KeyParts) -> ClassPath | None:
    """Return the class path cached for `toolchain_key`, unless one of its libraries has changed or is missing."""
    entry = cache.read_entry(_get_cache_path(toolchain_key))
    libraries = tuple(ResolvedLibrary(*library) for library in entry.get("libraries", ()))
    fingerprint = cache.compute_fingerprint([*(library.path for library in libraries), *entry.get("parents", ())])
    if entry.get("fingerprint") == fingerprint:
        return ClassPath(libraries, fingerprint, is_reproducible=True)
    if entry:
        log_debug(__name__, "the cached class path is outdated: a library or a parent POM has changed or is missing")
    return None


def _get_cache_path(toolchain_key: cache.KeyParts) -> Path:
    return cache.get_directory("classpaths", cache.compute_key(toolchain_key)) / "libraries.json"
