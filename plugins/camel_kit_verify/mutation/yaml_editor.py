"""Applies an edit to a YAML route file."""

import io

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from camel_kit_routes.parsers.yaml.source_tree import get_yaml_mapping, get_yaml_root
from camel_kit_syntax.yaml_tree import YamlMapping, YamlNode, YamlScalar, YamlSequence
from camel_kit_verify.mutation.edits import ReplaceStep, RouteEdit, SetAttribute
lazy from camel_kit_routes.model import RouteFile

_TAG_PREFIX = "tag:yaml.org,2002:"


def edit_yaml(route_file: RouteFile, edit: RouteEdit) -> str | None:
    """Return the content of `route_file` with `edit`. Its comments and layout are lost."""
    root, yaml = get_yaml_root(route_file), YAML(typ="safe", pure=True)
    if root is None or not isinstance(edit, SetAttribute | ReplaceStep):
        return None
    mapping = get_yaml_mapping(edit.node)

    def convert_node(node: YamlNode) -> Node:
        if isinstance(node, YamlScalar):
            is_edited = isinstance(edit, SetAttribute) and node is mapping.entries[edit.key]
            text = edit.text if is_edited else node.text
            tag = yaml.resolver.resolve(ScalarNode, text, (node.plain, not node.plain))
            return ScalarNode(tag, text)
        if isinstance(node, YamlSequence):
            return SequenceNode(f"{_TAG_PREFIX}seq", [convert_node(item) for item in node.items])
        if isinstance(edit, ReplaceStep) and _is_step_item(node, edit.node.name, mapping):
            return _build_mapping({edit.name: _build_mapping({edit.key: _build_string(edit.text)})})
        return _build_mapping({key: convert_node(value) for key, value in node.entries.items()})

    with io.StringIO() as stream:
        yaml.serialize(convert_node(root), stream)
        return stream.getvalue()


def _is_step_item(item: YamlMapping, name: str, step: YamlMapping) -> bool:
    """Return whether `item` is `name: step`. In the compact notation, it has only the one value of `step`."""
    value = item.entries.get(name)
    return item is not step and any(value is part for part in (step, *step.entries.values()))


def _build_mapping(entries: dict[str, Node]) -> Node:
    return MappingNode(f"{_TAG_PREFIX}map", [(_build_string(key), value) for key, value in entries.items()])


def _build_string(text: str) -> Node:
    return ScalarNode(f"{_TAG_PREFIX}str", text)
