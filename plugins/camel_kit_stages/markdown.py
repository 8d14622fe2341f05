"""Quotes untrusted text in Markdown, so that it is not interpreted as markup."""

import re

_MARKUP = re.compile(
    r"""[\\`*_\[\]<>|&~]
      | \$(?=.*\S\$)  # the start of a formula
      | ^(?=\#{1,6}(?:\s|$) | [-+](?:\s|$) | --). # the start of a heading, a list or a rule
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?:\s|$))")
# Control characters, and those that reorder the text around them.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_inline_text(text: object, limit: int = 600) -> str:
    """Return `text` as one line of at most `limit` characters with its markup escaped, for use in a table cell."""
    line = _CONTROL_CHARACTER.sub("?", " ".join(str(text).split()))
    escaped = _MARKUP.sub(r"\\\g<0>", line if len(line) <= limit else f"{line[:limit]}...")
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped)
