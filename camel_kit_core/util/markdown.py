"""Formats text as Markdown."""

import re


def format_code_block(text: str, language: str = "") -> str:
    """Return `text` as a code block of `language`, with a fence that is longer than any run of backticks in `text`."""
    fence = "`" * max([3, *(len(backticks) + 1 for backticks in re.findall(r"`+", text))])
    return "\n".join([fence + language, text.strip("\n"), fence])
