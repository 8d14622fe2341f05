"""Detects a server that truncated the prompt to its context window, and reported no error."""

import re

# Byte-pair tokenizers split text into about these pieces first, and give each piece at least one token.
_PIECE = re.compile(r"[^\w\n]?(?:[A-Za-z_]{1,16}|[^\W\dA-Za-z_]{1,4})|\d{1,3}|[^\w\s]+")
_MINIMUM_TOKENS_PER_PIECE = 0.8
# Ollama keeps half of a window of at least 2048 tokens. A lower count is a placeholder, or leaves out cached tokens.
_SMALLEST_TRUNCATED_PROMPT_TOKENS = 1024


def estimate_minimum_token_count(text: str) -> int:
    """Return a lower bound for the number of tokens of `text`."""
    return int(sum(1 for _ in _PIECE.finditer(text)) * _MINIMUM_TOKENS_PER_PIECE)


def is_prompt_truncated(prompt: str, reported_token_count: int) -> bool:
    """Return whether `reported_token_count` is too low for the whole of `prompt`."""
    return _SMALLEST_TRUNCATED_PROMPT_TOKENS <= reported_token_count < estimate_minimum_token_count(prompt)
