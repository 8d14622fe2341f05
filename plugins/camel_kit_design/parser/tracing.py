"""Reads the keys of the project block that trace requirements, and an example's `covers`."""

import re
lazy from collections.abc import Mapping

from camel_kit_design.model import CONTEXT_KEY, Requirement, Tracing
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.parser.nodes import DesignNode

TRACING_KEYS = ("requirements", "statements", "scenarios", "untestable", "replaces")
_STATEMENT_RANGE = re.compile(r"S(\d{1,6})(?: ?- ?S?(\d{1,6}))?")


def read_tracing(reader: NodeReader, fields: Mapping[str, DesignNode]) -> Tracing:
    """Return the tracing that the project's `fields` state. Ids are resolved later, in the merged design."""
    texts, statements, scenarios, reasons, replaced = (
        reader.read_mapping(fields.get(key), f"`{key}`", "R1: ...") for key in TRACING_KEYS
    )
    key_lines = {
        key: line for name in TRACING_KEYS[::-1] if name in fields for key, line in fields[name].key_lines.items()
    }
    referenced_ids = dict.fromkeys([*texts, *statements, *scenarios, *reasons, *replaced])
    return Tracing(
        requirements={
            requirement_id: Requirement(
                id=requirement_id,
                text=_read_line(reader, texts.get(requirement_id), f"`{requirement_id}` in `requirements`"),
                line=key_lines.get(requirement_id, 0),
                statements=_read_statement_ranges(reader, statements.get(requirement_id)),
                scenarios=read_names(reader, scenarios.get(requirement_id), "a name in `scenarios`"),
                untestable_reason=_read_line(
                    reader, reasons.get(requirement_id), f"`{requirement_id}` in `untestable`"
                ),
                replaces=read_names(reader, replaced.get(requirement_id), "an id in `replaces`"),
            )
            for requirement_id in referenced_ids
            if requirement_id != CONTEXT_KEY or requirement_id in texts
        },
        context=_read_statement_ranges(reader, statements.get(CONTEXT_KEY)),
    )


def read_names(reader: NodeReader, node: DesignNode | None, subject: str) -> tuple[str, ...]:
    """Return the distinct names in `node`, which is one name or a list."""
    names = (reader.read_string(item, subject).strip() for item in reader.read_items(node))
    return tuple(dict.fromkeys(filter(None, names)))


def _read_line(reader: NodeReader, node: DesignNode | None, subject: str) -> str:
    return " ".join(reader.read_string(node, subject).split())


def _read_statement_ranges(reader: NodeReader, node: DesignNode | None) -> tuple[range, ...]:
    """Return the statement numbers that `node` lists, as in `[S1, S4-S6]`."""
    ranges = []
    for item in reader.read_items(node):
        text = reader.read_matching_string(
            item, "an item in `statements`", _STATEMENT_RANGE.pattern, "write a list such as `[S1, S4-S6]`"
        )
        if match := _STATEMENT_RANGE.fullmatch(text):
            first, last = sorted((int(match[1]), int(match[2] or match[1])))
            ranges.append(range(first, last + 1))
    return tuple(ranges)
