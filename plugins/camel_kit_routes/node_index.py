"""Deriving a file's routes, endpoints, expressions and beans from its nodes, in the same way for every DSL."""

from camel_kit_routes.model import OPAQUE_LANGUAGE, Route, RouteEndpoint, RouteExpression, RouteFile
from camel_kit_routes.nodes import NodeKind, RouteNode
from camel_kit_routes.uris import EndpointRole, parse_uri, split_outside_braces
lazy from camel_kit_catalog.catalog import Catalog

_ROLES_BY_STEP: dict[str, EndpointRole] = {
    "from": "consumer",
    "poll": "consumer",
    "pollEnrich": "consumer",
    "to": "producer",
    "toD": "producer",
    "wireTap": "producer",
    "enrich": "producer",
    "recipientList": "producer",
    "routingSlip": "producer",
    "dynamicRouter": "producer",
    "deadLetterChannel": "producer",
}
_SINGLE_URI_STEPS = frozenset({"enrich", "pollEnrich"})  # the other expression holders take a list of URIs
_PREDICATE_OWNERS = frozenset(
    {"when", "filter", "validate", "onWhen", "handled", "continued", "retryWhile", "completionPredicate"}
)
_REST_VERBS = frozenset({"get", "post", "put", "delete", "patch", "head"})
_ERROR_HANDLERS = frozenset({"onException", "deadLetterChannel", "defaultErrorHandler", "noErrorHandler", "doCatch"})


def index_nodes(route_file: RouteFile, catalog: Catalog) -> None:
    """Fill the routes, endpoints, expressions, beans and error handlers of `route_file` from its `elements`."""
    for node in route_file.elements:
        name, kind = node.name, node.kind
        if kind is NodeKind.LANGUAGE or (kind is NodeKind.OPAQUE and _is_in_expression_position(node)):
            _index_expression(node, route_file, catalog)
        elif kind is NodeKind.DATA_FORMAT and node.parent and node.parent.kind is not NodeKind.DATA_FORMAT:
            route_file.dataformats.setdefault(catalog.resolve_dataformat_name(name, node.attributes), node.line)
        elif node.is_step:
            route_file.eips.setdefault(name, node.line)
        elif name == "beans":
            route_file.beans[node.get_text("name")] = node
        elif name == "rest":
            verbs = (child for child in node.children if child.name in _REST_VERBS and child.has_key("to"))
            route_file.rest_operations += (_build_rest_operation(node, verb, catalog) for verb in verbs)
        if name in _ERROR_HANDLERS:
            route_file.error_handlers.append(node)
        if name in _ROLES_BY_STEP and kind is not NodeKind.EXPRESSION_HOLDER:
            endpoint = _read_endpoint(node, catalog)
            if endpoint:
                route_file.endpoints.append(endpoint)
            if name == "from":
                route_file.routes.append(_build_route(node, endpoint))


def get_route_id(node: RouteNode) -> str:
    """Return the id of the route that contains `node`, or "" if there is none."""
    while node.parent and node.name != "route":
        node = node.parent
    return node.get_text("id") if node.name in {"route", "from", "routeTemplate"} else ""


def _is_in_expression_position(node: RouteNode) -> bool:
    return not node.is_step and node.parent is not None and node.parent.kind is NodeKind.EXPRESSION_HOLDER


def _build_route(from_node: RouteNode, source: RouteEndpoint | None) -> Route:
    head = from_node.parent or from_node
    return Route(
        id=head.get_text("id"),
        description=head.get_text("description"),
        line=head.line,
        source=source,
        element=from_node,
        is_template=any(ancestor.name == "routeTemplate" for ancestor in from_node.iter_ancestors()),
    )


def _build_rest_operation(rest: RouteNode, verb: RouteNode, catalog: Catalog) -> Route:
    """Return the route of `verb`, a child of `rest`. It has no source if code computes a part of its path."""
    is_computed = any(node.has_key("path") and "path" not in node.attributes for node in (rest, verb))
    path = "/".join(filter(None, (node.get_text("path").strip("/") for node in (rest, verb))))
    source = _build_endpoint(verb, f"rest:{verb.name}:/{path}", {}, catalog, line=verb.line, is_dynamic=False)
    return Route(
        id=verb.get_text("routeId") or verb.get_text("id"),
        description=verb.get_text("description"),
        line=verb.line,
        source=None if is_computed else source,
        element=verb,
        is_template=False,
    )


def _read_endpoint(node: RouteNode, catalog: Catalog) -> RouteEndpoint | None:
    """Return the endpoint in the attributes of `node`, or None if it has no URI."""
    if node.kind is NodeKind.OPAQUE:
        return _build_endpoint(node, "", {}, catalog, line=node.line, is_dynamic=True)
    key = "deadLetterUri" if node.name == "deadLetterChannel" else "uri"
    if not (uri_text := node.get_text(key)):
        return None
    parameters = node.maps["parameters"].copy_texts() if "parameters" in node.maps else {}
    is_dynamic = node.name in {"toD", "poll"} or (node.name == "wireTap" and node.get_text("dynamicUri") != "false")
    return _build_endpoint(node, uri_text, parameters, catalog, line=node.get_line(key), is_dynamic=is_dynamic)


def _build_endpoint(
    node: RouteNode, uri_text: str, parameters: dict[str, str], catalog: Catalog, *, line: int, is_dynamic: bool
) -> RouteEndpoint:
    uri = parse_uri(uri_text, parameters, catalog)
    return RouteEndpoint(
        uri=str(uri),
        scheme=uri.scheme,
        path=uri.path,
        options=uri.options,
        role=_ROLES_BY_STEP.get(node.name, "consumer"),  # a REST verb is no step
        dynamic=is_dynamic,
        step=node.name,
        line=line,
        route=get_route_id(node),
        uri_text=uri_text,
        parameters=parameters,
        element=node,
    )


def _index_expression(node: RouteNode, route_file: RouteFile, catalog: Catalog) -> None:
    """Add the expression `node` to `route_file`, with the endpoints that it computes."""
    owner = node.parent or node
    while owner.name == "expression" and owner.parent:
        owner = owner.parent
    if node.kind is NodeKind.OPAQUE:
        language = OPAQUE_LANGUAGE
    else:
        language = node.get_text("language") if node.name == "language" else node.name
        route_file.languages.setdefault("bean" if language == "method" else language, node.line)
    text, line = node.get_text("expression"), node.get_line("expression")
    is_predicate = owner.name in _PREDICATE_OWNERS or (owner.name == "loop" and owner.get_text("doWhile") == "true")
    route_file.expressions.append(
        RouteExpression(language, text, line, predicate=is_predicate, owner=owner, element=node)
    )
    if owner.name in _ROLES_BY_STEP:
        uri_list = text if language in {"simple", "constant"} else ""
        delimiter = owner.get_text("delimiter") or owner.get_text("uriDelimiter") or ","
        uri_texts = [uri_list] if owner.name in _SINGLE_URI_STEPS else split_outside_braces(uri_list, delimiter)
        route_file.endpoints += (
            _build_endpoint(owner, uri_text, {}, catalog, line=line, is_dynamic=language != "constant")
            for uri_text in uri_texts
        )
