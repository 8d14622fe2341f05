"""The fluent methods of a route and of its steps."""

lazy from collections.abc import Callable, Sequence

from camel_kit_routes.nodes import PATTERNS_BY_LEGACY_STEP, NodeKind
from camel_kit_routes.parsers.java.blocks import Block
from camel_kit_routes.parsers.java.data_formats import DataFormatClause, add_data_format
from camel_kit_routes.parsers.java.endpoints import get_uri_argument, set_uri
from camel_kit_routes.parsers.java.expressions import (
    ExpressionClause,
    ExpressionValue,
    add_expression,
    format_arguments,
    set_bean,
)
from camel_kit_routes.parsers.java.options import (
    LambdaClause,
    Section,
    add_error_handler,
    apply_option,
    get_or_add_child,
    set_field,
)
from camel_kit_routes.parsers.java.signatures import NamedArguments, expand_arrays, match_signature
from camel_kit_routes.parsers.java.step_signatures import LOAD_BALANCERS, STEP_METHODS, STEPS_WITH_FLUENT_OPTIONS
from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder
from camel_kit_routes.parsers.java.values import Argument, Call, Value, get_type_name_of

_ROUTE_OPTIONS = frozenset({"routeId", "routeDescription", "routeGroup", "routeNote", "startupOrder", "nodePrefixId"})
_METADATA_METHODS = frozenset({"routeProperty", "delayer", "noDelayer"})  # the YAML DSL has no key for these
_DATA_TYPE_METHODS = frozenset({"inputType", "inputTypeWithValidate", "outputType", "outputTypeWithValidate"})
_BLOCKS_BY_END_METHOD = {"endDoTry": "doTry", "endDoCatch": "doCatch", "endCircuitBreaker": "circuitBreaker"}
_RESEQUENCER_MODES = {"batch": "batchConfig", "stream": "streamConfig"}


class Definition(Value):
    """A `ProcessorDefinition`: the receiver of the next call in a route's chain."""

    __slots__ = ("_end_rest", "block")

    def __init__(self, block: Block, end_rest: Value | None = None) -> None:
        self.block = block
        self._end_rest = end_rest  # the result of `endRest()`, in a route that is embedded in the REST DSL

    def invoke_method(self, call: Call) -> Value:
        self.block.tree.extend_span(self.block.root.node, call.site)
        if call.name == "toF" and call.arguments:
            call = call._replace(name="to", arguments=[format_arguments(call.arguments)])
        handler = _NODE_HANDLERS.get(self.block.node.name)
        result = (handler(self, call) if handler else None) or self._invoke_structural(call) or self._invoke_step(call)
        return result or self._invoke_option(call) or self.record_escape(call)

    def merge_with(self, other: Value) -> Value:
        if isinstance(other, Definition) and other.block.root is self.block.root:
            return self
        return Alternatives([self]).merge_with(other)

    def record_escape(self, call: Call) -> Value:
        """Add an opaque step for `call`, which may add any steps."""
        step = self.block.add_step("process", call).node
        step.span = step.call_span = None  # the call may be outside the chain, or may not be a step
        self.block.tree.mark_opaque(step, call.site)
        self.block.root.is_certain = False
        return self

    def move_to(self, block: Block) -> Definition:
        return self if block is self.block else Definition(block, self._end_rest)

    def _invoke_structural(self, call: Call) -> Value | None:
        """Handle `call` if it closes a block, or opens one that is not a plain step."""
        block, name = self.block, call.name
        if name == "endRest":
            return self._end_rest
        if name.startswith("end"):
            block.tree.extend_span(block.node, call.site)
        if name == "end":
            return self.move_to(block.end_block())
        if name == "endChoice":
            return self.move_to(block.end_choice(call))
        if name in _BLOCKS_BY_END_METHOD:
            return self.move_to(block.end_named(_BLOCKS_BY_END_METHOD[name], call))
        if name == "onCompletion":
            return self.move_to(block.open_block(name, call))
        return self if name == "endParent" else None

    def _invoke_option(self, call: Call) -> Value | None:
        block, tree = self.block, self.block.tree
        if call.name in _ROUTE_OPTIONS:
            route = _get_route_node(block.root.node)
            if route.name == "route":
                apply_option(tree, route, call, self)
            return self
        if call.name in {"id", "description", "note", "disabled"}:
            node = _get_route_node(block.find_latest(call.name))
            return self if node.name == "routeTemplate" else apply_option(tree, node, call, self) or self
        return apply_option(tree, _get_route_node(block.node), call, self)

    def _invoke_step(self, call: Call) -> Value | None:
        is_legacy_target = call.name in PATTERNS_BY_LEGACY_STEP and bool(call.arguments)
        if not (method := STEP_METHODS.get("to" if is_legacy_target else call.name)):
            return None
        tree, name = self.block.tree, "to" if is_legacy_target else method.step_name or call.name
        has_fluent_options = name in STEPS_WITH_FLUENT_OPTIONS and not call.arguments
        arguments = [] if has_fluent_options else match_signature(method.signatures, call.arguments)
        if name == "to" and arguments:
            self._add_targets(call, arguments)
            return self
        step = self.block.add_step(name, call)
        result = self.move_to(step) if method.returns_step or has_fluent_options else self
        for key, text in method.attributes.items():
            tree.set_text(step.node, key, text, call.site.line)
        if arguments is None:
            tree.mark_opaque(step.node, call.site)
            return result
        if name == "pipeline":
            Definition(step)._add_targets(call, [("uri", argument) for _, argument in arguments])
        else:
            _fill_step(tree, step.node, arguments, call)
        return _open_clause(tree, step.node, call, result)

    def _add_targets(self, call: Call, arguments: NamedArguments) -> None:
        """Add a `to` step for each URI among `arguments`, with the other arguments as its options."""
        options = [(key, argument) for key, argument in arguments if key != "uri"]
        for key, uri in arguments:
            if key == "uri":
                node = self.block.add_step("to", call).node
                _fill_step(self.block.tree, node, [(key, uri), *options], call)
                if call.name in PATTERNS_BY_LEGACY_STEP:
                    self.block.tree.set_text(node, "pattern", PATTERNS_BY_LEGACY_STEP[call.name], call.site.line)


class Alternatives(Value):
    """A variable that refers to one of several routes, depending on a condition. A call applies to each."""

    __slots__ = ("_values",)

    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values

    def invoke_method(self, call: Call) -> Value:
        return Alternatives([value.invoke_method(call) for value in self._values])

    def merge_with(self, other: Value) -> Value:
        if other is self or not isinstance(other, Alternatives | Definition):
            return self
        values = (*self._values, *(other._values if isinstance(other, Alternatives) else (other,)))
        routes = {value.block.root: value for value in values if isinstance(value, Definition)}
        return Alternatives([*routes.values()])

    def record_escape(self, call: Call) -> Value:
        return Alternatives([value.record_escape(call) for value in self._values])


def start_route(tree: TreeBuilder, head: JavaRouteNode, call: Call, end_rest: Value | None = None) -> Definition:
    """Add the `from` of `call` to `head`, which is a route or a route template."""
    source = tree.add_child("from", call.site, head)
    arguments = [format_arguments(call.arguments)] if call.name == "fromF" else call.arguments
    set_uri(tree, source, "uri", arguments[0])
    if len(arguments) > 1:
        tree.set_option(source, "variableReceive", arguments[1])
    if call.branch:  # the key without a value: the route exists only if a condition in the code holds
        head.lines["precondition"] = call.branch.line
    return Definition(Block(tree, source, None, call.branch), end_rest)


def _get_route_node(node: JavaRouteNode) -> JavaRouteNode:
    """Return the route of `node` if it is a `from`, else `node`. Camel has one definition for both."""
    return node.parent if node.name == "from" and isinstance(node.parent, JavaRouteNode) else node


def _fill_step(tree: TreeBuilder, step: JavaRouteNode, arguments: NamedArguments, call: Call) -> None:
    if step.name in {"setHeaders", "setVariables"}:
        _add_named_values(tree, step, arguments, call)
        return
    if arguments and arguments[0][0] == "language":
        options = [("language", arguments[0][1]), ("expression", arguments[1][1])]
        arguments = [("expression", Argument(ExpressionValue("language", options), call.site))]
    for key, argument in arguments:
        if key == "expression" or (key == "resource" and isinstance(argument.value, ExpressionValue)):
            add_expression(tree, step, argument)
        elif key == "resource":
            add_expression(tree, step, get_uri_argument(argument))
        elif key == "bean":
            set_bean(tree, step, argument)
        elif key == "dataFormat":
            add_data_format(tree, step, argument)
        elif key == "exception" and step.name == "throwException":
            _set_exception(tree, step, argument)
        else:
            set_field(tree, step, key, argument)
    if step.name == "process" and "ref" not in step.attributes:
        step.kind = NodeKind.OPAQUE


def _set_exception(tree: TreeBuilder, step: JavaRouteNode, argument: Argument) -> None:
    if "." in (name := get_type_name_of(argument.value)):
        tree.set_text(step, "exceptionType", name, argument.site.line)
    else:
        tree.mark_opaque(step, argument.site)


def _add_named_values(tree: TreeBuilder, step: JavaRouteNode, arguments: NamedArguments, call: Call) -> None:
    """Add the pairs of names and values in `arguments` to the step `setHeaders` or `setVariables`."""
    if len(arguments) % 2:
        tree.mark_opaque(step, call.site)
        return
    for (key, name), (_, value) in zip(arguments[::2], arguments[1::2], strict=True):
        item = tree.add_child(key, name.site, step)
        tree.set_option(item, "name", name)
        add_expression(tree, item, value)


def _open_clause(tree: TreeBuilder, step: JavaRouteNode, call: Call, result: Value) -> Value:
    """Return the clause that completes `step` if `call` left a part of it open, else `result`."""
    if call.name.endswith("With"):
        step.lines["aggregationStrategy"] = call.site.line
        return LambdaClause(tree, step, result)
    if step.name == "process" and not call.arguments:
        return LambdaClause(tree, step, result)
    if step.children:
        return result
    if step.name in {"marshal", "unmarshal"}:
        return DataFormatClause(tree, step, result)
    if step.name == "aggregate":
        return ExpressionClause(tree, tree.add_child("correlationExpression", call.site, step), result)
    return ExpressionClause(tree, step, result) if step.kind is NodeKind.EXPRESSION_HOLDER else result


def _invoke_on_route(definition: Definition, call: Call) -> Value | None:
    tree, route = definition.block.tree, _get_route_node(definition.block.node)
    if call.name == "errorHandler" and call.arguments:
        add_error_handler(tree, tree.add_child("errorHandler", call.site, route), call.arguments[0])
    elif call.name in _DATA_TYPE_METHODS and call.arguments:
        node = tree.add_child(call.name.removesuffix("WithValidate"), call.site, route)
        tree.set_option(node, "urn", call.arguments[0])
    elif call.name == "routePolicy":
        for argument in call.arguments:
            tree.set_option(route, "routePolicyRef", argument)
    elif call.name not in _METADATA_METHODS:
        is_route_option = call.name in tree.grammar["RouteDefinition"].fields
        return definition if route.name == "routeTemplate" and is_route_option and call.name != "id" else None
    return definition


def _invoke_on_choice(definition: Definition, call: Call) -> Value | None:
    if call.name not in {"when", "otherwise"}:
        return None
    tree, clause = definition.block.tree, definition.block.add_clause(call.name, call)
    if call.name == "when" and not call.arguments:
        return ExpressionClause(tree, clause, definition)
    if call.arguments:
        add_expression(tree, clause, call.arguments[0])
    return definition


def _invoke_on_try(definition: Definition, call: Call) -> Value | None:
    block = definition.block
    if call.name in {"doCatch", "doFinally"}:
        node = block.open_block(call.name, call).node
        node.is_step = False
        block.node.lines.setdefault(call.name, call.site.line)
        for argument in expand_arrays(call.arguments):
            block.tree.set_option(node, "exception", argument)
        return definition
    if call.name != "onWhen":
        return None
    for child in block.node.children:  # Camel sets the condition on every doCatch so far
        if child.name == "doCatch" and isinstance(child, JavaRouteNode):
            if previous := child.find_child("onWhen"):
                child.children.remove(previous)
            apply_option(block.tree, child, call, definition)
    return definition


def _invoke_on_circuit_breaker(definition: Definition, call: Call) -> Value | None:
    block = definition.block
    if call.name in {"onFallback", "onFallbackViaNetwork"}:
        block.add_clause("onFallback", call)
        return definition
    if call.name.endswith("Configuration") and not call.arguments:
        return Section(block.tree, get_or_add_child(block.tree, block.node, call.name, call.site), definition, "end")
    return None


def _invoke_on_load_balancer(definition: Definition, call: Call) -> Value | None:
    if call.name not in LOAD_BALANCERS:
        return None
    tree, step = definition.block.tree, definition.block.node
    name = f"{call.name}LoadBalancer"
    node = tree.add_child(name if name in step.schema.fields else call.name, call.site, step)
    arguments = match_signature(LOAD_BALANCERS[call.name], call.arguments)
    if arguments is None:
        tree.mark_opaque(node, call.site)
    _fill_step(tree, node, arguments or [], call)
    return definition


def _invoke_on_resequencer(definition: Definition, call: Call) -> Value | None:
    tree, step = definition.block.tree, definition.block.node
    if call.name in _RESEQUENCER_MODES:
        node = get_or_add_child(tree, step, _RESEQUENCER_MODES[call.name], call.site)
        if call.arguments:
            tree.mark_opaque(node, call.arguments[0].site)
        return definition
    if call.name in {
        "timeout",
        "size",
        "capacity",
        "deliveryAttemptInterval",
        "rejectOld",
        "allowDuplicates",
        "reverse",
        "ignoreInvalidExchanges",
        "comparator",
    }:
        key = "streamConfig" if step.has_key("streamConfig") else "batchConfig"
        return apply_option(tree, get_or_add_child(tree, step, key, call.site), call, definition)
    return None


def _invoke_on_saga(definition: Definition, call: Call) -> Value | None:
    tree, step = definition.block.tree, definition.block.node
    if len(call.arguments) != 2 or call.name not in {"option", "timeout"}:
        return None
    if call.name == "timeout":
        step.lines["timeout"] = call.site.line
        tree.report_unresolved(call.site)
    else:
        option = tree.add_child("option", call.site, step)
        tree.set_option(option, "key", call.arguments[0])
        add_expression(tree, option, call.arguments[1])
    return definition


def _invoke_on_exception_clause(definition: Definition, call: Call) -> Value | None:
    if call.name != "onException":
        return None
    for argument in call.arguments:
        definition.block.tree.set_option(definition.block.node, "exception", argument)
    return definition


_NODE_HANDLERS: dict[str, Callable[[Definition, Call], Value | None]] = {
    "from": _invoke_on_route,
    "choice": _invoke_on_choice,
    "doTry": _invoke_on_try,
    "circuitBreaker": _invoke_on_circuit_breaker,
    "loadBalance": _invoke_on_load_balancer,
    "resequence": _invoke_on_resequencer,
    "saga": _invoke_on_saga,
    "onException": _invoke_on_exception_clause,
}
