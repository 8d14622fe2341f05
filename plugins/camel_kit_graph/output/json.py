"""The graph as JSON."""

import json
lazy from collections.abc import Iterable

from camel_kit_graph.reading.endpoints import shorten_text
lazy from camel_kit_graph.analysis.impact import Impact
lazy from camel_kit_graph.model import Channel, EndpointUse, GraphRoute, Origin, ProjectGraph


def format_json(graph: ProjectGraph, impact: Impact | None) -> str:
    return json.dumps(build_document(graph, impact), indent=1)


def build_document(graph: ProjectGraph, impact: Impact | None) -> dict[str, object]:
    """Return the JSON document of `graph`, with the key `impact` if there is one."""
    channels = [channel for channel in graph.channels if _is_selected(channel)]
    linked_routes = {route for channel in channels for route in (*channel.producers, *channel.consumers)}
    linked_routes.update(impact.list_all_routes() if impact else ())
    document: dict[str, object] = {
        "project": graph.name,
        "routes": list(map(_describe_route, graph.selected_routes)),
        "unresolved": [
            {"file": item.file.name, "line": item.line, "text": item.text}
            for item in graph.unresolved
            if item.file.is_selected
        ],
        "relatedRoutes": [
            _describe_route(route) for route in graph.routes if not route.file.is_selected and route in linked_routes
        ],
        "endpoints": list(map(_describe_channel, channels)),
        "beans": [
            {
                "name": bean.name,
                "type": bean.type,
                "file": bean.file.name,
                "line": bean.line,
                "routes": _list_names(bean.routes),
                "usedByBeans": [dependent.name for dependent in bean.dependents],
            }
            for bean in graph.beans
            if bean.file.is_selected or any(route.file.is_selected for route in bean.routes)
        ],
        "properties": [
            {
                "key": shorten_text(entry.key),
                "file": entry.file.name,
                "line": entry.line,
                "profile": entry.profile,
                "routes": _list_names(entry.routes),
                "beans": [bean.name for bean in entry.beans],
                "unused": entry.is_unused,
            }
            for entry in graph.properties
            if entry.file.is_selected or any(route.file.is_selected for route in entry.routes)
        ],
    }
    if impact:
        document["impact"] = {
            "name": impact.name,
            "kinds": impact.kinds,
            "routes": _list_names(impact.routes),
            "feeders": _list_names(impact.feeders),
            "origins": list(map(_describe_origin, impact.origins)),
            "receivers": _list_names(impact.receivers),
            "callers": _list_names(impact.callers),
            "laterReceivers": _list_names(impact.later_receivers),
        }
    return document


def list_target_uris(uses: Iterable[EndpointUse]) -> list[str]:
    """Return the distinct URIs that `uses` send to, without those that code computes."""
    return list(dict.fromkeys(use.uri for use in uses if use.written_uri and not use.is_consumer))


def _is_selected(channel: Channel) -> bool:
    routes = (*channel.producers, *channel.consumers)
    return any(route.file.is_selected for route in routes) or any(origin.file.is_selected for origin in channel.origins)


def _describe_route(route: GraphRoute) -> dict[str, object]:
    return {
        "id": route.declared_id,
        "name": route.name,
        "dsl": route.dsl,
        "module": route.file.module.name,
        "file": route.file.name,
        "line": route.line,
        "description": route.description,
        "from": route.source.uri if route.source.written_uri else "",
        "to": list_target_uris(route.uses),
        "polls": list(dict.fromkeys(use.uri for use in route.uses if use.written_uri and use.is_consumer)),
        "handlersTo": list_target_uris(route.handler_uses),
        "computedEndpoints": sum(not use.written_uri for use in (route.source, *route.uses)),
        "beans": [bean.name for bean in route.beans],
        "template": route.template_name,
        "dead": route.is_dead,
    }


def _describe_channel(channel: Channel) -> dict[str, object]:
    handler_producers = [route for route in channel.producers if channel not in route.outputs]
    return {
        "uri": channel.uri,
        "links": channel.is_linking,
        "synchronous": channel.is_synchronous,
        "dynamic": channel.is_pattern,
        "producers": _list_names(route for route in channel.producers if channel in route.outputs),
        "handlerProducers": _list_names(handler_producers),
        "origins": list(map(_describe_origin, channel.origins)),
        "consumers": _list_names(channel.consumers),
    }


def _describe_origin(origin: Origin) -> dict[str, object]:
    return {"kind": origin.kind.value, "label": origin.label, "file": origin.file.name, "line": origin.target.line}


def _list_names(routes: Iterable[GraphRoute]) -> list[str]:
    return [route.name for route in routes]
