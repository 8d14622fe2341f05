"""The tree of a route file. It has the names of Camel's model, and nothing of the syntax of a DSL."""

from enum import StrEnum
from typing import NamedTuple
lazy from collections.abc import Iterator
lazy from pathlib import Path

lazy from camel_kit_core.api import SourceLocation

# Steps that Camel 4 removed. Each is a `to` with this `pattern`.
PATTERNS_BY_LEGACY_STEP = {"inOnly": "InOnly", "inOut": "InOut"}
_NO_KEYS: frozenset[str] = frozenset()


class NodeKind(StrEnum):
    """What a `RouteNode` is in Camel's model."""

    ELEMENT = "element"  # a route, a step or a part of one that has none of the other kinds
    EXPRESSION_HOLDER = "holder"  # has an expression as a child, as `setBody` and `when` do
    LANGUAGE = "language"  # an expression, named after its language
    DATA_FORMAT = "dataformat"
    # Source that the parser cannot interpret, so its attributes are unknown. Name it after what it stands for:
    # `process` for a lambda, `to` or `from` for a computed URI. Under an expression holder it is the expression.
    OPAQUE = "opaque"


class LocatedText(NamedTuple):
    """A value and its line."""

    text: str
    line: int


class TextSpan(NamedTuple):
    """A range of character offsets in `RouteFile.text`. `end` is exclusive."""

    start: int
    end: int


class AttributeMap:
    """Named values with their lines: those of a node, or a free-form map such as a bean's `properties`."""

    __slots__ = ("attributes", "line", "lines", "lists", "maps")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}  # of every key in source order, including the keys of a node's children
        self.attributes: dict[str, str] = {}  # the single values
        self.lists: dict[str, list[LocatedText]] = {}
        self.maps: dict[str, AttributeMap] = {}

    def set_attribute(self, key: str, text: str, line: int) -> None:
        """Give `key`, which is at `line`, the single value `text`."""
        self.attributes[key], self.lines[key] = text, line

    def get_text(self, key: str) -> str:
        """Return the single value of `key`, or "" if it has none."""
        return self.attributes.get(key, "")

    def get_list(self, key: str) -> list[LocatedText]:
        """Return the values of `key`, which is a list or one comma-separated value."""
        if key not in self.attributes:
            return self.lists.get(key, [])
        parts = (part.strip() for part in self.attributes[key].split(","))
        return [LocatedText(part, self.get_line(key)) for part in parts if part]

    def get_map(self, key: str) -> AttributeMap:
        """Return the free-form map under `key`, or an empty map."""
        return self.maps.get(key) or AttributeMap(self.line)

    def get_line(self, key: str) -> int:
        """Return the line of `key`, or the line of this map if `key` is absent."""
        return self.lines.get(key, self.line)

    def has_key(self, key: str) -> bool:
        """Return whether `key` is present, even with an empty value."""
        return key in self.lines

    def has_value(self, key: str) -> bool:
        """Return whether `key` is present, and is neither empty text nor an empty list."""
        return key in self.lines and self.attributes.get(key) != "" and self.lists.get(key) != []

    def copy_texts(self) -> dict[str, str]:
        """Return `get_text` of every key, in source order."""
        return {key: self.attributes.get(key, "") for key in self.lines}

    def iter_values(self) -> Iterator[tuple[str, LocatedText]]:
        """Yield the key and the value of everything in and below this map. The key of a list item is ""."""
        yield from ((key, LocatedText(text, self.get_line(key))) for key, text in self.attributes.items())
        yield from (("", item) for items in self.lists.values() for item in items)
        for nested_map in self.maps.values():
            yield from nested_map.iter_values()


class RouteNode(AttributeMap):
    """One element of a route file, such as a route, a step, an expression or a bean."""

    __slots__ = (
        "alternative_keys",
        "builder_index",
        "children",
        "is_step",
        "is_valid",
        "kind",
        "name",
        "parent",
        "path",
        "required_keys",
        "span",
    )

    def __init__(
        self, name: str, path: Path, line: int, parent: RouteNode | None = None, kind: NodeKind = NodeKind.ELEMENT
    ) -> None:
        """Create the node `name` at `line` of `path`, and append it to the children of `parent`."""
        AttributeMap.__init__(self, line)
        self.name = name
        self.kind = kind
        self.path = path
        self.parent = parent
        self.children: list[RouteNode] = []
        self.builder_index = 0  # of a top-level node: which of the route builders of a Java file defines it
        self.is_step = False  # it is an item in the steps of `parent`
        self.is_valid = True  # false if one of its keys has a problem; its missing keys are then not reported
        self.required_keys: tuple[str, ...] = ()
        self.alternative_keys: frozenset[str] = _NO_KEYS  # exactly one of them must be present
        self.span: TextSpan | None = None  # its source, with that of its children, if the parser records it
        if parent:
            parent.children.append(self)

    @property
    def location(self) -> SourceLocation:
        return SourceLocation(self.path, self.line)

    def find_child(self, name: str) -> RouteNode | None:
        """Return the first child called `name` that is not a step."""
        for child in self.children:
            if child.name == name and not child.is_step:
                return child
        return None

    def get_root(self) -> RouteNode:
        """Return the top-level node of the file that contains this node."""
        node = self
        while node.parent:
            node = node.parent
        return node

    def get_definition(self) -> RouteNode:
        """Return the top-level node that contains this node, or within a `rest` node the operation that does."""
        node = self
        while node.parent and node.parent.name != "rest":
            node = node.parent
        return node

    def iter_ancestors(self) -> Iterator[RouteNode]:
        """Yield the parent, then its parent, up to the top-level node."""
        parent = self.parent
        while parent:
            yield parent
            parent = parent.parent

    def iter_descendants(self) -> Iterator[RouteNode]:
        """Yield every node below this one, in source order."""
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def iter_values(self) -> Iterator[tuple[str, LocatedText]]:
        yield from super().iter_values()
        for child in self.children:
            yield from child.iter_values()
