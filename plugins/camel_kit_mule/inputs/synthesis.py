"""Creates data for a shape, and changes data. Each result depends only on the arguments."""

import re
import zlib
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any
lazy from collections.abc import Sequence

from camel_kit_design.revision.example_writer import NumberText
from camel_kit_mule.inputs.documents import TEXT_KEY, get_local_name
from camel_kit_mule.inputs.shapes import Length, Presence
lazy from camel_kit_mule.inputs.shapes import AssignedValue, Shape

_WORDS = ("Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Hazel", "Indigo", "Juniper", "Kelp")
_DEFAULT_PATTERNS = frozendict(
    Date="yyyy-MM-dd",
    DateTime="yyyy-MM-dd'T'HH:mm:ssXXX",
    LocalDateTime="yyyy-MM-dd'T'HH:mm:ss",
    Time="HH:mm:ssXXX",
    LocalTime="HH:mm:ss",
)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DECIMAL_NAME = re.compile(r"(?i)price|amount|total|cost|rate|weight|balance")
_INTEGER_NAME = re.compile(r"(?i:^age|quantity|qty|^count|^limit|^offset|^page)$|Count$")
_MAX_LIST_DEPTH = 3


def create_data(shape: Shape, seed: str, *, list_depth: int = 0) -> Any:
    """Return data that has `shape`. Each `seed` gives other values."""
    if not shape.has_items():
        return _create_item(shape, seed, list_depth)
    length = max(_MAX_LIST_DEPTH - list_depth, 1)
    return [_create_item(shape, f"{seed}/{index}", list_depth + 1) for index in range(length)]


def _create_item(shape: Shape, seed: str, list_depth: int) -> Any:
    if not shape.fields:
        return create_record(seed) if shape.kind == "Object" else create_scalar(shape, seed)
    data = {
        _get_key(child): create_data(child, f"{seed}/{name}", list_depth=list_depth)
        for name, child in shape.fields.items()
    }
    has_only_attributes = all(name.startswith("@") for name in shape.fields)
    return data | {TEXT_KEY: create_scalar(shape, seed)} if has_only_attributes else data


def create_record(seed: str) -> dict[str, Any]:
    """Return an object for a value whose fields no script names."""
    return {"id": NumberText(_hash_seed(seed) % 900 + 100), "name": _create_word(seed)}


def create_scalar(shape: Shape, seed: str) -> Any:
    number = _hash_seed(seed)
    if shape.choices:
        return convert_scalar(shape.choices[number % len(shape.choices)])
    if shape.kind in _DEFAULT_PATTERNS:
        instant = datetime(2021, 1, 13, tzinfo=UTC) + timedelta(seconds=number % 100_000_000)
        return _format_instant(instant, shape.format or _DEFAULT_PATTERNS[shape.kind])
    if shape.kind == "Boolean":
        return bool(number % 2)
    if shape.kind in {"", "Number"} and _DECIMAL_NAME.search(shape.name):
        return NumberText(f"{number % 90 + 5}.{number % 9}5")
    if shape.kind in {"Number", "Integer"} or (not shape.kind and _INTEGER_NAME.search(shape.name)):
        return NumberText(number % 90 + 2)
    if shape.kind == "Email" or "mail" in shape.name.lower():
        return f"{_create_word(seed).lower()}@example.com"
    return _create_word(seed) + (".txt" if shape.kind == "FileName" else "")


def change_scalar(value: Any, shape: Shape | None, seed: str) -> Any:
    """Return another value of the same form. A value that a condition tests stays, and so does the path it selects."""
    if value is None or (shape and (shape.is_compared or shape.choices)):
        return value
    if isinstance(value, bool):
        return not value
    if shape and shape.kind in _DEFAULT_PATTERNS:
        return create_scalar(shape, seed)
    text, step = str(value), _hash_seed(seed) % 8 + 1
    if match := re.match(r"(\d{4})-\d\d-\d\d", text):
        return f"{int(match[1]) - 4 * step:04}{text[4:]}"
    if match := re.match(r"[+-]?\d*(\d)", text):
        changed = f"{text[: match.start(1)]}{(int(match[1]) + step) % 10}{text[match.end(1) :]}"
        return NumberText(changed) if isinstance(value, NumberText) else changed
    return text if text in {"", "true", "false"} or "://" in text else _WORDS[step] + text


def is_free_text(value: object, shape: Shape | None) -> bool:
    """Return whether any other text is as valid as `value`."""
    if shape and (shape.is_compared or shape.choices or shape.kind not in {"", "String"}):
        return False
    return type(value) is str and bool(re.fullmatch(r"(?!true$|false$)[^\W\d][^@/]*", value))


def convert_scalar(value: object) -> Any:
    return NumberText(value) if type(value) in {int, float, Decimal} else value


def assign_value(data: Any, path: Sequence[Shape], value: AssignedValue) -> Any:
    """Return `data` with `value` at `path`, the shapes below the root. In a list, only the first item changes."""
    if isinstance(data, bytes) or value is Presence.PRESENT:
        return data
    if isinstance(data, list) and (path or not isinstance(value, Length | Presence)):
        return [assign_value(item, path, value) for item in data[:1]] + data[1:]
    if not path:
        return _replace_value(data, value)
    if not isinstance(data, dict):
        return data
    key = next((key for key in data if get_local_name(key) == path[0].name), _get_key(path[0]))
    if value is Presence.MISSING and (len(path) == 1 or key not in data):
        return {name: item for name, item in data.items() if name != key}
    return {**data, key: assign_value(data.get(key, {} if path[1:] else ""), path[1:], value)}


def _replace_value(data: Any, value: AssignedValue) -> Any:
    if isinstance(value, Presence):
        return None
    if not isinstance(value, Length):
        is_element = isinstance(data, dict) and TEXT_KEY in data
        return {**data, TEXT_KEY: convert_scalar(value)} if is_element else convert_scalar(value)
    if isinstance(data, dict):
        return data if value.value else {}
    return (data * value.value)[: value.value] if isinstance(data, list) else "x" * value.value


def _get_key(shape: Shape) -> str:
    if not shape.namespace:
        return shape.name
    return f"{'@' * shape.name.startswith('@')}{{{shape.namespace}}}{shape.name.removeprefix('@')}"


def _hash_seed(seed: str) -> int:
    return zlib.crc32(seed.encode(errors="replace"))


def _create_word(seed: str) -> str:
    number = _hash_seed(seed)
    return f"{_WORDS[number % len(_WORDS)]}{number % 900 + 100}"


def _format_instant(instant: datetime, pattern: str) -> str:
    """Return `instant` in the Java `pattern`. A letter that is not supported stays as it is."""

    def format_field(match: re.Match[str]) -> str:
        letter, width = match[0][0], len(match[0])
        numbers = {"M": instant.month, "d": instant.day, "H": instant.hour, "m": instant.minute, "s": instant.second}
        numbers |= {"h": instant.hour % 12 or 12, "S": 0} | dict.fromkeys(
            "yu", instant.year % (100 if width == 2 else 10000)
        )
        if letter == "M" and width > 2:
            return _MONTHS[instant.month - 1][: 3 if width == 3 else None]
        texts = {"'": match[0].strip("'"), "X": "Z", "Z": "+0000", "z": "UTC", "a": "PM" if instant.hour > 11 else "AM"}
        return f"{numbers[letter]:0{width}}" if letter in numbers else texts.get(letter, match[0])

    return re.sub(r"'[^']*'|([A-Za-z])\1*", format_field, pattern)
