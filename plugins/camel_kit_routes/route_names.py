"""Stable names for the routes of a file, which may have no id, and finding the route of a flow."""

import re
from itertools import count
lazy from collections.abc import Mapping

from camel_kit_core.api import mask_secrets
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.uris import parse_uri
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.model import Route, RouteFile

_MAX_PART_LENGTH = 45  # two parts and a counter fit in a flow's id
_MAX_ID_LENGTH = 100
_USER_INFORMATION = r"[^/\s]*@"
_PLACEHOLDER_DEFAULT = r"(\{\{(?:env:|sys:)?[^:{}]+):[^{}]*"


def name_routes(route_file: RouteFile, *, include_inlined: bool = False) -> list[tuple[str, Route]]:
    """Return each route and REST operation of `route_file`, in source order, with its id or else a derived name.

    An operation that calls a `direct:` route is left out, unless `include_inlined` is set.

    A derived name consists of the file's name and the route's source, as in `order-routes-direct-price`. It is a
    valid flow id, is unique within the file, and does not depend on line numbers, options or property values.
    """
    routes = route_file.routes
    if route_file.rest_operations:
        routes = sorted([*routes, *route_file.rest_operations], key=lambda route: route.line)
    used_names = {route.id for route in routes}
    file_part = _format_slug(route_file.path.name.partition(".")[0]) or "route"
    named_routes = []
    for route in routes:
        name = route.id
        if not name:
            name = stem = f"{file_part}-{_format_source(route)}"
            suffixes = count(2)
            while name in used_names:
                name = f"{stem}-{next(suffixes)}"
            used_names.add(name)
        named_routes.append((name, route))
    return [(name, route) for name, route in named_routes if include_inlined or not route.is_inlined]


def get_flow_id(name: str) -> str:
    """Return the id of the flow for the route `name`: `name` itself, or a slug if a flow's id cannot be `name`."""
    is_valid = re.fullmatch(r"[A-Za-z0-9](?:\.?[A-Za-z0-9_-]){0,99}", name) and len(name) <= _MAX_ID_LENGTH
    return name if is_valid else _format_slug(name) or "route"


def find_route(
    route_file: RouteFile, name: str, source_uri: str, catalog: Catalog, properties: Mapping[str, str] | None = None
) -> Route | None:
    """Return the route of `route_file` that `name_routes` calls `name`, else the one with no id from `source_uri`.

    Sources are compared after `properties` are resolved. Options count only if several routes have the same scheme
    and path. The result is None if no route matches, or more than one.
    """
    named_routes = sorted(
        name_routes(route_file, include_inlined=True), key=lambda item: (item[0] != name, item[1].is_inlined)
    )
    if named_route := next((route for other, route in named_routes if name in {other, get_flow_id(other)}), None):
        return named_route
    properties = properties or {}
    expected = parse_uri(resolve_placeholders(source_uri, properties), {}, catalog)
    sources = [
        (route, route.source.resolve_uri(properties, catalog))
        for _, route in named_routes
        if not route.id and route.source and route.source.uri
    ]
    matches = [(route, uri) for route, uri in sources if (uri.scheme, uri.path) == (expected.scheme, expected.path)]
    if len(matches) > 1:
        matches = [(route, uri) for route, uri in matches if uri.options == expected.options]
    return matches[0][0] if len(matches) == 1 else None


def _format_source(route: Route) -> str:
    """Return the scheme and path of the source of `route` as a slug, without the parts that can hold a secret."""
    if route.source is None:
        return "route"
    path = re.sub(_PLACEHOLDER_DEFAULT, r"\1", mask_secrets(route.source.path).partition(";")[0])
    return _format_slug(f"{route.source.scheme} {re.sub(_USER_INFORMATION, '', path[:500])}") or "route"


def _format_slug(text: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+", text)
    return "-".join(words).lower()[:_MAX_PART_LENGTH].rstrip("-")
