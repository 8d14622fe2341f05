"""The graph as text for a terminal or a model."""

from itertools import chain, groupby, islice
lazy from collections.abc import Iterable, Iterator

from camel_kit_core.api import format_count
from camel_kit_graph.analysis.impact import list_linked_inputs
from camel_kit_graph.reading.endpoints import shorten_text, split_query
lazy from camel_kit_graph.analysis.impact import Impact
lazy from camel_kit_graph.model import EndpointUse, GraphRoute, Origin, ProjectGraph

COMPUTED = "(computed)"
_MAX_NAMES_IN_LINE = 12
_MAX_UNRESOLVED_LENGTH = 100


def format_text(graph: ProjectGraph, impact: Impact | None) -> str:
    """Return the routes of `graph` by file with its findings and totals, or else `impact`."""
    if impact:
        return _join_sections(_list_impact_sections(graph, impact))
    return _join_sections(
        [*_list_file_sections(graph), *_list_finding_sections(graph), *_list_unresolved(graph), [format_totals(graph)]]
    )


def format_limited_text(graph: ProjectGraph, impact: Impact | None, max_length: int) -> str:
    """Return `format_text`, or if that is longer than `max_length` a shorter form that says how to get the rest."""
    text = format_text(graph, impact)
    if len(text) <= max_length:
        return text
    note = "\n(shortened; ask again with a narrower `focus` or `path`)"
    shorter_text = text if impact else _format_overview(graph)
    return f"{shorter_text}\n"[: max_length - len(note)].rpartition("\n")[0] + note


def _format_overview(graph: ProjectGraph) -> str:
    """Return the totals and findings of `graph`, and one line for each file with the names of its routes."""
    files = groupby(graph.selected_routes, lambda route: route.file)
    index = [f"{shorten_text(file.name)}: {', '.join(route.name for route in routes)}" for file, routes in files]
    return _join_sections([[format_totals(graph)], *_list_finding_sections(graph), index])


def format_totals(graph: ProjectGraph) -> str:
    routes = graph.selected_routes
    counts = (
        format_count(len({channel for route in routes for channel in (*route.inputs, *route.outputs)}), "endpoint"),
        format_count(sum(bean.file.is_selected for bean in graph.beans), "bean"),
        format_count(
            len({(entry.file.module, entry.key) for entry in graph.properties if entry.file.is_selected}),
            "property",
            "properties",
        ),
    )
    findings = (
        format_count(sum(route.is_dead for route in routes), "dead route"),
        format_count(
            sum(entry.is_unused and entry.file.is_selected for entry in graph.properties),
            "unused property",
            "unused properties",
        ),
        format_count(sum(item.file.is_selected for item in graph.unresolved), "unresolved item"),
    )
    modules = format_count(len({route.file.module for route in routes}), "module")
    return f"{format_count(len(routes), 'route')} in {modules}; {', '.join(counts)}; {', '.join(findings)}"


def format_route_details(route: GraphRoute) -> Iterator[str]:
    """Yield a line for each of the source, the senders, the targets and the beans of `route`."""
    channels = list(list_linked_inputs(route))
    senders = chain(
        (_format_origin(origin) for channel in channels for origin in channel.origins),
        (producer.name for channel in channels for producer in channel.producers),
    )
    details = {
        "from": route.source.uri or COMPUTED,
        "fed by": format_names(senders, sum(len(channel.origins) + len(channel.producers) for channel in channels)),
        "polls": _format_addresses(use for use in route.uses if use.is_consumer),
        "to": _format_addresses(use for use in route.uses if not use.is_consumer),
        "handlers to": _format_addresses(route.handler_uses),
        "beans": format_names((bean.name for bean in route.beans), len(route.beans)),
    }
    return (f"{label}: {text}" for label, text in details.items() if text)


def format_address(use: EndpointUse) -> str:
    """Return the URI of `use` without its options."""
    return split_query(use.uri)[0] or COMPUTED


def format_names(names: Iterable[str], total_count: int, limit: int = _MAX_NAMES_IN_LINE) -> str:
    """Return the first `limit` of `names`, of which there are `total_count`, and how many more there are."""
    shown_names = ", ".join(map(shorten_text, dict.fromkeys(islice(names, limit))))
    return shown_names + (f" and {total_count - limit} more" if total_count > limit else "")


def _format_addresses(uses: Iterable[EndpointUse]) -> str:
    return ", ".join(dict.fromkeys(map(format_address, uses)))


def _format_origin(origin: Origin) -> str:
    return origin.label if origin.kind == "rest" else f"{origin.file.path.name}:{origin.target.line}"


def _format_location(route: GraphRoute) -> str:
    return f"{route.name}  {shorten_text(route.file.name)}:{route.line}"


def _list_file_sections(graph: ProjectGraph) -> Iterator[list[str]]:
    for file, routes in groupby(graph.selected_routes, lambda route: route.file):
        lines = [shorten_text(file.name)]
        for route in routes:
            notes = f"line {route.line}" + ", template" * bool(route.template_name) + ", dead" * route.is_dead
            lines += [f"  {route.name} ({notes})", *(f"    {detail}" for detail in format_route_details(route))]
        yield lines


def _list_finding_sections(graph: ProjectGraph) -> Iterator[list[str]]:
    dead_routes = (
        f"{_format_location(route)}  from {format_address(route.source)}"
        for route in graph.selected_routes
        if route.is_dead
    )
    yield _build_section("Dead routes (nothing in the main sources sends to them)", dead_routes)
    unused = (entry for entry in graph.properties if entry.is_unused and entry.file.is_selected)
    yield _build_section(
        "Unused properties",
        (f"{shorten_text(entry.key)}  {shorten_text(entry.file.name)}:{entry.line}" for entry in unused),
    )


def _list_unresolved(graph: ProjectGraph) -> Iterator[list[str]]:
    items = (item for item in graph.unresolved if item.file.is_selected)
    lines = (f"{shorten_text(item.file.name)}:{item.line}  {item.text[:_MAX_UNRESOLVED_LENGTH]}" for item in items)
    yield _build_section("Unresolved (known only at run time)", lines)


def _list_impact_sections(graph: ProjectGraph, impact: Impact) -> Iterator[list[str]]:
    yield [f"{' and '.join(impact.kinds)} {shorten_text(impact.name)}"]
    details = (
        line
        for route in impact.routes
        for line in (_format_location(route), *(f"  {detail}" for detail in format_route_details(route)))
    )
    yield _build_section("Routes" if "route" in impact.kinds else "Used by", details) or [
        "No route is known to use it."
    ]
    origins = (f"{origin.label}  {shorten_text(origin.file.name)}:{origin.target.line}" for origin in impact.origins)
    feeders = (f"{_format_location(route)}  from {format_address(route.source)}" for route in impact.feeders)
    yield _build_section("Fed by, nearest first", chain(feeders, origins))
    for heading, routes in (
        ("Affected: they receive its messages", impact.receivers),
        ("Affected: they call it, and continue with its result", impact.callers),
        ("Possibly affected: its callers also send to them", impact.later_receivers),
    ):
        yield _build_section(heading, map(_format_location, routes))
    channels = (channel for route in (*impact.routes, *impact.receivers) for channel in route.outputs)
    external = (channel.uri for channel in channels if not channel.is_internal and not channel.is_synchronous)
    yield _build_section("Affected endpoints", dict.fromkeys(external))
    modules = {peer for route in impact.routes for peer in route.file.module.peers}
    targets = [use for route in graph.routes if route.file.module in modules for use in route.uses]
    targets += (origin.target for origin in graph.origins if origin.file.module in modules)
    if computed_count := sum(not use.uri or use.is_dynamic for use in targets):
        yield [f"There may be more links: the application has {format_count(computed_count, 'computed endpoint')}."]


def _build_section(heading: str, lines: Iterable[str]) -> list[str]:
    indented_lines = [f"  {line}" for line in lines]
    return [heading, *indented_lines] if indented_lines else []


def _join_sections(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
