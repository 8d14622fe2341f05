"""The location of the generated launcher, and the Java sources that every runtime's launcher uses."""

from pathlib import Path
lazy from collections.abc import Iterable

LAUNCHER_PACKAGE = "com.example.launcher"
LAUNCHER_DIRECTORY = f"src/main/java/{LAUNCHER_PACKAGE.replace('.', '/')}"
SHUTDOWN_TIMEOUT_KEY = "camel.main.shutdownTimeout"
# Deployment.java halts the JVM 7 s later, which is within the 30 s that Kubernetes allows by default.
SHUTDOWN_TIMEOUT_SECONDS = "20"
_SHARED_CLASSES = ("Deployment", "ManagementServer", "RequiredVariables", "RouteMetrics")


def read_launcher_sources(directory: Path, class_names: Iterable[str], *, converts_environment: bool) -> dict[str, str]:
    """Return the sources of `class_names` in `directory`, and the shared ones, by path in the project.

    `converts_environment` adds EnvironmentOverrides, for a runtime that cannot map each variable to its option.
    """
    shared_names = (*_SHARED_CLASSES, *(["EnvironmentOverrides"] if converts_environment else []))
    directories = dict.fromkeys(class_names, directory) | dict.fromkeys(shared_names, Path(__file__).parent)
    return {
        f"{LAUNCHER_DIRECTORY}/{name}.java": (source_directory / f"{name}.java").read_text("utf-8")
        for name, source_directory in directories.items()
    }
