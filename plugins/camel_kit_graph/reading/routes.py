"""Summarising a parsed route file: its routes, REST operations, handlers and beans."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple
lazy from collections.abc import Iterable, Iterator

from camel_kit_graph.model import Bean, EndpointUse, GraphRoute, Origin, OriginKind, SourceFile, UnresolvedSource
from camel_kit_graph.reading.endpoints import create_endpoint_use, format_written_uri, mask_text, shorten_text
from camel_kit_graph.reading.java_code import find_class_references, find_variable_types
from camel_kit_graph.reading.text_scan import find_code_property_keys, find_property_references, remove_comments
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.route_names import name_routes
lazy from camel_kit_graph.reading.configuration import PropertyValues
lazy from camel_kit_routes.model import Route, RouteFile
lazy from camel_kit_routes.nodes import RouteNode

# The attributes that hold a URI without being an endpoint of the route model, and the scheme that they leave out.
_URI_ATTRIBUTES = {
    "saga": {"compensation": "", "completion": ""},
    "compensation": {"uri": ""},
    "completion": {"uri": ""},
    "interceptSendToEndpoint": {"afterUri": ""},
    "kamelet": {"name": "kamelet:"},
}
_BEAN_ATTRIBUTE = re.compile(
    r"ref|\w+(?:Ref|Strategy|Repository|Policy|Service|Processor|Controller)|beanType|on(?:Prepare|Redelivery)|typeName"
)
_BEAN_IN_TEXT = re.compile(
    r"(?:\bbean:(?://)?|\bclass:(?://)?|#type:|\bref:|(?:^|[=,])#)([A-Za-z_][\w.$-]*)|^([\w-]+):"
)
_INCOMPLETE_RULES = frozenset({"yaml", "xml", "java", "limit", "structure", "unknown-step"})


class RouteConfiguration(NamedTuple):
    """The endpoints of a `routeConfiguration`. One with no id applies to the routes that name none."""

    id: str
    uses: list[EndpointUse]


class RouteFileSummary:
    """What `route_file`, the parsed `file`, contributes to the graph. `values` resolve its placeholders."""

    def __init__(self, file: SourceFile, route_file: RouteFile, values: PropertyValues, *, is_private: bool) -> None:
        self._file, self._route_file, self._values, self._is_private = file, route_file, values, is_private
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", route_file.text))]
        root_lines = [node.line for node in route_file.elements if node.parent is None]
        self._definition_lines = sorted([*root_lines, *(operation.line for operation in route_file.rest_operations)])
        self._code_lines: list[str] = []
        self._variable_types: dict[str, str] = {}
        self._shared_keys: set[str] = set()  # of the fields that are injected into a route builder
        self._uses_by_owner: defaultdict[RouteNode, list[EndpointUse]] = defaultdict(list)
        self._handler_uses: list[EndpointUse] = []
        self._handler_nodes: list[RouteNode] = []
        named_routes = name_routes(route_file)
        self._heads = {route.head for _, route in named_routes}
        self.origins: list[Origin] = []
        self.configurations: list[RouteConfiguration] = []
        self.uses: list[EndpointUse] = []  # of every endpoint in the file
        self.has_open_api = any(node.name == "openApi" for node in route_file.elements)

        if route_file.dsl == "java":
            code = remove_comments(route_file.text, ".java")
            self._code_lines = code.split("\n")
            self._variable_types = find_variable_types(code)
            self._shared_keys = find_code_property_keys(" ".join(re.findall(r"@\w+\([^)\n]*", code)))
        self._read_endpoints()
        self._handler_references = _collect_references(self._handler_nodes)
        self.routes = [self._summarize_route(name, route) for name, route in named_routes]
        self.beans = [read_bean_node(file, name, node) for name, node in route_file.beans.items() if name]
        problems = [problem for problem in route_file.problems if problem.rule in _INCOMPLETE_RULES and problem.certain]
        self.is_incomplete = bool(problems)
        items = [(item.line, item.text) for item in route_file.unresolved]
        for problem in problems[:1]:
            # The catalog may be of another release than the project's, in which the step exists.
            cause = "unknown step" if problem.rule == "unknown-step" else problem.message
            items.append((problem.line, f"not read completely: {cause}"))
        self.unresolved = [UnresolvedSource(file, line, "" if is_private else mask_text(text)) for line, text in items]

    def _read_endpoints(self) -> None:
        """Assign each endpoint to its route, REST operation or handler."""
        for node, use in self._iter_uses():
            self.uses.append(use)
            root = node.get_root()
            if node.name == "from":
                self._uses_by_owner[node].insert(0, use)
            elif head := next((ancestor for ancestor in node.iter_ancestors() if ancestor in self._heads), None):
                self._uses_by_owner[head].append(use)
            elif root.name == "rest":
                self.origins.append(Origin(OriginKind.REST, self._format_operation(node), self._file, use))
            elif root.name == "routeConfiguration":
                self.configurations.append(RouteConfiguration(root.get_text("id"), [use]))
            elif root.name == "beans" or root.name.startswith(("on", "intercept", "errorHandler")):
                self._handler_uses.append(use)
            else:  # steps that code adds to a route that is defined elsewhere
                self.origins.append(Origin(OriginKind.CODE, self._file.path.stem, self._file, use))
        roots = (node for node in self._route_file.elements if node.parent is None)
        self._handler_nodes += (node for node in roots if node.name.startswith(("on", "intercept", "errorHandler")))

    def _iter_uses(self) -> Iterator[tuple[RouteNode, EndpointUse]]:
        values, is_private = self._values, self._is_private
        named_uris = {name: node.get_text("uri") for name, node in self._route_file.beans.items()}
        for endpoint in self._route_file.endpoints:
            uri = (endpoint.scheme == "ref" and named_uris.get(endpoint.path)) or format_written_uri(endpoint)
            is_consumer = endpoint.role == "consumer"
            if not uri and (prefix := endpoint.element.get_text("uriPrefix")):
                use = create_endpoint_use(
                    f"{prefix}${{...}}", endpoint.line, values, is_private=is_private, is_dynamic=True
                )
                yield endpoint.element, use._replace(written_uri="", is_consumer=is_consumer)
                continue
            yield (
                endpoint.element,
                create_endpoint_use(
                    uri,
                    endpoint.line,
                    values,
                    is_private=is_private,
                    is_consumer=is_consumer,
                    is_dynamic=endpoint.dynamic,
                ),
            )
        for node in self._route_file.elements:
            for key, scheme in _URI_ATTRIBUTES.get(node.name, {}).items():
                if uri := node.get_text(key):
                    yield node, create_endpoint_use(scheme + uri, node.get_line(key), values, is_private=is_private)

    def _format_operation(self, node: RouteNode) -> str:
        """Return the verb and the path of the REST operation that contains `node`, as in `GET /orders/{id}`."""
        *_, verb, rest = node, node, *node.iter_ancestors()
        parts = (part.get_text("path") or part.get_text("uri") for part in (rest, verb) if part is not node)
        path = resolve_placeholders("/".join(filter(None, (part.strip("/") for part in parts))), self._values.public)
        return mask_text(f"{verb.name.upper()} /{'' if self._is_private else path}")

    def _summarize_route(self, name: str, route: Route) -> GraphRoute:
        head, node, source = route.head, route.element, self._take_source_use(route)
        line_range = self._find_line_range(head)
        references, keys = _collect_references([head])
        if self._route_file.dsl == "java":
            code = "\n".join(self._code_lines[line_range[0] - 1 : line_range[1]])
            references |= find_class_references(code, self._variable_types)
            keys |= find_code_property_keys(code) | self._shared_keys
        return GraphRoute(
            name=shorten_text(name if route.id or not self._is_private else f"{self._file.path.stem}-{node.line}"),
            declared_id=route.id,
            dsl=self._route_file.dsl,
            description=mask_text(route.description),
            file=self._file,
            line=node.line,
            line_range=line_range,
            source=source,
            uses=sorted(self._uses_by_owner[head], key=lambda use: use.line),
            handler_uses=list(self._handler_uses),
            template_name=node.get_root().get_text("id") if route.is_template else "",
            configuration_ids=head.get_text("routeConfigurationId"),
            bean_references=references | self._handler_references[0],
            property_keys=keys | self._handler_references[1],
        )

    def _take_source_use(self, route: Route) -> EndpointUse:
        """Return the use of the source of `route`, and remove it from the uses of its steps."""
        if route.source is None:
            return EndpointUse("", "", "", route.element.line, True, True)
        if route.is_rest_operation:
            uri, is_private = route.source.uri_text, self._is_private
            return create_endpoint_use(uri, route.line, self._values, is_private=is_private, is_consumer=True)
        return self._uses_by_owner[route.element].pop(0)

    def _find_line_range(self, head: RouteNode) -> tuple[int, int]:
        """Return the first and the last line of the route `head`."""
        if head.span:
            ends = (node.span.end for node in (head, *head.iter_descendants()) if node.span)
            return bisect_right(self._line_offsets, head.span.start), bisect_right(self._line_offsets, max(ends) - 1)
        first_line, lines = head.get_definition().line, self._definition_lines
        index = bisect_right(lines, first_line)
        return first_line, lines[index] - 1 if index < len(lines) else len(self._line_offsets)


def read_bean_node(file: SourceFile, name: str, node: RouteNode) -> Bean:
    """Return the bean `name` that `node` of `file` defines."""
    references, keys = _collect_references([node])
    bean_type = node.get_text("type").removeprefix("#class:").partition("(")[0].partition("#")[0]
    return Bean(shorten_text(name), shorten_text(bean_type), file, node.line, references=references, property_keys=keys)


def _collect_references(roots: Iterable[RouteNode]) -> tuple[set[str], set[str]]:
    """Return the possible names of beans, and the keys of the properties, that `roots` and their nodes refer to."""
    names: set[str] = set()
    keys: set[str] = set()
    for root in roots:
        for key, (text, _) in root.iter_values():
            keys |= find_property_references(text)
            if _BEAN_ATTRIBUTE.fullmatch(key) or key == "method":
                names.add(text.partition("?")[0].rpartition(":")[2].lstrip("#"))
            elif ":" in text or "#" in text:
                names.update(name or scheme for name, scheme in _BEAN_IN_TEXT.findall(text))
        languages = (node for node in root.iter_descendants() if node.kind is NodeKind.LANGUAGE and node.name == "ref")
        names.update(node.get_text("expression") for node in languages)
    return names, keys
