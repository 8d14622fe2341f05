"""Recognizes the beans that the defaults write into a route file."""

import json
import re
lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_project.configuration.properties import is_option
from camel_kit_project.defaults.endpoints import list_endpoint_options
from camel_kit_project.defaults.steps import get_repository_replacement, list_step_options
from camel_kit_routes.loader import parse_route_text
from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_project.defaults.model import DefaultOption, FlowScope
lazy from camel_kit_routes.nodes import AttributeMap

# A bean's name can come from a step's reference, and is copied into the values of the definition.
_BEAN_NAME = re.compile(r"[\w.-]+")


def find_generated_beans(scope: FlowScope) -> list[RouteNode]:
    """Return the beans in `scope.usage` whose whole definition equals one that the flow's defaults produce."""
    if not scope.usage.beans:
        return []
    # The project's properties include a worker's component options, which do not replace a default.
    placeholders = {key: value for key, value in scope.properties.items() if not is_option(key)}
    options = _list_options(evolve(scope, properties={**scope.design.properties, **placeholders}))
    definitions = {bean["name"]: bean for option in options for bean in option.beans}
    text = json.dumps([{"beans": list(definitions.values())}])
    expected = [_get_content(bean) for bean in parse_route_text(text, scope.catalog, scope.usage.path).beans.values()]
    return [
        element
        for element in scope.usage.elements
        if element.name == "beans" and _BEAN_NAME.fullmatch(element.get_text("name"))
        if _get_content(element) in expected
    ]


def _list_options(scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the defaults of the flow's source, and of each producer and step in `scope.usage`."""
    yield from list_endpoint_options(scope.source, "consumer", scope)
    for endpoint in scope.usage.endpoints:
        if endpoint.role == "producer":
            uri = scope.parse_uri(endpoint.uri_text, endpoint.parameters)
            yield from list_endpoint_options(
                uri if uri.scheme else scope.parse_uri(uri.path, uri.options), "producer", scope
            )
    for element in scope.usage.elements:
        yield from list_step_options(element, scope)
        if replacement := get_repository_replacement(element, scope):
            yield replacement


def _get_content(node: AttributeMap) -> tuple[object, ...]:
    """Return the keys and values in and below `node`, without their lines and the order of the keys."""
    return (
        set(node.lines),
        node.attributes,
        {key: [item.text for item in items] for key, items in node.lists.items()},
        {key: _get_content(nested_map) for key, nested_map in node.maps.items()},
        [(child.name, _get_content(child)) for child in node.children] if isinstance(node, RouteNode) else [],
    )
