"""Sends that the real component rejects, because neither the URI nor the route supplies a value that it needs."""

lazy from collections.abc import Iterator

from camel_kit_catalog.component_contracts import SEND_REQUIREMENTS
from camel_kit_catalog.schemes import COMMON_FILE_SCHEMES, SCHEDULER_SCHEMES
from camel_kit_checks.analysis.endpoint_options import select_endpoints
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

# Their messages carry no header of another component.
_PLAIN_SOURCES = COMMON_FILE_SCHEMES | SCHEDULER_SCHEMES | {"kafka", "sql"}
_INTERCEPTORS = frozenset({"intercept", "interceptFrom", "interceptSendToEndpoint"})
_CODE_STEPS = frozenset({"bean", "process", "script", "kamelet", "enrich", "pollEnrich", "poll", "routingSlip"})


def check_send_requirements(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each producer in `route_file` that lacks a value which its component needs."""
    for options in select_endpoints(route_file, project, SEND_REQUIREMENTS, "producer"):
        scheme, requirement = options.uri.scheme, SEND_REQUIREMENTS[options.uri.scheme]
        if not options.uri.path.endswith(requirement.path_suffix) or options.is_set(*requirement.options):
            continue
        # Java may take a header's name from a constant in another file.
        header_text = " ".join((route_file.text, *(node.get_text("name") for node in route_file.elements))).lower()
        if any(name.lower() in header_text or project.mentions(name) for name in requirement.headers):
            continue
        if _shows_all_headers(route_file, options.endpoint.element):
            message = requirement.describe_failure(scheme)
            yield Problem("undeliverable-message", options.endpoint.line, message, requirement.describe_fix())


def _may_set_any_header(node: RouteNode) -> bool:
    """Return whether `node` calls code, or sets a header whose name is not known."""
    is_setter = node.name in {"setHeader", "headers"} and not node.get_text("name")
    return node.name in _CODE_STEPS or node.kind is NodeKind.OPAQUE or is_setter


def _shows_all_headers(route_file: RouteFile, send: RouteNode) -> bool:
    """Return whether nothing outside `route_file` can set a component's header before the step `send`."""
    root = send.get_root()
    earlier_endpoints = [
        endpoint
        for endpoint in route_file.endpoints
        if endpoint.element.get_root() is root and endpoint.element is not send
    ]
    return (
        any(endpoint.role == "consumer" for endpoint in earlier_endpoints)
        and all(
            endpoint.scheme in _PLAIN_SOURCES | {"log", "http", "https"}
            for endpoint in earlier_endpoints
            if endpoint.line <= send.line
        )
        and not any(map(_may_set_any_header, root.iter_descendants()))
        and not any(node.name in _INTERCEPTORS for node in route_file.elements)
    )
