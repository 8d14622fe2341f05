"""The link from the route model back to the YAML tree, for code that edits a route file's text."""

lazy from collections.abc import Iterator

from camel_kit_routes.model import RouteFile
from camel_kit_routes.nodes import LocatedText, RouteNode
from camel_kit_syntax.yaml_tree import YamlMapping, YamlNode, YamlScalar, YamlSequence
lazy from camel_kit_routes.parsers.yaml.schema import NodeSchema


class YamlRouteNode(RouteNode):
    """A node that was parsed from `mapping`. The compact `log: text` is represented as `log: {message: text}`."""

    __slots__ = ("mapping", "schema")

    mapping: YamlMapping
    schema: NodeSchema

    def iter_values(self) -> Iterator[tuple[str, LocatedText]]:
        # The YAML tree also has the values under unknown steps, which have no node.
        return _iter_scalars("", self.mapping)


class YamlRouteFile(RouteFile):
    """A route file that was parsed from `yaml_root`."""

    yaml_root: YamlNode | None = None


def get_yaml_root(route_file: RouteFile) -> YamlNode | None:
    """Return the YAML tree of `route_file`, or None if it is empty, is not valid YAML or is in another DSL."""
    return route_file.yaml_root if isinstance(route_file, YamlRouteFile) else None


def get_yaml_mapping(node: RouteNode) -> YamlMapping:
    """Return the mapping that `node` was parsed from. Raises `TypeError` if `node` is in another DSL."""
    if not isinstance(node, YamlRouteNode):
        raise TypeError(f"node {node.name!r} at {node.path}:{node.line} was not parsed from YAML")
    return node.mapping


def _iter_scalars(key: str, value: YamlNode) -> Iterator[tuple[str, LocatedText]]:
    if isinstance(value, YamlScalar):
        yield key, LocatedText(value.text, value.line)
    elif isinstance(value, YamlSequence):
        for item in value.items:
            yield from _iter_scalars("", item)
    else:
        for entry_key, entry_value in value.entries.items():
            yield from _iter_scalars(entry_key, entry_value)
