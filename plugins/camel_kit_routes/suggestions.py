"""Suggesting a known name for a misspelt one."""

from functools import lru_cache
lazy from collections.abc import Iterable

lazy from camel_kit_core.api import find_closest_match

_MAX_WORD_LENGTH = 100


def find_suggestion(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Return the one of `candidates` that is closest to `word`, if their similarity is at least `cutoff`."""
    return _find_cached_suggestion(word[:_MAX_WORD_LENGTH], tuple(candidates), cutoff)


def format_suggestion(word: str, candidates: Iterable[str], max_listed: int = 12) -> str:
    """Return a fix that names the one of `candidates` closest to `word`, or else lists up to `max_listed`."""
    names = list(dict.fromkeys(candidates))
    if suggestion := find_suggestion(word, names):
        return f"write {suggestion}"
    return f"write one of {', '.join(names[:max_listed])}{', ...' if len(names) > max_listed else ''}"


@lru_cache(maxsize=512)  # the search is slow, and a typo is often repeated
def _find_cached_suggestion(word: str, candidates: tuple[str, ...], cutoff: float) -> str | None:
    return find_closest_match(word, candidates, cutoff)
