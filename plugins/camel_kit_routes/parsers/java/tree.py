"""Building route nodes from calls. The grammar of the YAML DSL gives both DSLs the same tree."""

from camel_kit_core.api import SourceLocation
from camel_kit_routes.model import RouteFile, TypedValue, UnresolvedItem
from camel_kit_routes.nodes import LocatedText, NodeKind, RouteNode, TextSpan
from camel_kit_routes.parsers.java.limits import MAX_NESTING_DEPTH, MAX_NODES, LimitError
from camel_kit_routes.parsers.java.source import JavaSource
from camel_kit_routes.parsers.java.values import (
    Argument,
    ArrayValue,
    Constant,
    Site,
    Unknown,
    get_constant_text,
    get_type_name_of,
)
from camel_kit_routes.parsers.yaml.grammar import get_grammar
from camel_kit_routes.parsers.yaml.node_builder import KINDS_BY_ROLE, PROSE_KEYS
from camel_kit_routes.parsers.yaml.schema import STEP_SCHEMA, TOP_LEVEL_SCHEMA, FieldType, NodeSchema
from camel_kit_routes.placeholders import find_placeholders
lazy from camel_kit_catalog.catalog import Catalog

_EMPTY_SCHEMA = NodeSchema("", "", {}, (), "", frozenset())
_TEXT_FIELD: FieldType = ("text", None)
_MAX_UNRESOLVED_LENGTH = 120
# A variable of one of these types says nothing about the class of its object.
_ABSTRACT_PACKAGES = frozenset({"", "java.lang", "org.apache.camel", "org.apache.camel.spi", "java.util.concurrent"})


class JavaRouteNode(RouteNode):
    """A node that a call or an argument defines. It has no spans if that is in another file."""

    __slots__ = ("call_span", "declared_at", "depth", "schema", "value_spans")

    call_span: TextSpan | None  # its own call, from the dot to the closing parenthesis, or its own argument
    declared_at: SourceLocation  # as Camel reports it; differs from `location` if the call is in another file
    depth: int
    schema: NodeSchema
    value_spans: dict[str, TextSpan]  # of the argument that gives each attribute


class TreeBuilder:
    """Adds nodes, placeholders, typed values and unresolved items to `route_file`, which has the content `source`."""

    def __init__(self, route_file: RouteFile, source: JavaSource, catalog: Catalog) -> None:
        self.route_file = route_file
        self.catalog = catalog
        self.grammar = get_grammar(catalog)
        self.builder_index = 0  # of the route builder that is being called
        self._source = source
        self._roots: list[JavaRouteNode] = []
        self._node_count = 0
        self._unresolved: dict[Site, None] = {}

    def add_root(self, name: str, site: Site) -> JavaRouteNode:
        node = self._add_node(name, site, None, self.grammar[TOP_LEVEL_SCHEMA])
        node.builder_index = self.builder_index
        self._roots.append(node)
        return node

    def add_step(self, name: str, site: Site, parent: JavaRouteNode) -> JavaRouteNode:
        node = self._add_node(name, site, parent, self.grammar[STEP_SCHEMA])
        node.is_step = True
        parent.lines.setdefault("steps", site.line)
        return node

    def add_child(self, key: str, site: Site, parent: JavaRouteNode) -> JavaRouteNode:
        """Add the node that is the value of `key` of `parent`, or one item of it."""
        parent.lines.setdefault(key, site.line)
        node = self._add_node(key, site, parent, parent.schema)
        if node.schema.role == "wrapper" and key in node.schema.fields:
            node.name = "an item"
            return self.add_child(key, site, node)
        return node

    def mark_opaque(self, node: JavaRouteNode, site: Site) -> None:
        """Make `node` opaque, because of the source at `site`."""
        node.kind = NodeKind.OPAQUE
        self.report_unresolved(site)

    def report_unresolved(self, site: Site) -> None:
        self._unresolved[site] = None

    def set_text(self, node: JavaRouteNode, key: str, text: str, line: int) -> None:
        """Give `key` of `node` the value `text`, which is at `line`."""
        node.set_attribute(key, text, line)
        self.add_placeholders(key, text, line)
        kind, detail = node.schema.fields.get(key, _TEXT_FIELD)
        if kind in {"boolean", "integer", "number", "duration"} or (kind == "bean" and not text.startswith("#class:")):
            self.route_file.typed_values.append(TypedValue(key, kind, detail or (), text, line))

    def add_placeholders(self, key: str, text: str, line: int) -> None:
        if "{{" in text and key not in PROSE_KEYS:
            self.route_file.placeholders += find_placeholders(text, line)

    def set_option(self, node: JavaRouteNode, key: str, argument: Argument) -> bool:
        """Give `key` of `node` the value of `argument`. If that is unknown, add `key` alone and return False."""
        value, site = argument
        if span := self.get_span(site):
            node.value_spans[key] = span
        if isinstance(value, ArrayValue):
            results = [
                self.set_option(node, key, Argument(item, site))
                for item in value.items
                if not isinstance(item, ArrayValue)
            ]
            return all(results)
        text = value.text if isinstance(value, Constant) else get_constant_text(value)
        kind = node.schema.fields.get(key, _TEXT_FIELD)[0]
        if text is None and (kind == "bean" or key.lower().endswith("ref")) and (name := get_class_name(argument)):
            text = f"#class:{name}"
        if text is None:
            node.lines.setdefault(key, site.line)
            self.report_unresolved(site)
        elif kind == "list":
            node.lines.setdefault(key, site.line)
            node.lists.setdefault(key, []).append(LocatedText(text, site.line))
        else:
            self.set_text(node, key, text, site.line)
        return text is not None

    def mark_computed_uri(self, node: JavaRouteNode, argument: Argument) -> None:
        """Make `node` opaque, and keep the known start of its URI `argument` as the attribute `uriPrefix`."""
        self.mark_opaque(node, argument.site)
        if isinstance(argument.value, Unknown) and argument.value.prefix:
            node.set_attribute("uriPrefix", argument.value.prefix, argument.site.line)

    def get_span(self, site: Site) -> TextSpan | None:
        if site.source is not self._source:
            return None
        return TextSpan(self._source.to_character_offset(site.start), self._source.to_character_offset(site.end))

    def extend_span(self, node: JavaRouteNode, site: Site) -> None:
        """Include `site`, a further call that belongs to `node`, in the span of `node`."""
        if node.span and (span := self.get_span(site)):
            node.span = TextSpan(node.span.start, max(node.span.end, span.end))

    def complete_route_file(self) -> None:
        """Fill `elements` and `unresolved` of the route file, and extend each span over the node's children."""
        elements = self.route_file.elements
        for root in self._roots:
            elements += (root, *root.iter_descendants())
        for node in reversed(elements):
            if node.span and node.parent and (outer := node.parent.span):
                node.parent.span = TextSpan(outer.start, max(outer.end, node.span.end))
        sites = sorted(self._unresolved, key=lambda site: (site.line, site.start))
        self.route_file.unresolved += (UnresolvedItem(site.line, _format_source(site)) for site in sites)

    def _add_node(self, name: str, site: Site, parent: JavaRouteNode | None, owner: NodeSchema) -> JavaRouteNode:
        schema = self._get_field_schema(owner.fields.get(name, _TEXT_FIELD))
        node = JavaRouteNode(name, self.route_file.path, site.line, parent, KINDS_BY_ROLE[schema.role])
        node.schema, node.value_spans, node.depth = schema, {}, parent.depth + 1 if parent else 0
        node.span = node.call_span = self.get_span(site)
        node.declared_at = SourceLocation(site.source.path, site.source_line)
        self._node_count += 1
        if node.depth > MAX_NESTING_DEPTH:
            raise LimitError(f"steps are nested over {MAX_NESTING_DEPTH} levels deep", "close each block with end()")
        if self._node_count > MAX_NODES:
            raise LimitError(f"the routes of this file have more than {MAX_NODES:,} elements", "split it")
        return node

    def _get_field_schema(self, field: FieldType) -> NodeSchema:
        kind, detail = field
        if kind == "list":
            return self._get_field_schema(detail)
        schema = self.grammar[detail] if kind == "shape" else _EMPTY_SCHEMA
        return self._get_field_schema(schema.fields[""]) if schema.role == "list" else schema


def get_class_name(argument: Argument) -> str:
    """Return the qualified name of the class of the object `argument`, or "" if the source does not show it."""
    name = get_type_name_of(argument.value)
    return "" if name.rpartition(".")[0] in _ABSTRACT_PACKAGES and isinstance(argument.value, Unknown) else name


def _format_source(site: Site) -> str:
    """Return the start of the source at `site`, on one line."""
    end = min(site.end, site.start + 8 * _MAX_UNRESOLVED_LENGTH)
    text = " ".join(site.source.data[site.start : end].decode(errors="ignore").split())
    is_complete = end == site.end and len(text) <= _MAX_UNRESOLVED_LENGTH
    return text if is_complete else f"{text[: _MAX_UNRESOLVED_LENGTH - 3]}..."
