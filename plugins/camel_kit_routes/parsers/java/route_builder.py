"""The methods that a class inherits from `RouteBuilder`, and Camel's static factory methods."""

from itertools import count
lazy from collections.abc import Callable

from camel_kit_routes.parsers.java.blocks import Block
from camel_kit_routes.parsers.java.endpoints import create_endpoint
from camel_kit_routes.parsers.java.expressions import ExpressionValue, combine_predicates, create_expression
from camel_kit_routes.parsers.java.options import RecordedBuilder, Section, add_error_handler, set_field
from camel_kit_routes.parsers.java.rest import Rest, RestConfiguration
from camel_kit_routes.parsers.java.signatures import NamedArguments, expand_arrays
from camel_kit_routes.parsers.java.steps import Definition, start_route
from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder
from camel_kit_routes.parsers.java.values import UNKNOWN, Argument, Call, Constant, Unknown, Value, get_constant_text

_SPRING_ENVIRONMENT = "org.springframework.core.env.Environment"
_FROM_METHODS = frozenset({"from", "fromF", "fromV"})
_FIRST_ROUTE_METHODS = frozenset({"routeId", "to", "toD", "toF", "bean", "choice", "doTry", "setBody", "unmarshal"})
# The key of the arguments of each method that starts a list of steps outside a route.
_HANDLER_KEYS = {
    "onException": "exception",
    "onCompletion": "",
    "intercept": "",
    "interceptFrom": "uri",
    "interceptSendToEndpoint": "uri",
}
_ERROR_HANDLERS = frozenset(
    {"deadLetterChannel", "defaultErrorHandler", "noErrorHandler"}
    | {"jtaTransactionErrorHandler", "springTransactionErrorHandler"}
)
_ERROR_HANDLERS_BY_CLASS = {f"{name[0].upper()}{name[1:]}Builder": name for name in _ERROR_HANDLERS}
_LANGUAGES_BY_CLASS = {"SimpleExpression": "simple", "ConstantExpression": "constant", "JsonPathExpression": "jsonpath"}
_ENDPOINT_ONLY_METHODS = frozenset({"bean", "language", "ref", "xquery"})  # also the names of languages


class CamelDsl:
    """Camel's API, for the interpreter."""

    def __init__(self, tree: TreeBuilder) -> None:
        self._tree = tree
        self._builder_indexes = count()

    def create_builder(self, *, has_endpoint_dsl: bool) -> Value:
        return RouteBuilder(self._tree, next(self._builder_indexes), has_endpoint_dsl=has_endpoint_dsl)

    def invoke_inherited(self, call: Call) -> Value:
        return Unknown() if call.name.startswith("get") else PossibleRoute(self._tree, call)

    def invoke_library_method(self, owner: str, call: Call) -> Value | None:
        texts = [get_constant_text(argument.value) for argument in call.arguments]
        if not texts or texts[0] is None:
            return None
        if call.name in {"resolvePropertyPlaceholders", "getEndpoint"}:
            return Constant("string", texts[0], is_placeholder=True)
        if owner == _SPRING_ENVIRONMENT and call.name in {"getProperty", "getRequiredProperty"} and None not in texts:
            is_optional = call.name == "getProperty" and len(texts) == 1  # it may be null, which no placeholder is
            return (
                None
                if is_optional
                else Constant("string", "{{" + ":".join(map(str, texts)) + "}}", is_placeholder=True)
            )
        return None

    def invoke_static(self, owner: str, call: Call) -> Value | None:
        name = owner.rpartition(".")[2]
        if owner != name and not owner.startswith("org.apache.camel."):
            return None
        if call.name == "new":
            if name in _LANGUAGES_BY_CLASS:
                return create_expression(call._replace(name=_LANGUAGES_BY_CLASS[name]))
            return (
                _create_error_handler(_ERROR_HANDLERS_BY_CLASS[name], call)
                if name in _ERROR_HANDLERS_BY_CLASS
                else None
            )
        if name == "StaticEndpointBuilders":
            return create_endpoint(call, self._tree.catalog)
        if name == "PredicateBuilder":
            return combine_predicates(call)
        return create_expression(call) if name in {"Builder", "SimpleBuilder"} else None


class RouteBuilder(Value):
    """The receiver of `from`, `onException` and the like. It returns `UNKNOWN` for a method that it does not have."""

    __slots__ = ("_has_endpoint_dsl", "_index", "_tree")

    def __init__(self, tree: TreeBuilder, index: int, *, has_endpoint_dsl: bool) -> None:
        self._index = index
        self._tree = tree
        self._has_endpoint_dsl = has_endpoint_dsl

    def invoke_method(self, call: Call) -> Value:
        return self._define_entry(call) or self._create_value(call) or UNKNOWN

    def _define_entry(self, call: Call) -> Value | None:
        """Add a top-level node if `call` starts one."""
        tree, name = self._tree, call.name
        tree.builder_index = self._index
        if name in _FROM_METHODS and call.arguments:
            return start_route(tree, tree.add_root("route", call.site), call)
        if name in _HANDLER_KEYS:
            return _start_handler(tree, tree.add_root(name, call.site), call)
        if name == "errorHandler" and call.arguments:
            add_error_handler(tree, tree.add_root(name, call.site), call.arguments[0])
            return Unknown()
        if name not in _SECTIONS:
            return None
        create_section, key = _SECTIONS[name]
        node = tree.add_root(name, call.site)
        if call.arguments:
            tree.set_option(node, key, call.arguments[0])
        return create_section(tree, node)

    def _create_value(self, call: Call) -> Value | None:
        name, values = call.name, [argument.value for argument in call.arguments]
        if name in _ERROR_HANDLERS:
            return _create_error_handler(name, call)
        if name in {"dataFormat", "expression"} and not values:
            return BuilderFactory(is_language=name == "expression")
        if name == "endpoint" and values:
            return values[0]
        if name in {"property", "propertyInject"} and values and isinstance(values[0], Constant):
            key = values[0].text
            return Constant("string", key if "{{" in key else f"{{{{{key}}}}}", is_placeholder=True)
        expression = None if self._has_endpoint_dsl and name in _ENDPOINT_ONLY_METHODS else create_expression(call)
        return expression or (create_endpoint(call, self._tree.catalog) if self._has_endpoint_dsl else None)


class PossibleRoute(Unknown):
    """The result of an unknown method, such as a library's `fromQueue("a")`. It is a route if a step follows."""

    __slots__ = ("_call", "_route", "_tree")

    def __init__(self, tree: TreeBuilder, call: Call) -> None:
        super().__init__()
        self._tree = tree
        self._call = call
        self._route: Definition | None = None

    def invoke_method(self, call: Call) -> Value:
        if not self._route and call.name in _FIRST_ROUTE_METHODS:
            source = self._call._replace(name="from", arguments=[Argument(UNKNOWN, self._call.site)])
            self._route = start_route(self._tree, self._tree.add_root("route", source.site), source)
        return self._route.invoke_method(call) if self._route else UNKNOWN


class BuilderFactory(Value):
    """The result of `dataFormat()` or `expression()`. The next call selects the data format or the language."""

    __slots__ = ("_is_language",)

    def __init__(self, *, is_language: bool) -> None:
        self._is_language = is_language

    def invoke_method(self, call: Call) -> Value:
        if not self._is_language:
            return RecordedBuilder(call.name, call.site)
        return LanguageBuilder(call.name, [("expression", argument) for argument in call.arguments[:1]])


class LanguageBuilder(Value):
    __slots__ = ("_language", "_options")

    def __init__(self, language: str, options: NamedArguments) -> None:
        self._language = "method" if language == "bean" else language
        self._options = options

    def invoke_method(self, call: Call) -> Value:
        if call.name == "end":
            return ExpressionValue(self._language, self._options)
        self._options += [(call.name, argument) for argument in call.arguments[:1] if call.name != "namespaces"]
        return self


class RouteConfiguration(Section):
    __slots__ = ()

    def invoke_method(self, call: Call) -> Value:
        if call.name in _HANDLER_KEYS:
            node = self.tree.add_child(call.name, call.site, self.node)
            return ConfiguredHandler(_start_handler(self.tree, node, call), self)
        if call.name == "errorHandler" and call.arguments:
            add_error_handler(self.tree, self.tree.add_child(call.name, call.site, self.node), call.arguments[0])
            return self
        return super().invoke_method(call)


class ConfiguredHandler(Value):
    """A chain in a route configuration. There, `onException` starts a further clause of `configuration`."""

    __slots__ = ("_configuration", "_value")

    def __init__(self, value: Value, configuration: RouteConfiguration) -> None:
        self._value = value
        self._configuration = configuration

    def invoke_method(self, call: Call) -> Value:
        if call.name == "onException":
            return self._configuration.invoke_method(call)
        return ConfiguredHandler(self._value.invoke_method(call), self._configuration)

    def record_escape(self, call: Call) -> Value:
        return self._value.record_escape(call)


class Template(Section):
    """A route template, or a route that is made from one."""

    __slots__ = ()

    def invoke_method(self, call: Call) -> Value:
        tree, name, arguments = self.tree, call.name, call.arguments
        if name in _FROM_METHODS and arguments:
            return start_route(tree, self.node, call)
        if name in {"templateParameter", "templateOptionalParameter", "parameter"}:
            keys = {"parameter": ("name", "value"), "templateParameter": ("name", "defaultValue")}.get(name, ("name",))
            parameter = tree.add_child("parameters", call.site, self.node)
            for key, argument in zip(keys, arguments, strict=False):
                tree.set_option(parameter, key, argument)
            return self
        if name in {"templateBean", "bean"} and arguments:
            bean = tree.add_child("beans", call.site, self.node)
            tree.set_option(bean, "name", arguments[0])
            tree.mark_opaque(bean, call.site)
            return self if len(arguments) > 1 else Section(tree, bean, self, "end", "groovy", "joor", "language")
        return self if name == "route" else super().invoke_method(call)


_SECTIONS: dict[str, tuple[Callable[[TreeBuilder, JavaRouteNode], Value], str]] = {
    "rest": (Rest, "path"),
    "restConfiguration": (RestConfiguration, "component"),
    "routeConfiguration": (RouteConfiguration, "id"),
    "routeTemplate": (Template, "id"),
    "templatedRoute": (Template, "routeTemplateRef"),
}


def _start_handler(tree: TreeBuilder, node: JavaRouteNode, call: Call) -> Value:
    """Fill `node`, such as an `onException`, from the arguments of `call`, and return its definition."""
    for argument in expand_arrays(call.arguments):
        set_field(tree, node, _HANDLER_KEYS[call.name], argument)
    return Definition(Block(tree, node, None, call.branch))


def _create_error_handler(name: str, call: Call) -> Value:
    builder = RecordedBuilder(name, call.site)
    if call.arguments:
        builder.invoke_method(
            call._replace(name="deadLetterUri" if name == "deadLetterChannel" else "transactedPolicyRef")
        )
    return builder
