"""Evaluating Java expressions and the project's own methods, with an unknown value for whatever needs a JVM."""

import re
from functools import reduce
from typing import Protocol
lazy from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from camel_kit_routes.parsers.java import strings
from camel_kit_routes.parsers.java.injection import INJECTION_ANNOTATIONS, build_injected_value
from camel_kit_routes.parsers.java.library_constants import find_library_constant
from camel_kit_routes.parsers.java.limits import (
    CHARACTERS_PER_OPERATION,
    MAX_CHAIN_LENGTH,
    MAX_NESTING_DEPTH,
    MAX_OPERATIONS,
    LimitError,
)
from camel_kit_routes.parsers.java.parameters import (
    get_lambda_parameters,
    get_parameters,
    list_generated_parameters,
    pack_variable_arguments,
    select_overload,
)
from camel_kit_routes.parsers.java.source import (
    JavaField,
    JavaSource,
    JavaType,
    get_annotation_name,
    get_annotations,
    get_children,
    get_field_text,
    get_line,
    get_modifiers,
    get_text,
    get_type_name,
)
from camel_kit_routes.parsers.java.statements import StatementExecutor
from camel_kit_routes.parsers.java.type_resolver import TypeReference, TypeResolver
from camel_kit_routes.parsers.java.values import (
    UNKNOWN,
    Argument,
    ArrayValue,
    Call,
    Constant,
    Instance,
    Scope,
    Site,
    Unknown,
    Value,
    get_constant_text,
)
lazy from camel_kit_catalog.catalog import Catalog

_DEFINING_METHODS = (
    rb"(?:from[FV]?|rest|restConfiguration|routeTemplate|templatedRoute|routeConfiguration|onException|errorHandler)"
    rb"\s{0,20}+\("
)
DEFINING_CALL = re.compile(rb"\b" + _DEFINING_METHODS)
_BUILDER_METHODS = ("configuration", "configure")
_ITERATING_METHODS = frozenset({"forEach", "ifPresent"})
_MUTABLE_MARKERS = frozenset({"@Setter", "@Data", "@ConfigurationProperties", "@Inject", "@Autowired", "@BeanInject"})


class Dsl(Protocol):
    """Camel's side of the evaluation."""

    def create_builder(self, *, has_endpoint_dsl: bool) -> Value:
        """Return the value that receives the calls of a `RouteBuilder`."""

    def invoke_static(self, owner: str, call: Call) -> Value | None:
        """Return the result of the static method `call` of the library type `owner`, or None if it is unknown."""

    def invoke_inherited(self, call: Call) -> Value:
        """Return the result of `call` on a route builder, for a method whose source is unavailable."""

    def invoke_library_method(self, owner: str, call: Call) -> Value | None:
        """Like `invoke_static`, for an unknown object. Its type `owner` is "" if that is unknown too."""


class TypeValue(Value):
    """A type or a package in the position of an expression."""

    __slots__ = ("reference",)

    def __init__(self, reference: TypeReference) -> None:
        self.reference = reference


class Interpreter(StatementExecutor):
    """Evaluates the members of `source`, and passes the calls of Camel's API to `dsl`."""

    def __init__(self, source: JavaSource, catalog: Catalog, dsl: Dsl) -> None:
        super().__init__()
        self.resolver = TypeResolver(source)
        self.executed_members: set[Node] = set()
        self.line = 1  # of the latest call in `source`
        self._source = source
        self._catalog = catalog
        self._dsl = dsl
        self._depth = self._operation_count = 0
        self._active_members: set[Node] = set()
        self._static_fields: dict[tuple[JavaType, str], Value] = {}
        self._assigned_names: dict[JavaSource, set[bytes]] = {}
        self._builders: dict[Instance, Value | None] = {}
        self._evaluators: dict[str, Callable[[Node, Scope], Value]] = {
            "method_invocation": self._evaluate_chain,
            "string_literal": lambda node, _: strings.parse_string_literal(get_text(node)),
            "character_literal": lambda node, _: Constant("char", strings.unescape_text(get_text(node)[1:-1])),
            "true": lambda node, _: strings.create_boolean(True),
            "false": lambda node, _: strings.create_boolean(False),
            "this": lambda _, scope: scope.instance or UNKNOWN,
            "identifier": self._evaluate_identifier,
            "field_access": self._evaluate_field_access,
            "class_literal": self._evaluate_class_literal,
            "binary_expression": self._evaluate_binary,
            "unary_expression": self._evaluate_unary,
            "ternary_expression": self._evaluate_ternary,
            "assignment_expression": self._evaluate_assignment,
            "update_expression": self._evaluate_update,
            "parenthesized_expression": lambda node, scope: self.evaluate_node(
                next(iter(get_children(node)), None), scope
            ),
            "cast_expression": lambda node, scope: self.evaluate_node(node.child_by_field_name("value"), scope),
            "array_creation_expression": lambda node, scope: self.evaluate_node(
                node.child_by_field_name("value"), scope
            ),
            "array_initializer": lambda node, scope: ArrayValue(
                [self.evaluate_node(n, scope) for n in get_children(node)]
            ),
            "object_creation_expression": self._evaluate_creation,
            "lambda_expression": self._evaluate_lambda,
        }

    def run_builder(self, instance: Instance, arguments: Sequence[Value] | None = None) -> None:
        """Construct the route builder `instance` from `arguments`, which are unknown if None, and configure it."""
        if instance.java_type.source is self._source:
            self.line = get_line(instance.java_type.node)
        self._run_constructor(instance, instance.java_type, arguments)
        for name in _BUILDER_METHODS:
            if found := self._find_method(self.resolver.get_hierarchy(instance.java_type).types, name, ()):
                self._invoke_member(*found, instance, ())

    def run_member(self, java_type: JavaType, member: Node) -> None:
        """Evaluate `member` of `java_type` with unknown arguments."""
        self.line = get_line(member)
        instance = Instance(java_type)
        self._run_constructor(instance, java_type, None)
        if member.type in {"field_declaration", "constant_declaration"}:
            for declarator in member.children_by_field_name("declarator"):
                self._read_field(java_type, instance, get_field_text(declarator, "name"))
        else:
            self._invoke_member(java_type, member, instance, None)

    def evaluate_node(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return UNKNOWN
        evaluator = self._evaluators.get(node.type)
        if evaluator is None:
            is_number = node.type.endswith(("integer_literal", "floating_point_literal"))
            return strings.parse_number_literal(get_text(node), node.type) if is_number else UNKNOWN
        self.enter_level()
        value = evaluator(node, scope)
        self.leave_level()
        self.count_operations(value.text_length // CHARACTERS_PER_OPERATION)
        return value

    def enter_level(self) -> None:
        self.count_operations(1)
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            message = (
                f"statements, expressions, helper calls and constants are nested over {MAX_NESTING_DEPTH} levels deep"
            )
            raise LimitError(message, "reduce the nesting")

    def leave_level(self) -> None:
        self._depth -= 1

    def count_operations(self, operation_count: int) -> None:
        self._operation_count += operation_count
        if self._operation_count > MAX_OPERATIONS:
            raise LimitError(f"evaluating this file takes more than {MAX_OPERATIONS:,} operations", "split it")

    def create_site(self, node: Node, scope: Scope) -> Site:
        return self._create_range_site(node.start_byte, node.end_byte, get_line(node), scope)

    def declare_variable(self, type_node: Node | None, value: Value, scope: Scope) -> Value:
        if not isinstance(value, Unknown) or (value.type_name and value.type_name != "java.lang.Object"):
            return value
        name = get_type_name(type_node)
        if name.endswith(("RouteBuilder", "RouteConfigurationBuilder")) and "Lambda" not in name:
            return self._dsl.create_builder(has_endpoint_dsl="Endpoint" in name)
        if not name or name == "var":
            return value
        return Unknown(self.resolver.resolve_type(name, scope.java_type).name, prefix=value.prefix)

    def _create_range_site(self, start: int, end: int, line: int, scope: Scope) -> Site:
        source = scope.java_type.source
        return Site(source, start, end, line, line if source is self._source else self.line)

    # Operators

    def _evaluate_binary(self, node: Node, scope: Scope) -> Value:
        operations: list[Node] = []
        left: Node | None = node
        while left and left.type == "binary_expression":
            operations.append(left)
            left = left.child_by_field_name("left")
        value = self.evaluate_node(left, scope)
        for operation in reversed(operations):
            right = self.evaluate_node(operation.child_by_field_name("right"), scope)
            value = strings.apply_operator(get_field_text(operation, "operator"), value, right)
        return value

    def _evaluate_unary(self, node: Node, scope: Scope) -> Value:
        symbol, value = get_field_text(node, "operator"), self.evaluate_node(node.child_by_field_name("operand"), scope)
        if symbol == "!" and (operand := strings.get_boolean(value)) is not None:
            return strings.create_boolean(not operand)
        return strings.apply_operator("-", Constant("number", "0"), value) if symbol == "-" else UNKNOWN

    def _evaluate_ternary(self, node: Node, scope: Scope) -> Value:
        condition = node.child_by_field_name("condition") or node
        operands = (node.child_by_field_name("consequence"), node.child_by_field_name("alternative"))
        if (
            is_true := strings.get_boolean(self.evaluate_node(node.child_by_field_name("condition"), scope))
        ) is not None:
            return self.evaluate_node(operands[not is_true], scope)
        outer_branch, self.branch = self.branch, self.create_site(condition, scope)
        value = self.evaluate_node(operands[0], scope).merge_with(self.evaluate_node(operands[1], scope))
        self.branch = outer_branch
        return value

    def _evaluate_assignment(self, node: Node, scope: Scope) -> Value:
        target, symbol = node.child_by_field_name("left"), get_field_text(node, "operator")
        value = self.evaluate_node(node.child_by_field_name("right"), scope)
        if symbol != "=":
            value = strings.apply_operator(symbol[:-1], self.evaluate_node(target, scope), value)
        self._assign_variable(target, value, scope)
        return value

    def _evaluate_update(self, node: Node, scope: Scope) -> Value:
        self._assign_variable(next(iter(get_children(node)), None), UNKNOWN, scope)
        return UNKNOWN

    def _assign_variable(self, target: Node | None, value: Value, scope: Scope) -> None:
        if target and target.type == "array_access":
            target, value = target.child_by_field_name("array"), UNKNOWN
        name = get_text(target)
        if name in scope.variables:
            scope.variables[name] = value
        elif scope.instance and (name := name.removeprefix("this.")).isidentifier():
            fields = scope.instance.fields
            fields[name] = fields.get(name, UNKNOWN).merge_with(value) if self.branch else value

    # Names

    def _evaluate_class_literal(self, node: Node, scope: Scope) -> Value:
        name = get_type_name(next(iter(get_children(node)), None))
        element_name, bracket, rest = name.partition("[")
        return Constant("class", self.resolver.resolve_type(element_name, scope.java_type).name + bracket + rest)

    def _evaluate_identifier(self, node: Node, scope: Scope) -> Value:
        name = get_text(node)
        for visible_scope in _iter_visible_scopes(scope):
            if name in visible_scope.variables:
                return visible_scope.variables[name]
            if value := self._read_field(visible_scope.java_type, visible_scope.instance, name):
                return value
        source = scope.java_type.source
        if name in source.static_imports:
            return self._read_static_field(self.resolver.find_qualified_type(source.static_imports[name][0]), name)
        owners = [self.resolver.find_qualified_type(owner) for owner in source.static_wildcard_imports]
        for owner in owners:
            if owner.declaration and (value := self._read_field(owner.declaration, None, name)):
                return value
        reference = self.resolver.resolve_type(name, scope.java_type)
        libraries = [
            owner for owner in owners if not owner.declaration and not owner.name.endswith(("Builder", "Builders"))
        ]
        if name.isupper() and reference == TypeReference(name):
            return self._read_static_field(libraries[0], name) if len(libraries) == 1 else UNKNOWN
        return TypeValue(reference)

    def _evaluate_field_access(self, node: Node, scope: Scope) -> Value:
        target, name = self.evaluate_node(node.child_by_field_name("object"), scope), get_field_text(node, "field")
        if isinstance(target, Instance):
            return self._read_field(target.java_type, target, name) or UNKNOWN
        if not isinstance(target, TypeValue):
            return UNKNOWN
        reference = target.reference
        if name == "this":
            scopes = (item for item in _iter_visible_scopes(scope) if item.java_type is reference.declaration)
            return next((item.instance for item in scopes if item.instance), UNKNOWN)
        if not reference.declaration and reference.simple_name[:1].islower():  # a package
            qualified_name = f"{reference.name}.{name}"
            is_type = name[:1].isupper()
            return TypeValue(
                self.resolver.find_qualified_type(qualified_name) if is_type else TypeReference(qualified_name)
            )
        return self._read_static_field(reference, name)

    def _read_static_field(self, owner: TypeReference, name: str) -> Value:
        if not owner.declaration:
            return find_library_constant(owner.name, name, self._catalog)
        if nested_type := owner.declaration.nested_types.get(name):
            return TypeValue(TypeReference(nested_type.binary_name, nested_type))
        return self._read_field(owner.declaration, None, name) or UNKNOWN

    def _read_field(self, java_type: JavaType, instance: Instance | None, name: str) -> Value | None:
        """Return the value of the field `name` of `java_type` in `instance`, or None if there is no such field."""
        if instance and name in instance.fields:
            return instance.fields[name]
        for owner in self.resolver.get_hierarchy(java_type).types:
            field = owner.fields.get(name)
            if name in owner.enum_constants or (field and "static" in field.modifiers):
                if (owner, name) not in self._static_fields:
                    self._static_fields[owner, name] = UNKNOWN  # ends a cyclic definition
                    value = (
                        self._initialize_field(owner, None, name) if field else self._create_enum_constant(owner, name)
                    )
                    self._static_fields[owner, name] = value
                return self._static_fields[owner, name]
            if field and instance:
                instance.fields[name] = UNKNOWN
                instance.fields[name] = self._initialize_field(owner, instance, name)
                return instance.fields[name]
            if field:
                return UNKNOWN
        return None

    def _initialize_field(self, owner: JavaType, instance: Instance | None, name: str) -> Value:
        field, scope = owner.fields[name], Scope(owner, instance)
        self.executed_members.add(field.declaration)
        outer_branch, self.branch = self.branch, None
        value = self._read_injected_value(field.declaration, scope)
        if value and self._is_assigned(owner, name):
            value = UNKNOWN
        elif value is None and self._is_effectively_final(owner, name, field):
            value = self.evaluate_node(field.initializer, scope)
        elif value is None and field.initializer and DEFINING_CALL.search(field.initializer.text or b""):
            self.evaluate_node(field.initializer, scope)
        self.branch = outer_branch
        return self.declare_variable(field.declaration.child_by_field_name("type"), value or UNKNOWN, scope)

    def _is_effectively_final(self, owner: JavaType, name: str, field: JavaField) -> bool:
        if "final" in field.modifiers:
            return True
        is_configurable = any(modifier[0] == "@" for modifier in field.modifiers) or owner.modifiers & _MUTABLE_MARKERS
        return not is_configurable and "private" in field.modifiers and not self._is_assigned(owner, name)

    def _is_assigned(self, owner: JavaType, name: str) -> bool:
        if owner.source not in self._assigned_names:
            self._assigned_names[owner.source] = _find_assigned_names(owner.source.data)
        return name.encode() in self._assigned_names[owner.source]

    def _read_injected_value(self, declaration: Node, scope: Scope) -> Value | None:
        for annotation in get_annotations(declaration):
            if (name := get_annotation_name(annotation)) in INJECTION_ANNOTATIONS:
                elements = {}
                for item in get_children(annotation.child_by_field_name("arguments")):
                    is_pair = item.type == "element_value_pair"
                    text = get_constant_text(
                        self.evaluate_node(item.child_by_field_name("value") if is_pair else item, scope)
                    )
                    if text is None:
                        return UNKNOWN
                    elements[get_field_text(item, "key") if is_pair else "value"] = text
                type_name = get_type_name(declaration.child_by_field_name("type"))
                return build_injected_value(name, elements, type_name) or UNKNOWN
        return None

    # Objects

    def _create_enum_constant(self, owner: JavaType, name: str) -> Value:
        declaration = owner.enum_constants[name]
        if declaration.child_by_field_name("body"):
            return UNKNOWN
        instance, scope = Instance(owner, enum_name=name), Scope(owner, None)
        values = [
            self.evaluate_node(node, scope) for node in get_children(declaration.child_by_field_name("arguments"))
        ]
        self._run_constructor(instance, owner, values)
        return instance

    def _evaluate_creation(self, node: Node, scope: Scope) -> Value:
        reference = self.resolver.resolve_type(get_type_name(node.child_by_field_name("type")), scope.java_type)
        call = self._build_call("new", node, scope)
        values = [argument.value for argument in call.arguments]
        if reference.name in {"java.lang.StringBuilder", "java.lang.StringBuffer"}:
            has_content = bool(values) and strings.get_integer(values[0]) is None
            return strings.StringBuilder(strings.concatenate_values(values if has_content else ()), self.branch)
        if body := next((child for child in node.named_children if child.type == "class_body"), None):
            instance = Instance(JavaType(scope.java_type.source, node, body, scope.java_type), scope)
            if self.resolver.get_hierarchy(instance.java_type).is_route_builder and node not in self._active_members:
                self._active_members.add(node)
                self.run_builder(instance, values)
                self._active_members.remove(node)
            return instance
        java_type = reference.declaration
        if java_type is None:
            return self._dsl.invoke_static(reference.name, call) or Unknown(reference.name)
        instance = Instance(java_type, scope if java_type.outer and "static" not in java_type.modifiers else None)
        if not self.resolver.get_hierarchy(java_type).is_route_builder:  # its own file has a named builder's routes
            self._run_constructor(instance, java_type, values)
        return instance

    def _run_constructor(self, instance: Instance, java_type: JavaType, values: Sequence[Value] | None) -> None:
        """Run the constructor of `java_type` for `values`. If they are None, run its only constructor."""
        constructors = java_type.constructors
        constructor = select_overload(constructors, values) if values is not None else None
        if values is None and len(constructors) == 1:
            constructor = constructors[0]
        if constructor:
            statements = get_children(constructor.child_by_field_name("body"))
            if not statements or statements[0].type != "explicit_constructor_invocation":
                self._construct_superclass(instance, java_type, ())
            self._invoke_member(java_type, constructor, instance, values)
        elif not constructors:
            self._construct_superclass(instance, java_type, () if java_type.name else values)
            names = list_generated_parameters(java_type)
            if values is not None and len(names) == len(values):
                instance.fields.update(zip(names, values, strict=True))

    def _construct_superclass(self, instance: Instance, java_type: JavaType, values: Sequence[Value] | None) -> None:
        types = self.resolver.get_hierarchy(java_type).types
        if len(types) > 1 and java_type not in self.resolver.get_hierarchy(types[1]).types:
            self.enter_level()
            self._run_constructor(instance, types[1], values)
            self.leave_level()

    def invoke_constructor(self, statement: Node, scope: Scope) -> None:
        values = [argument.value for argument in self._build_call("new", statement, scope).arguments]
        if scope.instance and get_field_text(statement, "constructor") == "super":
            self._construct_superclass(scope.instance, scope.java_type, values)
        elif scope.instance and (constructor := select_overload(scope.java_type.constructors, values)):
            self._invoke_member(scope.java_type, constructor, scope.instance, values)

    def _evaluate_lambda(self, node: Node, scope: Scope) -> Value:
        """Run the lambda `node` if it defines routes, as a `LambdaRouteBuilder` does. Its value is unknown."""
        body = node.text or b""
        if DEFINING_CALL.search(body) and b"org.apache.camel" in scope.java_type.source.data:
            names = get_lambda_parameters(node)
            pattern = (
                rb"\b%s\s*\.\s*%s" % (re.escape(names[0].encode()), _DEFINING_METHODS) if len(names) == 1 else None
            )
            if pattern and re.search(pattern, body):
                builder = self._dsl.create_builder(has_endpoint_dsl=b"EndpointRoute" in scope.java_type.source.data)
                self._run_lambda(node, scope, builder, self.branch)
            else:
                self._run_lambda(node, scope, UNKNOWN, self.create_site(node, scope))
        return UNKNOWN

    def _run_lambda(self, node: Node, scope: Scope, argument: Value, branch: Site | None) -> None:
        inner_scope = Scope(scope.java_type, scope.instance)
        inner_scope.variables = scope.variables | dict.fromkeys(get_lambda_parameters(node), argument)
        self.count_operations(len(scope.variables))
        outer_branch, self.branch = self.branch, branch
        self.execute_node(node.child_by_field_name("body"), inner_scope)
        self.branch = outer_branch

    # Calls

    def _evaluate_chain(self, node: Node, scope: Scope) -> Value:
        invocations: list[Node] = []
        target: Node | None = node
        while target and target.type == "method_invocation":
            invocations.append(target)
            target = target.child_by_field_name("object")
        if len(invocations) > MAX_CHAIN_LENGTH:
            message = f"a chain has more than {MAX_CHAIN_LENGTH:,} calls"
            raise LimitError(message, "split the route", self.create_site(node, scope).line)
        self.count_operations(len(invocations))
        if target is None or target.type == "super":
            first = invocations.pop()
            call = self._build_call(get_field_text(first, "name"), first, scope)
            value = self._invoke_unqualified(call, scope) if target is None else self._invoke_super(call, scope)
        else:
            value = self.evaluate_node(target, scope)
        for invocation in reversed(invocations):
            name = get_field_text(invocation, "name")
            if name in _ITERATING_METHODS and self._iterate_collection(value, invocation, scope):
                value = UNKNOWN
            else:
                value = self._invoke_on_receiver(value, self._build_call(name, invocation, scope))
        return value

    def _iterate_collection(self, collection: Value, invocation: Node, scope: Scope) -> bool:
        """Run the lambda that `invocation` passes to `collection`. Return False if its argument is no lambda."""
        arguments = get_children(invocation.child_by_field_name("arguments"))
        if len(arguments) != 1 or arguments[0].type != "lambda_expression":
            return False
        if isinstance(collection, ArrayValue):
            for item in collection.items:
                self._run_lambda(arguments[0], scope, item, self.branch)
        else:
            self._run_lambda(arguments[0], scope, UNKNOWN, self.create_site(invocation, scope))
        return True

    def _build_call(self, name: str, node: Node, scope: Scope) -> Call:
        argument_list = node.child_by_field_name("arguments") or node
        children = get_children(argument_list) if argument_list is not node else []
        arguments = [Argument(self.evaluate_node(child, scope), self.create_site(child, scope)) for child in children]
        start = next((child.start_byte for child in node.children if child.type == "."), node.start_byte)
        # The compiler attributes a call to the line of its opening parenthesis.
        site = self._create_range_site(start, node.end_byte, get_line(argument_list), scope)
        self.line = site.line
        return Call(name, arguments, site, self.branch)

    def _invoke_unqualified(self, call: Call, scope: Scope) -> Value:
        for visible_scope in _iter_visible_scopes(scope):
            instance = visible_scope.instance
            types = self.resolver.get_hierarchy(instance.java_type if instance else visible_scope.java_type).types
            if value := self._invoke_declared(types, instance, call) or self._invoke_builder(instance, call):
                return value
        source = scope.java_type.source
        for owner in (*source.static_imports.get(call.name, ()), *source.static_wildcard_imports):
            if value := self._invoke_static(self.resolver.find_qualified_type(owner), call):
                return value
        value = _escape_arguments(call)
        is_in_builder = scope.instance and self._builders.get(scope.instance)
        return self._dsl.invoke_inherited(call) if value is UNKNOWN and is_in_builder else value

    def _invoke_super(self, call: Call, scope: Scope) -> Value:
        types = self.resolver.get_hierarchy(scope.java_type).types[1:]
        value = self._invoke_declared(types, scope.instance, call) or self._invoke_builder(scope.instance, call)
        return value or _escape_arguments(call)

    def _invoke_on_receiver(self, receiver: Value, call: Call) -> Value:
        value: Value | None
        if isinstance(receiver, Constant):
            return strings.invoke_constant_method(receiver, call.name, [argument.value for argument in call.arguments])
        if isinstance(receiver, TypeValue):
            value = self._invoke_static(receiver.reference, call)
        elif isinstance(receiver, Instance):
            value = self._invoke_declared(self.resolver.get_hierarchy(receiver.java_type).types, receiver, call)
            value = value or self._invoke_builder(receiver, call) or self._invoke_generated(receiver, call)
        elif type(receiver) is Unknown:
            value = self._dsl.invoke_library_method(receiver.type_name, call)
        elif isinstance(receiver, ArrayValue):
            value = receiver if call.name == "stream" else None
        else:
            return receiver.invoke_method(call)
        return value or _escape_arguments(call)

    def _invoke_static(self, owner: TypeReference, call: Call) -> Value | None:
        if java_type := owner.declaration:
            if call.name == "values" and java_type.enum_constants:
                return ArrayValue([self._read_static_field(owner, name) for name in java_type.enum_constants])
            return self._invoke_declared(self.resolver.get_hierarchy(java_type).types, None, call)
        values = [argument.value for argument in call.arguments]
        value = strings.invoke_library_function(f"{owner.simple_name}.{call.name}", values)
        return self._dsl.invoke_static(owner.name, call) if value is UNKNOWN else value

    def _invoke_builder(self, instance: Instance | None, call: Call) -> Value | None:
        """Return the result of `call` if `instance` inherits that method from Camel's route builder."""
        if instance is None:
            return None
        if instance not in self._builders:
            hierarchy = self.resolver.get_hierarchy(instance.java_type)
            has_endpoint_dsl = any("EndpointRoute" in name for name in hierarchy.library_names)
            is_builder = hierarchy.is_route_builder
            self._builders[instance] = (
                self._dsl.create_builder(has_endpoint_dsl=has_endpoint_dsl) if is_builder else None
            )
        builder = self._builders[instance]
        value = builder.invoke_method(call) if builder else UNKNOWN
        return None if value is UNKNOWN else value

    def _invoke_generated(self, instance: Instance, call: Call) -> Value | None:
        """Return the result of a method that the compiler or Lombok generates for an enum or a record."""
        if instance.enum_name and call.name in {"name", "toString"}:
            return Constant("string", instance.enum_name)
        if call.arguments or not (instance.enum_name or instance.java_type.node.type == "record_declaration"):
            return None
        name = call.name[3].lower() + call.name[4:] if re.match("get[A-Z]", call.name) else call.name
        return instance.fields.get(name)

    def _invoke_declared(self, types: Sequence[JavaType], instance: Instance | None, call: Call) -> Value | None:
        """Return the result of `call` if one of `types` implements that method."""
        values = [argument.value for argument in call.arguments]
        if not (found := self._find_method(types, call.name, values)):
            return None
        return self._invoke_member(*found, None if "static" in get_modifiers(found[1]) else instance, values)

    def _find_method(
        self, types: Sequence[JavaType], name: str, values: Sequence[Value]
    ) -> tuple[JavaType, Node] | None:
        for java_type in types:
            if name in java_type.methods:
                self.count_operations(len(java_type.methods[name]))
                method = select_overload(java_type.methods[name], values)
                if method and method.child_by_field_name("body"):
                    return java_type, method
        return None

    def _invoke_member(
        self, java_type: JavaType, member: Node, instance: Instance | None, values: Sequence[Value] | None
    ) -> Value:
        """Return the result of the method, constructor or initializer `member` for `values`, which may be unknown."""
        if member in self._active_members:
            return UNKNOWN
        scope = Scope(java_type, instance)
        for index, parameter in enumerate(get_parameters(member)):
            if parameter.type == "spread_parameter":
                name = get_field_text(parameter.named_children[-1], "name")
                rest = None if values is None else values[index:]
                scope.variables[name] = UNKNOWN if rest is None else pack_variable_arguments(rest)
            else:
                value = self._read_injected_value(parameter, scope) if values is None else values[index]
                declared_value = self.declare_variable(parameter.child_by_field_name("type"), value or UNKNOWN, scope)
                scope.variables[get_field_text(parameter, "name")] = declared_value
        self.executed_members.add(member)
        self._active_members.add(member)
        outer_branch, line = self.branch, self.line
        is_initializer = member.type in {"block", "static_initializer"}
        self.execute_node(member if is_initializer else member.child_by_field_name("body"), scope)
        self.branch, self.line = outer_branch, line
        self._active_members.remove(member)
        result = reduce(lambda first, second: first.merge_with(second), scope.results) if scope.results else Unknown()
        return Unknown() if result is UNKNOWN else result


def _find_assigned_names(data: bytes) -> set[bytes]:
    """Return the names that start an assignment statement in the source `data`, as opposed to a declaration."""
    return set(re.findall(rb"(?:[;{})./>]|\belse)\s{0,200}+(\w++)\s{0,200}+(?:[-+*/]?=(?!=)|\+\+|--)", data))


def _iter_visible_scopes(scope: Scope) -> Iterator[Scope]:
    """Yield `scope`, then the scope of each enclosing class."""
    current: Scope | None = scope
    while current:
        yield current
        instance, outer_type = current.instance, current.java_type.outer
        if instance and instance.enclosing_scope and instance.java_type is current.java_type:
            current = instance.enclosing_scope
        else:
            current = Scope(outer_type, None) if outer_type else None


def _escape_arguments(call: Call) -> Value:
    """Return the result of `call`, whose method is unknown and may change its arguments."""
    results = [argument.value.record_escape(call) for argument in call.arguments]
    return next((result for result in results if result is not UNKNOWN), UNKNOWN)
