"""Camel's value types and option names."""

import re
lazy from collections.abc import Sequence

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, COMMON_FILE_SCHEMES, JMS_SCHEMES
from camel_kit_routes.suggestions import format_suggestion
lazy from camel_kit_catalog.catalog import CatalogEntry

# Camel reads a unit by its first letter, and fails on a later d, h, m or s: 5sec works, 5secs and 5seconds do not.
_DURATION = r"-?\d+|(?=\d)(\d+d(ay)?)?(\d+h(r|our)?)?(\d+m(in|inute)?)?(\d+s(ec)?)?(\d+ms)?|-?P[\dT][\d.DTHMS]+"
_UNIT_MILLISECONDS = {"": 1, "ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_TYPE_PATTERNS = {
    "boolean": ("true|false", "true or false"),
    "integer": (rf"\+\d+|{_DURATION}", "a whole number, such as 5"),
    "number": (rf"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?[df]?|{_DURATION}", "a number, such as 2.5"),
    "duration": (_DURATION, "milliseconds, or whole units with no spaces, such as 500ms, 5s or 1h30m"),
}
# A provider adds such values between releases of Camel, and a compatible server has others.
_OPEN_VALUE_NAMES = r"(?i)(region|model|model-?id|cloud)$"
# These components, or their client libraries, refuse a String value that the catalog does not list.
_STRICT_SCHEMES = (
    COMMON_FILE_SCHEMES | JMS_SCHEMES | APACHE_HTTP_SCHEMES | {"kafka", "log", "controlbus", "mongodb", "rest-openapi"}
)


def has_open_values(name: str, option: CatalogEntry) -> bool:
    """Return whether the catalog's `enum` of the option `name` holds only samples, as for an AWS `region`."""
    return option.get("javaType") == "java.lang.String" and bool(re.search(_OPEN_VALUE_NAMES, name))


def is_enforced(scheme: str, option: CatalogEntry) -> bool:
    """Return whether Camel refuses a value outside the type of `option`. A String's `enum` is not checked by Camel."""
    return "enum" not in option or option.get("javaType") != "java.lang.String" or scheme in _STRICT_SCHEMES


def suggest_value_fix(text: str, kind: str, allowed: Sequence[str] = ()) -> str:
    """Return a fix for `text`, or "" if Camel reads it as a value of the type `kind` or as one of `allowed`."""
    if allowed:
        if text in allowed or _normalize_enum_value(text) in map(_normalize_enum_value, allowed):
            return ""
        return format_suggestion(text, allowed)
    if kind not in _TYPE_PATTERNS or (kind != "boolean" and text.isdecimal()) or (kind == "boolean" and text == "true"):
        return ""
    pattern, expected = _TYPE_PATTERNS[kind]
    return "" if re.fullmatch(pattern, text.strip(), re.IGNORECASE) else f"write {expected}"


def _normalize_enum_value(text: str) -> str:
    return text.strip().lower().replace("-", "").replace("_", "")


def to_camel_case(name: str) -> str:
    """Return `name`, which may contain dashes or underscores, in camel case."""
    first, *words = name.replace("_", "-").split("-")
    return first + "".join(word[:1].upper() + word[1:] for word in words)


def normalize_option_name(name: str) -> str:
    """Return `name` in lower case and without dashes, as Camel compares option names."""
    return name.lower().replace("-", "")


def parse_milliseconds(text: str) -> int | None:
    """Return the duration `text`, such as `500` or `1m30s`, in milliseconds, or None if it is not a duration."""
    if text[:1] in "-P" or not re.fullmatch(_DURATION, text[:100], re.IGNORECASE):
        return None
    parts = re.findall(r"(\d+)(ms|[dhms]|)", text[:100].lower())
    return sum(int(amount) * _UNIT_MILLISECONDS[unit] for amount, unit in parts)
