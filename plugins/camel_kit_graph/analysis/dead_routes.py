"""Finding the routes that nothing in the project can send to."""

from functools import cache

from camel_kit_graph.analysis.links import get_literal_prefix
lazy from camel_kit_graph.model import GraphRoute, Module
lazy from camel_kit_graph.reading.project import ProjectReader


def mark_dead_routes(project: ProjectReader) -> None:
    """Set `is_dead` on each route of `project` that only dead routes send to, and that no opaque code could call."""
    mentioned_addresses = _list_mentioned_addresses(project)

    @cache
    def list_open_prefixes(module: Module) -> tuple[str, ...]:
        """Return how each address starts that `module` or a peer may send to without naming it."""
        if any(peer.has_unknown_code or peer in project.opaque_modules for peer in module.peers):
            return ("",)
        uses = [use for peer in module.peers for use in project.uses[peer] if not use.is_consumer]
        prefixes = {"" if use.address[:4] in {"", "ref:"} else get_literal_prefix(use.address) for use in uses}
        # A profile or the environment can give the placeholder in `direct:{{name}}` another value.
        prefixes.update(get_literal_prefix(use.written_uri.partition("?")[0]) or None for use in uses)
        return tuple(prefix for prefix in prefixes if prefix is not None)

    def is_entry_point(route: GraphRoute) -> bool:
        address = route.source.address
        return (
            not route.inputs
            or bool(route.template_name)
            or any(channel.origins or not channel.is_internal for channel in route.inputs[:1])
            or get_literal_prefix(address) is not None
            or address in mentioned_addresses
            or address.startswith(list_open_prefixes(route.file.module))
        )

    pending = [route for route in project.graph.routes if is_entry_point(route)]
    live_routes, visited_channels = set(pending), set()
    while pending:
        route = pending.pop()
        for channel in (*route.outputs, *route.handler_outputs):
            if channel not in visited_channels:
                visited_channels.add(channel)
                pending += (consumer for consumer in channel.consumers if consumer not in live_routes)
                live_routes.update(channel.consumers)
    for route in project.graph.routes:
        route.is_dead = route not in live_routes


def _list_mentioned_addresses(project: ProjectReader) -> set[str]:
    """Return the addresses that `project` names in a way that links no sender to their consumers."""
    constant_names = {name for mentions in project.mentions.values() for name in mentions.constants}
    uris = [uri for (_, name), values in project.constants.items() if name in constant_names for uri in values]
    # The sender may run with the consumer although no build file says so.
    uris += (channel.uri for channel in project.graph.channels if channel.is_internal and not channel.consumers)
    addresses = {uri.partition("?")[0].replace("://", ":", 1) for uri in uris}
    return addresses.union(*(mentions.addresses for mentions in project.mentions.values()))
