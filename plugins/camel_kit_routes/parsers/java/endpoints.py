"""Camel's endpoint DSL, as in `kafka("orders").groupId("shop")`, and the URI of a step."""

import re
from functools import cache

from camel_kit_routes.nodes import AttributeMap
from camel_kit_routes.parsers.java.strings import concatenate_values
from camel_kit_routes.parsers.java.values import UNKNOWN, Argument, Call, Constant, Unknown, Value, get_constant_text
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry
lazy from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder

_SCHEMES_BY_METHOD = {"clas": "class", "restEndpoint": "rest"}
_VIEW_METHODS = frozenset({"advanced", "basic"})


class EndpointValue(Value):
    """The endpoint builder that `call` creates for `scheme`."""

    __slots__ = ("_branch", "_options", "address", "parameters")

    signature_letter = "p"

    def __init__(self, scheme: str, call: Call, component: CatalogEntry) -> None:
        *names, path = (argument.value for argument in call.arguments)
        self.address = concatenate_values(
            (names[0] if names else Constant("string", scheme), Constant("string", ":"), path)
        )
        self.parameters: dict[str, Argument] = {}
        self._options = component["properties"]
        self._branch = call.branch

    def invoke_method(self, call: Call) -> Value:
        if call.name in {"getUri", "getRawUri", "toString"}:
            return self.build_uri()
        if call.name in _VIEW_METHODS:
            return self
        option, arguments = self._options.get(call.name, {}), call.arguments
        key = get_constant_text(arguments[0].value) if len(arguments) == 2 and "prefix" in option else None
        if call.branch is not self._branch or (key is None and (len(arguments) != 1 or "prefix" in option)):
            self.address = concatenate_values((self.address, UNKNOWN))
            return self
        value, site = arguments[-1]
        if isinstance(value, Unknown) and value.field_name in option.get("enum", ()):
            value = Constant("enum", value.field_name)
        self.parameters[call.name if key is None else option["prefix"] + key] = Argument(value, site)
        return self

    def build_uri(self) -> Value:
        """Return the URI as one string."""
        pieces = [self.address]
        for name, argument in self.parameters.items():
            has_query = len(pieces) > 1 or "?" in (get_constant_text(self.address) or "")
            pieces += (Constant("string", f"{'&' if has_query else '?'}{name}="), argument.value)
        return concatenate_values(pieces)


def create_endpoint(call: Call, catalog: Catalog) -> EndpointValue | None:
    """Return the endpoint builder if `call` is one of the endpoint DSL's factory methods."""
    scheme = _SCHEMES_BY_METHOD.get(call.name) or _index_schemes(catalog).get(call.name.lower())
    component = catalog.get_component(scheme) if scheme and len(call.arguments) in {1, 2} else None
    return EndpointValue(scheme, call, component) if scheme and component else None


def get_uri_argument(argument: Argument) -> Argument:
    """Return `argument` with an endpoint builder replaced by its URI."""
    value = argument.value
    return Argument(value.build_uri(), argument.site) if isinstance(value, EndpointValue) else argument


def set_uri(tree: TreeBuilder, node: JavaRouteNode, key: str, argument: Argument) -> None:
    """Give `key` of `node` the URI `argument`. If any part of the URI is computed, `node` becomes opaque."""
    value, uri = argument.value, get_uri_argument(argument)
    if get_constant_text(uri.value) is None:
        tree.mark_computed_uri(node, uri)
    elif isinstance(value, EndpointValue) and value.parameters and "parameters" in node.schema.fields:
        tree.set_option(node, key, Argument(value.address, argument.site))
        parameters = node.maps["parameters"] = AttributeMap(argument.site.line)
        node.lines["parameters"] = argument.site.line
        for name, (option_value, site) in value.parameters.items():
            parameters.set_attribute(name, get_constant_text(option_value) or "", site.line)
            tree.add_placeholders(name, parameters.get_text(name), site.line)
    else:
        tree.set_option(node, key, uri)


@cache
def _index_schemes(catalog: Catalog) -> dict[str, str]:
    """Return the schemes of `catalog` by the name of their factory method, in lower case."""
    return {re.sub(r"[-+]", "", scheme).lower(): scheme for scheme in catalog.list_names("component")}
