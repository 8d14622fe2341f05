"""Reads examples outside a whole design: one that code has built, and those in a worker's answer."""

lazy from collections.abc import Callable

from attrs import evolve

from camel_kit_design.loader import DesignError, read_block
from camel_kit_design.model import DESIGN_FILE
from camel_kit_design.parser.examples import read_example
from camel_kit_design.parser.node_reader import NodeReader
from camel_kit_design.parser.nodes import DesignNode, parse_nodes
from camel_kit_design.revision.example_writer import format_example
from camel_kit_design.sections import split_document
lazy from camel_kit_core.api import Finding
lazy from camel_kit_design.model import Example

_OUTPUT_KEYS = frozenset({"expect", "unordered", "unchecked", "filesAfter", "recorded"})


def reparse_example(example: Example, flow_id: str) -> Example:
    """Return `example` as the parser reads it from the flow `flow_id` of a design. Raises `DesignError`."""
    reader = NodeReader(DESIGN_FILE)
    reader.flow_id = flow_id
    node = parse_nodes(format_example(example), 1, reader.add_finding)
    examples = [read_example(reader, item, set()) for item in reader.read_items(node)]
    if reader.findings:
        raise DesignError(reader.findings)
    return examples[0]


def read_inputs(text: str) -> tuple[list[Example], list[Finding]]:
    """Return the valid examples in the flow blocks of `text`, without their expectations, and the errors."""
    return _read_flow_blocks(text, _keep_input_keys)


def read_examples(text: str) -> list[Example]:
    """Return the valid examples in the flow blocks of `text`."""
    return _read_flow_blocks(text, lambda node: node)[0]


def _read_flow_blocks(text: str, convert: Callable[[DesignNode], DesignNode]) -> tuple[list[Example], list[Finding]]:
    reader, examples = NodeReader(DESIGN_FILE), []
    for section in split_document(text).sections:
        node = read_block(reader, section.block) if section.block.kind == "flow" else None
        fields = reader.read_mapping(node, "a flow")
        reader.flow_id = reader.read_string(fields.get("id"), "`id`")
        for item in reader.read_items(fields.get("examples")):
            finding_count = len(reader.findings)
            example = read_example(reader, convert(item), set())
            if len(reader.findings) == finding_count:
                examples.append(example)
    return examples, reader.findings


def _keep_input_keys(node: DesignNode) -> DesignNode:
    if not isinstance(node.value, dict):
        return node
    entries = {key: value for key, value in node.value.items() if key not in _OUTPUT_KEYS}
    if (database := entries.get("database")) and isinstance(database.value, dict):
        entries["database"] = evolve(
            database, value={key: rows for key, rows in database.value.items() if key != "after"}
        )
    return evolve(node, value=entries | {"record": DesignNode("true", node.line, is_plain=True)})
