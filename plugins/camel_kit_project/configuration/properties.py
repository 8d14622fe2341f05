"""Reads a project's configuration, and updates `application.properties` without changing the user's lines."""

import re
from typing import Any
lazy from collections.abc import Collection, Iterator, Mapping
lazy from pathlib import Path

import javaproperties

from camel_kit_core.api import ErrorCode, Refusal, compute_digest, read_bytes, read_text
from camel_kit_project.layout import PROPERTIES_FILE, YAML_CONFIGURATION_FILES, get_properties_file
from camel_kit_syntax.yaml_tree import YamlError, convert_to_data, parse_yaml_documents
lazy from camel_kit_design.model import Design

# Comments that hold a checksum of each `key=value` that was generated, so that an edited one can be told apart.
_CHECKSUM_PREFIX = "# camel-kit:"
_CHECKSUM_HEADING = (
    f"{_CHECKSUM_PREFIX} these checksums mark the values that follow the design; one that you change stays yours"
)
_CHECKSUMS_PER_LINE = 12
_BOM = b"\xef\xbb\xbf"


def is_option(key: str) -> bool:
    """Return whether the runtime itself reads the property `key`, as opposed to a placeholder."""
    return key.startswith(("camel.", "spring.", "server.", "quarkus."))


def normalize_property_key(key: str) -> str:
    """Return `key` in one spelling: `routes-include-pattern` and `routesIncludePattern` are the same option."""
    return key.replace("-", "").lower() if is_option(key) else key


def read_project_properties(root: Path) -> dict[str, str]:
    """Return the properties that `application.properties` and `application.yaml` in `root` set."""
    return _read_yaml_properties(root) | _get_pairs(_parse_elements(_read_content(root)[0]))


def read_effective_properties(root: Path, design: Design) -> dict[str, str]:
    """Return the properties of `design` and of the project in `root`. The project's value of a key takes precedence."""
    return {**design.properties, **read_project_properties(root)}


def read_user_properties(root: Path) -> dict[str, str]:
    """Return the properties in `root` that a person wrote or changed."""
    elements = _parse_elements(_read_content(root)[0])
    checksums = _parse_checksums(elements)
    user_properties = {
        key: value
        for key, value in _get_pairs(elements).items()
        if _compute_entry_checksum(key, value) not in checksums
    }
    return _read_yaml_properties(root) | user_properties


def parse_user_entries(content: bytes) -> list[tuple[str, str]]:
    """Return each key and value that a person wrote in the properties file `content`, in every profile."""
    elements = _parse_elements(content)
    checksums = _parse_checksums(elements)
    pairs = ((element.key, element.value) for element in elements if isinstance(element, javaproperties.KeyValue))
    return [pair for pair in pairs if _compute_entry_checksum(*pair) not in checksums]


def update_properties_file(root: Path, requested: Mapping[str, str], user_owned_keys: Collection[str] = ()) -> bytes:
    """Return the `application.properties` of `root` with `requested` set, except for the keys that the user has set.

    A generated option that is no longer requested is removed, since its component may have left the POM. Any other key
    stays, since a route may use it. The keys in `user_owned_keys` get no checksum, and so count as the user's.
    """
    content, profiles = _read_content(root)
    newline = "\r\n" if b"\r\n" in content else "\n"
    user_keys = set(map(normalize_property_key, read_user_properties(root)))
    pending = {
        normalize_property_key(key): (key, value)
        for key, value in requested.items()
        if normalize_property_key(key) not in user_keys
    }
    lines, generated = [], {}
    for element in _parse_elements(content):
        if not isinstance(element, javaproperties.KeyValue) or normalize_property_key(element.key) in user_keys:
            lines += [] if element.source.startswith(_CHECKSUM_PREFIX) else [element.source]
        elif normalize_property_key(element.key) in pending or not is_option(element.key):
            key, value = pending.pop(normalize_property_key(element.key), (element.key, element.value))
            generated[key] = value
            lines.append(_format_entry(key, value) + newline)
    generated |= pending.values()
    checksums = [_compute_entry_checksum(key, value) for key, value in generated.items() if key not in user_owned_keys]
    added = [_format_entry(key, value) for key, value in pending.values()] + _format_checksum_lines(checksums)
    text = _terminate_last_line("".join(lines), newline) if added else "".join(lines)
    text += "".join(line + newline for line in added)
    return (_BOM if content.startswith(_BOM) else b"") + text.encode("latin-1") + profiles


def _terminate_last_line(text: str, newline: str) -> str:
    """Return `text` ready for another line, which a trailing backslash would otherwise continue into."""
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text + newline if text.endswith(f"\\{newline}") else text


def _read_content(root: Path) -> tuple[bytes, bytes]:
    """Return the part of the properties file that always applies, and Spring's profile documents after a `#---`."""
    path = root / get_properties_file(root)
    content = read_bytes(path) if path.is_file() else b""
    if b"\0" in content:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{PROPERTIES_FILE} is binary or UTF-16; save it as UTF-8 text")
    separator = re.search(rb"(?m)^[#!]---\r?$", content)
    return (content[: separator.start()], content[separator.start() :]) if separator else (content, b"")


def _parse_elements(content: bytes) -> list[javaproperties.PropertiesElement]:
    # Latin-1 maps each byte to itself, so the user's lines are written back as they were, whatever their encoding.
    try:
        return list(javaproperties.parse(content.removeprefix(_BOM).decode("latin-1")))
    except javaproperties.InvalidUEscapeError:
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{PROPERTIES_FILE} has a broken \\u escape; write a backslash as \\\\"
        ) from None


def _get_pairs(elements: list[javaproperties.PropertiesElement]) -> dict[str, str]:
    return {element.key: element.value for element in elements if isinstance(element, javaproperties.KeyValue)}


def _format_entry(key: str, value: str) -> str:
    escaped = re.sub(
        r"\\(.)", lambda match: match[1] if match[1] in " :=#!" else match[0], javaproperties.escape(value)
    )
    return f"{javaproperties.escape(key)}=" + ("\\" if value.startswith(" ") else "") + escaped


def _compute_entry_checksum(key: str, value: str) -> str:
    return compute_digest(_format_entry(key, value))[:8]


def _parse_checksums(elements: list[javaproperties.PropertiesElement]) -> set[str]:
    return {
        word for element in elements if element.source.startswith(_CHECKSUM_PREFIX) for word in element.source.split()
    }


def _format_checksum_lines(checksums: list[str]) -> list[str]:
    starts = range(0, len(checksums), _CHECKSUMS_PER_LINE)
    rows = [" ".join([_CHECKSUM_PREFIX, *checksums[start : start + _CHECKSUMS_PER_LINE]]) for start in starts]
    return [_CHECKSUM_HEADING, *rows] if rows else []


def _read_yaml_properties(root: Path) -> dict[str, str]:
    properties: dict[str, str] = {}
    for name in YAML_CONFIGURATION_FILES:
        if (root / name).is_file():
            try:
                documents = parse_yaml_documents(read_text(root / name))
            except YamlError as error:
                raise Refusal(ErrorCode.INVALID_INPUT, f"{name}:{error.line}: {error.message}; {error.fix}") from None
            properties |= (
                _flatten_properties("", convert_to_data(documents[0]) or {}) if documents else {}
            )  # later ones are for profiles
    return properties


def _flatten_properties(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _flatten_properties(f"{key}.{name}" if key else str(name), child)
    else:
        yield key, ",".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
