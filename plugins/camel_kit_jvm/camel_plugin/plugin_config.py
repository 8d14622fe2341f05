"""Reads and writes the Camel CLI's list of plugins."""

import json
from typing import Any
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, read_text, write_atomically

COMMAND_NAME = "kit"


class PluginConfig:
    """The plugin list at `path`. `kit_entries` has the entries whose name or command is `kit`, by name."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()  # a symbolic link stays one
        try:
            self._document = json.loads(read_text(self._path)) if self._path.exists() else {"plugins": {}}
            self.kit_entries: dict[str, dict[str, Any]] = {
                name: entry
                for name, entry in self._document["plugins"].items()
                if COMMAND_NAME in {name, entry.get("command", entry.get("name"))}
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Refusal(
                ErrorCode.INVALID_INPUT, f"{path} is not a list of Camel CLI plugins ({error}); repair or delete it"
            ) from None

    def write_kit_entries(self, entries: dict[str, dict[str, Any]]) -> None:
        """Write the file as it was read, with `entries` instead of `kit_entries`."""
        plugins = {name: entry for name, entry in self._document["plugins"].items() if name not in self.kit_entries}
        write_atomically(self._path, json.dumps(self._document | {"plugins": plugins | entries}, indent=2))
