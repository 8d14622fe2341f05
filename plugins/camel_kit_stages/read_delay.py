"""Finds a default read lock that delays each file past a time limit of the requirements. Examples skip that delay."""

import re
from typing import NamedTuple

from camel_kit_project.defaults.endpoints import get_default_options
lazy from camel_kit_project.defaults.model import FlowScope

PROCESSING_MARGIN_SECONDS = 10  # for the poll interval and the route
_NUMBER_WORDS = frozendict(one=1, two=2, three=3, four=4, five=5, ten=10, fifteen=15, twenty=20, thirty=30)
_TIME_LIMIT = re.compile(
    r"\b(?:within|in under|in less than|at most|no later than|no more than)\s+"
    rf"(\d{{1,6}}|{'|'.join(_NUMBER_WORDS)})\s*(?:seconds?|secs?|s)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.;]\s|\n\s*(?:\n|[-*|])")
_ARRIVAL_TERM = re.compile(r"\b(?:files?\b|upload|arriv|appear|dropped)", re.IGNORECASE)
# A limit that starts when an outage ends concerns files that have the minimum age. The other terms limit one call.
_OTHER_LIMIT_TERM = re.compile(
    r"\b(?:return|recover|restart|back\b|wait|retr[iy]|respon|answer|repl[iy]|time.?out|shut|stop)", re.IGNORECASE
)


class ReadDelayConflict(NamedTuple):
    delay_seconds: int
    limit_seconds: int


def find_read_delay_conflict(scope: FlowScope, requirements: str) -> ReadDelayConflict | None:
    """Return the default minimum age of the source of `scope`, if `requirements` has too short a time limit."""
    limits = [
        _NUMBER_WORDS.get(number.lower()) or int(number)
        for sentence in _SENTENCE_END.split(requirements)
        if _ARRIVAL_TERM.search(sentence) and not _OTHER_LIMIT_TERM.search(sentence)
        for number in _TIME_LIMIT.findall(sentence)
    ]
    if not limits:
        return None
    for default in get_default_options(scope.source, "consumer", scope):
        if default.name == "readLockMinAge":
            conflict = ReadDelayConflict(int(default.value) // 1000, min(limits))
            return conflict if conflict.limit_seconds < conflict.delay_seconds + PROCESSING_MARGIN_SECONDS else None
    return None
