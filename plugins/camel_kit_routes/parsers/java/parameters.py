"""The parameters of the project's methods, and choosing the overload that a call invokes."""

lazy from collections.abc import Sequence

from tree_sitter import Node

from camel_kit_routes.parsers.java.source import JavaType, get_children, get_field_text, get_text, get_type_name
from camel_kit_routes.parsers.java.values import ArrayValue, Constant, Unknown, Value

_STRING_TYPES = frozenset({"String", "CharSequence"})
_PRIMITIVE_TYPES = frozenset({"int", "long", "short", "byte", "double", "float", "boolean", "char"})


def get_parameters(member: Node) -> list[Node]:
    parameters = get_children(member.child_by_field_name("parameters"))
    return [parameter for parameter in parameters if parameter.type in {"formal_parameter", "spread_parameter"}]


def get_lambda_parameters(node: Node) -> list[str]:
    parameters = node.child_by_field_name("parameters")
    items = [parameters] if parameters and parameters.type == "identifier" else get_children(parameters)
    return [get_field_text(item, "name") or get_text(item) for item in items]


def pack_variable_arguments(values: Sequence[Value]) -> Value:
    if len(values) == 1 and isinstance(values[0], ArrayValue | Unknown):
        return values[0]
    return ArrayValue(values)


def list_generated_parameters(java_type: JavaType) -> list[str]:
    """Return the fields that the generated constructor of a record, or of an enum that uses Lombok, assigns."""
    if java_type.node.type == "record_declaration":
        return [get_field_text(parameter, "name") for parameter in get_parameters(java_type.node)]
    fields = java_type.fields.items() if java_type.enum_constants else ()
    return [name for name, field in fields if "static" not in field.modifiers and not field.initializer]


def select_overload(members: Sequence[Node], values: Sequence[Value]) -> Node | None:
    """Return the only one of `members` that accepts `values`, or None."""
    candidates = []
    for member in members:
        parameters = get_parameters(member)
        is_variadic = bool(parameters) and parameters[-1].type == "spread_parameter"
        has_arity = len(values) >= len(parameters) - 1 if is_variadic else len(values) == len(parameters)
        if has_arity and all(map(_accepts_value, parameters, values, strict=False)):
            candidates.append((is_variadic, member))
    if len(candidates) > 1:
        candidates = [candidate for candidate in candidates if not candidate[0]]
    return candidates[0][1] if len(candidates) == 1 else None


def _accepts_value(parameter: Node, value: Value) -> bool:
    type_name = get_type_name(parameter.child_by_field_name("type"))
    if not type_name or type_name == "Object" or len(type_name) == 1 or isinstance(value, Unknown):
        return True
    is_string = isinstance(value, Constant) and value.kind == "string"
    if type_name in _STRING_TYPES or is_string:
        return is_string and type_name in {*_STRING_TYPES, "Endpoint"}
    return isinstance(value, Constant) or type_name not in _PRIMITIVE_TYPES
