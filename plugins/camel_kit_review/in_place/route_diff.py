"""Compares the nodes of two versions of a route file, in the same way for every DSL."""

import re
from functools import cache
from typing import NamedTuple
lazy from collections.abc import Callable, Hashable, Iterator, Sequence

from camel_kit_review.in_place.line_diff import align_sequences
from camel_kit_routes.nodes import NodeKind, RouteNode
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import AttributeMap

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\S')


class RouteDiff(NamedTuple):
    """The differences between two versions. A node that has moved is both removed and added."""

    added: list[RouteNode]  # of the new version; one whose own values changed counts too
    removed: list[RouteNode]  # of the old version, likewise
    shortened: list[RouteNode]  # the nodes of the new version that have lost a child


def diff_route_files(before: RouteFile, after: RouteFile) -> RouteDiff:
    """Return how the nodes of `after` differ from those of `before`."""
    comparison = _TreeComparison(before, after)
    old_roots, new_roots = ([node for node in version.elements if not node.parent] for version in (before, after))
    comparison.compare_siblings(old_roots, new_roots, None)
    return comparison.diff


def strip_whitespace(source: str) -> str:
    """Return `source` without the whitespace outside its double-quoted strings."""
    return "".join(_TOKEN.findall(source))


class _TreeComparison:
    def __init__(self, before: RouteFile, after: RouteFile) -> None:
        self.diff = RouteDiff([], [], [])
        self._files = dict.fromkeys(before.elements, before) | dict.fromkeys(after.elements, after)
        self._get_tree_key = cache(self._compute_tree_key)
        self._get_own_key = cache(self._compute_own_key)
        # Siblings are paired by each of these in turn, from the strictest.
        self._key_functions: tuple[Callable[[RouteNode], Hashable], ...] = (
            self._get_tree_key,
            self._compute_head_key,
            lambda node: node.name,
        )

    def compare_siblings(
        self, old: Sequence[RouteNode], new: Sequence[RouteNode], parent: RouteNode | None, level: int = 0
    ) -> None:
        """Record the differences between `old` and `new`, the children of `parent` that `level` keys left unpaired."""
        if level == len(self._key_functions) or not (old and new):
            self.diff.removed.extend(_iterate_trees(old))
            self.diff.added.extend(_iterate_trees(new))
            self.diff.shortened.extend([parent] if old and parent else [])
            return
        get_key = self._key_functions[level]
        for block in align_sequences(list(map(get_key, old)), list(map(get_key, new))):
            old_nodes, new_nodes = [old[index] for index in block.old], [new[index] for index in block.new]
            if not block.is_equal:
                self.compare_siblings(old_nodes, new_nodes, parent, level + 1)
            elif level:
                for old_node, new_node in zip(old_nodes, new_nodes, strict=True):
                    self._compare_nodes(old_node, new_node)

    def _compare_nodes(self, old: RouteNode, new: RouteNode) -> None:
        if self._get_own_key(old) != self._get_own_key(new):
            self.diff.removed.append(old)
            self.diff.added.append(new)
        self.compare_siblings(old.children, new.children, new)

    def _compute_tree_key(self, node: RouteNode) -> Hashable:
        return self._get_own_key(node), tuple(map(self._get_tree_key, node.children))

    def _compute_head_key(self, node: RouteNode) -> Hashable:
        """Return the key of `node` with its expression or its source, and without the steps below it."""
        heads = (child for child in node.children if not child.is_step and child.name not in {"when", "otherwise"})
        return self._get_own_key(node), tuple(map(self._compute_head_key, heads))

    def _compute_own_key(self, node: RouteNode) -> Hashable:
        source = _read_own_source(self._files[node], node) if node.kind is NodeKind.OPAQUE else ""
        return node.name, _freeze_values(node), strip_whitespace(source)


def _iterate_trees(nodes: Sequence[RouteNode]) -> Iterator[RouteNode]:
    for node in nodes:
        yield node
        yield from node.iter_descendants()


def _freeze_values(values: AttributeMap) -> Hashable:
    return (
        frozenset(values.attributes.items()),
        frozenset((key, tuple(item.text for item in items)) for key, items in values.lists.items()),
        frozenset((key, _freeze_values(nested)) for key, nested in values.maps.items()),
    )


def _read_own_source(route_file: RouteFile, node: RouteNode) -> str:
    """Return the source of the opaque `node`, up to its first step."""
    if node.span is None:
        return "".join(item.text for item in route_file.unresolved if item.line == node.line)
    step_starts = (step.span.start for step in node.iter_descendants() if step.is_step and step.span)
    return route_file.text[node.span.start : min(step_starts, default=node.span.end)]
