"""Reads `gradle/libs.versions.toml`."""

import re
from typing import Any, NamedTuple
lazy import tomllib
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, read_text

CATALOG_FILE = "gradle/libs.versions.toml"


class VersionCatalog(NamedTuple):
    """A catalog's entries, by the expression that a script uses for each, such as `libs.camel.core`."""

    versions: Mapping[str, str]
    libraries: Mapping[str, list[str]]  # `group:artifact:version` of a library, or of each library of a bundle
    plugins: Mapping[str, str]  # `id:version`


def read_version_catalog(root: Path) -> VersionCatalog:
    """Return the catalog of the build in `root`, which is empty if there is none. Refuses one that is not valid."""
    path = root / CATALOG_FILE
    try:
        return _convert_tables(tomllib.loads(read_text(path)) if path.is_file() else {})
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is not a valid version catalog: {error}") from None


def _convert_tables(tables: Mapping[str, Any]) -> VersionCatalog:
    def read_table(name: str, prefix: str) -> dict[str, Any]:
        return {_format_accessor(prefix, alias): value for alias, value in tables.get(name, {}).items()}

    versions = {name: _read_version(value, {}) for name, value in read_table("versions", "libs.versions").items()}

    def format_entry(entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        key = entry.get("id") or entry.get("module") or f"{entry['group']}:{entry['name']}"
        return f"{key}:{_read_version(entry.get('version', ''), versions)}"

    libraries = {name: [format_entry(entry)] for name, entry in read_table("libraries", "libs").items()}
    for name, aliases in read_table("bundles", "libs.bundles").items():
        libraries[name] = [libraries[_format_accessor("libs", alias)][0] for alias in aliases]
    plugins = {name: format_entry(entry) for name, entry in read_table("plugins", "libs.plugins").items()}
    return VersionCatalog(versions, libraries, plugins)


def _format_accessor(prefix: str, alias: str) -> str:
    return f"{prefix}.{re.sub(r'[-_]', '.', alias)}"


def _read_version(value: Any, versions: Mapping[str, str]) -> str:
    if isinstance(value, str):
        return value
    if "ref" in value:
        return versions[_format_accessor("libs.versions", value["ref"])]
    return str(value.get("prefer") or value.get("strictly") or value.get("require") or "")
