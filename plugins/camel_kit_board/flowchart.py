"""Parses the subset of Mermaid's flowchart syntax that the report uses, so that the page can draw it."""

import re
import sys
from typing import Any

_HEADER = re.compile(r"(?:flowchart|graph)(?: +(?:LR|RL|TD|TB|BT))?")
_LABEL = r'"[^"]*"|[^"\[\]()|]*'
_NODE = re.compile(rf"\s*(?P<id>\w+)(?:\(\[(?P<endpoint>{_LABEL})\]\)|\[(?P<box>{_LABEL})\])?\s*")
_ARROW = re.compile(rf"(?P<arrow>-->|-\.->)(?:\|(?P<label>{_LABEL})\|)?")


def parse_flowchart(source: str) -> dict[str, Any] | None:
    """Return the nodes and edges of the Mermaid text `source` as JSON data, or None if it has any other syntax."""
    header, *lines = [line.strip().removesuffix(";") for line in source.strip().split("\n")]
    if not _HEADER.fullmatch(header):
        return None
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[dict[str, Any]] = []
    if not all(_parse_statement(line, nodes, edges) for line in lines if line) or not nodes:
        return None
    return {"nodes": list(nodes.values()), "edges": edges}


def _parse_statement(line: str, nodes: dict[str, dict[str, Any]], edges: list[dict[str, Any]]) -> bool:
    """Add the chain of nodes and arrows in `line` to `nodes` and `edges`. Return whether `line` is such a chain."""
    position = 0
    open_edge: dict[str, Any] | None = None
    while node := _NODE.match(line, position):
        label = node["endpoint"] or node["box"]
        if label or node["id"] not in nodes:
            nodes[node["id"]] = {
                "id": node["id"],
                "label": _decode_label(label or node["id"]),
                "isEndpoint": bool(node["endpoint"]),
            }
        if open_edge:
            edges.append(open_edge | {"target": node["id"]})
        if not (arrow := _ARROW.match(line, node.end())):
            return node.end() == len(line)
        open_edge = {
            "source": node["id"],
            "label": _decode_label(arrow["label"] or ""),
            "isDashed": arrow["arrow"] == "-.->",
        }
        position = arrow.end()
    return False


def _decode_label(label: str) -> str:
    """Return `label` without its quotes, and with each numeric entity such as `#35;` decoded."""
    return re.sub(r"#([0-9]{1,7});", lambda entity: chr(min(int(entity[1]), sys.maxunicode)), label.strip('"'))
