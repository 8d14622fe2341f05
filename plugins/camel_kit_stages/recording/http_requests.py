"""Derives the method and the path with which an HTTP client reaches an existing route."""

import re
from urllib.parse import urlencode
lazy from collections.abc import Iterator

from camel_kit_build.detection import detect_build
from camel_kit_catalog.schemes import HTTP_SERVER_SCHEMES
from camel_kit_citrus.endpoint_settings import parse_http_operation
from camel_kit_project.configuration.properties import normalize_property_key
from camel_kit_routes.placeholders import apply_environment_defaults, resolve_placeholders
from camel_kit_stages.recording.conditions import PLACEHOLDER_VALUE
lazy from camel_kit_routes.model import Route
lazy from camel_kit_stages.recording.project_routes import ProjectRoutes

_SERVER_PATH_KEYS = ("server.servlet.context-path", "quarkus.http.root-path")
_SERVLET_MAPPING_KEYS = ("camel.servlet.mapping.context-path", "quarkus.camel.servlet.url-patterns")
_DEFAULT_SERVLET_MAPPING = "/camel/*"  # of Spring Boot


def find_http_request(route: Route, project_routes: ProjectRoutes) -> tuple[str, str]:
    """Return the method and the path template of `route`, or of a REST operation that calls it through `direct:`.

    The path has the application's context path and the required query parameters. It is empty if there is none.
    """
    route = next(_iter_calling_operations(route, project_routes), route)
    source = project_routes.resolve_endpoint(route.source) if route.source else None
    if source is None or source.scheme not in HTTP_SERVER_SCHEMES:
        return "", ""
    method, path = parse_http_operation(str(source))
    path = re.sub("/+", "/", f"/{_find_context_path(source.scheme, project_routes)}/{path}")
    names = [name for name, value in source.options.items() if re.fullmatch(r"\{\w+\}", value)]
    names += (
        node.get_text("name")
        for node in route.element.children
        if node.name == "param" and node.get_text("type") == "query" and node.get_text("required") != "false"
    )
    query = urlencode(dict.fromkeys(filter(None, names), PLACEHOLDER_VALUE))
    return method, f"{path}?{query}" if query else path


def _iter_calling_operations(route: Route, project_routes: ProjectRoutes) -> Iterator[Route]:
    """Yield the REST operations that Camel merges with `route`."""
    address = project_routes.resolve_endpoint(route.source)[:2] if route.source else None
    for file in project_routes.files.values():
        operations = {operation.element: operation for operation in file.rest_operations if operation.source}
        for endpoint in file.endpoints if operations else ():
            uri, verb = project_routes.resolve_endpoint(endpoint), endpoint.element.parent
            if verb in operations and uri.scheme == "direct" and uri[:2] == address:
                yield operations[verb]


def _find_context_path(scheme: str, project_routes: ProjectRoutes) -> str:
    """Return the path that the application puts before that of a source with `scheme`."""
    server_path = _get_property(project_routes, *_SERVER_PATH_KEYS)
    if scheme == "servlet" or (scheme == "rest" and _serves_rest_with_servlet(project_routes)):
        mapping = _get_property(project_routes, *_SERVLET_MAPPING_KEYS) or _DEFAULT_SERVLET_MAPPING
        return f"{server_path}/{mapping.partition(',')[0].removesuffix('*')}"
    if scheme == "rest":
        return f"{server_path}/{_get_rest_option(project_routes, 'contextPath')}"
    return server_path if scheme == "platform-http" else ""


def _serves_rest_with_servlet(project_routes: ProjectRoutes) -> bool:
    if component := _get_rest_option(project_routes, "component"):
        return component == "servlet"
    declarations = detect_build(project_routes.root).read_declarations()
    artifacts = {dependency.artifact for dependency in declarations.dependencies} if declarations else set()
    return "camel-servlet-starter" in artifacts and "camel-platform-http-starter" not in artifacts


def _get_rest_option(project_routes: ProjectRoutes, name: str) -> str:
    """Return the option `name` of a `restConfiguration`, else its `camel.rest` property, else ""."""
    nodes = (node for file in project_routes.files.values() for node in file.elements)
    value = next(filter(None, (node.get_text(name) for node in nodes if node.name == "restConfiguration")), "")
    return _resolve_value(value, project_routes) or _get_property(project_routes, f"camel.rest.{name}")


def _get_property(project_routes: ProjectRoutes, *keys: str) -> str:
    """Return the value of one of `keys` in any spelling, or ""."""
    normalized_keys = set(map(normalize_property_key, keys))
    properties = project_routes.public_properties.items()
    values = (value for key, value in properties if normalize_property_key(key) in normalized_keys)
    return _resolve_value(next(values, ""), project_routes)


def _resolve_value(value: str, project_routes: ProjectRoutes) -> str:
    return apply_environment_defaults(resolve_placeholders(value, project_routes.public_properties))
