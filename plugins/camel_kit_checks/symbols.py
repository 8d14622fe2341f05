"""What a route file defines and refers to. Rules across files get this summary and not the whole file."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import INTERNAL_SCHEMES
from camel_kit_checks.analysis.dataflow import DataFlowSummary, summarize_dataflow
from camel_kit_checks.analysis.delivery import DeliverySummary, summarize_delivery
from camel_kit_routes.dependencies import iter_simple_texts
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.uris import unwrap_raw_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile, UnresolvedItem
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

_BEAN_REFERENCE_NODES = frozenset(
    {"bean", "process", "method", "policy", "custom", "throwException", "customLoadBalancer"}
)
_BEAN_DEFINING_NODES = frozenset({"errorHandler", "deadLetterChannel", "defaultErrorHandler", "sslContextParameters"})
_REFERRING_NODES = _BEAN_REFERENCE_NODES | {"routeTemplate", "templatedRoute", "onException"}  # see `_add_element`

type LocatedName = tuple[str, int]  # a name and its line


class RouteFileSymbols(NamedTuple):
    """The definitions and references of one route file. `readable` is false if it has syntax errors."""

    path: str
    dsl: str
    readable: bool
    ids: list[LocatedName]  # of routes and of steps, which share one namespace
    consumed: list[LocatedName]  # such as direct:audit, by a route that must be its only consumer
    also_consumed: list[str]  # by a route that may share the endpoint, or may not be started
    sent_to: list[LocatedName]
    beans: list[str]
    beans_used: list[LocatedName]
    unknown_schemes: list[LocatedName]  # a bean may be a component
    autowired: list[int]  # the lines of SQL endpoints that name no data source
    templates: list[str]
    templates_used: list[LocatedName]
    delivery: DeliverySummary
    dataflow: DataFlowSummary | None
    unresolved: list[UnresolvedItem]


def collect_symbols(route_file: RouteFile, project: Project) -> RouteFileSymbols:
    """Return the symbols of `route_file`, with placeholders resolved from `project`."""
    is_readable = not any(problem.rule != "kebab-case" for problem in route_file.problems)
    symbols = RouteFileSymbols(
        path=str(route_file.path),
        dsl=route_file.dsl,
        readable=is_readable,
        ids=[],
        consumed=[],
        also_consumed=[],
        sent_to=[],
        beans=list(route_file.beans),
        beans_used=[],
        unknown_schemes=[],
        autowired=[],
        templates=[],
        templates_used=[],
        delivery=summarize_delivery(route_file, project),
        dataflow=summarize_dataflow(route_file, project),
        unresolved=route_file.unresolved,
    )
    for node in route_file.elements:
        if "id" in node.attributes or node.name in _REFERRING_NODES:
            _add_element(node, symbols)
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        _add_endpoint(endpoint, uri, symbols, project)
    names = [(value.text, value.line) for value in route_file.typed_values if value.type == "bean"]
    for text, line in (*names, *_iter_expression_beans(route_file)):
        _add_bean(resolve_placeholders(text, project.values), line, symbols)
    # Several builders or contexts in one file may be alternatives of each other.
    builder_count = len({route.element.get_root().builder_index for route in route_file.routes})
    context_count = route_file.dsl == "xml" and sum(node.name == "camelContext" for node in route_file.elements)
    return drop_uniqueness(symbols) if max(builder_count, context_count) > 1 else symbols


def drop_uniqueness(symbols: RouteFileSymbols) -> RouteFileSymbols:
    """Return `symbols` with nothing that must be unique."""
    consumed = [*symbols.also_consumed, *(name for name, _ in symbols.consumed)]
    return symbols._replace(ids=[], consumed=[], also_consumed=consumed)


def _add_element(node: RouteNode, symbols: RouteFileSymbols) -> None:
    """Add the id, the bean references and the template of `node` to `symbols`."""
    if name := node.attributes.get("id"):
        if node.kind is NodeKind.DATA_FORMAT or node.name in _BEAN_DEFINING_NODES:
            symbols.beans.append(name)
        elif (node.is_step or node.name == "route") and "{{" not in name and _requires_unique_id(node):
            symbols.ids.append((name, node.get_line("id")))
    if node.name in _BEAN_REFERENCE_NODES and node.has_key("ref"):
        _add_bean(node.get_text("ref").partition("?")[0], node.get_line("ref"), symbols)
    elif node.name == "routeTemplate":
        symbols.templates.append(node.get_text("id"))
    elif node.name == "templatedRoute":
        symbols.templates_used.append((node.get_text("routeTemplateRef"), node.get_line("routeTemplateRef")))
    elif node.name == "onException":
        for key in ("onRedeliveryRef", "onExceptionOccurredRef", "redeliveryPolicyRef"):
            _add_bean(node.get_text(key), node.get_line(key), symbols)


def _requires_unique_id(node: RouteNode) -> bool:
    root = node.get_root()
    has_id_prefix = node.is_step and root.get_text("nodePrefixId")
    return root.name in {"route", "from"} and not has_id_prefix and _is_unconditional(node)


def _is_unconditional(node: RouteNode) -> bool:
    ancestor: RouteNode | None = node
    while ancestor:
        if ancestor.name == "routeTemplate" or "precondition" in ancestor.lines or "disabled" in ancestor.lines:
            return False
        ancestor = ancestor.parent
    return True


def _add_endpoint(endpoint: RouteEndpoint, uri: EndpointUri, symbols: RouteFileSymbols, project: Project) -> None:
    """Add what `endpoint`, which resolves to `uri`, consumes or refers to, to `symbols`."""
    if uri.scheme in {"", "ref"}:
        if endpoint.role == "consumer":
            symbols.also_consumed.append(
                endpoint.element.get_text("uriPrefix").replace("://", ":").partition("?")[0] + "{{any}}"
            )
    elif uri.scheme in INTERNAL_SCHEMES:
        _add_link(endpoint, uri, symbols)
    elif uri.scheme == "bean":
        _add_bean(uri.path, endpoint.line, symbols)
    elif not (component := project.catalog.get_component(uri.scheme)):
        symbols.unknown_schemes.append((uri.scheme, endpoint.line))
    else:
        if uri.scheme == "sql" and "datasource" not in map(normalize_option_name, uri.options):
            symbols.autowired.append(endpoint.line)
        for name, value in uri.options.items():
            is_object = value[:1] == "#" and component["properties"].get(name, {}).get("type") == "object"
            if is_object or value.startswith("#bean:"):
                _add_bean(unwrap_raw_value(value), endpoint.get_option_line(name), symbols)


def _add_link(endpoint: RouteEndpoint, uri: EndpointUri, symbols: RouteFileSymbols) -> None:
    """Add the internal `endpoint`, which resolves to `uri`, to the consumers or the sends of `symbols`."""
    name, node = f"{uri.scheme}:{uri.path}", endpoint.element
    if endpoint.role == "consumer":
        is_shared = "multipleConsumers" in uri.options or (node.parent and node.parent.get_text("autoStartup"))
        if endpoint.step == "from" and not is_shared and "{" not in name and _is_unconditional(node):
            symbols.consumed.append((name, endpoint.line))
        else:
            symbols.also_consumed.append(name)
    elif uri.path and "{" not in name and _is_unconditional(node) and not _allows_missing_consumer(uri):
        symbols.sent_to.append((name, endpoint.line))


def _allows_missing_consumer(uri: EndpointUri) -> bool:
    return "discardIfNoConsumers" in uri.options or (uri.scheme == "direct" and "failIfNoConsumers" in uri.options)


def _iter_expression_beans(route_file: RouteFile) -> Iterator[LocatedName]:
    """Yield the name and line of each bean that an expression in `route_file` refers to."""
    yield from (
        (expression.text, expression.line) for expression in route_file.expressions if expression.language == "ref"
    )
    if route_file.dsl == "java" or "${bean:" in route_file.text:
        for text, line in iter_simple_texts(route_file):
            yield from ((name, line) for name in re.findall(r"\$\{bean:([a-z][\w-]*)(?:\.\w+)?[}?(]", text))


def _add_bean(reference: str, line: int, symbols: RouteFileSymbols) -> None:
    name = reference.removeprefix("#bean:").removeprefix("bean:").removeprefix("#")
    if name and name != "autowired" and re.fullmatch(r"[\w-]+", name):
        symbols.beans_used.append((name, line))
