"""Mail headers that a route sets and that its version of Camel ignores."""

lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import MAIL_SCHEMES
from camel_kit_checks.analysis.endpoint_options import get_attribute, select_endpoints
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_ENABLING_OPTIONS = {
    **dict.fromkeys(("to", "cc", "bcc"), "useHeaderRecipients"),
    "subject": "useHeaderSubject",
    "from": "useHeaderFrom",
    "reply-to": "useHeaderReplyTo",
}


def check_mail_headers(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each mail producer that lacks the `useHeader*` option for a header that its route sets."""
    producers = {options.endpoint.element: options for options in select_endpoints(route_file, project, MAIL_SCHEMES)}
    if not producers:
        return
    called_routes = {
        route.element.get_root() for route in route_file.routes if route.source and route.source.scheme == "direct"
    }
    setters = [node for node in route_file.elements if _get_mail_header(node, project)]
    file_headers = {_get_mail_header(node, project): node.get_text("name") for node in setters}
    route_headers: dict[RouteNode, dict[str, str]] = {}
    for node in route_file.elements:
        if header := _get_mail_header(node, project):
            route_headers.setdefault(node.get_root(), {})[header] = node.get_text("name")
        elif options := producers.get(node):
            root, known_options = (
                node.get_root(),
                (project.catalog.get_component("smtp") or {}).get("properties", ()),
            )
            current_headers = route_headers.get(root, {})
            for header, name in (file_headers if root in called_routes else current_headers).items():
                option = _ENABLING_OPTIONS[header]
                is_read = f"{{header.{header}}}" in options.endpoint.uri.lower()
                if option in known_options and not is_read and not options.may_equal(option, "true"):
                    message = f"Camel {project.catalog.target.camel_version} ignores the header {name} without {option}"
                    is_certain = header in current_headers and bool(project.declared_target)
                    line = options.get_line(option)
                    yield Problem("mail-header-ignored", line, message, f"set {option}=true", is_certain)


def _get_mail_header(node: RouteNode, project: Project) -> str:
    """Return the mail header that `node` sets, in lower case, or "" if it sets none."""
    name = get_attribute(node, "name", project).lower() if node.name in {"setHeader", "headers"} else ""
    return name if name in _ENABLING_OPTIONS else ""
