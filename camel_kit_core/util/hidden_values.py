"""Keeps the values of git-ignored configuration out of a run's copies, which workers can read.

A copy holds a token in place of each value. `restore_values` puts the values back from the user's own file, so they
are stored nowhere else. `files.read_bytes`, `read_text` and `compute_file_digest` call it.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
lazy from hashlib import sha256

lazy import javaproperties

lazy from camel_kit_core.util.redaction import find_secrets

HIDDEN_MARKER = "camel-kit-hidden"
_HIDDEN_FILE = f"# {HIDDEN_MARKER}: git ignores this file, so a run's copy has none of its content.\n".encode()
_HIDDEN_ENTRY = rf"[^\r\n]*<{HIDDEN_MARKER}:([0-9a-f]{{16}})>"
_RUN_COPY = r"(?s)(.*)/\.camel-kit/runs/[^/]+/(?:base|candidate|published)/(.+)"
_CONFIGURATION_FILE = (
    r"(?i).*\.(?:properties|jks|jceks|p12|pfx|keystore|pem|key)|(?:.*/)?(?:application|bootstrap)[^/]*\.ya?ml"
)
_EDITED_FILE_NAME = "application.properties"  # generation adds to it, so its entries are hidden one by one
_GENERATED_COMMENT = "# camel-kit:"
_MAX_SCANNED_CHARACTERS = 100_000
_BOM = "\xef\xbb\xbf"


class _PropertiesElement(NamedTuple):
    """An entry, a comment or a blank line of a properties file. `key` is "" for all but an entry."""

    key: str
    source: str  # without its final line break
    line_break: str


def has_private_values(name: str, path: Path) -> bool:
    """Return whether the git-ignored file `name`, at `path`, is configuration or holds a secret."""
    if re.fullmatch(_CONFIGURATION_FILE, name):
        return True
    if not name.startswith("src/") or "/resources/" not in name or ".camel." in name:
        return False
    with path.open(encoding="utf-8", errors="replace") as stream:
        return bool(find_secrets(stream.read(_MAX_SCANNED_CHARACTERS)))


def hide_values(path: Path, content: bytes) -> bytes:
    """Return `content`, for the file `path` of a run's copy, without what it shares with the user's own file."""
    original = _read_original(path)
    original_elements = _parse_elements(original) if path.name == _EDITED_FILE_NAME else []
    if not original_elements:
        return _HIDDEN_FILE if original and content == original else content
    tokens = {(element.key, element.source): token for token, element in _assign_tokens(original_elements).items()}
    lines = [_BOM if content.startswith(_BOM.encode("latin-1")) else ""]
    for element in _parse_elements(content):
        token = tokens.get((element.key, element.source))
        label = f"{re.sub(r'[^!-~]', '?', element.key)}=" if element.key else "# "
        lines += [f"{label}<{HIDDEN_MARKER}:{token}>" if token else element.source, element.line_break]
    return "".join(lines).encode("latin-1")


def is_hidden_file(path: Path) -> bool:
    """Return whether `path` is a run's copy of a file, with hidden values."""
    absolute_path = path.absolute().as_posix()
    if "/.camel-kit/" not in absolute_path or not re.fullmatch(_RUN_COPY, absolute_path) or not path.is_file():
        return False
    return (path.name == _EDITED_FILE_NAME or path.stat().st_size == len(_HIDDEN_FILE)) and _is_hidden(
        path.read_bytes()
    )


def _is_hidden(content: bytes) -> bool:
    return content == _HIDDEN_FILE or f"<{HIDDEN_MARKER}:".encode() in content


def restore_values(path: Path, content: bytes) -> bytes:
    """Return the `content` of `path` with its hidden values. Any file outside a run's copies is returned as it is."""
    if not _is_hidden(content) or not re.fullmatch(_RUN_COPY, path.absolute().as_posix()):
        return content
    if content == _HIDDEN_FILE:
        return _read_original(path)
    if path.name != _EDITED_FILE_NAME:
        return content
    sources = {
        token: element.source for token, element in _assign_tokens(_parse_elements(_read_original(path))).items()
    }
    text = content.decode("latin-1")
    # An entry that the user has deleted since becomes a blank line.
    lines = re.split(r"(\r\n|\r|\n)", text.removeprefix(_BOM))
    restored = (sources.get(match[1], "") if (match := re.fullmatch(_HIDDEN_ENTRY, line)) else line for line in lines)
    return "".join([_BOM if text.startswith(_BOM) else "", *restored]).encode("latin-1")


def _read_original(path: Path) -> bytes:
    """Read the user's file of which `path` is a run's copy; return nothing if there is none."""
    location = re.fullmatch(_RUN_COPY, path.absolute().as_posix())
    original = Path(f"{location[1]}/{location[2]}") if location else None
    return original.read_bytes() if original and original.is_file() else b""


def _parse_elements(content: bytes) -> list[_PropertiesElement]:
    """Split a properties file into its elements, byte for byte. Return none for a malformed file."""
    try:
        parsed = list(javaproperties.parse(content.decode("latin-1").removeprefix(_BOM)))
    except javaproperties.InvalidUEscapeError:
        return []
    elements = []
    for element in parsed:
        source = element.source.removesuffix("\n").removesuffix("\r")
        # A line with no value may be a pasted secret, so it is hidden like a comment.
        key = element.key if isinstance(element, javaproperties.KeyValue) and element.value.strip("=") else ""
        elements.append(_PropertiesElement(key, source, element.source[len(source) :]))
    return elements


def _assign_tokens(elements: list[_PropertiesElement]) -> dict[str, _PropertiesElement]:
    """Return the elements to hide, by token. A token depends on the key, so it stays valid when lines are added."""
    counts: Counter[str] = Counter()
    tokens = {}
    for element in reversed(elements):  # generation adds keys above those of a profile, which may be the same
        if element.source.strip() and not element.source.startswith(_GENERATED_COMMENT):
            counts[element.key] += 1
            tokens[sha256(f"{counts[element.key]} {element.key}".encode(errors="replace")).hexdigest()[:16]] = element
    return tokens
