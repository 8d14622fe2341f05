"""Directories with no build file, whose routes the Camel CLI runs with `camel run *`."""

import os
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.model import BuildKind
from camel_kit_routes.discovery import contains_routes


def is_cli_directory(directory: Path) -> bool:
    """Return whether `directory` has no build file and no `src/main`, and has a route file directly in it."""
    if (directory / "pom.xml").is_file() or (directory / "src/main").is_dir():
        return False
    return any(map(contains_routes, list_top_level_files(directory))) and detect_build(directory).kind is BuildKind.NONE


def list_cli_route_files(directory: Path) -> list[Path]:
    """List the files of `directory` that the CLI loads as routes. It reads no subdirectory."""
    return list(filter(contains_routes, list_top_level_files(directory)))


def list_top_level_files(directory: Path) -> list[Path]:
    """List the files that `*` selects in `directory`."""
    names = sorted(os.listdir(directory)) if directory.is_dir() else []  # noqa: PTH208 - only names are compared
    return [directory / name for name in names if not name.startswith(".") and (directory / name).is_file()]
