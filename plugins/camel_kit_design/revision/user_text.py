"""The text that a person wrote in the project's design spec, and what a later design would remove of it.

A design consists of parts: paragraphs of prose, `yaml project` and `yaml flow` blocks, and the comments in those.
"""

import re
from typing import Any, NamedTuple
lazy from collections.abc import Collection, Iterator

from camel_kit_core.api import compute_digest
from camel_kit_design.revision.merger import PROJECT_KEY, index_sections, read_section_data
from camel_kit_design.sections import split_document
lazy from camel_kit_design.sections import DesignDocument, DesignSection

_COMMENT = re.compile(r"(?:^|(?<=\s))#[ \t]\S.*$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_HEADING_ONLY = re.compile(r"#{1,6} [^\n]*")


class RemovedText(NamedTuple):
    """The parts of one section that a later design lacks."""

    key: str  # a flow's id, or PROJECT_KEY
    above: list[str]
    below: list[str]
    comments: list[str]
    has_block: bool


def compute_part_digest(text: str) -> str:
    return compute_digest(_normalize_whitespace(text))[:12]


def list_block_digests(text: str) -> set[str]:
    return {compute_part_digest(section.block.text) for section in split_document(text).sections}


def list_part_digests(text: str) -> set[str]:
    document = split_document(text)
    parts = _split_paragraphs(document.preamble)
    for section in document.sections:
        parts += [*_split_paragraphs(section.above), *_split_paragraphs(section.below), section.block.text]
        parts += _COMMENT.findall(section.block.text)
    return set(map(compute_part_digest, parts))


def find_removed_text(current: str, later: str, replaceable: Collection[str]) -> list[RemovedText]:
    """Return the parts of `current` that `later` lacks, except for those whose digests are in `replaceable`."""
    document, later_sections = split_document(current), index_sections(split_document(later))
    present, later_words = list_part_digests(later) | set(replaceable), _normalize_whitespace(later)

    def is_removed(part: str) -> bool:
        return compute_part_digest(part) not in present and _normalize_whitespace(part) not in later_words

    removed = []
    for key, section in index_sections(document).items():
        above = _split_paragraphs(_get_text_above(document, key, section))
        has_block = compute_part_digest(section.block.text) not in present
        if key in later_sections:
            above = [part for part in above if not (_HEADING_ONLY.fullmatch(part) and key in part)]
            before, after = read_section_data(section), read_section_data(later_sections[key])
            has_block = has_block and not _is_contained(before, after)
        item = RemovedText(
            key=key,
            above=list(filter(is_removed, above)),
            below=list(filter(is_removed, _split_paragraphs(section.below))),
            comments=list(filter(is_removed, _COMMENT.findall(section.block.text))),
            has_block=has_block,
        )
        if item.above or item.below or item.comments or item.has_block:
            removed.append(item)
    return removed


def restore_text(current: str, later: str, removed: Collection[RemovedText], *, restores_flows: bool) -> str:
    """Return `later` with the `removed` prose and comments of `current` put back into their sections.

    With `restores_flows`, a flow whose block was removed gets its whole section of `current` back.
    """
    document, current_sections = split_document(later), index_sections(split_document(current))
    sections = index_sections(document)
    texts = {key: section.text for key, section in sections.items()}
    for item in removed:
        if item.has_block and restores_flows and item.key != PROJECT_KEY:
            texts[item.key] = current_sections[item.key].text
        elif item.key in sections:
            texts[item.key] = _insert_text(sections[item.key], item)
    return "\n\n".join(part.strip("\n") for part in (document.preamble, *texts.values()) if part.strip()) + "\n"


def _insert_text(section: DesignSection, removed: RemovedText) -> str:
    comments = "".join(f"{comment}\n" for comment in removed.comments)
    block = f"```yaml {section.block.kind}\n{comments}{section.block.text}```"
    # The earlier title stays the document's first line; a flow's section must begin with its heading.
    above = [*removed.above, section.above] if removed.key == PROJECT_KEY else [section.above, *removed.above]
    return "\n\n".join(part.strip("\n") for part in (*above, block, section.below, *removed.below) if part.strip())


def _get_text_above(document: DesignDocument, key: str, section: DesignSection) -> str:
    return f"{document.preamble}\n\n{section.above}" if key == PROJECT_KEY else section.above


def _is_contained(before: Any, after: Any) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        return all(key in after and _is_contained(value, after[key]) for key, value in before.items())
    if isinstance(before, list) and isinstance(after, list):
        remaining = iter(after)
        return all(item in remaining for item in before)
    return bool(before == after)


def _split_paragraphs(text: str) -> list[str]:
    return list(_iterate_paragraphs(text))


def _iterate_paragraphs(text: str) -> Iterator[str]:
    """Split `text` at blank lines, except inside a code block or an HTML comment."""
    chunks: list[str] = []
    fence_count = comment_depth = 0
    for chunk in re.split(r"\n[ \t]*\n", text):
        chunks.append(chunk)
        fence_count += len(_FENCE.findall(chunk))
        comment_depth += chunk.count("<!--") - chunk.count("-->")
        if fence_count % 2 == 0 and comment_depth <= 0:
            if paragraph := "\n\n".join(chunks).strip("\n").rstrip():
                yield paragraph
            chunks, comment_depth = [], 0
    if chunks:
        yield "\n\n".join(chunks).strip("\n")


def _normalize_whitespace(text: str) -> str:
    return " ".join(text.split())
