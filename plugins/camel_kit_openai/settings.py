"""The backend's settings. They are stored with a run, so the parsers reject a key without quoting it."""

import re

from camel_kit_core.api import Setting, is_always_privileged, parse_bool, parse_decimal

LOOPBACK_URL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?(/.*)?", re.IGNORECASE)


def parse_base_url(text: str) -> str:
    """Return the base URL `text` without a trailing slash or `/chat/completions`."""
    if not re.fullmatch(r"https?://[^/@?#\s\\]+(/[^?#\s]*)?", text, re.IGNORECASE):
        raise ValueError("must be an address such as http://localhost:11434/v1, with no login and no query")
    return text.rstrip("/").removesuffix("/chat/completions")


def parse_variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):
        raise ValueError("must be the name of an environment variable, such as OPENAI_API_KEY, and not the key itself")
    return text


BASE_URL = Setting(
    "openai.base.url",
    parse_base_url,
    "https://api.openai.com/v1",
    "The endpoint; unset, `OPENAI_BASE_URL` comes first.",
    is_privileged=lambda url: not LOOPBACK_URL.fullmatch(url),
)
MODEL = Setting(
    "openai.model", str, "gpt-5.5", "The model for a role that names none; unset, `OPENAI_MODEL` comes first."
)
KEY_VARIABLE = Setting(
    "openai.key.variable",
    parse_variable_name,
    "OPENAI_API_KEY",
    "The variable that holds the key.",
    is_privileged=is_always_privileged,
)
INPUT_PRICE = Setting("openai.price.input", parse_decimal, "0", "US dollars for a million input tokens.")
OUTPUT_PRICE = Setting("openai.price.output", parse_decimal, "0", "US dollars for a million output tokens.")
TRUNCATION_CHECK = Setting(
    "openai.truncation.check",
    parse_bool,
    "true",
    "Fail a task if the server reports too few input tokens for its brief.",
)

OPENAI_SETTINGS: tuple[Setting[object], ...] = (
    BASE_URL,
    MODEL,
    KEY_VARIABLE,
    INPUT_PRICE,
    OUTPUT_PRICE,
    TRUNCATION_CHECK,
)
