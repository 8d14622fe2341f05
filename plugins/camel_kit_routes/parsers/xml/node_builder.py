"""Building route nodes from XML elements. The grammar of the YAML DSL gives both DSLs the same tree."""

from camel_kit_catalog.catalog import get_camel_release
from camel_kit_routes.model import RouteFile, TypedValue
from camel_kit_routes.nodes import PATTERNS_BY_LEGACY_STEP, LocatedText, NodeKind, RouteNode
from camel_kit_routes.parsers.xml.source_map import SourceMap, get_local_name
from camel_kit_routes.parsers.yaml.grammar import get_grammar
from camel_kit_routes.parsers.yaml.node_builder import KINDS_BY_ROLE, PROSE_KEYS
from camel_kit_routes.parsers.yaml.schema import STEP_SCHEMA, FieldType, NodeSchema
from camel_kit_routes.placeholders import find_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import format_suggestion
from camel_kit_syntax.xml_tree import XmlElement
lazy from camel_kit_catalog.catalog import Catalog

# The key in the model of each element that XML names differently, by the name of its parent.
_KEYS_BY_TAG = {
    ("setHeaders", "setHeader"): "headers",
    ("setVariables", "setVariable"): "variables",
    ("routeTemplate", "templateParameter"): "parameters",
    ("routeTemplate", "templateBean"): "beans",
    ("templatedRoute", "parameter"): "parameters",
    ("templatedRoute", "bean"): "beans",
}
_ROUTE_CHILDREN = frozenset({"from", "description", "errorHandler", "inputType", "outputType"})
_ATTRIBUTES_BEYOND_GRAMMAR = frozenset({"id", "customId", "description", "inheritErrorHandler"})
_REQUIRED_PARENTS = {"when": "choice", "otherwise": "choice", "doCatch": "doTry", "doFinally": "doTry"}


class XmlNodeBuilder:
    """Adds nodes, placeholders, typed values and problems to `route_file`, whose elements `source_map` locates."""

    def __init__(self, route_file: RouteFile, source_map: SourceMap, catalog: Catalog) -> None:
        self._route_file = route_file
        self._source_map = source_map
        self._catalog = catalog
        self.grammar = get_grammar(catalog)

    def add_node(
        self, name: str, element: XmlElement, parent: RouteNode | None, kind: NodeKind = NodeKind.ELEMENT
    ) -> RouteNode:
        """Add an empty node `name` at the location of `element` to `parent`."""
        node = RouteNode(name, self._route_file.path, element.line, parent, kind)
        node.span = self._source_map.get_span(element)
        self._route_file.elements.append(node)
        return node

    def set_value(self, node: RouteNode, key: str, text: str, line: int, field: FieldType = ("text", None)) -> None:
        """Give `key` of `node` the value `text`, which is at `line` and must have the type `field`."""
        node.set_attribute(key, text, line)
        self.add_placeholders(key, text, line)
        kind, detail = field
        if kind not in {"text", "shape", "list", "map"}:
            self._route_file.typed_values.append(TypedValue(key, kind, detail or (), text, line))

    def add_placeholders(self, key: str, text: str, line: int) -> None:
        """Record the placeholders in `text`, the value of `key` at `line`."""
        if "{{" in text and key not in PROSE_KEYS:
            self._route_file.placeholders += find_placeholders(text, line)

    def read_node(self, name: str, element: XmlElement, schema: NodeSchema, parent: RouteNode | None) -> RouteNode:
        """Add `element`, which must match `schema`, to `parent` as the node `name`."""
        node = self.add_node(name, element, parent, KINDS_BY_ROLE[schema.role])
        node.required_keys = tuple(key for key in schema.required if key != "steps")
        node.alternative_keys = schema.choices
        self._read_attributes(node, element, schema)
        if element.text and "expression" in schema.fields and node.kind is NodeKind.LANGUAGE:
            self.set_value(node, "expression", element.text, self._source_map.get_text_line(element))
        if schema.name == "RouteDefinition":
            self._read_route_children(node, element, schema)
        else:
            for child in element.children:
                self._read_child(node, child, schema)
        return node

    def _read_attributes(self, node: RouteNode, element: XmlElement, schema: NodeSchema) -> None:
        lines = self._source_map.get_attribute_lines(element)
        for key, text in element.attributes.items():
            line = lines.get(key, element.line)
            if key == "xmlns" or ":" in key:
                continue
            self.set_value(node, key, text, line, schema.fields.get(key, ("text", None)))
            if (
                key not in schema.fields
                and key not in _ATTRIBUTES_BEYOND_GRAMMAR
                and not self._is_in_model(get_local_name(element), key)
            ):
                names = [name for name, (kind, _) in schema.fields.items() if kind not in {"shape", "list"}]
                fix = format_suggestion(key.removesuffix("Ref"), names)
                self._add_problem(node, Problem("unknown-key", line, f"<{element.tag}> has no attribute {key}", fix))

    def _is_in_model(self, tag: str, key: str) -> bool:
        """Return whether the catalog lists the attribute or child `key` for `tag`. It has those that only XML has."""
        model = self._catalog.get_eip(tag) or self._catalog.get_model(tag) or {"properties": {}}
        return any(key == name or key in option.get("oneOf", ()) for name, option in model["properties"].items())

    def _read_route_children(self, route: RouteNode, element: XmlElement, schema: NodeSchema) -> None:
        """Read the children of `element` into `route`. Its steps, the siblings of `from`, become children of `from`."""
        steps = []
        for child in element.children:
            if (tag := get_local_name(child)) in _ROUTE_CHILDREN:
                self._read_child(route, child, schema)
            elif tag != "routeProperty":  # metadata, which the grammar lacks
                steps.append(child)
        if source := route.find_child("from"):
            for step in steps:
                self._read_step(source, step, schema)

    def _read_child(self, node: RouteNode, child: XmlElement, schema: NodeSchema) -> None:
        tag = get_local_name(child)
        key = _KEYS_BY_TAG.get((node.name, tag), tag)
        if field := schema.fields.get(key):
            node.lines.setdefault(key, child.line)
            self._read_field(node, key, child, field)
        elif tag == "description":  # an element before Camel 4
            node.set_attribute(tag, child.text, child.line)
        elif "steps" in schema.fields:
            self._read_step(node, child, schema)
        elif not self._is_in_model(node.name, tag):
            self._report_unknown_child(node, child, schema)

    def _read_field(self, node: RouteNode, key: str, child: XmlElement, field: FieldType) -> None:
        """Read `child`, which is the value of `key` of `node`, or one item of it, and has the type `field`."""
        kind, detail = field
        if kind == "shape":
            schema = self.grammar[detail]
            if schema.role == "list":
                self._read_field(node, key, child, schema.fields[""])
            elif schema.role == "wrapper" and key in schema.fields:
                item = self.add_node("an item", child, node)
                item.lines[key] = child.line
                self._read_field(item, key, child, schema.fields[key])
            elif key == "allowableValues":
                for value in child.children:
                    self.add_node(key, value, node).set_attribute("value", value.text, value.line)
            else:
                self.read_node(key, child, schema, node)
        elif kind == "list" and detail[0] == "shape":
            self._read_field(node, key, child, detail)
        elif kind == "list":
            node.lists.setdefault(key, []).append(LocatedText(child.text, child.line))
            self.add_placeholders(key, child.text, child.line)
        elif kind != "map":
            self.set_value(node, key, child.attributes.get("uri", child.text), child.line, field)

    def _read_step(self, parent: RouteNode, element: XmlElement, parent_schema: NodeSchema) -> None:
        tag, steps = get_local_name(element), self.grammar[STEP_SCHEMA].fields
        parent.lines.setdefault("steps", element.line)
        if tag in _REQUIRED_PARENTS and parent.name != _REQUIRED_PARENTS[tag]:
            fix = f"move it directly into a <{_REQUIRED_PARENTS[tag]}>"
            self._add_problem(None, Problem("structure", element.line, f"<{tag}> is not a step of its own", fix))
        elif tag in steps:
            self.read_node(tag, element, self.grammar[steps[tag][1]], parent).is_step = True
        elif tag in PATTERNS_BY_LEGACY_STEP and get_camel_release(self._catalog) < (4,):
            step = self.read_node("to", element, self.grammar[steps["to"][1]], parent)
            step.is_step = True
            step.set_attribute("pattern", PATTERNS_BY_LEGACY_STEP[tag], element.line)
        else:
            message = f"<{tag}> is not a step in Camel {self._catalog.target.camel_version}"
            fix = format_suggestion(tag, [*steps, *parent_schema.fields])
            self._add_problem(parent, Problem("unknown-step", element.line, message, fix))

    def _report_unknown_child(self, node: RouteNode, child: XmlElement, schema: NodeSchema) -> None:
        tag = get_local_name(child)
        rule, message = "unknown-key", f"<{node.name}> has no element <{tag}>"
        fix = format_suggestion(tag, schema.fields)
        if self.grammar[STEP_SCHEMA].fields.keys() >= {tag, node.name}:
            rule, fix = "structure", f"<{node.name}> holds no steps: close it before <{tag}>"
        elif node.name in {"marshal", "unmarshal"}:
            rule, message = "unknown-dataformat", f"there is no data format {tag}"
        elif node.kind is NodeKind.EXPRESSION_HOLDER:
            rule, message = "unknown-language", f"there is no language {tag}"
        self._add_problem(node, Problem(rule, child.line, message, fix))

    def _add_problem(self, invalid_node: RouteNode | None, problem: Problem) -> None:
        self._route_file.problems.append(problem)
        if invalid_node:
            invalid_node.is_valid = False
