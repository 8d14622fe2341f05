"""Routes that the application would not load or start. Tests load a route by its name, and so cannot show this."""

from typing import NamedTuple
lazy from collections.abc import Iterator, Mapping
lazy from pathlib import Path

from camel_kit_project.layout import ROUTES_PATTERN, find_route_files
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.route_filter import RouteFilter
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_design.model import Design


class UnloadedRoute(NamedTuple):
    flow: str  # empty in a project without a design
    key: str  # the property that is the cause
    message: str
    fix: str


def find_unloaded_flows(design: Design, properties: Mapping[str, str]) -> Iterator[UnloadedRoute]:
    """Yield each flow of `design` whose route an application with `properties` would not load or start."""
    loading = RouteFilter(properties)
    for flow in design.flows.values():
        # The application may load the user's own file by other means, which the start-up check shows.
        if not (flow.is_in_place or design.has_cli_layout) and (key := loading.find_excluding_key(flow.route_file)):
            yield _build_unloaded_route(flow.id, key, f"would not load {flow.route_file}")
        elif key := loading.find_stopping_key(flow.id, resolve_placeholders(flow.source, properties)):
            yield _build_unloaded_route(flow.id, key, f"would not start the route {flow.id}")


def find_routeless_application(root: Path, properties: Mapping[str, str]) -> UnloadedRoute | None:
    """Return the cause if the project in `root` has route files, and would load or start none of them."""
    loading = RouteFilter(properties)
    paths = [] if is_cli_directory(root) else find_route_files(root)  # the CLI gets its files as arguments
    if paths and (key := loading.find_disabling_key()):
        return _build_unloaded_route("", key, "would start no route")
    # The patterns select resources; a RouteBuilder class is found by other means.
    names = (path.relative_to(root).as_posix() for path in paths)
    keys = [None if name.endswith(".java") else loading.find_excluding_key(name) for name in names]
    return _build_unloaded_route("", keys[0], "would load no route") if keys and keys[0] and all(keys) else None


def _build_unloaded_route(flow_id: str, key: str, consequence: str) -> UnloadedRoute:
    if normalize_option_name(key).endswith("routesincludepattern"):
        fix = f"add `,{ROUTES_PATTERN}` to its value" if flow_id else "make its value match the route files"
    else:
        fix = "remove the property, or change it so that it no longer applies to this route"
    return UnloadedRoute(flow_id, key, f"with the project's `{key}`, the application {consequence}", fix)
