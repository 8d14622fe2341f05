"""What a design states outside its examples' messages."""

import re
from functools import lru_cache

from camel_kit_design.sections import split_document
lazy from camel_kit_design.model import Design, Flow

_COMMENT = re.compile(r"(?m)(?:^|[ \t])#[ \t](.*)")


def get_prose(design: Design, flow: Flow) -> str:
    """Return the prose of the project and of `flow`, with the flow's description and the comments in its block."""
    return "\n".join([_strip_blocks(design.project_section), _strip_blocks(flow.section), flow.description])


@lru_cache(maxsize=4)
def _strip_blocks(markdown: str) -> str:
    document = split_document(markdown)
    texts = [document.preamble] if document.sections else [markdown]
    for section in document.sections:
        texts += [section.above, section.below, *_COMMENT.findall(section.block.text)]
    return "\n".join(texts)
