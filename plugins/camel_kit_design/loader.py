"""Parses a design's Markdown into a `Design`, or raises `DesignError` with all of its errors."""

import re
from functools import lru_cache
lazy from collections.abc import Iterable
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import MAX_TEXT_BYTES, ErrorCode, Refusal, read_text
from camel_kit_design.digests import compute_flow_digest
from camel_kit_design.model import DESIGN_FILE, Design, Flow
from camel_kit_design.parser.consistency import check_consistency
from camel_kit_design.parser.error_consistency import check_error_policies
from camel_kit_design.parser.flow_block import read_flow
from camel_kit_design.parser.node_reader import NodeReader
from camel_kit_design.parser.nodes import DesignNode, parse_nodes
from camel_kit_design.parser.project_block import read_project
from camel_kit_design.sections import DesignDocument, DesignSection, FencedBlock, split_document
lazy from camel_kit_core.api import Finding
lazy from camel_kit_design.cli_layout import apply_cli_layout
lazy from camel_kit_routes.cli_directory import is_cli_directory

_MAX_REPORTED_FINDINGS = 20


class DesignError(Refusal):
    """An invalid design. `findings` has all of its errors, ordered by line."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(sorted(set(findings), key=lambda finding: (finding.line, finding.message)))
        omitted_count = len(self.findings) - _MAX_REPORTED_FINDINGS
        lines = [f"{finding}." for finding in self.findings[:_MAX_REPORTED_FINDINGS]]
        super().__init__(
            ErrorCode.INVALID_INPUT, "\n".join([*lines, f"And {omitted_count} more."] if omitted_count > 0 else lines)
        )


def is_design(text: str) -> bool:
    """Return whether `text` has a `yaml project` or `yaml flow` block."""
    return bool(split_document(text).sections)


def load_design(root: Path) -> Design | None:
    """Return the design of the project in `root`, or None if it has no design file."""
    path = root / DESIGN_FILE
    design = parse_design(read_text(path)) if path.is_file() else None
    return apply_cli_layout(design) if design and is_cli_directory(root) else design


@lru_cache(maxsize=4)
def parse_design(text: str, file: str = DESIGN_FILE) -> Design:
    """Return the design in `text`. Raise DesignError, whose findings name `file`, if it is invalid."""
    reader = NodeReader(file)
    if len(text) > MAX_TEXT_BYTES:
        reader.add_finding(
            1, f"the design is over the limit of {MAX_TEXT_BYTES >> 20} MiB", "move large bodies to a `bodyFile`"
        )
        raise DesignError(reader.findings)
    document = split_document(text)
    _check_blocks(reader, document)
    design = _read_project_section(reader, document)
    flows: dict[str, tuple[Flow, DesignNode, DesignSection]] = {}
    for section in document.sections:
        reader.flow_id = ""
        if section.block.kind == "flow" and (node := read_block(reader, section.block)):
            flow = read_flow(reader, node, section.text)
            first_flow = flows.setdefault(flow.id.lower(), (flow, node, section))[0]
            if flow.id and first_flow is not flow:
                message = f"`{flow.id}` is already the id of the flow on line {first_flow.line}, letter case aside"
                reader.add_finding(node.key_lines.get("id", node.line), message, "give each flow its own id")
    design = evolve(design, flows={flow.id: flow for flow, _, _ in flows.values()})
    check_consistency(reader, design, {flow.id: node for flow, node, _ in flows.values()})
    check_error_policies(reader, design)
    if reader.findings:
        raise DesignError(reader.findings)
    flows_with_digests = [
        evolve(flow, digest=compute_flow_digest(flow, f"{section.above}\n{section.below}", design))
        for flow, _, section in flows.values()
    ]
    design = evolve(design, flows={flow.id: flow for flow in flows_with_digests})
    return apply_cli_layout(design) if design.has_cli_layout else design


def read_block(reader: NodeReader, block: FencedBlock) -> DesignNode | None:
    """Return the YAML tree of `block`, or None if it is unclosed or not valid YAML."""
    return parse_nodes(block.text, block.start + 2, reader.add_finding) if block.is_closed else None


def _read_project_section(reader: NodeReader, document: DesignDocument) -> Design:
    sections = [section for section in document.sections if section.block.kind == "project"]
    for extra in sections[1:]:
        reader.add_finding(
            extra.block.start + 1, "a design has one `yaml project` block", "move these keys to the first one"
        )
    node = read_block(reader, sections[0].block) if sections else None
    if node is None:
        return Design("", document.text, {}, "")
    project_section = "\n".join(filter(None, [document.preamble, sections[0].text]))
    return evolve(read_project(reader, node), text=document.text, project_section=project_section)


def _check_blocks(reader: NodeReader, document: DesignDocument) -> None:
    """Report unclosed, unlabelled and missing blocks of `document`, which would otherwise drop a flow silently."""
    design_blocks = [section.block for section in document.sections]
    for block in design_blocks + document.other_blocks:
        if not block.is_closed or _contains_unclosed_block(block):
            reader.add_finding(
                block.start + 1, "this block is never closed", "end it with a line like its first: ``` or -->"
            )
        elif not block.kind and len(set(re.findall(r"(?m)^(id|from|examples):", block.text))) == 3:
            reader.add_finding(
                block.start + 1, "this block holds a flow but is not marked as one", "open it with ```yaml flow"
            )
    for kind, keys in (("project", "`name`"), ("flow", "`id`, `description`, `from` and `examples`")):
        if not any(block.kind == kind for block in design_blocks):
            reader.add_finding(
                1, f"the design has no `yaml {kind}` block", f"add one that opens with ```yaml {kind} and has {keys}"
            )


def _contains_unclosed_block(block: FencedBlock) -> bool:
    """Return whether another block opens inside `block` and has consumed its closing fence."""
    openings = re.findall(r"(?im)^(?:`{3,}|~{3,}) *(ya?ml +(?:flow|project)|$)", block.text.rstrip("\n"))
    return bool(openings and openings[-1])
