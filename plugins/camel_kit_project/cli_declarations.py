"""The dependencies and the Camel version that a CLI directory declares."""

import re
lazy from collections.abc import Collection, Iterable
lazy from pathlib import Path

from camel_kit_catalog.versions import CAMEL_GROUP
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_project.configuration.production import read_cli_properties
from camel_kit_project.configuration.properties import normalize_property_key
from camel_kit_project.pom.libraries import strip_version
from camel_kit_routes.cli_directory import list_top_level_files
from camel_kit_routes.discovery import read_text_or_empty

DEPENDENCIES_KEY = "camel.jbang.dependencies"
_VERSION_KEYS = ("camel.jbang.camelversion", "camel.jbang.version")
_SOURCE_SUFFIXES = (".java", ".yaml", ".yml", ".xml")
_DEPS_LINE = re.compile(r"(?m)^//DEPS[ \t]+([^\r\n]+)")
_MODELINE = re.compile(r"(?m)^[ \t]*(?://|#|<!--)[ \t]*camel-k:([^\r\n]+)")
_DEPENDENCIES_ENTRY = re.compile(rf"(?m)^[ \t]*{re.escape(DEPENDENCIES_KEY)}[ \t]*[=:][ \t]*".encode())


def read_camel_version(root: Path) -> str:
    """Return the Camel version that the properties of `root` select, or ""."""
    properties = {normalize_property_key(key): value for key, value in read_cli_properties(root).items()}
    versions = (properties.get(key, "") for key in _VERSION_KEYS)
    return next((version for version in versions if re.fullmatch(r"\d[\w.-]*", version)), "")


def read_declared_dependencies(root: Path) -> list[str]:
    """Return `group:artifact[:version]` of each dependency in DEPENDENCIES_KEY, a `//DEPS` line or a modeline.

    Camel's own artifacts have no version, as they must have that of the running Camel. BOMs are left out.
    """
    names = read_cli_properties(root).get(DEPENDENCIES_KEY, "").split(",")
    for path in list_top_level_files(root):
        text = read_text_or_empty(path) if path.suffix in _SOURCE_SUFFIXES else ""
        names += (name for line in _DEPS_LINE.findall(text) for name in re.split(r"[\s,;]+", line.partition("//")[0]))
        names += (name for line in _MODELINE.findall(text) for name in re.findall(r"dependency=(\S+)", line))
    names = [name.strip() for name in names if name.strip() and not name.strip().endswith("@pom")]
    return list(dict.fromkeys(map(_convert_to_coordinates, names)))


def _convert_to_coordinates(name: str) -> str:
    if match := re.fullmatch(r"camel[:-]([\w-]+)", name):
        return f"{CAMEL_GROUP}:camel-{match[1]}"
    coordinates = name.removeprefix("mvn:")
    coordinates = strip_version(coordinates) if coordinates.startswith(f"{CAMEL_GROUP}:") else coordinates
    if not re.fullmatch(r"[\w.-]+:[\w.-]+(?::[\w.+-]+)?", coordinates):
        cause = f"the dependency {name!r} of this directory cannot be resolved"
        raise Refusal(ErrorCode.INVALID_INPUT, f"{cause}; write it as group:artifact:version or camel:NAME")
    return coordinates


def add_dependencies(content: bytes, root: Path, required: Iterable[str], listed: Collection[str]) -> bytes:
    """Return the `application.properties` `content` of `root` with those of `required` that `root` does not declare.

    The CLI finds Camel's own artifacts by itself, so they are added only if the design has `listed` them.
    """
    declared = set(map(strip_version, read_declared_dependencies(root)))
    names = (name for name in required if name in listed or not name.startswith(f"{CAMEL_GROUP}:"))
    value = ",".join(name for name in names if strip_version(name) not in declared).encode()
    if not value:
        return content
    if matches := list(_DEPENDENCIES_ENTRY.finditer(content)):
        return content[: matches[-1].end()] + value + b"," + content[matches[-1].end() :]
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    return DEPENDENCIES_KEY.encode() + b"=" + value + newline + content.removeprefix(b"\xef\xbb\xbf")
