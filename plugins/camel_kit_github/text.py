"""Escapes untrusted text, so that on GitHub it cannot mention a user, close an issue or skip a workflow."""

import re
import unicodedata

from camel_kit_core.api import format_code_block

MAX_BODY_CHARACTERS = 60_000  # GitHub's limit is 65,536
WORD_JOINER = "\N{WORD JOINER}"

# GitHub looks for these after it has rendered the Markdown, so an escape or an entity hides nothing from it.
_REFERENCE_PATTERN = re.compile(
    r"""(?: (?<![a-z0-9]) @ | (?<!\\) &\#0*64; | &\#x0*40; | &commat; ) (?=[\w&\\<])
      | (?: (?<!&) \# | (?<!\\) &\#0*35; | &\#x0*23; | &num; | \bgh\\?- | /issues/ | /pull/ ) (?=[\d&<])
      | (?<=\\&) \# (?=\d) | (?<=&) \# (?!\d{1,7};) (?=[\d&<])  # not an entity, so the number is displayed
      | \[ (?=(?:skip|no)\ (?:ci|actions)\] | (?:ci|actions)\ skip\])""",
    re.IGNORECASE | re.VERBOSE,
)


def escape_references(text: str) -> str:
    """Return `text` with an invisible character inside each mention, issue reference and skip-CI marker."""
    return _REFERENCE_PATTERN.sub(lambda match: match[0] + WORD_JOINER, text)


def format_single_line(text: str, limit: int = 200) -> str:
    """Return `text` as one line of at most `limit` characters, without control or bidirectional characters."""
    visible = (char for char in text if char.isspace() or unicodedata.category(char) not in {"Cc", "Cf", "Cs"})
    line = " ".join("".join(visible).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def escape_markdown(text: str, limit: int = 200) -> str:
    """Return `text` as one line of at most `limit` characters that Markdown displays literally."""
    return escape_references(re.sub(r"([\\`*_\[\]<>&|~$])", r"\\\1", format_single_line(text, limit)))


def format_truncated_code_block(text: str, limit: int) -> str:
    """Return the first `limit` characters of `text` in a code block that the text cannot close."""
    visible = text.strip() if len(text) <= limit else text[:limit] + "\n[cut short]"
    return format_code_block(re.sub(r"`{20,}", "`" * 20, visible), "text")


def create_slug(text: str) -> str:
    """Return at most 40 lower-case ASCII letters, digits and dashes from `text`, or "run" if it has none."""
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", ascii_text.lower()))[:40].strip("-") or "run"
