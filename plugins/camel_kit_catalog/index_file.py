"""One file of named values, any of which can be loaded without parsing the others.

Layout: the length of the table of contents, that table, then the values, each with a checksum. `marshal` is used
because it needs no import and loads plain data several times faster than JSON.
"""

import marshal
from typing import Any
from zlib import crc32
lazy from collections.abc import Mapping
lazy from pathlib import Path

_MARSHAL_VERSION = 4
_INTEGER_BYTES = 4


class CorruptIndexError(Exception):
    """An index file has a wrong size or checksum."""


def serialize_index(sections: Mapping[str, Mapping[str, Any]]) -> bytes:
    """Return the content of an index file with `sections`, each of which maps names to plain data."""
    values = bytearray()
    contents: dict[str, dict[str, tuple[int, int]]] = {section: {} for section in sections}
    for section, records in sections.items():
        for name, value in records.items():
            record = _encode_record(value)
            contents[section][name] = (len(values), len(record))
            values += record
    table = _encode_record((contents, len(values)))
    return len(table).to_bytes(_INTEGER_BYTES) + table + values


class IndexFile:
    """An index file at `path`. Only its table of contents is held in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as stream:
            size = path.stat().st_size
            table_size = min(int.from_bytes(stream.read(_INTEGER_BYTES)), size)
            self._contents, values_size = _decode_record(stream.read(table_size))
        self._start = _INTEGER_BYTES + table_size
        if self._start + values_size != size:
            raise CorruptIndexError

    def get_names(self, section: str) -> Mapping[str, object]:
        names: Mapping[str, object] = self._contents[section]
        return names

    def load_record(self, section: str, name: str) -> Any:
        """Read the value `name` of `section`. Raises `CorruptIndexError` if its checksum is wrong."""
        offset, size = self._contents[section][name]
        with self.path.open("rb", buffering=0) as stream:
            stream.seek(self._start + offset)
            return _decode_record(stream.read(size))


def _encode_record(value: Any) -> bytes:
    data = marshal.dumps(value, _MARSHAL_VERSION)
    return crc32(data).to_bytes(_INTEGER_BYTES) + data


def _decode_record(record: bytes) -> Any:
    data = memoryview(record)[_INTEGER_BYTES:]
    if not data or crc32(data).to_bytes(_INTEGER_BYTES) != record[:_INTEGER_BYTES]:
        raise CorruptIndexError
    return marshal.loads(data)
