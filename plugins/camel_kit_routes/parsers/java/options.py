"""Fluent methods that set an option of the current node, such as `parallelProcessing()`."""

from camel_kit_routes.parsers.java.endpoints import get_uri_argument, set_uri
from camel_kit_routes.parsers.java.expressions import ExpressionClause, ExpressionValue, add_expression
from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder
from camel_kit_routes.parsers.java.values import Argument, Call, Site, Value

# The key of a method that has another name, by node and method.
_KEYS = {
    ("aggregate", "completion"): "completionPredicate",
    ("onCompletion", "useOriginalBody"): "useOriginalMessage",
    ("sample", "sampleMessageFrequency"): "messageFrequency",
    ("route", "streamCaching"): "streamCache",
    ("route", "tracing"): "trace",
    ("route", "routeId"): "id",
    ("route", "routeDescription"): "description",
    ("route", "routeGroup"): "group",
    ("route", "routeNote"): "note",
    ("intercept", "when"): "onWhen",
    ("interceptFrom", "when"): "onWhen",
    ("interceptSendToEndpoint", "when"): "onWhen",
    ("batchConfig", "size"): "batchSize",
    ("batchConfig", "timeout"): "batchTimeout",
}
# The key and the value that a method without arguments sets.
_FIXED_VALUES = {
    "noAutoStartup": ("autoStartup", "false"),
    "noStreamCaching": ("streamCache", "false"),
    "noTracing": ("trace", "false"),
    "noMessageHistory": ("messageHistory", "false"),
    "syncDelayed": ("asyncDelayed", "false"),
    "modeAfterConsumer": ("mode", "AfterConsumer"),
    "modeBeforeConsumer": ("mode", "BeforeConsumer"),
    "totalRequestsMode": ("mode", "TotalRequests"),
    "concurrentRequestsMode": ("mode", "ConcurrentRequests"),
}
_URI_KEYS = frozenset({"deadLetterUri", "afterUri"})
_LAMBDA_CLAUSE_KEYS = frozenset({"aggregationStrategy", "onPrepare"})


class LambdaClause(Value):
    """A clause of `node` that the next call completes with a lambda, as in `aggregationStrategy().body(...)`."""

    __slots__ = ("_node", "_result", "_tree")

    def __init__(self, tree: TreeBuilder, node: JavaRouteNode, result: Value) -> None:
        self._tree = tree
        self._node = node
        self._result = result

    def invoke_method(self, call: Call) -> Value:
        self._tree.extend_span(self._node, call.site)
        self._tree.report_unresolved(call.site)
        return self._result


class RecordedBuilder(Value):
    """A builder of the node `name`, such as an error handler. Its calls are applied when it is passed to a route."""

    __slots__ = ("calls", "name", "site")

    def __init__(self, name: str, site: Site) -> None:
        self.name = name
        self.site = site
        self.calls: list[Call] = []

    def invoke_method(self, call: Call) -> Value:
        if call.name != "end":
            self.calls.append(call)
        return self

    def add_to(self, tree: TreeBuilder, parent: JavaRouteNode) -> None:
        node = tree.add_child(self.name, self.site, parent)
        for call in self.calls:
            is_setter = call.name.startswith("set") and call.name[3:4].isupper()
            name = call.name[3].lower() + call.name[4:] if is_setter else call.name
            if not apply_option(tree, node, call._replace(name=name), self):
                tree.report_unresolved(call.site)


def apply_option(tree: TreeBuilder, node: JavaRouteNode, call: Call, result: Value) -> Value | None:
    """Set the option of `node` that `call` names, and return `result` or a clause. Return None if there is none."""
    fields = node.schema.fields
    key, fixed_value = _FIXED_VALUES.get(call.name) or (_KEYS.get((node.name, call.name), call.name), "true")
    if "redeliveryPolicy" in fields and key in tree.grammar["RedeliveryPolicyDefinition"].fields:
        return apply_option(tree, get_or_add_child(tree, node, "redeliveryPolicy", call.site), call, result)
    is_expression = bool(call.arguments) and isinstance(call.arguments[0].value, ExpressionValue)
    names = (f"{key}Expression" if is_expression else key, key, f"{key}Ref", key.removesuffix("Ref"), f"{key}Name")
    key = next((name for name in names if name in fields), "")
    if not key or len(call.arguments) > 1:
        return None
    tree.extend_span(node, call.site)
    if call.arguments:
        set_field(tree, node, key, call.arguments[0])
    elif is_expression_field(tree, node, key):
        return ExpressionClause(tree, tree.add_child(key, call.site, node), result)
    elif key in _LAMBDA_CLAUSE_KEYS:
        node.lines[key] = call.site.line
        return LambdaClause(tree, node, result)
    else:
        tree.set_text(node, key, fixed_value, call.site.line)
    return result


def set_field(tree: TreeBuilder, node: JavaRouteNode, key: str, argument: Argument) -> None:
    """Give `key` of `node`, which may be an attribute, a URI or an expression, the value `argument`."""
    if key == "uri" or key in _URI_KEYS:
        set_uri(tree, node, key, argument)
    elif is_expression_field(tree, node, key):
        add_expression(tree, tree.add_child(key, argument.site, node), argument)
    else:
        tree.set_option(node, key, get_uri_argument(argument))


def is_expression_field(tree: TreeBuilder, node: JavaRouteNode, key: str) -> bool:
    kind, detail = node.schema.fields.get(key, ("", None))
    return kind == "shape" and tree.grammar[detail].role == "holder"


def get_or_add_child(tree: TreeBuilder, node: JavaRouteNode, key: str, site: Site) -> JavaRouteNode:
    child = node.find_child(key)
    return child if isinstance(child, JavaRouteNode) else tree.add_child(key, site, node)


def add_error_handler(tree: TreeBuilder, handler: JavaRouteNode, argument: Argument) -> None:
    """Fill the `errorHandler` node `handler` from `argument`: a builder, or the name of a bean."""
    if isinstance(argument.value, RecordedBuilder):
        argument.value.add_to(tree, handler)
    elif not tree.set_option(child := tree.add_child("refErrorHandler", argument.site, handler), "ref", argument):
        tree.mark_opaque(child, argument.site)


class Section(Value):
    """A part of the DSL that only has options. The methods in `end_methods` return `outer`."""

    __slots__ = ("_end_methods", "_outer", "node", "tree")

    def __init__(self, tree: TreeBuilder, node: JavaRouteNode, outer: Value | None = None, *end_methods: str) -> None:
        self.tree = tree
        self.node = node
        self._outer = outer
        self._end_methods = end_methods

    def invoke_method(self, call: Call) -> Value:
        if self._outer and call.name in self._end_methods:
            return self._outer
        if result := apply_option(self.tree, self.node, call, self):
            return result
        self.tree.report_unresolved(call.site)
        return self
