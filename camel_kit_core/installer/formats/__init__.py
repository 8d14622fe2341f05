"""Edits a user's configuration file as text, so that everything but the edited value is preserved."""

from importlib import import_module
from pathlib import PurePosixPath
from typing import Any, Protocol, cast

type KeyPath = tuple[str | int, ...]

MODULE_BY_SUFFIX = {".json": "jsonc", ".jsonc": "jsonc", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}


class ConfigFormat(Protocol):
    """The functions of each module of this package. A text ends with a line break, unless it is empty."""

    def parse_text(self, text: str) -> Any:
        """Return the data of `text`, or None if it has only comments. Raises ValueError with the line number."""

    def format_data(self, data: Any) -> str: ...

    def set_value(self, text: str, at: KeyPath, value: Any) -> str:
        """Return `text` with `value` replaced or added under the keys `at`. All but the last key must exist."""


def nest_value(keys: KeyPath, value: Any) -> Any:
    """Return `value` inside one mapping for each of `keys`."""
    return {keys[0]: nest_value(keys[1:], value)} if keys else value


def get_config_format(path: str) -> ConfigFormat:
    """Return the format for the suffix of `path`. A file of an unknown type is a list of lines."""
    return cast(
        "ConfigFormat", import_module(f"{__name__}.{MODULE_BY_SUFFIX.get(PurePosixPath(path).suffix, 'lines')}")
    )
