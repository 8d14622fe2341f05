"""The types that describe what each mapping of the YAML DSL may contain."""

from typing import Any, NamedTuple
lazy from collections.abc import Mapping

TOP_LEVEL_SCHEMA = "top"
STEP_SCHEMA = "ProcessorDefinition"

# A kind and its detail: ("shape", schema name), ("list", item type), ("enum", values), or one of "map", "bean", "text",
# "boolean", "integer", "number" and "duration" with None. These are plain data, because `marshal` caches them.
type FieldType = tuple[str, Any]


class NodeSchema(NamedTuple):
    """What one mapping of the YAML DSL may contain."""

    name: str
    role: str  # language, dataformat, holder (of an expression), wrapper (of one key), list, or ""
    fields: Mapping[str, FieldType]
    required: tuple[str, ...]
    inline: str  # the field that is set by a scalar that replaces the mapping, as in `log: text`
    choices: frozenset[str]  # exactly one of these fields must be present
