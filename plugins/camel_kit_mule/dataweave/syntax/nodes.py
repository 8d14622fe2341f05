"""The syntax tree of a DataWeave script."""

from enum import StrEnum
lazy from collections.abc import Iterator, Mapping
lazy from decimal import Decimal

from attrs import astuple, field, frozen


@frozen
class Node:
    def walk(self) -> Iterator[Node]:
        """Yield this node and all below it, in source order."""
        pending: list[object] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Node):
                yield item
                pending += reversed(astuple(item, recurse=False))
            elif isinstance(item, tuple):
                pending += reversed(item)


@frozen
class Literal(Node):
    value: str | int | Decimal | bool | None


@frozen
class TemporalLiteral(Node):
    """A date, a time or a period, as in `|2024-01-31|`."""

    text: str


@frozen
class RegexLiteral(Node):
    pattern: str


@frozen
class Interpolation(Node):
    """A string with `$(...)` or `$name` in it. Its constant `parts` are `Literal`s."""

    parts: tuple[Node, ...]


@frozen
class Name(Node):
    """A reference such as `payload`, `$`, `$$` or `MunitTools::equalTo`."""

    name: str


@frozen
class Member(Node):
    """`namespace#key @(attributes): value`. Without a `key`, it is `(value)` or `(value) if condition`."""

    key: Node | None
    value: Node
    namespace: str = ""
    attributes: tuple[Member, ...] = ()
    condition: Node | None = None


@frozen
class ObjectLiteral(Node):
    members: tuple[Member, ...]


@frozen
class ArrayLiteral(Node):
    """An item `(value) if condition` is a `Conditional` without `otherwise`."""

    items: tuple[Node, ...]


class SelectorKind(StrEnum):
    VALUE = "."
    ALL_VALUES = ".*"
    DESCENDANTS = ".."
    ALL_DESCENDANTS = "..*"
    ATTRIBUTE = ".@"
    METADATA = ".^"
    PAIRS = ".&"
    NAMESPACE = ".#"


@frozen
class Selector(Node):
    """`target.namespace#name`. `name` is empty in selectors such as `target.@`."""

    target: Node
    name: str
    kind: SelectorKind = SelectorKind.VALUE
    namespace: str = ""


@frozen
class Index(Node):
    """`target[index]`, and `target."$(index)"`."""

    target: Node
    index: Node


@frozen
class Filter(Node):
    """`target[?(condition)]`."""

    target: Node
    condition: Node


@frozen
class Call(Node):
    """`function(arguments)`, or an infix call such as `a map b` or `a ++ b`."""

    function: Node
    arguments: tuple[Node, ...]


@frozen
class Parameter(Node):
    name: str
    default: Node | None = None
    type_name: str = ""


@frozen
class Lambda(Node):
    parameters: tuple[Parameter, ...]
    body: Node


@frozen
class UnaryOperation(Node):
    """`operator` is `-`, `not` (also for a leading `!`), `?` (is present) or `!` (must be present)."""

    operator: str
    operand: Node


@frozen
class BinaryOperation(Node):
    """`operator` is one of `default or and == != ~= < <= > >= + - >> << * /`."""

    operator: str
    left: Node
    right: Node


@frozen
class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node | None


@frozen
class Coercion(Node):
    """`value as type_name {schema}`."""

    value: Node
    type_name: str
    schema: ObjectLiteral | None = None


@frozen
class TypeTest(Node):
    """`value is type_name`."""

    value: Node
    type_name: str


@frozen
class Case(Node):
    """A branch of `match`. In `condition`, `name` is the matched value. `else` has no `condition`."""

    name: str
    condition: Node | None
    result: Node


@frozen
class Match(Node):
    value: Node
    cases: tuple[Case, ...]


@frozen
class Declaration(Node):
    """`var name = value`, or `fun name...`, whose `value` is a `Lambda`."""

    name: str
    value: Node


@frozen
class Block(Node):
    """`do {declarations --- body}` or `using (declarations) body`."""

    declarations: tuple[Declaration, ...]
    body: Node


@frozen
class Import(Node):
    """`import names from module`. `names` may be `("*",)`; it is empty in `import module`."""

    module: str
    names: tuple[str, ...] = ()


@frozen
class Script(Node):
    imports: tuple[Import, ...]
    declarations: tuple[Declaration, ...]
    body: Node
    output_type: str = ""  # the media type of the `output` directive
    output_properties: Mapping[str, Node] = field(factory=dict)  # such as `indent=false`
    input_types: Mapping[str, str] = field(factory=dict)  # the media type of each `input` directive, by name
    namespaces: Mapping[str, str] = field(factory=dict)  # URIs, by prefix
