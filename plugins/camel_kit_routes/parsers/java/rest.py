"""The REST DSL."""

from camel_kit_routes.parsers.java.endpoints import set_uri
from camel_kit_routes.parsers.java.options import Section, apply_option
from camel_kit_routes.parsers.java.steps import start_route
from camel_kit_routes.parsers.java.strings import concatenate_values
from camel_kit_routes.parsers.java.values import UNKNOWN, Argument, Call, Constant, Value
lazy from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder

_VERBS = frozenset({"get", "post", "put", "delete", "patch", "head"})
_PROPERTY_KEYS = {"corsHeaderProperty": "corsHeaders", "validationLevelProperty": "validationLevels"}


class DocumentationSection(Value):
    """A part of the REST DSL that only describes the API. It is skipped up to the call of `end_method`."""

    __slots__ = ("_depth", "_end_method", "_outer")

    def __init__(self, outer: Value, end_method: str) -> None:
        self._outer = outer
        self._end_method = end_method
        self._depth = 0

    def invoke_method(self, call: Call) -> Value:
        if self._end_method == "end" and call.name in {"apiKey", "basicAuth", "bearerToken", "oauth2", "openIdConnect"}:
            self._depth += call.name in {"apiKey", "oauth2"}  # these have an `end` of their own
        elif call.name == "endSecurityDefinition" and self._depth:
            self._depth -= 1
        elif call.name == self._end_method:
            if not self._depth:
                return self._outer
            self._depth -= 1
        return self


class RestConfiguration(Section):
    __slots__ = ()

    def invoke_method(self, call: Call) -> Value:
        key = _PROPERTY_KEYS.get(call.name, call.name)
        if len(call.arguments) == 2 and key in self.node.schema.fields:
            item = self.tree.add_child(key, call.site, self.node)
            self.tree.set_option(item, "key", call.arguments[0])
            self.tree.set_option(item, "value", call.arguments[1])
            return self
        return self if call.name == "corsAllowCredentials" else super().invoke_method(call)


class Rest(Section):
    """A `RestDefinition`. An option applies to the latest verb, if there is one."""

    __slots__ = ("_verb",)

    def __init__(self, tree: TreeBuilder, node: JavaRouteNode) -> None:
        super().__init__(tree, node)
        self._verb: JavaRouteNode | None = None

    def invoke_method(self, call: Call) -> Value:
        tree, name, arguments = self.tree, call.name, call.arguments
        if name == "verb" and arguments and isinstance(arguments[0].value, Constant):
            name, arguments = arguments[0].value.text.lower(), arguments[1:]
        if name in _VERBS or name == "openApi":
            node = tree.add_child(name, call.site, self.node)
            if arguments:
                tree.set_option(node, "path" if name in _VERBS else "specification", arguments[0])
            if name in _VERBS:
                self._verb = node
            return self if name in _VERBS or arguments else Section(tree, node, self, "end")
        if name == "securityDefinitions":
            self.node.lines[name] = call.site.line
            return DocumentationSection(self, "end")
        return (self._verb and self._invoke_on_verb(self._verb, call._replace(name=name))) or super().invoke_method(
            call
        )

    def _invoke_on_verb(self, verb: JavaRouteNode, call: Call) -> Value | None:
        tree = self.tree
        if call.name in {"to", "toD"} and call.arguments:
            set_uri(tree, tree.add_child(call.name, call.site, verb), "uri", call.arguments[0])
            return self
        if call.name == "route":  # Camel 3 embeds a route, whose source is this verb
            parts = [_get_path(node) for node in (self.node, verb)]
            uri = concatenate_values(
                (Constant("string", f"rest:{verb.name}:"), parts[0], Constant("string", ":"), parts[1])
            )
            source = call._replace(name="from", arguments=[Argument(uri, call.site)])
            return start_route(tree, tree.add_root("route", call.site), source, self)
        if call.name == "param" and not call.arguments:
            return Parameter(tree, tree.add_child("param", call.site, verb), self, "endParam")
        if call.name in {"param", "params", "responseMessage", "responseMessages", "security"}:
            verb.lines.setdefault(call.name.removesuffix("s"), call.site.line)
            return self if call.arguments else DocumentationSection(self, "endResponseMessage")
        return apply_option(tree, verb, call, self)


class Parameter(Section):
    __slots__ = ()

    def invoke_method(self, call: Call) -> Value:
        return self if call.name in {"allowableValues", "example"} else super().invoke_method(call)


def _get_path(node: JavaRouteNode) -> Value:
    is_computed = node.has_key("path") and "path" not in node.attributes
    return UNKNOWN if is_computed else Constant("string", node.get_text("path"))
