"""Detects a flow whose scheduler polls a database table, so that the table keeps its input like a durable source."""

import re

from camel_kit_catalog.schemes import SCHEDULER_SCHEMES
from camel_kit_design.endpoints import get_effective_scheme, resolve_with_defaults
lazy from camel_kit_design.model import Design, Flow

_TABLE_NAME = r"(?:[\w\"`]+\.)?[\"`]?(\w+)"
_QUERY = re.compile(r"sql:/*\s*(?:select|with)\b")
_READ_TABLE = re.compile(rf"\b(?:from|join)\s+{_TABLE_NAME}")
_MARKED_TABLE = re.compile(rf"sql:/*\s*(?:update|delete\s+from)\s+{_TABLE_NAME}")
_RETURNING_CLAUSE = re.compile(r"\breturning\b")


def is_table_poller(design: Design, flow: Flow) -> bool:
    """Return whether `flow` runs on a schedule, reads rows of a table, and updates or deletes rows of that table."""
    has_schema = design.schema or design.schema_file
    if not has_schema or get_effective_scheme(flow.source, design) not in SCHEDULER_SCHEMES:
        return False
    read_tables: set[str] = set()
    marked_tables: set[str] = set()
    for uri in (uri for reachable in design.get_reachable_flows(flow.id) for uri in reachable.sinks.values()):
        statement = resolve_with_defaults(uri, design).lower()
        if _QUERY.match(statement):
            read_tables.update(_READ_TABLE.findall(statement))
        elif match := _MARKED_TABLE.match(statement):
            marked_tables.add(match[1])
            if _RETURNING_CLAUSE.search(statement):
                read_tables.add(match[1])
    return not read_tables.isdisjoint(marked_tables)
