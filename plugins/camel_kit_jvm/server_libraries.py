"""Resolves the libraries of the server process before the sandbox removes the network."""

import os
from pathlib import Path
lazy from collections.abc import Sequence

from camel_kit_core.api import MAVEN_REPOSITORY, log_debug, write_atomically
from camel_kit_jvm import cache
lazy from camel_kit_core.api import Context
lazy from camel_kit_maven.artifacts import resolve_runtime_classpath

SERVER_DIRECTORY_PROPERTY = "camelkit.servers.directory"


def prepare_server_directory(dependencies: Sequence[str], context: Context) -> Path:
    """Return the cache directory in which `ServerBuild.java` finds the class path of `dependencies`, and compiles."""
    directory = cache.get_directory("servers", cache.compute_key(dependencies, context.settings[MAVEN_REPOSITORY]))
    classpath_file = directory / "classpath.txt"
    if dependencies and not _has_all_libraries(classpath_file):
        log_debug(__name__, "server class path cache miss: %s", ", ".join(dependencies))
        context.progress("Resolving the test servers' libraries with Maven...")
        write_atomically(classpath_file, resolve_runtime_classpath(dependencies, context))
    return directory


def _has_all_libraries(classpath_file: Path) -> bool:
    return classpath_file.is_file() and all(
        Path(library).is_file() for library in classpath_file.read_text(encoding="utf-8").split(os.pathsep)
    )
