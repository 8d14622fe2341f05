"""Converts a Word file to Markdown, as it reads with all tracked changes accepted."""

import io
import re
import zipfile

import mammoth
from markdownify import markdownify

from camel_kit_core.errors import Refusal
from camel_kit_core.input_documents.model import (
    MAX_EXPANDED_BYTES,
    InputDocument,
    create_expansion_error,
    create_input_error,
)
from camel_kit_core.util.plurals import format_count

_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name^='toc '] => !
p[style-name^='TOC '] => !
"""
_TABLE = re.compile(r"<table>.*?</table>", re.DOTALL)
_MEDIA_PART = re.compile(r"word/(media|embeddings|fonts)/")  # the conversion opens none of these


def convert_word(name: str, content: bytes) -> InputDocument:
    """Convert `content`, the .docx file `name`. Raises `Refusal` if it is corrupt, too large or has no text."""
    images: list[object] = []

    def skip_image(image: object) -> list[object]:
        images.append(image)
        return []

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = [part for part in archive.infolist() if not _MEDIA_PART.match(part.filename)]
        if sum(part.file_size for part in parts) > MAX_EXPANDED_BYTES:  # `zipfile` reads no more than `file_size`
            raise create_expansion_error(name)
        if not any(part.filename.startswith("word/") for part in parts):
            raise create_input_error(name, "is an archive but not a Word file; save it as .docx, PDF or Markdown")
        html = mammoth.convert_to_html(
            io.BytesIO(content), style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=skip_image
        ).value
        text: str = markdownify(
            _TABLE.sub(lambda table: table[0].replace("|", r"\|"), html),
            heading_style="ATX",
            bullets="-",
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
        )
    except Refusal:
        raise
    except Exception as error:  # the parsers raise many types for a malformed file
        raise create_input_error(name, f"is a corrupt Word file ({type(error).__name__}); save it again") from error
    if not text.strip():
        raise create_input_error(name, "has no text; images are not read")
    return InputDocument(text.strip() + "\n", (format_count(len(images), "image"),) if images else ())
