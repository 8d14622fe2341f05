"""The graph as a Mermaid flowchart."""

import re
from collections import defaultdict
lazy from collections.abc import Iterator

lazy from camel_kit_graph.analysis.impact import Impact
lazy from camel_kit_graph.model import Channel, GraphRoute, Module, Origin, ProjectGraph

_MAX_LABEL_LENGTH = 80
# Mermaid also interprets an icon's name, a URL, the start of a list item, and a line that has `style` or `classDef`.
_INTERPRETED_CHARACTER = r"[^A-Za-z0-9 ./,:=-]|:(?=fa-|//)|(?<=www)\.|^[ .=-]|(?<=[0-9])\.(?= )|s(?=tyle)|c(?=lassDef)"
_STYLES = ("classDef dead stroke-dasharray:4 4,opacity:0.6", "classDef focus stroke-width:4px")


def format_mermaid(graph: ProjectGraph, impact: Impact | None) -> str:
    """Return a flowchart of the selected routes of `graph`, or else of those in `impact`, grouped by module."""
    routes = impact.list_all_routes() if impact else graph.selected_routes
    node_ids = {route: f"r{index}" for index, route in enumerate(routes)}
    focused_routes = set(impact.routes if impact else ())
    routes_by_module: defaultdict[Module, list[str]] = defaultdict(list)
    for route, node_id in node_ids.items():
        style = ":::focus" if route in focused_routes else ":::dead" if route.is_dead else ""
        routes_by_module[route.file.module].append(f"{node_id}[{_quote_label(route.name)}]{style}")
    lines = []
    for index, (module, nodes) in enumerate(routes_by_module.items()):
        is_grouped = len(routes_by_module) > 1
        lines += (
            [f"subgraph m{index}[{_quote_label(module.name)}]", *(f"  {node}" for node in nodes), "end"]
            if is_grouped
            else nodes
        )
    origin_ids: dict[Origin, str] = {}
    channels = dict.fromkeys(
        channel for route in routes for channel in (*route.inputs, *route.outputs, *route.handler_outputs)
    )
    for index, channel in enumerate(channels):
        lines += _format_channel(channel, f"e{index}", node_ids, origin_ids)
    return "\n  ".join(["flowchart LR", *lines, *_STYLES])


def _format_channel(
    channel: Channel, channel_id: str, node_ids: dict[GraphRoute, str], origin_ids: dict[Origin, str]
) -> Iterator[str]:
    """Yield the edges of `channel`. It is a node, unless it is internal and has one consumer, which stands for it."""
    consumers = [node_ids[route] for route in channel.consumers if route in node_ids]
    senders = [
        (node_ids[route], "-->" if channel in route.outputs else "-.->")
        for route in channel.producers
        if route in node_ids
    ]
    for origin in channel.origins:
        if origin not in origin_ids:
            origin_ids[origin] = f"o{len(origin_ids)}"
            yield f"{origin_ids[origin]}[/{_quote_label(origin.label)}/]"
        senders.append((origin_ids[origin], "-->"))
    label = _quote_label(channel.uri)
    if channel.is_internal and len(consumers) == 1 and senders:
        yield from (f"{sender} {arrow}|{label}| {consumers[0]}" for sender, arrow in senders)
        return
    # What is sent to an endpoint that does not link, such as a table, does not arrive at its consumers.
    source_id = channel_id if channel.is_linking or not senders else f"{channel_id}s"
    yield from (f"{node_id}([{label}])" for node_id in dict.fromkeys([channel_id, *[source_id] * bool(consumers)]))
    yield from (f"{sender} {arrow} {channel_id}" for sender, arrow in senders)
    yield from (f"{source_id} --> {consumer}" for consumer in consumers)


def _quote_label(text: str) -> str:
    """Return `text` as a quoted label, with an entity for each character that Mermaid, Markdown or HTML interprets."""
    if len(text) > _MAX_LABEL_LENGTH:
        text = f"{text[: _MAX_LABEL_LENGTH - 3]}..."
    escaped = re.sub(_INTERPRETED_CHARACTER, lambda match: f"#{ord(match[0])};", text)
    return f'"{escaped or " "}"'
