"""Counts with their nouns, for messages."""


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with the noun `singular`, or unless it is 1 with `plural`, which defaults to `singular` + "s"."""
    return f"{count} {singular if count == 1 else plural or f'{singular}s'}"
