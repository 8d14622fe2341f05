"""Hides the Mule source in a design from a worker, and restores it in the worker's draft."""

lazy from collections.abc import Collection

from camel_kit_design.revision.merger import PROJECT_KEY, index_sections
from camel_kit_design.sections import split_document

HIDDEN_SOURCE = "(Not shown in this task; it stays in the design.)"


def hide_source(text: str, shown_flow_ids: Collection[str] = ()) -> str:
    """Return the design `text` without the code blocks in its prose, except in the sections of `shown_flow_ids`."""
    document = split_document(text)
    shown_sections = [section for key, section in index_sections(document).items() if key in shown_flow_ids]
    lines = document.text.split("\n")
    for block in reversed(document.other_blocks):
        if not any(0 < section.block.start - block.start <= section.above.count("\n") for section in shown_sections):
            lines[block.start : block.end] = [HIDDEN_SOURCE]
    return "\n".join(lines)


def restore_prose(draft: str, reference: str) -> str:
    """Return `draft` with each flow's prose as in the design `reference`, followed by the paragraphs that it adds."""
    document, reference_sections = split_document(draft), index_sections(split_document(reference))
    text = document.text
    for flow_id, section in index_sections(document).items():
        if flow_id == PROJECT_KEY or flow_id not in reference_sections:
            continue
        prose = reference_sections[flow_id].above.strip()
        if prose not in section.above:
            paragraphs = (paragraph.strip() for paragraph in hide_source(section.above).split("\n\n"))
            added = [item for item in paragraphs if item not in f"{prose}\n{HIDDEN_SOURCE}" and item[0] != "#"]
            block = section.text.removeprefix(section.above).lstrip("\n")
            text = text.replace(section.text, "\n\n".join([prose, *added, block]))
    return text
