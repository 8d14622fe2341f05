"""What feeds a part of a project, and what a change to that part affects."""

from typing import NamedTuple
lazy from collections.abc import Callable, Iterable, Iterator

from camel_kit_core.api import ErrorCode, Refusal, find_closest_match
from camel_kit_graph.model import Bean, Channel, GraphRoute, Origin, ProjectGraph
from camel_kit_graph.reading.endpoints import split_query
from camel_kit_graph.reading.text_scan import normalize_key

SUBJECT_KINDS = ("route", "bean", "property", "endpoint", "file")


class Impact(NamedTuple):
    """The routes around the subject `name`, nearest first."""

    name: str
    kinds: list[str]  # those of SUBJECT_KINDS that have something called `name`
    routes: list[GraphRoute]  # the subject itself, or the routes that use it
    feeders: list[GraphRoute]  # their messages reach `routes`
    origins: list[Origin]  # they send to `routes` or to `feeders`
    receivers: list[GraphRoute]  # they get the messages of `routes`
    callers: list[GraphRoute]  # the `feeders` that continue with the result of `routes`
    later_receivers: list[GraphRoute]  # the other routes that `callers` send to

    def list_all_routes(self) -> list[GraphRoute]:
        return list(dict.fromkeys([*self.routes, *self.feeders, *self.receivers, *self.later_receivers]))


def analyze_impact(graph: ProjectGraph, name: str) -> Impact:
    """Return the impact of the route, bean, property, endpoint or file `name`, which may start with `kind=`.

    Raises `Refusal` if `graph` has nothing of that name.
    """
    kind, _, unqualified_name = name.partition("=")
    kinds, name = ((kind,), unqualified_name) if kind in SUBJECT_KINDS else (SUBJECT_KINDS, name)
    matches = {kind: routes for kind in kinds if (routes := _FINDERS[kind](graph, name)) is not None}
    if not matches:
        known_names = [
            *(route.name for route in graph.routes),
            *(bean.name for bean in graph.beans),
            *(entry.key for entry in graph.properties),
            *(channel.uri for channel in graph.channels),
        ]
        suggestion = find_closest_match(name[:200], known_names)
        hint = f"write {suggestion!r}" if suggestion else "run `camel-kit graph` without a focus to list them"
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f"the project has no {', '.join(kinds[:-1])}{' or ' * (len(kinds) > 1)}{kinds[-1]} {name!r}; {hint}",
        )
    routes = list(dict.fromkeys(route for routes in matches.values() for route in routes))
    feeders = _traverse_routes(routes, list_linked_inputs, _get_producers)
    receivers = _traverse_routes(routes, list_linked_outputs, _get_consumers)
    callers = _traverse_routes(
        routes, lambda route: (channel for channel in route.inputs if channel.is_synchronous), _get_producers
    )
    known_routes = {*routes, *receivers}
    later_receivers = [
        route for route in _traverse_routes(callers, list_linked_outputs, _get_consumers) if route not in known_routes
    ]
    channels = dict.fromkeys(channel for route in (*routes, *feeders) for channel in list_linked_inputs(route))
    origins = list(dict.fromkeys(origin for channel in channels for origin in channel.origins))
    return Impact(name, list(matches), routes, feeders, origins, receivers, callers, later_receivers)


def list_linked_inputs(route: GraphRoute) -> Iterator[Channel]:
    return (channel for channel in route.inputs if channel.is_linking)


def list_linked_outputs(route: GraphRoute) -> Iterator[Channel]:
    return (channel for channel in (*route.outputs, *route.handler_outputs) if channel.is_linking)


def _get_producers(channel: Channel) -> list[GraphRoute]:
    return channel.producers


def _get_consumers(channel: Channel) -> list[GraphRoute]:
    return channel.consumers


def _traverse_routes(
    starts: list[GraphRoute],
    list_channels: Callable[[GraphRoute], Iterable[Channel]],
    list_routes: Callable[[Channel], list[GraphRoute]],
) -> list[GraphRoute]:
    """Return the routes that can be reached from `starts`, in breadth-first order and without `starts`."""
    queue, seen_routes, seen_channels = list(starts), set(starts), set()
    for route in queue:
        for channel in list_channels(route):
            if channel not in seen_channels:
                seen_channels.add(channel)
                queue += (other for other in list_routes(channel) if other not in seen_routes)
                seen_routes.update(list_routes(channel))
    return queue[len(starts) :]


def _find_route(graph: ProjectGraph, name: str) -> list[GraphRoute] | None:
    return [route for route in graph.routes if name and name in {route.name, route.declared_id}] or None


def _find_bean_users(graph: ProjectGraph, name: str) -> list[GraphRoute] | None:
    beans = [bean for bean in graph.beans if name and name in {bean.name, bean.type, bean.type.rpartition(".")[2]}]
    return list_bean_users(beans) if beans else None


def list_bean_users(beans: Iterable[Bean]) -> list[GraphRoute]:
    """Return the routes that use one of `beans`, directly or through other beans."""
    queue = list(dict.fromkeys(beans))
    seen = set(queue)
    for bean in queue:
        queue += (dependent for dependent in bean.dependents if dependent not in seen)
        seen.update(bean.dependents)
    return list(dict.fromkeys(route for bean in queue for route in bean.routes))


def _find_property_users(graph: ProjectGraph, key: str) -> list[GraphRoute] | None:
    entries = [entry for entry in graph.properties if normalize_key(entry.key) == normalize_key(key)]
    routes = [route for route in graph.routes if key in route.property_keys]
    routes += (route for entry in entries for route in entry.routes)
    routes += list_bean_users(bean for entry in entries for bean in entry.beans)
    return routes if entries or routes else None


def _find_endpoint_users(graph: ProjectGraph, uri: str) -> list[GraphRoute] | None:
    def normalize_uri(text: str) -> str:
        return split_query(text)[0].replace("://", ":", 1)

    address = normalize_uri(uri)
    channels = [channel for channel in graph.channels if normalize_uri(channel.uri) == address]
    routes = [route for channel in channels for route in (*channel.consumers, *channel.producers)]
    routes += (
        route
        for route in graph.routes
        for use in (route.source, *route.uses)
        if use.uri and normalize_uri(use.uri) == address
    )
    return routes if channels or routes else None


def _find_file_users(graph: ProjectGraph, name: str) -> list[GraphRoute] | None:
    suffix = "/" + name.replace("\\", "/").removeprefix("./")
    files = {file for file in graph.files if f"/{file.name}".endswith(suffix)}
    entries = [entry for entry in graph.properties if entry.file in files]
    beans = [bean for bean in graph.beans if bean.file in files or bean.class_file in files]
    beans += (bean for entry in entries for bean in entry.beans)
    routes = [route for route in graph.routes if route.file in files]
    routes += (*(route for entry in entries for route in entry.routes), *list_bean_users(beans))
    return routes if routes or entries or beans else None


_FINDERS: dict[str, Callable[[ProjectGraph, str], list[GraphRoute] | None]] = {
    "route": _find_route,
    "bean": _find_bean_users,
    "property": _find_property_users,
    "endpoint": _find_endpoint_users,
    "file": _find_file_users,
}
