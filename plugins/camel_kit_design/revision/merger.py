"""Merges a later design, or some sections of one, into an earlier design."""

import re
from typing import Any
lazy from collections.abc import Collection

from camel_kit_design.loader import DesignError, parse_design, read_block
from camel_kit_design.model import DESIGN_FILE
from camel_kit_design.parser.node_reader import NodeReader, convert_to_data
from camel_kit_design.parser.nodes import DesignNode
from camel_kit_design.sections import DesignDocument, DesignSection, split_document
from camel_kit_syntax.yaml_writer import dump_yaml

PROJECT_KEY = "<project>"
_TABLE = re.compile(r"\b(?:table(?:\s+if\s+not\s+exists)?|into|index\s+\w+\s+on)\s+([\w.]+)")


def merge_designs(earlier_text: str, later_text: str, retained_flows: Collection[str] | None = None) -> str:
    """Return `later_text` with the flows of `earlier_text` that it lacks, and the project definitions for them.

    If `retained_flows` is None, `later_text` is a revision: all earlier flows stay, and a list in its project block
    is the whole list. Otherwise it is an additional design: only those flows stay, and its lists and tables are added
    to the earlier ones. An invalid `later_text` is returned unchanged, so that `parse_design` reports its lines.
    """
    earlier_document, later_document = split_document(earlier_text), split_document(later_text)
    earlier, later = index_sections(earlier_document), index_sections(later_document)
    if not later or len(later) != len(later_document.sections):
        return later_text
    retained_keys = [
        key
        for key in earlier
        if key not in later and (key == PROJECT_KEY or retained_flows is None or key in retained_flows)
    ]
    if not retained_keys or (
        retained_flows is not None and PROJECT_KEY in later and len(later) > 1 and _has_errors(later_text)
    ):
        return later_text
    texts = {key: section.text for key, section in (earlier | later).items() if key in later or key in retained_keys}
    if PROJECT_KEY in earlier and PROJECT_KEY in later:
        texts[PROJECT_KEY] = _merge_project_sections(
            earlier[PROJECT_KEY], later[PROJECT_KEY], is_addition=retained_flows is not None
        )
    preamble = (later_document if PROJECT_KEY in later else earlier_document).preamble
    parts = [preamble, texts.pop(PROJECT_KEY, ""), *texts.values()]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def _has_errors(text: str) -> bool:
    try:
        parse_design(text)
    except DesignError:
        return True
    return False


def index_sections(document: DesignDocument) -> dict[str, DesignSection]:
    """Map each flow's id, and PROJECT_KEY, to its section."""
    sections = {}
    for section in document.sections:
        fields = _read_block_fields(section)
        if fields and section.block.kind == "project":
            sections[PROJECT_KEY] = section
        elif "id" in fields:
            sections[str(fields["id"].value).strip()] = section
    return sections


def read_section_data(section: DesignSection) -> Any:
    """Return the block of `section` as plain data; it is empty if the block is invalid."""
    return convert_to_data(DesignNode(_read_block_fields(section), 0))


def list_table_statements(schema: str) -> dict[str, list[str]]:
    """Group the SQL statements of `schema` by the lower-case name of the first table that each mentions."""
    statements: dict[str, list[str]] = {}
    for statement in schema.split(";"):
        if table := _TABLE.search(statement.lower()):
            statements.setdefault(table[1], []).append(statement.strip())
    return statements


def _read_block_fields(section: DesignSection) -> dict[str, DesignNode]:
    reader = NodeReader(DESIGN_FILE)
    node = read_block(reader, section.block)
    return node.value if node and isinstance(node.value, dict) and not reader.findings else {}


def _merge_project_sections(earlier: DesignSection, later: DesignSection, *, is_addition: bool) -> str:
    """Return the text of the project section `later` with the definitions of `earlier` that it retains."""
    before, after = map(read_section_data, (earlier, later))
    merged = before | after
    for key in before.keys() & after.keys():
        if is_addition and key == "name":
            merged[key] = before[key]  # it is the artifact id, which others may depend on
        elif key == "properties" or (is_addition and key != "database"):
            merged[key] = _merge_values(before[key], after[key])
        elif is_addition and all(isinstance(part[key], dict) for part in (before, after)):
            merged[key] = after[key] | {
                "schema": _merge_schemas(*(str(part[key].get("schema", "")) for part in (before, after)))
            }
    if merged == after:
        return later.text
    return "\n".join([later.above, f"```yaml project\n{dump_yaml(merged)}```", later.below])


def _merge_values(before: Any, after: Any) -> Any:
    """Merge two lists or mappings. A property, bean, service or dependency of `after` replaces that of its name."""
    if not before or after in (None, [], {}):
        return before or after
    if list in (type(before), type(after)):
        items = [item for value in (before, after) for item in (value if isinstance(value, list) else [value])]
        return list({_get_merge_key(item): item for item in items}.values())
    return before | after if isinstance(before, dict) and isinstance(after, dict) else after


def _merge_schemas(before: str, after: str) -> str:
    """Return the statements of `before` about tables that `after` does not mention, followed by `after`."""
    tables = set(_TABLE.findall(after.lower()))
    statements = ((statement.strip(), _TABLE.findall(statement.lower())) for statement in before.split(";"))
    retained = [
        statement
        for statement, mentioned_tables in statements
        if tables and mentioned_tables and mentioned_tables[0] not in tables
    ]
    return ";\n".join([*retained, after])


def _get_merge_key(item: Any) -> str:
    return str(item.get("name", item)) if isinstance(item, dict) else ":".join(str(item).split(":")[:2])
