"""Building route nodes from a YAML tree, and reporting what does not match the grammar."""

from camel_kit_catalog.catalog import get_camel_release
from camel_kit_routes.model import RouteFile, TypedValue
from camel_kit_routes.nodes import AttributeMap, LocatedText, NodeKind
from camel_kit_routes.parsers.yaml.grammar import get_grammar
from camel_kit_routes.parsers.yaml.schema import STEP_SCHEMA, TOP_LEVEL_SCHEMA, FieldType, NodeSchema
from camel_kit_routes.parsers.yaml.source_tree import YamlRouteNode
from camel_kit_routes.placeholders import find_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.values import to_camel_case
from camel_kit_syntax.yaml_tree import MAX_DEPTH, YamlMapping, YamlNode, YamlScalar, YamlSequence, convert_to_data
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.parsers.yaml import schema_errors

_KEBAB_CASE_REMOVED = (4, 13)
PROSE_KEYS = frozenset({"description", "note"})
_REQUIRED_PARENTS = {"when": "choice", "otherwise": "choice", "doCatch": "doTry", "doFinally": "doTry"}
# Camel's `OutputNode` steps. One that has no steps contains all steps that follow it in the same list.
_BLOCK_STEPS = frozenset(
    {"aggregate", "cache", "circuitBreaker", "doCatch", "doFinally", "doTry", "filter", "idempotentConsumer", "kamelet"}
    | {"loadBalance", "loop", "multicast", "pipeline", "policy", "resequence", "saga", "split", "step", "transacted"}
    | {"intercept", "interceptFrom", "interceptSendToEndpoint", "onCompletion", "onException", "a2aSubTask"}
)
KINDS_BY_ROLE = {
    "": NodeKind.ELEMENT,
    "wrapper": NodeKind.ELEMENT,
    "holder": NodeKind.EXPRESSION_HOLDER,
    "language": NodeKind.LANGUAGE,
    "dataformat": NodeKind.DATA_FORMAT,
}


class RouteNodeBuilder:
    """Builds `nodes`, and adds the placeholders, typed values and problems to `route_file`.

    After an error it continues with the most likely correction, so that one pass reports every error.
    """

    def __init__(self, route_file: RouteFile, catalog: Catalog) -> None:
        self.nodes: list[YamlRouteNode] = []  # in source order
        self._route_file = route_file
        self._problems = route_file.problems
        self._catalog = catalog
        self._grammar = get_grammar(catalog)

    def read_document(self, root: YamlNode | None) -> None:
        """Read `root`, the YAML tree of the whole file."""
        schema = self._grammar[TOP_LEVEL_SCHEMA]
        if isinstance(root, YamlSequence):
            for item in root.items:
                self._read_entry(item, schema, None)
        elif root is None:
            self._problems.append(
                Problem("structure", 1, "this route file is empty", "add a `- route:`", certain=False)
            )
        else:
            self._problems.append(schema_errors.describe_invalid_root(root, schema))
            if isinstance(root, YamlMapping):
                for key, value in root.entries.items():
                    if key in schema.fields:
                        self._read_value(key, root.lines[key], value, schema.fields[key], None)

    def _read_entry(self, item: YamlNode, schema: NodeSchema, parent: YamlRouteNode | None) -> None:
        """Read `item` of the file's list or of `steps`: a mapping whose only key is a field of `schema`."""
        if type(item) is not YamlMapping or not item.entries:
            self._problems.append(schema_errors.describe_invalid_entry(item, schema))
            return
        if item.repeated:
            self._report_duplicate_keys(item)
        key = name = next(iter(item.entries))
        line, value = item.lines[key], item.entries[key]
        has_extra_keys = len(item.entries) > 1
        if has_extra_keys:
            self._problems.append(schema_errors.describe_extra_key(item, schema, self._grammar))
            value = _nest_sibling_keys(item) if isinstance(value, YamlScalar) and value.is_null else value
        if name not in schema.fields:
            name = to_camel_case(key)
            if name not in schema.fields or "_" in key or get_camel_release(self._catalog) >= _KEBAB_CASE_REMOVED:
                self._problems.append(schema_errors.describe_unknown_entry(key, line, schema, self._catalog))
            if name not in schema.fields:
                return
        elif name in _REQUIRED_PARENTS and parent and parent.name != _REQUIRED_PARENTS[name]:
            self._problems.append(schema_errors.describe_unknown_entry(name, line, schema, self._catalog))
        index, problem_count = len(self.nodes), len(self._problems)
        self._read_value(name, line, value, schema.fields[name], parent)
        if has_extra_keys:
            del self._problems[problem_count:]  # they are consequences of the wrong indentation
        if len(self.nodes) > index:
            self.nodes[index].is_step = parent is not None
            self.nodes[index].is_valid &= not has_extra_keys

    def _read_steps(self, steps: YamlSequence, parent: YamlRouteNode | None) -> None:
        """Read `steps` into `parent`, nesting the steps after an empty block under that block as Camel does."""
        schema = self._grammar[STEP_SCHEMA]
        for item in steps.items:
            index = len(self.nodes)
            self._read_entry(item, schema, parent)
            step = self.nodes[index] if len(self.nodes) > index else None
            if step and step.name in _BLOCK_STEPS and step.is_valid and not any(node.is_step for node in step.children):
                if sum(1 for _ in step.iter_ancestors()) >= MAX_DEPTH:
                    message = f"blocks without `steps` are nested over {MAX_DEPTH} levels deep"
                    self._problems.append(Problem("limit", step.line, message, "give each block its own `steps:`"))
                    return
                fallback = step.find_child("onFallback")
                parent = fallback if isinstance(fallback, YamlRouteNode) else step

    def _read_value(self, key: str, line: int, value: YamlNode, field: FieldType, parent: YamlRouteNode | None) -> None:
        """Read `value`, which is under `key` of `parent` and must have the type `field`."""
        kind, detail = field
        if kind == "shape":
            schema = self._grammar[detail]
            if schema.role == "list":
                self._read_value(key, line, value, schema.fields[""], parent)
            else:
                self._read_node("an item" if schema.role == "wrapper" else key, line, value, schema, parent)
        elif kind == "list" and type(value) is YamlSequence:
            if detail[1] == STEP_SCHEMA:
                self._read_steps(value, parent)
            else:
                for item in value.items:
                    self._read_value(key, item.line, item, detail, parent)
        elif kind == "map" and type(value) is YamlMapping:
            self._read_free_form(value)
        elif type(value) is YamlScalar and kind != "map" and (kind != "list" or detail[0] == "text"):
            if "{{" in value.text and key not in PROSE_KEYS:
                self._route_file.placeholders += find_placeholders(value.text, value.line)
            if kind != "text":
                allowed_values = detail if kind == "enum" else ()
                self._route_file.typed_values.append(TypedValue(key, kind, allowed_values, value.text, value.line))
        else:
            self._invalidate_node(parent, schema_errors.describe_type_mismatch(key, line, value, field, self._grammar))

    def _read_node(
        self, name: str, line: int, value: YamlNode, schema: NodeSchema, parent: YamlRouteNode | None
    ) -> None:
        """Add the node `name` to `parent`, with the keys of `value`, which must match `schema`."""
        if type(value) is YamlMapping:
            mapping = value
        elif type(value) is YamlScalar and schema.inline:
            mapping = YamlMapping(line)
            mapping.entries[schema.inline], mapping.lines[schema.inline] = value, line
        else:
            problem = schema_errors.describe_type_mismatch(name, line, value, ("shape", schema.name), self._grammar)
            self._invalidate_node(parent, problem)
            return
        node = YamlRouteNode(name, self._route_file.path, line, parent, KINDS_BY_ROLE[schema.role])
        node.mapping, node.schema = mapping, schema
        node.required_keys, node.alternative_keys = schema.required, schema.choices
        self.nodes.append(node)
        if mapping.repeated:
            self._report_duplicate_keys(mapping)
        fields = schema.fields
        if not mapping.entries.keys() <= fields.keys():
            self._read_unknown_keys(node)
        node.lines = node.mapping.lines
        for key, child in node.mapping.entries.items():
            field = fields.get(key)
            if type(child) is YamlScalar:
                node.attributes[key] = child.text
                if field and field[0] == "text" and "{{" not in child.text:
                    continue
            elif not _has_child_nodes(child, field):
                _add_collection(node, key, child)
            if field:
                self._read_value(key, mapping.lines.get(key, child.line), child, field, node)

    def _read_unknown_keys(self, node: YamlRouteNode) -> None:
        """Report the keys of `node` that its schema lacks, and convert those in kebab case to camel case."""
        # An alias may share the mapping with another node, so this one gets a copy.
        original, node.mapping = node.mapping, YamlMapping(node.mapping.line)
        for key, value in original.entries.items():
            line, name = original.lines[key], key
            if key not in node.schema.fields:
                if "-" in key and to_camel_case(key) in node.schema.fields:
                    name = to_camel_case(key)
                    self._report_kebab_case(key, line, node.schema)
                else:
                    self._invalidate_node(node, schema_errors.describe_unknown_key(key, line, node, self._catalog))
                    if key == "steps" and isinstance(value, YamlSequence) and node.name != "rest":
                        self._read_steps(value, node)
            node.mapping.entries[name], node.mapping.lines[name] = value, line

    def _report_kebab_case(self, key: str, line: int, schema: NodeSchema) -> None:
        """Report `key`. Camel still accepts kebab case in an option, but not in a key that selects a type."""
        selects_type = schema.role == "wrapper" or schema.name.startswith(("Expression", "ErrorHandler"))
        if selects_type and get_camel_release(self._catalog) >= _KEBAB_CASE_REMOVED:
            rule, message = "unknown-key", f"Camel no longer reads {key} with dashes"
        else:
            rule, message = "kebab-case", f"{key} is deprecated spelling"
        self._problems.append(Problem(rule, line, message, f"write {to_camel_case(key)}"))

    def _read_free_form(self, value: YamlNode) -> None:
        """Find the placeholders and duplicate keys in `value`, which has no schema."""
        if isinstance(value, YamlScalar):
            if "{{" in value.text:
                self._route_file.placeholders += find_placeholders(value.text, value.line)
        elif isinstance(value, YamlSequence):
            for item in value.items:
                self._read_free_form(item)
        else:
            if value.repeated:
                self._report_duplicate_keys(value)
            for item in value.entries.values():
                self._read_free_form(item)

    def _report_duplicate_keys(self, mapping: YamlMapping) -> None:
        for key, line, discarded in mapping.repeated:
            last = mapping.entries[key]
            differs = isinstance(discarded, YamlScalar) is not isinstance(last, YamlScalar) or (
                discarded is not last and convert_to_data(discarded) != convert_to_data(last)
            )
            message = f"{key} is given twice in one mapping, and only the last counts"
            fix = f"keep one {key}; if this is a further step, start it with `- `"
            self._problems.append(Problem("duplicate-key", line, message, fix, certain=differs))

    def _invalidate_node(self, node: YamlRouteNode | None, problem: Problem) -> None:
        self._problems.append(problem)
        if node:
            node.is_valid = False


def _has_child_nodes(value: YamlNode, field: FieldType | None) -> bool:
    """Return whether the sequence or mapping `value`, of the type `field`, becomes child nodes."""
    if type(value) is YamlSequence:
        return bool(value.items) and all(type(item) is YamlMapping for item in value.items)
    return field is not None and field[0] == "shape"


def _add_collection(target: AttributeMap, key: str, value: YamlNode) -> None:
    """Store the sequence or mapping `value` under `key` of `target`. Of a sequence, only the scalars are stored."""
    if type(value) is YamlSequence:
        target.lists[key] = [LocatedText(item.text, item.line) for item in value.items if type(item) is YamlScalar]
    elif type(value) is YamlMapping:
        nested_map = target.maps[key] = AttributeMap(value.line)
        nested_map.lines = value.lines
        for name, child in value.entries.items():
            if type(child) is YamlScalar:
                nested_map.attributes[name] = child.text
            else:
                _add_collection(nested_map, name, child)


def _nest_sibling_keys(item: YamlMapping) -> YamlMapping:
    """Return the mapping that the first key of `item` would have if the other keys were indented under it."""
    nested = YamlMapping(item.line)
    nested.entries = dict(list(item.entries.items())[1:])
    nested.lines = {key: item.lines[key] for key in nested.entries}
    return nested
