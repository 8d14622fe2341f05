"""The `Context` that commands and hooks receive, inside or outside a run."""

import sys
from typing import NamedTuple
lazy from collections.abc import Callable
lazy from pathlib import Path

lazy from camel_kit_core.plugin_manager import PluginManager
lazy from camel_kit_core.settings import Settings


def show_progress(line: str) -> None:
    """Write `line` to stderr."""
    sys.stderr.write(f"{line}\n")


class Context(NamedTuple):
    """A project's directory, its settings, and the plugins.

    `project` is always the user's directory; code that works on a run's workspace receives that path separately.
    `progress` reports one line to the user. `logs` is the directory where a run stores the output of its programs.
    """

    project: Path
    settings: Settings
    plugins: PluginManager
    progress: Callable[[str], None] = show_progress
    logs: Path | None = None
