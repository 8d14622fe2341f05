"""Removes the headers with which the sender of a message could redirect a sink."""

from camel_kit_project.defaults.headers.overrides import get_override_headers, list_inbound_overrides
from camel_kit_routes.parsers.yaml.source_tree import get_yaml_mapping, get_yaml_root
from camel_kit_syntax.yaml_editor import YamlEditor
from camel_kit_syntax.yaml_tree import YamlMapping, YamlSequence
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.nodes import RouteNode

REMOVAL_REASON = "a header of the incoming message cannot redirect it"
# Each step inside these gets its own copy of the message.
_BRANCHING_STEPS = frozenset({"multicast", "loadBalance"})


def remove_inbound_overrides(scope: FlowScope) -> str:
    """Return the text of `scope.usage` with a `removeHeaders` before each sink that an inbound header can redirect."""
    root = get_yaml_root(scope.usage)
    if not isinstance(root, YamlSequence):
        return scope.usage.text
    names: dict[RouteNode, list[str]] = {}
    for override in list_inbound_overrides(scope):
        step = override.endpoint.element
        while step.parent and step.parent.name in _BRANCHING_STEPS:
            step = step.parent
        names.setdefault(step, []).extend(override.names)
    editor = YamlEditor(scope.usage.text, root)
    for step, headers in names.items():
        if location := _find_step(step):
            steps, index = location
            editor.insert_item(steps, {"removeHeaders": {"pattern": "|".join(dict.fromkeys(headers))}}, index)
    return editor.apply_edits()


def _find_step(step: RouteNode) -> tuple[YamlSequence, int] | None:
    """Return the `steps` list that holds `step`, with its index there."""
    mapping = get_yaml_mapping(step)
    values = (mapping, *mapping.entries.values())  # a compact step's value is its only entry
    for ancestor in step.iter_ancestors():
        steps = get_yaml_mapping(ancestor).entries.get("steps")
        if isinstance(steps, YamlSequence):
            for index, item in enumerate(steps.items):
                if isinstance(item, YamlMapping) and item.entries.get(step.name) in values:
                    return steps, index
    return None


def is_override_removal(node: RouteNode, scope: FlowScope) -> bool:
    """Return whether `node` is a step that `remove_inbound_overrides` adds: one that names only override headers."""
    if node.name != "removeHeaders":
        return False
    schemes = {scope.parse_uri(text).scheme for text in scope.flow.sinks.values()}
    known = {name for scheme in schemes for name in get_override_headers(scope.catalog, scheme)}
    return known.issuperset(node.get_text("pattern").lower().split("|"))
