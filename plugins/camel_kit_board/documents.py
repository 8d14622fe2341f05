"""Converts Markdown to a tree of JSON data. The client builds elements from it, so no text is ever parsed as HTML."""

import re
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from camel_kit_board.flowchart import parse_flowchart
from camel_kit_core.api import GENERATED_DOCUMENT_MARKER

type DocumentNode = str | dict[str, Any]

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MAX_DEPTH = 40  # the parser does not limit nested emphasis


@lru_cache(maxsize=8)  # an open page requests its document every second
def build_document_tree(markdown: str) -> list[DocumentNode]:
    """Return the nodes of `markdown`. A node is a text, or an object with a `tag` and its `children`."""
    try:
        return _convert_children(SyntaxTreeNode(_PARSER.parse(markdown.replace(GENERATED_DOCUMENT_MARKER, ""))), 0)
    except RecursionError:
        return [{"tag": "pre", "language": "", "children": [markdown]}]


def _convert_children(parent: SyntaxTreeNode, depth: int) -> list[DocumentNode]:
    if depth > _MAX_DEPTH:
        return ["".join(node.content for node in parent.walk() if node.type == "text")]
    return [converted for node in parent.children for converted in _convert_node(node, depth + 1)]


def _convert_node(node: SyntaxTreeNode, depth: int) -> list[DocumentNode]:
    """Return the nodes for `node`. An image becomes its description, and only an HTTP link stays a link."""
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return [" "]
        case "code_inline":
            return [{"tag": "code", "children": [node.content]}]
        case "fence" | "code_block":
            language = node.info.strip().partition(" ")[0]
            if language == "mermaid" and (flowchart := parse_flowchart(node.content)):
                return [{"tag": "figure", "flowchart": flowchart}]
            return [{"tag": "pre", "language": language, "children": [node.content.removesuffix("\n")]}]
        case "link" if re.match(r"https?://", url := str(node.attrs["href"])):
            return [{"tag": "a", "url": url, "children": _convert_children(node, depth)}]
        case "link" | "image" | "inline":
            return _convert_children(node, depth)
    if node.hidden:  # the paragraph of an item in a tight list
        return _convert_children(node, depth)
    return [{"tag": node.tag, "start": node.attrs.get("start"), "children": _convert_children(node, depth)}]
