"""Reads Java `.properties` files, with line numbers."""

import sys
from functools import cache
from importlib import import_module
from typing import NamedTuple
lazy from pathlib import Path

lazy import javaproperties

from camel_kit_core.errors import ErrorCode, Refusal, SourceLocation
from camel_kit_core.util.files import read_text


class PropertyEntry(NamedTuple):
    """A key, its stripped value, and the line on which the entry starts, counted from 1."""

    key: str
    value: str
    line: int


@cache
def _preload_javaproperties() -> None:
    """Import `javaproperties` with its own imports made lazy.

    Its XML support, which is not used here, imports `urllib` and `ssl`: about a sixth of a short command's time.
    """
    mode, import_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(lambda importer, *_: importer == "javaproperties")  # spares other threads' imports
    sys.set_lazy_imports("all")
    try:
        import_module("javaproperties")
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(import_filter)


def read_properties(path: Path) -> list[PropertyEntry]:
    """Return the entries of the file `path` in order, repeated keys included.

    Raises `UnreadableFileError` as `read_text` does, or a `Refusal` with a `location` for an invalid escape.
    """
    _preload_javaproperties()
    entries, line = [], 1
    try:
        for element in javaproperties.parse(read_text(path)):
            if isinstance(element, javaproperties.KeyValue):
                entries.append(PropertyEntry(element.key, element.value.strip(), line))
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError as error:
        cause = f"{error}; write a backslash as \\\\"
        raise Refusal(ErrorCode.INVALID_INPUT, cause, SourceLocation(path, line)) from None
    return entries
