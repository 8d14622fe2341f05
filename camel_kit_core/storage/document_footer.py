"""The plan and the report in the source directory, and the detection of the user's edits to them."""

import re
lazy from pathlib import Path

from camel_kit_core.document_paths import GENERATED_DOCUMENT_MARKER
from camel_kit_core.util.files import compute_digest

# A link reference definition, which Markdown does not render.
_CHECKSUM_LINE = re.compile(r"\n\n\[//\]: # \(checksum (\w+)\)\Z")


def add_footer(text: str) -> str:
    """Return `text` followed by its checksum and the generated-document marker."""
    body = text.rstrip()
    return f"{body}\n\n[//]: # (checksum {_compute_checksum(body)})\n\n{GENERATED_DOCUMENT_MARKER}\n"


def is_user_modified(path: Path) -> bool:
    """Return whether the document at `path` has text that the user wrote.

    Without a checksum line, only a missing marker or text after the marker shows that.
    """
    text = path.read_text(encoding="utf-8-sig", errors="replace").strip() if path.is_file() else ""
    if not text.endswith(GENERATED_DOCUMENT_MARKER):
        return bool(text)
    body = text.removesuffix(GENERATED_DOCUMENT_MARKER).rstrip()
    if footer := _CHECKSUM_LINE.search(body):
        return footer[1] != _compute_checksum(body[: footer.start()])
    return "[//]: # (checksum " in body


def _compute_checksum(text: str) -> str:
    return compute_digest(" ".join(text.split()))[:12]
