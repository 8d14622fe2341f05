"""Checks a design against the routes that the project already has."""

lazy from collections.abc import Iterator, Mapping

from camel_kit_catalog.schemes import HTTP_SERVER_SCHEMES, INTERNAL_SCHEMES, JMS_SCHEMES, SCHEDULER_SCHEMES
from camel_kit_core.api import Finding
from camel_kit_project.configuration.properties import read_effective_properties
from camel_kit_project.in_place import list_generated_flows, list_in_place_files
from camel_kit_project.layout import find_route_files
from camel_kit_routes.loader import parse_route_file
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.route_names import find_route, name_routes
from camel_kit_routes.uris import parse_uri
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import DesignInput
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_routes.model import Route, RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

MAX_LISTED_ROUTES = 10
_BROADCAST_SCHEMES = frozenset({"kafka", "paho", "paho-mqtt5", "nats", "spring-event", "vertx"})
# Whatever its options, a second consumer of one of these addresses duplicates the first, or does not start.
_EXCLUSIVE_SCHEMES = INTERNAL_SCHEMES | SCHEDULER_SCHEMES


def check_existing_routes(
    design_input: DesignInput, design: Design, previous_design: Design | None, catalog: Catalog
) -> Iterator[Finding]:
    """Yield an error for each `routeFile` that lacks its route, and for each flow that duplicates an existing route."""
    checker = _ExistingRouteChecker(design_input, design, previous_design, catalog)
    for flow in design.flows.values():
        errors = checker.check_route_file(flow) if flow.is_in_place else checker.check_duplicates(flow)
        for message, fix in (*errors, *checker.check_listed_files(flow)):
            yield Finding("design", "important", message, flow=flow.id, file=design_input.file, line=flow.line, fix=fix)


class _ExistingRouteChecker:
    """Each check yields the message and the fix of an error in one flow."""

    def __init__(
        self, design_input: DesignInput, design: Design, previous_design: Design | None, catalog: Catalog
    ) -> None:
        self._root, self._catalog = design_input.source_directory, catalog
        self._previous_flows = previous_design.flows if previous_design else {}
        self._properties: Mapping[str, str] = read_effective_properties(self._root, design)
        generated_flows = [
            *list_generated_flows(design),
            *(list_generated_flows(previous_design) if previous_design else ()),
        ]
        names = {path.relative_to(self._root).as_posix() for path in find_route_files(self._root)}
        names -= {design.beans_file, *(flow.route_file for flow in generated_flows)}
        names.update(name for name in list_in_place_files(design.flows.values()) if (self._root / name).is_file())
        self._files: dict[str, RouteFile] = {
            name: parse_route_file(self._root / name, catalog) for name in sorted(names)
        }
        self._flow_ids: dict[RouteNode, str] = {}  # by the element of the route

    def check_route_file(self, flow: Flow) -> Iterator[tuple[str, str]]:
        """Check that the `routeFile` of `flow` has its route, and that no other flow has that route."""
        previous_flow, route_file = self._previous_flows.get(flow.id), self._files.get(flow.route_file)
        if route_file is None:
            holders = (name for name, parsed in self._files.items() if flow.id in dict(name_routes(parsed)))
            fix = next((f"write `routeFile: {name}`" for name in holders), "remove `routeFile` if the route is new")
            yield f"the project has no file {flow.route_file}", fix
        elif previous_flow and not previous_flow.is_in_place and previous_flow.route_file == flow.route_file:
            yield f"{flow.route_file} is already the route file of `{flow.id}`", "remove `routeFile`"
        elif (self._root / flow.route_file).resolve() != self._root.resolve() / flow.route_file:
            yield f"{flow.route_file} is behind a symbolic link", "name the file that the link points to"
        elif route := find_route(route_file, flow.id, flow.source, self._catalog, self._properties):
            owner = self._flow_ids.setdefault(route.element, flow.id)
            if owner != flow.id:
                yield f"`{flow.id}` and `{owner}` are the same route of {flow.route_file}", "merge the two flows"
        elif route_file.problems and not route_file.routes:
            problem = route_file.problems[0]
            yield f"{flow.route_file}:{problem.line} cannot be read: {problem.message}", problem.fix
        else:
            names = ", ".join(f"`{name}`" for name, _ in name_routes(route_file)[:MAX_LISTED_ROUTES])
            fix = f"use the id of one of its routes: {names}" if names else "name the file that holds the route"
            yield f"{flow.route_file} has no route `{flow.id}`", f"{fix}; a new route has no `routeFile`"

    def check_duplicates(self, flow: Flow) -> Iterator[tuple[str, str]]:
        """Check that no existing route has the id or the source of `flow`, unless `flow` already has its own file."""
        if (self._root / flow.route_file).is_file():
            return
        source = parse_uri(resolve_placeholders(flow.source, self._properties), {}, self._catalog)
        for file, route_file in self._files.items():
            for name, route in name_routes(route_file):
                if route.is_template or file in flow.files:
                    continue
                # A renamed flow may take over the consumer group of the route that a run published under its old id.
                is_renamed = source.scheme == "kafka" and file.endswith(f"/{route.id}.camel.yaml")
                if route.id == flow.id or (self._has_source(route, source) and not is_renamed):
                    shared = "id" if route.id == flow.id else "source"
                    yield (
                        f"the route `{name}` in {file} already has the {shared} of `{flow.id}`, and would keep running",
                        f"to change that route, write `id: {name}` and `routeFile: {file}`, and no `steps`",
                    )
                    return

    def check_listed_files(self, flow: Flow) -> Iterator[tuple[str, str]]:
        """Check that the `files` of `flow` have no route that only an in-place flow could prove."""
        previous_files = previous_flow.files if (previous_flow := self._previous_flows.get(flow.id)) else ()
        for file in flow.files:
            if file in self._files and file not in previous_files and (routes := name_routes(self._files[file])):
                names = ", ".join(f"`{name}`" for name, _ in routes[:MAX_LISTED_ROUTES])
                yield (
                    f"{file} in `files` has routes ({names}), and no example would prove a change to them",
                    f"remove it from `files`, and give each route to change a flow with its id and `routeFile: {file}`",
                )

    def _has_source(self, route: Route, source: EndpointUri) -> bool:
        """Return whether a consumer of `source` would duplicate `route`, or compete with it for the same messages."""
        existing = route.source.resolve_uri(self._properties, self._catalog) if route.source else None
        if not existing or not existing.scheme or (existing.scheme, existing.path) != (source.scheme, source.path):
            return False
        if source.scheme in _BROADCAST_SCHEMES or (source.scheme in JMS_SCHEMES and source.path.startswith("topic:")):
            return "groupId" in source.options and source.options["groupId"] == existing.options.get("groupId")
        if source.options.get("multipleConsumers") == "true":
            return False
        if source.scheme in HTTP_SERVER_SCHEMES:
            return source.options.get("httpMethodRestrict") == existing.options.get("httpMethodRestrict")
        # An option of its own, such as a selector or a file pattern, may give it other messages.
        return source.scheme in _EXCLUSIVE_SCHEMES or source.options.items() <= existing.options.items()
