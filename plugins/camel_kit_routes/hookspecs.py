"""The hook that registers route parsers."""

lazy from collections.abc import Iterable

from camel_kit_core import hookspec
lazy from camel_kit_routes.model import RouteParser


@hookspec
def register_route_parsers() -> Iterable[RouteParser] | None:
    """Add parsers for route files in other DSLs. A parser with a built-in parser's file suffix replaces it."""
