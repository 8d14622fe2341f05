"""Matching a call with one overload of a DSL method, to name each argument after its key in Camel's model.

A signature is a list of `key:kinds`. `kinds` has a letter for each kind of value that the parameter accepts: s for
a string, n a number, b a boolean, c a class, e an enum constant, x an expression, p an endpoint and o another object.
It is `s` if omitted. The key `_` has no equivalent in the model. A last key with `*` takes the remaining arguments.
"""

from functools import cache
lazy from collections.abc import Sequence

from camel_kit_routes.parsers.java.values import Argument, ArrayValue, Constant, Unknown, Value

type NamedArguments = list[tuple[str, Argument]]

_LETTERS_BY_KIND = {"string": "s", "char": "s", "number": "n", "boolean": "b", "class": "c", "enum": "e"}
_LETTERS_BY_TYPE = {
    "String": "s",
    "Class": "c",
    "Endpoint": "p",
    **dict.fromkeys(("int", "long", "Integer", "Long"), "n"),
    **dict.fromkeys(("boolean", "Boolean"), "b"),
    **dict.fromkeys(("LoggingLevel", "ExchangePattern"), "e"),
    **dict.fromkeys(("Expression", "ValueBuilder"), "x"),
    "Logger": "o",
}


def match_signature(signatures: Sequence[str], arguments: Sequence[Argument]) -> NamedArguments | None:
    """Return `arguments` with the keys of the first of `signatures` that accepts them, or None if none does."""
    for signature in signatures:
        parameters, is_variadic = _parse_signature(signature)
        if is_variadic and len(arguments) >= len(parameters) - 1:
            index = len(parameters) - 1
            values = [*arguments[:index], *expand_arrays(arguments[index:])]
            parameters = parameters[:-1] + parameters[-1:] * (len(values) - index)
        else:
            values = list(arguments)
        if len(parameters) == len(values):
            pairs = list(zip(parameters, values, strict=True))
            if all(_get_letter(argument.value) in kinds for (_, kinds), argument in pairs):
                return [(key, argument) for (key, _), argument in pairs if key != "_"]
    return None


def expand_arrays(arguments: Sequence[Argument]) -> list[Argument]:
    """Return `arguments` with each array replaced by its items."""
    return [
        Argument(item, site)
        for value, site in arguments
        for item in (value.items if isinstance(value, ArrayValue) else (value,))
    ]


@cache
def _parse_signature(signature: str) -> tuple[tuple[tuple[str, str], ...], bool]:
    parameters = (parameter.partition(":") for parameter in signature.split())
    return tuple((key.lstrip("*"), kinds or "s") for key, _, kinds in parameters), "*" in signature


def _get_letter(value: Value) -> str:
    """Return the letter for the kind of `value`, or "" if it may be of any kind."""
    if isinstance(value, Constant):
        return _LETTERS_BY_KIND[value.kind]
    if isinstance(value, Unknown):
        return _LETTERS_BY_TYPE.get(value.type_name.rpartition(".")[2], "")
    return value.signature_letter
