"""Derives an expected value from the texts that several runs gave: the text itself, or the narrowest matcher."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
lazy from collections.abc import Callable, Sequence

IGNORE, ABSENT = "@ignore@", "@absent@"

_MATCHER = re.compile(r"(?s)\s*@(?:ignore|absent|present|matches\(.*\))@\s*")
_MASKED = "\uffff"
_MASKED_SPAN = re.compile(r"base64\([^()]*\)|\{\{[^{}\s]+\}\}|\*\*\*")
_MONTH_NAMES = frozendict(enumerate(zip(calendar.month_name, calendar.month_abbr, strict=True)))
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
# The kinds of token that a matcher replaces as a whole. Each pattern means the same in Python and in Java.
_PATTERNS_BY_KIND = frozendict(
    uuid=r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    exchange_id=r"[0-9A-F]{15}-[0-9A-F]{16}",
    classic_id=r"ID-[\w.-]+?-\d{13}-\d+-\d+",
    timestamp=r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?(?:\[[\w/+-]+\])?",
    java_date=r"[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d \S+ \d{4}",
    http_date=r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d [\w+:-]+",
    loopback=r"(?:127\.0\.0\.1|localhost):\d+",
    date=r"(?:\d{4}[-/]\d\d(?:[-/]\d\d)?|\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)",
    time=_CLOCK,
    identity_hash=r"(?<=\w@)[0-9a-f]{5,8}(?![\w.])",
    decimal=r"\d+\.\d+(?:[eE][-+]?\d+)?",
)
_DATE_KINDS = frozenset({"timestamp", "java_date", "http_date", "date"})
_GENERATED_KINDS = frozenset({"exchange_id", "classic_id", "identity_hash"})
_TOKEN = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS_BY_KIND.items())
    + rf"|(?P<masked>{_MASKED}+)|(?P<word>[A-Za-z0-9]+)|(?P<other>.)",
    re.DOTALL | re.ASCII,
)
_MIN_RANDOM_LENGTH = 12
_MAX_CLOCK_SKEW_MINUTES = 5


class Token(NamedTuple):
    kind: str
    text: str


def escape_pattern(text: str) -> str:
    """Return a Java regular expression that matches only `text`."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text).replace("\n", r"\n").replace("\r", r"\r")


def format_matcher(pattern: str) -> str:
    return f"@matches('{pattern}')@"


def build_sort_key(text: str) -> list[str]:
    """Return the tokens of `text` without those that may differ between runs, such as UUIDs and timestamps."""
    return [token.text for token in _split_tokens(text) if token.kind in {"word", "decimal"}]


class TextGeneralizer:
    """Derives expected values for an example whose inputs are `input_text`, without what `mask` replaces.

    A value that is the same in all runs still becomes a matcher if it seems to come from the clock, which shows `now`.
    """

    def __init__(self, input_text: str, mask: Callable[[str], str], now: datetime | None = None) -> None:
        self.input_text = input_text
        self.mask = mask
        self._now = now or datetime.now(UTC)
        days = [self._now + timedelta(days=offset) for offset in (-1, 0, 1)]
        self._years = {f"{day:%Y}" for day in days}
        self._calendar_words = self._years | {name for day in days for name in _MONTH_NAMES[day.month]}
        self._compact_dates = {f"{day:{layout}}" for day in days for layout in ("%Y%m", "%y%m%d", "%m%Y", "%d%Y")}

    def generalize_text(self, texts: Sequence[str]) -> str:
        """Return the expected value that all of `texts` satisfy."""
        runs = [_split_tokens(self._replace_private_values(text)) for text in texts]
        prefix = self._match_columns(list(zip(*runs, strict=False)))
        if all(len(tokens) == len(prefix) for tokens in runs):
            parts = prefix
        else:
            suffix = self._match_columns(list(zip(*(tokens[len(prefix) :][::-1] for tokens in runs), strict=False)))
            parts = [*prefix, ".*", *reversed(suffix)]
        pattern = "".join(parts)
        is_literal = pattern == escape_pattern(texts[0]) and not _MATCHER.fullmatch(texts[0])
        return texts[0] if is_literal else format_matcher(pattern)

    def _replace_private_values(self, text: str) -> str:
        masked = self.mask(text)
        return text if masked == text else _MASKED_SPAN.sub(_MASKED, masked)

    def _match_columns(self, columns: Sequence[Sequence[Token]]) -> list[str]:
        """Return a pattern for each of `columns`, the runs' tokens at one index, up to the first that has none."""
        patterns = []
        for column in columns:
            if (pattern := self._match_column(column)) is None:
                break
            patterns.append(pattern)
        return patterns

    def _match_column(self, tokens: Sequence[Token]) -> str | None:
        first, texts = tokens[0], {token.text for token in tokens}
        if any(token.kind != first.kind for token in tokens) or (first.kind == "other" and len(texts) > 1):
            return None
        if first.kind == "masked":
            return ".+"
        if len(texts) == 1 and not self._is_volatile(first):
            return escape_pattern(first.text)
        if first.kind == "date" or (first.kind == "time" and all(text.count(":") == 1 for text in texts)):
            layouts = {re.sub(r"\d+", r"\\d+", escape_pattern(text)) for text in texts}
            return layouts.pop() if len(layouts) == 1 else _PATTERNS_BY_KIND[first.kind]
        return _PATTERNS_BY_KIND.get(first.kind) or _match_words(sorted(texts))

    def _is_volatile(self, token: Token) -> bool:
        """Return whether `token`, which was the same in all runs, may differ on another day or in another JVM."""
        if token.kind in _GENERATED_KINDS:
            is_volatile = True
        elif token.kind in _DATE_KINDS:
            is_volatile = any(year in token.text for year in self._years)
        elif token.kind == "time":
            minutes_ago = (self._now.minute - int(token.text.split(":")[1])) % 60
            is_volatile = minutes_ago <= _MAX_CLOCK_SKEW_MINUTES
        else:
            is_volatile = token.kind == "word" and self._is_clock_word(token.text)
        return is_volatile and token.text not in self.input_text

    def _is_clock_word(self, word: str) -> bool:
        if word in self._calendar_words or any(date in word for date in self._compact_dates):
            return True
        epoch_seconds = (int(digits[:10]) for digits in re.findall(r"(?<!\d)\d{10}(?:\d{3}){0,3}(?!\d)", word))
        return any(
            abs(seconds - self._now.timestamp()) < timedelta(days=2).total_seconds() for seconds in epoch_seconds
        )


def _split_tokens(text: str) -> list[Token]:
    return [Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(text)]


def _match_words(words: Sequence[str]) -> str:
    """Return a pattern for `words`, which are letters and digits, and for the others that a later run may give."""
    is_long = max(map(len, words)) >= _MIN_RANDOM_LENGTH
    skeletons = {re.sub(r"\d+", r"\\d+", word) for word in words}
    if len(skeletons) == 1 and r"\d" in (skeleton := skeletons.pop()):
        return skeleton
    if all(re.fullmatch(r"[0-9a-fA-F]{4,}", word) for word in words):
        return "[0-9a-fA-F]+"
    return r"[\w+/-]+" if is_long else r"\w+"
