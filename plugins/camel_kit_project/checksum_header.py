"""The header comment whose checksum tells an unchanged generated file from one that the user has edited."""

lazy from pathlib import Path

from camel_kit_core.api import compute_digest

# Users' files are compared with this text, so it must not change.
_HEADER_TEXT = "Written by Camel-Kit from the design ({}). You may edit it: it is then never written over."
_LINE_COMMENTS = {"java": "//", "gradle": "//", "sql": "--"}


def add_checksum_header(name: str, text: str) -> str:
    """Return `text` below a comment with its checksum, in the comment syntax of the file `name`."""
    header = _HEADER_TEXT.format(compute_digest(text)[:12])
    if name.endswith((".xml", ".md")):
        return f"<!-- {header} -->\n{text}"
    return f"{_LINE_COMMENTS.get(name.rpartition('.')[2], '#')} {header}\n{text}"


def is_user_modified(path: Path) -> bool:
    """Return whether the file at `path` exists and lacks a header that matches its content."""
    if not path.is_file():
        return False
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return text != add_checksum_header(path.name, text.partition("\n")[2])
