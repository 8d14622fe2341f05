"""The durations that a flow's prose states."""

import re
lazy from collections.abc import Iterator

from camel_kit_core.api import parse_duration
from camel_kit_design.prose import get_prose
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_design.model import Design, Flow

_SMALL_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS: dict[str, float] = {
    **{word: value for value, word in enumerate(_SMALL_NUMBERS.split(), 1)},
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "forty-five": 45,
    "fifty": 50,
    "sixty": 60,
    "ninety": 90,
    "a": 1,
    "an": 1,
    "half a": 0.5,
    "half an": 0.5,
    "quarter of an": 0.25,
}
_UNIT_MILLIS = {
    r"ms|millis\w*": 1,
    r"s|secs?|se[ck]ond\w*|sekund\w*": 1000,
    r"m|mins?|minut\w*": 60_000,
    r"h|hrs?|hours?": 3_600_000,
    r"d|days?": 86_400_000,
}
_COUNT = rf"(?<![\w.])(\d{{1,12}}(?:\.\d{{1,6}})?|(?:{'|'.join(sorted(_NUMBER_WORDS, reverse=True))})(?=[ -]))"
_UNIT = rf"({'|'.join(_UNIT_MILLIS)})\b"
_DURATION = re.compile(rf"{_COUNT}[ -]?{_UNIT}")
_RATE = re.compile(rf"{_COUNT}(?: \w+){{0,2}}? ?(?:per |a |an |each |every |/){_UNIT}")
_COMPOUND_DURATION = re.compile(r"\b(?:\d{1,7}[dhms]){2,4}\b")


def iterate_stated_millis(design: Design, flow: Flow) -> Iterator[float]:
    """Yield each duration, such as `15 minutes`, and the interval of each rate, such as `5 per second`."""
    text = "\n".join([get_prose(design, flow), *(example.name for example in flow.examples)])
    text = re.sub(
        r"(?<=\d),(?=\d{3})|[`*]", "", " ".join(resolve_placeholders(text, design.properties).lower().split())
    )
    for count, unit in _DURATION.findall(text):
        if (count, unit) != ("a", "second"):  # mostly the ordinal, as in "a second order"
            yield _parse_count(count) * _get_unit_millis(unit)
    for count, unit in _RATE.findall(text):
        if _parse_count(count):
            yield _get_unit_millis(unit) / _parse_count(count)
    yield from (parse_duration(duration) * 1000 for duration in _COMPOUND_DURATION.findall(text))


def _parse_count(count: str) -> float:
    return _NUMBER_WORDS[count] if count in _NUMBER_WORDS else float(count)


def _get_unit_millis(unit: str) -> int:
    return next(millis for pattern, millis in _UNIT_MILLIS.items() if re.fullmatch(pattern, unit))
