"""Builds a pull request's body from the verification report, escaped and truncated to GitHub's size limit."""

import re
lazy from collections.abc import Iterator

from markdown_it import MarkdownIt

from camel_kit_github.text import MAX_BODY_CHARACTERS, WORD_JOINER, escape_references

# HTML could hide the evidence after it, and an image is fetched when the page is viewed.
MARKUP = re.compile(r"(?P<escaped>\\.)|<(?=[a-zA-Z!/?])|!(?=\[)")
TRUNCATION_NOTICE = "\n_Cut short here. All of it is in `docs/verification-report.md`, in this pull request._\n\n"


def build_pull_request_body(report: str, issue: str = "") -> str:
    """Return the body for `report`, closing `issue` if it is given.

    The text before the first section, which says what is not proven, is truncated only if it alone exceeds the limit.
    Each section is truncated separately, so a long table of criteria cannot displace the sections after it.
    """
    head = f"Closes #{issue}\n\n" if issue else ""
    summary, *sections = _split_sections(report)
    head += _truncate_section(summary, MAX_BODY_CHARACTERS - len(head))
    available_length = MAX_BODY_CHARACTERS - len(head)
    truncated = {}
    for done_count, index in enumerate(sorted(range(len(sections)), key=lambda index: sum(map(len, sections[index])))):
        truncated[index] = _truncate_section(sections[index], available_length // (len(sections) - done_count))
        available_length -= len(truncated[index])
    return head + "".join(truncated[index] for index in range(len(sections)))


def _split_sections(report: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for block in _iterate_blocks(report):
        if block.startswith("## "):
            sections.append([])
        sections[-1].append(block)
    return sections


def _iterate_blocks(report: str) -> Iterator[str]:
    """Yield each prose line of `report`, escaped, and each code block whole, since a partial one would not close."""
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)", report + "\n")
    tokens = MarkdownIt().disable("inline").parse(report)
    fences = {token.map[0]: token.map[1] for token in tokens if token.type == "fence" and token.map}
    line = 0
    while line < len(lines):
        yield "".join(lines[line : fences[line]]) if line in fences else _escape_markup(lines[line])
        line = fences.get(line, line + 1)


def _escape_markup(line: str) -> str:
    return escape_references(MARKUP.sub(lambda match: match["escaped"] or match[0] + WORD_JOINER, line))


def _truncate_section(blocks: list[str], available_length: int) -> str:
    """Return the `blocks` that fit in `available_length` characters, with a notice if any is omitted."""
    if sum(map(len, blocks)) <= available_length:
        return "".join(blocks)
    included, available_length = [], available_length - len(TRUNCATION_NOTICE)
    for block in blocks:
        if len(block) <= available_length:
            included.append(block)
            available_length -= len(block)
    return "".join(included) + TRUNCATION_NOTICE if available_length >= 0 else ""
