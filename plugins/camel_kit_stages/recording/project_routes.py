"""The routes of an existing project, as far as recording needs them: their endpoints, callees and lines."""

import re
from functools import cached_property
lazy from collections.abc import Collection, Iterator
lazy from pathlib import Path

from attrs import frozen

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, HTTP_SERVER_SCHEMES, INTERNAL_SCHEMES
from camel_kit_citrus.harness_properties import IN_PROCESS_SCHEMES
from camel_kit_core.api import is_secret_name, mask_secrets
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.target import resolve_project_target
from camel_kit_routes.discovery import find_route_files
from camel_kit_routes.loader import parse_route_file
from camel_kit_routes.placeholders import apply_environment_defaults, resolve_placeholders
from camel_kit_routes.route_names import find_route, get_flow_id, name_routes
from camel_kit_routes.uris import parse_uri
from camel_kit_verify.recording.expectations import RouteTraits
from camel_kit_verify.recording.private_values import PrivateValues
lazy from camel_kit_citrus.harness_result import StepLocation
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Flow
lazy from camel_kit_routes.model import Route, RouteEndpoint, RouteExpression, RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

# The only options that are copied into a design, because a test needs them to give its input.
_SOURCE_OPTIONS = frozenset({"httpMethodRestrict", "doneFileName"})
_EXPRESSION = re.compile(r"\$(?:simple)?\{(?:[^{}]|\{[^{}]*\})*\}")
_PASSWORD = re.compile(r"(?<!\{)\b([^/:@{}\s]+):[^/@\s]+@")
_MASKED_SPAN = re.compile(r"\*{3}|base64\([^()]*\)|\{\{[^{}]*\}\}")
_CONCURRENCY = re.compile(r"parallelProcessing|\bthreads\b|wireTap|seda:|disruptor:")
_RANDOMNESS = re.compile(r"(?i)random")
_BRANCHING_STEPS = frozenset({"choice", "filter", "split", "aggregate", "doTry"})
_ROUTE_SCOPES = frozenset({"route", "from", "routeTemplate"})


@frozen(eq=False)
class ProjectRoute:
    name: str  # its id, or a name derived from its file and its source
    path: str  # of its file, relative to the project
    file: RouteFile
    route: Route
    end_line: int  # the last line before the file's next route

    @property
    def flow_id(self) -> str:
        return get_flow_id(self.name)

    @property
    def source_text(self) -> str:
        return "\n".join(self.file.text.split("\n")[self.route.line - 1 : self.end_line])

    def owns_node(self, node: RouteNode) -> bool:
        """Return whether `node` is in this route, or in an error handler or interceptor of its whole file."""
        if node.get_root().name == "rest":
            return node.get_definition() is self.route.element
        scope = [ancestor for ancestor in (node, *node.iter_ancestors()) if ancestor.name in _ROUTE_SCOPES]
        return not scope or self.route.element in scope or self.route.element.parent in scope

    def list_nodes(self) -> list[RouteNode]:
        return list(filter(self.owns_node, self.file.elements))

    def list_expressions(self) -> list[RouteExpression]:
        return [expression for expression in self.file.expressions if self.owns_node(expression.element)]

    def list_targets(self) -> list[RouteEndpoint]:
        """Return the endpoints that it sends to or polls, except those that code computes."""
        endpoints = (endpoint for endpoint in self.file.endpoints if endpoint.step != "from" and endpoint.uri)
        return [endpoint for endpoint in endpoints if self.owns_node(endpoint.element)]


class ProjectRoutes:
    """The routes of the project in `root`."""

    def __init__(self, root: Path, context: Context) -> None:
        self.root = root
        self.catalog = open_catalog(resolve_project_target(root, None), context)
        self.properties = read_project_properties(root)
        self.private_values = PrivateValues(root, context)
        self.files = {
            path.relative_to(root).as_posix(): parse_route_file(path, self.catalog, context.plugins)
            for path in find_route_files(root)
        }
        self._all_routes = [route for path, file in self.files.items() for route in _list_file_routes(path, file)]
        self.routes = [route for route in self._all_routes if not route.route.is_inlined]
        self._mask = self.private_values.create_masker("")
        self._callees: dict[ProjectRoute, list[ProjectRoute]] = {}

    def find_flow_route(self, flow: Flow) -> ProjectRoute | None:
        file = self.files.get(flow.route_file)
        match = file and find_route(file, flow.id, flow.source, self.catalog, self.properties)
        return next((route for route in self._all_routes if route.route is match), None)

    def list_step_owners(self, step: StepLocation) -> list[ProjectRoute]:
        """Return the route that has `step`. A step above a file's routes belongs to all of them."""
        routes = [route for route in self._all_routes if route.path == step.file]
        return [route for route in routes if route.route.line <= step.line <= route.end_line] or routes

    def resolve_endpoint(self, endpoint: RouteEndpoint) -> EndpointUri:
        """Return the URI that `endpoint` has in tests, as far as the configuration says."""
        uri_text = apply_environment_defaults(resolve_placeholders(endpoint.uri, self.properties))
        return parse_uri(uri_text, {}, self.catalog)

    def get_source_scheme(self, route: ProjectRoute) -> str:
        return self.resolve_endpoint(route.route.source).scheme if route.route.source else ""

    def list_callees(self, route: ProjectRoute) -> list[ProjectRoute]:
        """Return the routes to which `route` sends through `direct:`, `seda:` or `disruptor:`."""
        if route not in self._callees:
            callees = (callee for endpoint in route.list_targets() for callee in self._list_consumers(endpoint))
            self._callees[route] = [callee for callee in dict.fromkeys(callees) if callee is not route]
        return self._callees[route]

    def list_reachable_routes(self, route: ProjectRoute, boundary: Collection[ProjectRoute] = ()) -> list[ProjectRoute]:
        """Return `route` and those that it calls directly or indirectly, without entering the routes in `boundary`."""
        routes = [route]
        for caller in routes:
            routes += (
                callee for callee in self.list_callees(caller) if callee not in routes and callee not in boundary
            )
        return routes

    def format_source_uri(self, route: ProjectRoute) -> str:
        """Return the `from` of the flow of `route`, or "" if its source is computed."""
        source = route.route.source
        if not source or not (address := self._format_address(source)):
            return ""
        options = self.resolve_endpoint(source).options
        query = "&".join(f"{name}={value}" for name, value in options.items() if name in _SOURCE_OPTIONS)
        return f"{address}?{query}" if query else address

    def list_sink_uris(self, route: ProjectRoute) -> list[str]:
        """Return the URIs of the systems that `route` sends to, or of its logs if nothing else shows what it does."""
        endpoints, step_uris = [*self._list_external_targets(route), *self._list_bean_sinks(route)], []
        if self._has_only_logs(route):
            endpoints += (target for target in route.list_targets() if self.resolve_endpoint(target).scheme == "log")
            # The error handler of a route configuration, which may be in another file, logs for the route too.
            nodes = route.list_nodes()
            if any((node.name == "log" and node.is_step) or node.get_text("routeConfigurationId") for node in nodes):
                step_uris.append(f"log:step:{route.flow_id}")
        return [*filter(None, map(self._format_address, endpoints)), *step_uris]

    def hide_private_parts(self, address: str) -> str:
        """Return `address`, a URI without options or placeholders, with `*` for each secret or private value."""
        scheme, _, path = address.partition(":")
        return f"{scheme}:{_MASKED_SPAN.sub('*', self._mask(_PASSWORD.sub(r'\1@', path)))}"

    def describe_traits(self, route: ProjectRoute) -> RouteTraits:
        routes = self.list_reachable_routes(route)
        nodes = [node for reached in routes for node in reached.list_nodes()]
        text = "\n".join(reached.source_text for reached in routes)
        names = (node.get_text("name") for node in nodes if node.name in {"setHeader", "removeHeader"})
        return RouteTraits(
            header_names=frozenset(name for name in names if re.fullmatch(r"[\w.-]+", name)),
            removes_headers=any(node.name in {"removeHeader", "removeHeaders"} for node in nodes),
            is_concurrent=bool(_CONCURRENCY.search(text)),
            is_random=bool(_RANDOMNESS.search(text)),
            answers_caller=self.get_source_scheme(route) in {"direct", "cxf", *HTTP_SERVER_SCHEMES},
        )

    @cached_property
    def public_properties(self) -> dict[str, str]:
        """The properties whose values may be copied into a design."""
        return {
            key: value
            for key, value in self.properties.items()
            if not is_secret_name(key) and self._mask(value) == value
        }

    @cached_property
    def _consumers_by_address(self) -> dict[tuple[str, str], list[ProjectRoute]]:
        consumers: dict[tuple[str, str], list[ProjectRoute]] = {}
        for route in self.routes:
            if route.route.source and (uri := self.resolve_endpoint(route.route.source)).scheme in INTERNAL_SCHEMES:
                consumers.setdefault((uri.scheme, uri.path), []).append(route)
        return consumers

    def _list_external_targets(self, route: ProjectRoute) -> list[RouteEndpoint]:
        return [
            endpoint
            for endpoint in route.list_targets()
            if self.resolve_endpoint(endpoint).scheme not in IN_PROCESS_SCHEMES - INTERNAL_SCHEMES
            and not self._list_consumers(endpoint)
        ]

    def _list_bean_sinks(self, route: ProjectRoute) -> list[RouteEndpoint]:
        """Return the `bean:` endpoints that end a branch of `route`, so that no later step shows that they ran."""
        return [
            endpoint
            for endpoint in route.list_targets()
            if self.resolve_endpoint(endpoint).scheme == "bean"
            and (endpoint.step == "wireTap" or _is_last_step(endpoint.element))
        ]

    def _has_only_logs(self, route: ProjectRoute) -> bool:
        """Return whether `route` reaches no other system, and either branches or returns no result to a caller."""
        if any(map(self._list_external_targets, self.list_reachable_routes(route))):
            return False
        step_names = {node.name for node in route.list_nodes() if node.is_step}
        has_result = self.describe_traits(route).answers_caller and not step_names <= {"log", "to"}
        return not has_result or not step_names.isdisjoint(_BRANCHING_STEPS)

    def _list_consumers(self, endpoint: RouteEndpoint) -> list[ProjectRoute]:
        uri = self.resolve_endpoint(endpoint)
        if not (endpoint.dynamic and _EXPRESSION.search(uri.path)):
            return self._consumers_by_address.get((uri.scheme, uri.path), [])
        pattern = ".*".join(map(re.escape, _EXPRESSION.split(uri.path)))
        return [
            route
            for (scheme, path), routes in self._consumers_by_address.items()
            if scheme == uri.scheme and re.fullmatch(pattern, path)
            for route in routes
        ]

    def _format_address(self, endpoint: RouteEndpoint) -> str:
        """Return the URI of `endpoint` for a design: without options and secrets, and with `*` for computed parts."""
        resolved = self.resolve_endpoint(endpoint)
        if not resolved.scheme:
            return endpoint.path if re.fullmatch(r"\{\{[\w.:-]+\}\}[\w/*.-]*", endpoint.path) else ""
        is_written = endpoint.scheme == resolved.scheme and not re.search(r"\{\{(?:env:|sys:)?[^:{}]+:", endpoint.path)
        path = _EXPRESSION.sub("*", endpoint.path if is_written else resolved.path)
        prefix = f"{resolved.scheme}:{'//' if resolved.scheme in APACHE_HTTP_SCHEMES else ''}"
        if resolved.scheme in APACHE_HTTP_SCHEMES:
            path = re.sub(r"^[^/]*@", "", path)
        address = " ".join((prefix + (path or "*")).split())
        if not is_written or mask_secrets(address) != address or _PASSWORD.search(path):
            address = self.hide_private_parts(address)
        is_service = resolved.scheme in APACHE_HTTP_SCHEMES and not address.endswith("*")
        return f"{address.rstrip('/')}*" if is_service else address  # a header may extend the path


def _is_last_step(node: RouteNode) -> bool:
    """Return whether `node` is the last of its parent's steps, apart from `log` steps."""
    steps = [child for child in node.parent.children if child.is_step and child.name != "log"] if node.parent else []
    return steps[-1:] == [node]


def _list_file_routes(path: str, file: RouteFile) -> Iterator[ProjectRoute]:
    named_routes = sorted(name_routes(file, include_inlined=True), key=lambda item: item[1].line)
    next_lines = [route.line for _, route in named_routes[1:]] + [file.text.count("\n") + 2]
    for (name, route), next_line in zip(named_routes, next_lines, strict=False):
        yield ProjectRoute(name, path, file, route, max(route.line, next_line - 1))
