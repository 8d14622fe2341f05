import json

import pytest

from camel_kit_board.documents import build_document_tree
from camel_kit_board.flowchart import parse_flowchart
from camel_kit_design.loader import parse_design
from camel_kit_stages.diagram import render_mermaid_diagram
from tests.support.second_ship import FIRST_DESIGN


def test_document_tree_keeps_html_as_text_and_links_only_http():
    markdown = "<b>x</b> [a](https://example.org) [b](javascript:alert(1)) [c](plan.md) ![d](https://example.org/d.png)"
    (paragraph,) = build_document_tree(markdown)
    elements = [node for node in paragraph["children"] if isinstance(node, dict)]
    assert elements == [{"tag": "a", "url": "https://example.org", "children": ["a"]}]
    text = "".join(node for node in paragraph["children"] if isinstance(node, str))
    assert text == "<b>x</b>  [b](javascript:alert(1)) c d"


@pytest.mark.parametrize("depth", [100, 3000])
def test_document_tree_keeps_the_text_of_deeply_nested_emphasis(depth):
    assert "inner" in json.dumps(build_document_tree(f"{'**' * depth}inner{'**' * depth}"))


def test_flowchart_parser_reads_the_diagram_of_the_report():
    design = parse_design(FIRST_DESIGN)
    flowchart = parse_flowchart(render_mermaid_diagram(design))
    labels = {node["id"]: node["label"] for node in flowchart["nodes"]}
    (flow,) = design.flows.values()
    assert [(labels[edge["source"]], edge["label"], labels[edge["target"]]) for edge in flowchart["edges"]] == [
        (flow.source.partition("?")[0], "", flow.id),
        (flow.id, "out", flow.sinks["out"].partition("?")[0]),
    ]


@pytest.mark.parametrize(
    "source", ["sequenceDiagram\nA->>B: hi", "flowchart LR", "graph TD\nA{x} --> B", "graph\nA -->"]
)
def test_document_tree_shows_the_source_of_an_unsupported_diagram(source):
    assert build_document_tree(f"```mermaid\n{source}\n```") == [
        {"tag": "pre", "language": "mermaid", "children": [source]}
    ]
