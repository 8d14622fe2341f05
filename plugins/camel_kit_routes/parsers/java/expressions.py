"""Expressions and predicates. What a `ValueBuilder` composes is translated to Simple where that is exact."""

import re
lazy from collections.abc import Sequence

from camel_kit_routes.parsers.java.endpoints import get_uri_argument
from camel_kit_routes.parsers.java.signatures import NamedArguments, expand_arrays, match_signature
from camel_kit_routes.parsers.java.strings import format_string
from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder, get_class_name
from camel_kit_routes.parsers.java.values import (
    UNKNOWN,
    Argument,
    Call,
    Constant,
    Site,
    Unknown,
    Value,
    check_string_length,
    get_constant_text,
)

_TYPED_TEXT = ("expression", "expression resultType:c", "expression resultType:c *_:sobc", "expression *_:sob")
_SIGNATURES = {
    **dict.fromkeys(
        ("simple", "csimple", "groovy", "jq", "js", "java", "joor", "datasonnet", "mvel", "ognl"), _TYPED_TEXT
    ),
    **dict.fromkeys(("python", "spel", "jactl", "xpath", "xquery", "hl7terser", "ref"), _TYPED_TEXT),
    **dict.fromkeys(("header", "exchangeProperty", "variable"), ("expression:so",)),
    "constant": ("expression:snbeop", "expression resultType:c", "expression:snbeo trim:b"),
    "jsonpath": (*_TYPED_TEXT[:2], "expression suppressExceptions:b", "expression suppressExceptions:b resultType:c"),
    "language": ("language expression",),
    "method": ("bean:sco", "bean:sco method", "bean:sco scope:e", "bean:sco method scope:e"),
    "tokenize": (
        "token",
        "token regex:b",
        "token group:n",
        "token regex:b group:ns",
        "token group:n skipFirst:b",
        "token regex:b skipFirst:b",
        "token regex:b group:ns skipFirst:b",
    ),
    "tokenizeXML": ("token", "token group:n", "token inheritNamespaceTagName", "token inheritNamespaceTagName group:n"),
    "tokenizePair": ("token endToken", "token endToken includeTokens:b"),
    "xtokenize": ("expression *_:sno",),
}
# The language of a method that has another name, and the option that the method enables.
_VARIANTS = {
    "tokenizeXML": ("tokenize", "xml"),
    "tokenizePair": ("tokenize", ""),
    "jsonpathWriteAsString": ("jsonpath", "writeAsString"),
    "jsonpathUnpack": ("jsonpath", "unpackArray"),
    "bean": ("method", ""),
}
_SIMPLE_FUNCTIONS = {"body": "${body}", "headers": "${headers}", "exceptionMessage": "${exception.message}"}
_OPERATORS = {
    "isEqualTo": "==",
    "isNotEqualTo": "!=",
    "isEqualToIgnoreCase": "=~",
    "isGreaterThan": ">",
    "isGreaterThanOrEqualTo": ">=",
    "isLessThan": "<",
    "isLessThanOrEqualTo": "<=",
    "contains": "contains",
    "startsWith": "startsWith",
    "endsWith": "endsWith",
    "regex": "regex",
}
_NULL_CHECKS = {"isNull": "== null", "isNotNull": "!= null"}
_CONNECTIVES = {"and": "&&", "or": "||"}
_OPAQUE_EXPRESSION = Unknown("org.apache.camel.Expression")
_NAME = re.compile(r"[\w-]+")
_FUNCTION = re.compile(r"\$\{[^{}]+\}")
_PLAIN_TEXT = re.compile(r"(?:[^'\\${}\n]|\{\{[\w.:-]+\}\})*+")


class ExpressionValue(Value):
    """An expression in `language`, with the options of its node."""

    __slots__ = ("connective", "is_translated", "language", "options", "text_length")

    signature_letter = "x"

    def __init__(self, language: str, options: NamedArguments) -> None:
        self.language = language
        self.options = options
        self.text_length = sum(argument.value.text_length for _, argument in options)
        self.is_translated = False  # its text is not in the source
        self.connective: str | None = None  # of a translated predicate: `&&`, `||`, or "" for one comparison

    def get_text(self) -> str | None:
        """Return the text of this expression if it is known and the only option."""
        return (
            get_constant_text(self.options[0][1].value) if [key for key, _ in self.options] == ["expression"] else None
        )

    def invoke_method(self, call: Call) -> Value:
        left, values = _format_function(self), [argument.value for argument in call.arguments]
        if call.name in {"tokenize", "tokenizeXML", "tokenizePair", "xtokenize"} and left == "${body}":
            arguments = call.arguments or [Argument(Constant("string", "\n"), call.site)]
            return create_expression(call._replace(arguments=arguments)) or _OPAQUE_EXPRESSION
        if call.name in {"append", "prepend"} and len(values) == 1:
            parts = [_format_template(value) for value in (self, values[0])[:: 1 if call.name == "append" else -1]]
            is_exact = all(parts) and (text := f"{parts[0]}{parts[1]}") == text.strip()
            return _create_simple(text, call.site) if is_exact else _OPAQUE_EXPRESSION
        if left and call.name in _NULL_CHECKS:
            return _create_simple(f"{left} {_NULL_CHECKS[call.name]}", call.site, "")
        if left and call.name in _OPERATORS and len(values) == 1 and (right := _format_operand(values[0])):
            return _create_simple(f"{left} {_OPERATORS[call.name]} {right}", call.site, "")
        operands = [_format_operand(argument.value) for argument in expand_arrays(call.arguments)]
        if left and call.name == "in" and operands and all(operands):
            check_string_length(len(left) * len(operands))
            return _create_simple(" || ".join(f"{left} == {operand}" for operand in operands), call.site, "||")
        return _OPAQUE_EXPRESSION


def create_expression(call: Call) -> Value | None:
    """Return the expression that the builder method `call` creates, or None if it is no such method."""
    name, arguments = call.name, call.arguments
    if name in _SIMPLE_FUNCTIONS and not arguments:
        return _create_simple(_SIMPLE_FUNCTIONS[name], call.site)
    if name in {"body", "bodyAs"} and len(arguments) == 1:
        value = arguments[0].value
        is_known = isinstance(value, Constant) and "." in value.text and "$" not in value.text
        return (
            _create_simple(f"${{bodyAs({value.text})}}", call.site)
            if isinstance(value, Constant) and is_known
            else _OPAQUE_EXPRESSION
        )
    if name == "expression" and len(arguments) == 1:
        return arguments[0].value if isinstance(arguments[0].value, ExpressionValue) else _OPAQUE_EXPRESSION
    if name == "simpleF" and arguments:
        name, arguments = "simple", [format_arguments(arguments)]
    language, flag = _VARIANTS.get(name, (name, ""))
    if not (signatures := _SIGNATURES.get(name) or _SIGNATURES.get(language)):
        return None
    options = match_signature(signatures, arguments)
    if options is None:
        return _OPAQUE_EXPRESSION
    flags = [(flag, Argument(Constant("boolean", "true"), call.site))] if flag else []
    return ExpressionValue(language, [*((key, get_uri_argument(argument)) for key, argument in options), *flags])


def combine_predicates(call: Call) -> Value | None:
    """Return the predicate that `call`, a method of `PredicateBuilder`, creates, or None if it is no such method."""
    values = [argument.value for argument in expand_arrays(call.arguments)]
    if call.name in _CONNECTIVES:
        connective = _CONNECTIVES[call.name]
        texts = [
            value.get_text() or ""
            for value in values
            if isinstance(value, ExpressionValue) and value.connective in {"", connective}
        ]
        is_exact = bool(texts) and len(texts) == len(values)
        return _create_simple(f" {connective} ".join(texts), call.site, connective) if is_exact else _OPAQUE_EXPRESSION
    if (call.name in _OPERATORS or call.name in _NULL_CHECKS) and values:
        return (
            values[0].invoke_method(call._replace(arguments=call.arguments[1:]))
            if isinstance(values[0], ExpressionValue)
            else _OPAQUE_EXPRESSION
        )
    return None


def format_arguments(arguments: Sequence[Argument]) -> Argument:
    """Return the string that a method such as `toF` formats from `arguments`, at the site of all of them."""
    site = arguments[0].site._replace(end=arguments[-1].site.end)
    return Argument(format_string(arguments[0].value, [item.value for item in expand_arrays(arguments[1:])]), site)


def add_expression(tree: TreeBuilder, holder: JavaRouteNode, argument: Argument) -> None:
    """Add the expression `argument` to `holder`. A constant stands for the language `constant`."""
    value, site = argument
    if isinstance(value, Constant):
        value = ExpressionValue("constant", [("expression", argument)])
    if not isinstance(value, ExpressionValue) or any(_is_computed(key, option) for key, option in value.options):
        node = tree.add_child("expression", site, holder)
        tree.mark_opaque(node, site)
        return
    node = tree.add_child(value.language, site, holder)
    for key, option in value.options:
        set_bean(tree, node, option) if key == "bean" else tree.set_option(node, key, option)
    if value.is_translated:
        node.value_spans.clear()


def set_bean(tree: TreeBuilder, node: JavaRouteNode, argument: Argument) -> None:
    """Set the bean of the step or expression `node` from `argument`: a name, a class or an object."""
    value = argument.value
    if isinstance(value, Constant):
        tree.set_option(node, "beanType" if value.kind == "class" else "ref", argument)
    elif name := get_class_name(argument):
        tree.set_text(node, "beanType", name, argument.site.line)
    else:
        tree.mark_opaque(node, argument.site)


def _is_computed(key: str, argument: Argument) -> bool:
    if key == "bean":
        return not isinstance(argument.value, Constant) and not get_class_name(argument)
    return key in {"expression", "token", "language"} and get_constant_text(argument.value) is None


def _create_simple(text: str, site: Site, connective: str | None = None) -> ExpressionValue:
    value = ExpressionValue("simple", [("expression", Argument(Constant("string", text), site))])
    value.is_translated, value.connective = True, connective
    return value


def _format_function(value: Value) -> str:
    """Return `value` as one function of Simple, or "" if it is not one."""
    if not isinstance(value, ExpressionValue) or not (text := value.get_text()):
        return ""
    if value.language in {"header", "exchangeProperty", "variable"}:
        return f"${{{value.language}.{text}}}" if _NAME.fullmatch(text) else ""
    return text if value.language == "simple" and _FUNCTION.fullmatch(text) else ""


def _get_plain_constant(value: Value) -> Constant | None:
    """Return the constant that `value` is or wraps, if its text has no meaning in Simple."""
    if isinstance(value, ExpressionValue) and value.language == "constant" and len(value.options) == 1:
        value = value.options[0][1].value
    is_plain = isinstance(value, Constant) and value.kind != "class" and _PLAIN_TEXT.fullmatch(value.text)
    return value if isinstance(value, Constant) and is_plain else None


def _format_operand(value: Value) -> str:
    """Return `value` as the right operand of a Simple operator, or "" if that is not possible."""
    if constant := _get_plain_constant(value):
        return constant.text if constant.kind in {"number", "boolean"} else f"'{constant.text}'"
    return _format_function(value)


def _format_template(value: Value) -> str:
    """Return `value` as a part of a Simple template, or "" if that is not possible."""
    if isinstance(value, ExpressionValue) and value.is_translated and value.connective is None:
        return value.get_text() or ""
    return constant.text if (constant := _get_plain_constant(value)) else _format_function(value)


class ExpressionClause(Value):
    """The clause that the next call, such as `.simple("...")`, completes with the expression of `holder`."""

    __slots__ = ("_holder", "_result", "_tree")

    def __init__(self, tree: TreeBuilder, holder: JavaRouteNode, result: Value) -> None:
        self._tree = tree
        self._holder = holder
        self._result = result

    def invoke_method(self, call: Call) -> Value:
        is_wrapper = call.name == "expression" and len(call.arguments) == 1
        argument = call.arguments[0] if is_wrapper else Argument(create_expression(call) or UNKNOWN, call.site)
        add_expression(self._tree, self._holder, argument)
        self._tree.extend_span(self._holder, call.site)
        return self._result
