"""Selects the reader for a file by its content, and joins the documents of a directory."""

import os
import re
from functools import cache
from pathlib import Path
lazy from collections.abc import Iterator

from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.input_documents.model import (
    MAX_REQUIREMENTS_CHARACTERS,
    InputDocument,
    create_input_error,
    create_length_error,
)
from camel_kit_core.util.directory_walk import walk_directory
from camel_kit_core.util.files import read_text
lazy from camel_kit_core.input_documents.pdf import convert_pdf
lazy from camel_kit_core.input_documents.word import convert_word

MAX_DOCUMENT_BYTES = 50 * 1024 * 1024
MAX_DIRECTORY_ENTRIES = 1000
DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt", ".text", ".rst", ".adoc", ".feature", ".docx", ".pdf")

_PDF_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d")
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of a legacy Office file, and of an encrypted one
# Formats that can consist of ASCII bytes only, by their signatures.
_UNSUPPORTED_FORMATS = {
    "a PDF": re.compile(r"\s*%[PF]DF-\d"),  # form data, or a PDF from a pipe
    "an RTF": re.compile(r"\s*\{\\rtf"),
    "a PostScript": re.compile(r"[\s\x04]*(?:\x1b%-12345X|%!(?:PS|\s*\n))"),
    "an MHTML": re.compile(r"(?i)(?=MIME-Version:|From:)(?:.+\n){0,20}Content-Type: multipart/related"),
    "an office XML": re.compile(r"\s*<\?xml[^>]*>\s*<(?:\?mso-application|office:document\b)"),
}


def is_rereadable(path: Path) -> bool:
    """Return whether `path` can be read more than once, which a pipe cannot."""
    return path.is_file() or path.is_dir()


def read_input(path: Path) -> InputDocument:
    """Return the requirements or the design in the file or directory `path`. Raises `Refusal` if it is unreadable."""
    return _read_directory(path) if path.is_dir() else read_input_file(path)


def read_input_file(path: Path, display_name: str = "") -> InputDocument:
    """Return the text of the file `path`. Its omissions name it as `display_name`, or else by its file name."""
    try:
        text, omissions = _read_file(path)
    except OSError as error:
        raise create_input_error("cannot read", f"{path}: {error.strerror}") from None
    return InputDocument(text, tuple(f"Not read from {display_name or path.name}: {item}" for item in omissions))


def _read_file(path: Path) -> InputDocument:
    if path.is_file():
        with path.open("rb") as stream:
            head = stream.read(1024)
        if head.startswith(_OLE_SIGNATURE):
            cause = "is a legacy Office file such as .doc, or is encrypted; save it as .docx with no password"
            raise create_input_error(str(path), cause)
        if head.startswith(_ZIP_SIGNATURE) or _PDF_SIGNATURE.match(head):
            if path.stat().st_size > MAX_DOCUMENT_BYTES:
                raise create_input_error(str(path), f"is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
            return _convert_document(str(path), path.read_bytes())
        if path.suffix.lower() in {".docx", ".pdf"}:
            raise create_input_error(str(path), f"is corrupt, or is not a {path.suffix} file; save it again")
    text = read_text(path)
    for name, signature in _UNSUPPORTED_FORMATS.items():
        if signature.match(text):
            raise create_input_error(str(path), f"is {name} document; export it as Markdown or plain UTF-8 text")
    return InputDocument(text)


@cache  # one command reads its input several times
def _convert_document(name: str, content: bytes) -> InputDocument:
    document = convert_word(name, content) if content.startswith(_ZIP_SIGNATURE) else convert_pdf(name, content)
    if len(document.text) > MAX_REQUIREMENTS_CHARACTERS:
        raise create_length_error(name)
    return document


def _read_directory(root: Path) -> InputDocument:
    """Return the documents below `root`, each under a heading with its path."""
    try:
        entries = sorted(_list_entries(root), key=lambda entry: _get_sort_key(entry[0]))
    except OSError as error:
        raise create_input_error("cannot read", f"{error.filename}: {error.strerror}") from None
    sections, character_count = [], 0
    omissions: list[str] = []
    skipped_names: dict[str, list[str]] = {}  # by reason
    for name, skip_reason in entries:
        document = InputDocument("") if skip_reason else read_input_file(root / name, name)
        omissions += document.omissions
        if not document.text.strip():
            skipped_names.setdefault(skip_reason or "empty", []).append(name)
            continue
        sections.append(f"# {name}\n\n{document.text.strip('\n')}\n")
        if (character_count := character_count + len(sections[-1])) > MAX_REQUIREMENTS_CHARACTERS:
            raise create_length_error(str(root))
    omissions += (f"Skipped ({reason}): {', '.join(names)}" for reason, names in skipped_names.items())
    if not sections:
        advice = f"add one that ends in {', '.join(DOCUMENT_SUFFIXES)}"
        raise create_input_error(str(root), "; ".join([f"has no document with text; {advice}", *omissions]))
    return InputDocument("\n".join(sections), tuple(omissions))


def _list_entries(root: Path) -> Iterator[tuple[str, str]]:
    """Yield the path of each file below `root` and of each directory not entered, with the reason to skip it or ""."""
    entry_count = 0
    for prefix, subdirectories, files in walk_directory(root, ignore_errors=False):
        if (entry_count := entry_count + len(subdirectories) + len(files)) > MAX_DIRECTORY_ENTRIES:
            cause = f"has more than {MAX_DIRECTORY_ENTRIES} entries; give a directory that has only the requirements"
            raise create_input_error(str(root), cause)
        skipped = [entry for entry in subdirectories if entry.name.startswith(".") or entry.is_symlink()]
        subdirectories[:] = [entry for entry in subdirectories if entry not in skipped]
        yield from ((prefix + entry.name, _find_skip_reason(root, entry)) for entry in (*skipped, *files))


def _find_skip_reason(root: Path, entry: os.DirEntry[str]) -> str:
    path = Path(entry.path)
    if entry.name.startswith((".", "~$")):
        return "hidden or temporary"
    if not path.is_file() or not path.resolve().is_relative_to(root.resolve()):
        return "not a regular file inside the directory"
    if any(path.resolve().match(document) for document in DOCUMENTS.values()):
        return "written by a run"
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        return "not Markdown, text, .docx or PDF"
    return ""


def _get_sort_key(name: str) -> tuple[list[list[str | int]], str]:
    """Return a key that orders paths alike on every system: by directory, ignoring case, and 2 before 10."""
    parts = (re.split(r"([0-9]+)", part.casefold()) for part in name.split("/"))
    return [[int(text) if index % 2 else text for index, text in enumerate(part)] for part in parts], name
