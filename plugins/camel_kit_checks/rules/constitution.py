"""The constitution's articles on a route's structure, its name and its components."""

lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import HTTP_SERVER_SCHEMES, INTERNAL_SCHEMES
from camel_kit_checks import snippets
from camel_kit_checks.rules.dependencies import get_declared_artifacts, shorten_artifact_name
from camel_kit_checks.settings import ALLOWED_COMPONENTS, ID_PATTERN
from camel_kit_routes.dependencies import iter_catalog_references
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import Route, RouteFile
lazy from camel_kit_routes.nodes import RouteNode

MAX_STEPS = 7
MAX_SINKS = 4
_SINKLESS_SOURCE_SCHEMES = (
    INTERNAL_SCHEMES | HTTP_SERVER_SCHEMES | {"cxf", "cxfrs", "grpc", "netty", "mina", "mllp", "kamelet", ""}
)
_DELIVERY_STEPS = frozenset({"to", "toD", "log", "wireTap", "recipientList", "routingSlip", "dynamicRouter"})
_NON_PROCESSING_STEPS = _DELIVERY_STEPS | {"stop", "claimCheck"}
_CLAIM_CHECK_PROPERTIES = ("CamelClaimCheckRepository", "callerClaims", "-claims")
_HANDLER_STEPS = frozenset({"onException", "onCompletion"})
_SINK_STEPS = _DELIVERY_STEPS | {"bean", "process", "script", "kamelet", "enrich"}


def check_constitution(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the routes and components of `route_file` that violate the constitution."""
    targets = {
        id(endpoint.element): (endpoint.scheme, endpoint.path)
        for endpoint in route_file.endpoints
        if endpoint.scheme != "log"
    }
    for route in route_file.routes:
        if not route.is_template:
            yield from _check_identity(route, project, route_file.dsl)
            yield from _check_structure(route, targets, is_parsed=not route_file.problems)
    yield from _check_components(route_file, project)


def _check_identity(route: Route, project: Project, dsl: str) -> Iterator[Problem]:
    """Report a missing id or description of `route`, and an id that does not match the pattern of `project`."""
    head = route.element.parent or route.element
    fix_location = "under `route:`" if route.element.parent else "under a `route:` that holds this `from:`"
    pattern = project.context.settings[ID_PATTERN]
    if not route.id.strip():
        fix = f"add {snippets.ROUTE_ID.format_for(dsl, location=fix_location)}"
        yield Problem("route-id", route.line, "the route has no id", fix)
    elif "{{" not in route.id and not pattern.fullmatch(route.id):
        fix = "write <domain>-<action> in lower case, such as order-intake"
        fix = fix if pattern.pattern == ID_PATTERN.default else f"write an id that matches {pattern.pattern}"
        yield Problem("route-id-pattern", head.get_line("id"), f"the id {route.id} is not of the agreed form", fix)
    if not route.description.strip():
        fix = f"add {snippets.ROUTE_DESCRIPTION.format_for(dsl, location=fix_location)}, with its one purpose"
        yield Problem("route-description", route.line, "the route has no description", fix)


def _check_structure(route: Route, all_targets: dict[int, tuple[str, str]], is_parsed: bool) -> Iterator[Problem]:
    """Report `route` if it has no sink, too many steps or too many sinks.

    `all_targets` has the scheme and path that each node sends to, by its `id()`. `is_parsed` is false if the file has
    syntax errors, which may hide a sink.
    """
    steps = [node for node in route.element.iter_descendants() if node.is_step]
    scheme = route.source.scheme if route.source else ""
    if (
        steps
        and is_parsed
        and scheme not in _SINKLESS_SOURCE_SCHEMES
        and not any(step.name in _SINK_STEPS for step in steps)
    ):
        yield Problem("route-sink", route.line, "the route delivers its messages nowhere", "end it with a `to`")
    if len(steps) > MAX_STEPS and (length := _measure_longest_path(route.element)) > MAX_STEPS:
        message = f"a message passes {length} processing steps in this route, where {MAX_STEPS} is the most"
        yield Problem("route-length", route.line, message, "move a part to a route of its own, joined by direct:")
    if len(steps) > MAX_SINKS and scheme not in INTERNAL_SCHEMES:
        targets = {all_targets[id(step)] for step in steps if id(step) in all_targets}
        if len(targets) > MAX_SINKS and INTERNAL_SCHEMES.isdisjoint(target[0] for target in targets):
            message = f"the route both takes messages in and delivers them to {len(targets)} places"
            yield Problem(
                "route-separation", route.line, message, "move the delivery to routes joined by direct: or seda:"
            )


def _measure_longest_path(node: RouteNode) -> int:
    """Return how many processing steps one message passes in `node`. Of a choice, the longest branch counts."""
    steps = (child for child in node.children if child.is_step and child.name not in _HANDLER_STEPS)
    in_order = sum(_is_processing_step(step) + _measure_longest_path(step) for step in steps)
    return in_order + max((_measure_longest_path(child) for child in node.children if not child.is_step), default=0)


def _is_processing_step(step: RouteNode) -> bool:
    """Return False for a send, a log, a claim check, and a step that only moves the claim check repository."""
    if step.name in {"setProperty", "removeProperty"}:
        return not step.get_text("name").endswith(_CLAIM_CHECK_PROPERTIES)
    return step.name not in _NON_PROCESSING_STEPS


def _check_components(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report what `route_file` uses that `project` does not allow, or that its runtime does not support."""
    allowed, catalog = project.context.settings[ALLOWED_COMPONENTS], project.catalog
    if not allowed and project.runtime == "main":
        return
    for kind, name, line in iter_catalog_references(route_file, catalog, project.values):
        if allowed and kind == "component" and name and name not in allowed:
            fix = f"use one of {', '.join(allowed)}, or add it to {ALLOWED_COMPONENTS.key}"
            yield Problem("component-allowed", line, f"this project does not allow the {name} component", fix)
        entry = catalog.get_entry(kind, name)
        # Camel's plain jar often works where the runtime has no wrapper for it, so a POM may declare it.
        is_absent = project.options.dependencies and catalog.get_presence(kind, name) == "absent"
        if entry and is_absent and shorten_artifact_name(entry["artifactId"]) not in get_declared_artifacts(project):
            message = f"{project.runtime} has no starter or extension for the {name} {kind}"
            yield Problem(
                "component-runtime", line, message, f"use another, or add {entry['artifactId']} itself to the POM"
            )
