"""Locates the Java sources of the built-in fixtures."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent


def get_java_sources(*class_names: str) -> list[Path]:
    """Return the source file of each of `class_names`, which are in the package `camelkit.fixtures`."""
    return [_PACKAGE_DIRECTORY / f"java/camelkit/fixtures/{name}.java" for name in class_names]


def get_server_sources(*class_names: str) -> list[Path]:
    """Return the source file of each of `class_names`, which are in the package `camelkit.servers`."""
    return [_PACKAGE_DIRECTORY / f"servers/camelkit/servers/{name}.java" for name in class_names]
