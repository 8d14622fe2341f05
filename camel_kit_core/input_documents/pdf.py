"""Converts a PDF to Markdown. A PDF has only positioned text, so its structure is inferred from the layout."""

import contextlib
import io
import logging
import re
import zlib
from collections import Counter
from statistics import median
from typing import Any, NamedTuple
lazy from collections.abc import Iterator, Sequence

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdftypes import stream_value

from camel_kit_core.errors import Refusal
from camel_kit_core.input_documents.model import (
    MAX_EXPANDED_BYTES,
    MAX_REQUIREMENTS_CHARACTERS,
    InputDocument,
    create_expansion_error,
    create_input_error,
    create_length_error,
)

MAX_PAGES = 300
MAX_PAGE_BYTES = 2 * 1024 * 1024  # of one page's decompressed drawing instructions; a page of text has about 20 KiB
MAX_HEADING_CHARACTERS = 120
HEADING_SIZE_RATIO = 1.12  # to the size of the body text
MIN_RIGHT_EDGE_RATIO = 0.8  # of the page's width; on a page with only short lines, none is wrapped
MARGIN_RATIO = 0.08  # of the page's height, at its top and bottom, in which headers and footers are

_BULLET = re.compile(r"(?:[•◦▪‣●○■·\uf0a7\uf0b7]|\(cid:\d+\))\s*|[-*\u2013]\s+")
_ITEM_LABEL = re.compile(r"(?:\(?(?:\d+|[a-z])[.)]|\d+(?:\.\d+)+\.?(?!\s[a-z%])|[A-Z]+[-_]?\d+[.:)])\s")


class _Line(NamedTuple):
    text: str
    font_size: float = 0  # 0 for a table, whose `text` is Markdown
    top: float = 0
    bottom: float = 0
    free_width: float = 0  # between its end and the right edge of the text
    margin_key: str = ""  # in the top or bottom margin, its text without the page number


def convert_pdf(name: str, content: bytes) -> InputDocument:
    """Convert `content`, the PDF `name`. Raises `Refusal` if it is encrypted, corrupt, too large or has no text."""
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)  # it warns about fonts and colours
    pages: list[list[_Line]] = []
    image_page_numbers = []
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            _validate_size(name, pdf.pages)
            for page in pdf.pages:
                pages.append(_read_page(page))
                image_page_numbers += [str(page.page_number)] if page.images else []
                page.close()
                if sum(len(line.text) for lines in pages for line in lines) > MAX_REQUIREMENTS_CHARACTERS:
                    raise create_length_error(name)
    except Refusal:
        raise
    except Exception as error:  # the parser raises many types for a malformed file
        if any(isinstance(cause, PDFEncryptionError) for cause in (error, *error.args)):
            raise create_input_error(name, "is encrypted; save it with no password") from None
        raise create_input_error(name, "is a corrupt PDF; export it again") from error
    if not pages:
        raise create_input_error(name, "is a corrupt PDF with no page; export it again")
    text = "\n\n".join(_format_blocks(_remove_headers_and_footers(pages)))
    if not re.search(r"[^\W\d]", re.sub(r"\(cid:\d+\)", "", text)):
        raise create_input_error(name, "has no text, as in a scan; run OCR on it, or give the original document")
    omission = f"the images or scans on page {', '.join(image_page_numbers)}"
    return InputDocument(text + "\n", (omission,) if image_page_numbers else ())


def _validate_size(name: str, pages: Sequence[Any]) -> None:
    """Raise `Refusal` if there are too many `pages`, or if their content streams expand too far."""
    if len(pages) > MAX_PAGES:
        raise create_input_error(name, f"has {len(pages)} pages, over the limit of {MAX_PAGES}; ship it in parts")
    total_size = 0
    for page in pages:
        for stream in map(stream_value, page.page_obj.contents):
            with contextlib.suppress(zlib.error):  # it has another encoding
                size = len(zlib.decompressobj().decompress(stream.rawdata or b"", MAX_PAGE_BYTES + 1))
                if size > MAX_PAGE_BYTES:
                    cause = f"expands to more than the limit of {MAX_PAGE_BYTES >> 20} MiB on page {page.page_number}"
                    raise create_input_error(name, cause)
                total_size += size
        if total_size > MAX_EXPANDED_BYTES:
            raise create_expansion_error(name)


def _read_page(page: Any) -> list[_Line]:
    """Return the lines and the ruled tables of `page`, in the order in which it draws the text."""
    tables = [table for table in page.find_tables() if len(table.rows) > 1 and len(table.columns) > 1]

    def is_outside_tables(item: dict[str, Any]) -> bool:
        x, y = (item["x0"] + item["x1"]) / 2, (item["top"] + item["bottom"]) / 2
        return not any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes)

    boxes = [table.bbox for table in tables]
    text_lines = page.filter(is_outside_tables).extract_text_lines(use_text_flow=True, x_tolerance_ratio=0.15)
    right_edge = max([page.width * MIN_RIGHT_EDGE_RATIO, *(line["x1"] for line in text_lines)])
    lines = []
    for line in text_lines:
        is_in_margin = min(line["top"], page.height - line["bottom"]) < page.height * MARGIN_RATIO
        margin_key = re.sub(rf"\b{page.page_number}\b", "#", line["text"], count=1) if is_in_margin else ""
        font_size = round(median(character["size"] for character in line["chars"]), 1)
        lines.append(_Line(line["text"], font_size, line["top"], line["bottom"], right_edge - line["x1"], margin_key))
    for table in tables:
        top = table.bbox[1]
        index = max((index + 1 for index, line in enumerate(lines) if line.top < top), default=0)
        lines.insert(index, _Line(_format_table(table.extract()), top=top))
    return lines


def _format_table(rows: Sequence[Sequence[str | None]]) -> str:
    cells = [[" ".join((cell or "").split()).replace("|", r"\|") for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _remove_headers_and_footers(pages: Sequence[Sequence[_Line]]) -> list[_Line]:
    """Return the lines of `pages`, except page numbers and the lines that most pages repeat in a margin."""
    page_counts = Counter(key for lines in pages for key in {line.margin_key for line in lines} if key)
    repeated_keys = {"#", *(key for key, count in page_counts.items() if count > max(1, len(pages) / 2))}
    return [line for lines in pages for line in lines if line.margin_key not in repeated_keys]


def _format_blocks(lines: Sequence[_Line]) -> Iterator[str]:
    """Yield the headings, paragraphs, list items and tables that `lines` form, as Markdown."""
    character_counts: Counter[float] = Counter()
    for line in lines:
        character_counts[line.font_size] += len(line.text) if line.font_size else 0
    body_size = max(character_counts, key=character_counts.__getitem__, default=0)
    heading_sizes = sorted((size for size in character_counts if size > body_size * HEADING_SIZE_RATIO), reverse=True)
    blocks: list[list[_Line]] = []
    for line in lines:
        if blocks and _is_continuation(blocks[-1][-1], line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    for block in blocks:
        text, font_size = " ".join(line.text for line in block), block[0].font_size
        # A sentence in a large font stays a paragraph, since a heading is not a requirement.
        if font_size in heading_sizes and len(text) <= MAX_HEADING_CHARACTERS and not text.endswith("."):
            yield f"{'#' * min(heading_sizes.index(font_size) + 1, 6)} {text}"
        else:
            yield f"- {text[bullet.end() :]}" if (bullet := _BULLET.match(text)) else text


def _is_continuation(previous: _Line, line: _Line) -> bool:
    """Return whether `line` continues the paragraph of `previous`."""
    if not line.font_size or line.font_size != previous.font_size:
        return False
    if _BULLET.match(line.text) or _ITEM_LABEL.match(line.text) or previous.text.endswith((".", ":", "!", "?")):
        return False
    if line.text[0].islower():
        return True
    first_word_width = (len(line.text.split()[0]) + 1) * line.font_size * 0.7
    return (
        previous.free_width < first_word_width and -line.font_size < line.top - previous.bottom < line.font_size * 0.6
    )
