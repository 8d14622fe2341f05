"""The changes to a route's model that make a mutant. An editor for each DSL applies them to the text."""

from typing import NamedTuple
lazy from collections.abc import Callable

lazy from camel_kit_routes.nodes import RouteNode


class SetAttribute(NamedTuple):
    """Gives `key` of `node` the value `text`."""

    node: RouteNode
    key: str
    text: str


class ReplaceStep(NamedTuple):
    """Replaces `node` and its children with the step `name`, whose only attribute `key` has the value `text`."""

    node: RouteNode
    name: str
    key: str
    text: str


class NegatePredicate(NamedTuple):
    """Negates the predicate `node` without changing its text, which is code or a language with no operators."""

    node: RouteNode


type RouteEdit = SetAttribute | ReplaceStep | NegatePredicate
# Returns the whole file with the edit, or None if the DSL cannot express that edit alone.
type RouteEditor = Callable[[RouteEdit], str | None]
