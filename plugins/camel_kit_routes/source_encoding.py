"""The encoding of a source file: XML declares it, and that of Java has to be detected."""

import codecs
import re
from contextlib import suppress
lazy from pathlib import Path

from camel_kit_core.api import MAX_TEXT_BYTES

_MAX_DECLARATION_BYTES = 200
_DECLARATION_PATTERN = rb"""<\?xml[^>]*encoding\s*=\s*["']((?i:iso|windows|cp|shift|euc|gb|big|koi|latin)[\w.-]*)"""


def detect_encoding(path: Path) -> str:
    """Return UTF-8 or UTF-16 if the content of `path` is in one of them, else ISO 8859-1, which decodes any byte."""
    with suppress(OSError), path.open("rb") as stream:
        content = stream.read(min(path.stat().st_size, MAX_TEXT_BYTES))
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        try:
            codecs.getincrementaldecoder("utf-8")().decode(content)
        except UnicodeDecodeError:
            return "latin-1"
    return "utf-8-sig"


def get_declared_encoding(path: Path) -> str:
    """Return the encoding that the XML file `path` declares, with a byte order mark or in its XML declaration."""
    with suppress(OSError, LookupError), path.open("rb") as stream:
        head = stream.read(_MAX_DECLARATION_BYTES)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        if declaration := re.match(_DECLARATION_PATTERN, head):
            return codecs.lookup(declaration[1].decode()).name
    return "utf-8-sig"
