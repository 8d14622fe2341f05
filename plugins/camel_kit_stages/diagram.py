"""Renders a design's flows as a Mermaid diagram."""

import re

lazy from camel_kit_design.model import Design


def render_mermaid_diagram(design: Design) -> str:
    """Return a Mermaid flowchart of the flows, sources and sinks of `design`."""
    nodes: dict[str, str] = {}
    lines = ["flowchart LR"]

    def add_node(key: str, label: str, shape: str) -> str:
        if key not in nodes:
            nodes[key] = f"n{len(nodes)}"
            lines.append(f"  {nodes[key]}{shape.format(_quote_label(label))}")
        return nodes[key]

    def add_endpoint(uri: str) -> str:
        address = uri.partition("?")[0]
        return add_node(f"endpoint {address}", address[:80], "([{}])")

    called = {name for flow in design.flows.values() for name in flow.calls}
    for flow in design.flows.values():
        flow_node = add_node(flow.id, flow.id, "[{}]")
        if flow.id not in called:
            lines.append(f"  {add_endpoint(flow.source)} --> {flow_node}")
        dead_letters = {policy.dead_letter for policy in flow.on_error}
        for name, uri in flow.sinks.items():
            lines.append(
                f"  {flow_node} {'-.->' if name in dead_letters else '-->'}|{_quote_label(name)}| {add_endpoint(uri)}"
            )
        lines.extend([f"  {flow_node} --> {add_node(name, name, '[{}]')}" for name in flow.calls])
    return "\n".join(lines)


def _quote_label(text: str) -> str:
    return '"' + re.sub(r"[^\w .:/{}*=-]", lambda character: f"#{ord(character[0])};", text) + '"'
