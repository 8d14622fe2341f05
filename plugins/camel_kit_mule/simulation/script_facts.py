"""What the syntax tree of a script says about the data that it reads."""

from functools import lru_cache
lazy from collections.abc import Iterator, Sequence

from attrs import frozen

from camel_kit_mule.dataweave.syntax import nodes
from camel_kit_mule.dataweave.syntax.parser import parse_script
from camel_kit_mule.dataweave.syntax.scanner import UnsupportedSyntaxError
from camel_kit_mule.simulation.errors import SimulationError

ALL_FIELDS = "*"
_DESCRIPTION_FIELDS = frozenset({"description", "detailedDescription"})
_COPYING_FUNCTIONS = frozenset({"++", "log", "trim", "write"})


@frozen
class ScriptFacts:
    """Each set of fields has `ALL_FIELDS` if the script uses the binding as a whole."""

    names: frozenset[str]  # of all bindings and functions
    variable_names: frozenset[str]
    attribute_names: frozenset[str]
    inspects_description: bool  # the result depends on the error's description, other than by containing it


@lru_cache(maxsize=1024)
def analyze_script(text: str) -> ScriptFacts:
    try:
        all_nodes = list(parse_script(text).walk())
    except UnsupportedSyntaxError as error:
        raise SimulationError(f"the script cannot be parsed: {error.reason}") from None
    return ScriptFacts(
        names=frozenset(node.name for node in all_nodes if isinstance(node, nodes.Name)),
        variable_names=_list_fields(all_nodes, "vars"),
        attribute_names=_list_fields(all_nodes, "attributes"),
        inspects_description=any(
            _list_fields(list(operand.walk()), "error") & _DESCRIPTION_FIELDS
            for node in all_nodes
            for operand in _iterate_inspected_operands(node)
        ),
    )


def _list_fields(all_nodes: Sequence[nodes.Node], binding: str) -> frozenset[str]:
    """Return the fields that `all_nodes` select from `binding`."""
    name, fields = nodes.Name(binding), []
    for node in all_nodes:
        match node:
            case nodes.Selector(target, field, nodes.SelectorKind.VALUE) if target == name:
                fields.append(field)
            case nodes.Index(target, nodes.Literal(str(field))) if target == name:
                fields.append(field)
    return frozenset(fields if len(fields) == all_nodes.count(name) else [*fields, ALL_FIELDS])


def _iterate_inspected_operands(node: nodes.Node) -> Iterator[nodes.Node]:
    match node:
        case nodes.Call(nodes.Name(name), _) if name in _COPYING_FUNCTIONS:
            pass
        case nodes.Call(_, arguments):
            yield from arguments
        case nodes.BinaryOperation(operator, left, right) if operator not in {
            "default",
            "+",
        }:  # `+` appends to an array
            yield from (left, right)
        case nodes.Index(operand, _) | nodes.Match(operand, _) | nodes.Declaration(_, operand):
            yield operand
