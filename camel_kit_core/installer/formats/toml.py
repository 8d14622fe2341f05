"""TOML, which tomlkit edits with its comments."""

import tomllib
from contextlib import suppress
from typing import Any

lazy import tomlkit

from camel_kit_core.installer.formats import KeyPath, nest_value


def parse_text(text: str) -> Any:
    return tomllib.loads(text) or None


def format_data(data: Any) -> str:
    return tomlkit.dumps(data)


def set_value(text: str, at: KeyPath, value: Any) -> str:
    if isinstance(value, dict) and all(isinstance(key, str) for key in at):
        # A new table is appended. If tomlkit inserted it among dotted keys, the keys below would become part of it.
        appended = f"{text}\n{format_data(nest_value(at, value))}"
        with suppress(ValueError):
            parse_text(appended)
            return appended
    document = tomlkit.parse(text)
    parent: Any = document
    for key in at[:-1]:
        parent = parent[key]
    if at[-1] == len(parent):
        parent.append(value)
    else:
        parent[at[-1]] = value
    return tomlkit.dumps(document)
