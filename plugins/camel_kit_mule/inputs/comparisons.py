"""Chooses the values on both sides of a comparison."""

from decimal import Decimal

from camel_kit_mule.inputs.shapes import Condition, Constant, Length, Presence, Shape, Size, set_kind
lazy from camel_kit_mule.inputs.shapes import AssignedValue, Assignments, Symbols

_MIRRORED_OPERATORS = frozendict({"<": ">", "<=": ">=", ">": "<", ">=": "<="})
# The multiples of the step that, added to the limit, make each comparison true and false.
_OFFSETS = frozendict({"==": (0, 1), "<": (-1, 0), "<=": (0, 1), ">": (1, 0), ">=": (0, -1)})
_OTHER_VALUES = frozendict(method="PATCH", requestPath="/other")
_MAX_LENGTH = 50
_SHARED_NUMBER = 41


def compare_symbols(operator: str, left: Symbols, right: Symbols) -> list[Assignments]:
    """Return assignments for `left operator right`: one for true, one for false, then others. Empty if unknown.

    `operator` is `==`, an ordering operator, `contains`, `startsWith` or `endsWith`.
    """
    subject = next((symbol for symbol in left if isinstance(symbol, Shape | Size)), None)
    other = next((symbol for symbol in right if isinstance(symbol, Shape | Size)), None)
    constant = next((symbol for symbol in right if isinstance(symbol, Constant)), None)
    if subject is None:
        is_symmetric = other and (operator == "==" or operator in _MIRRORED_OPERATORS)
        return compare_symbols(_MIRRORED_OPERATORS.get(operator, operator), right, left) if is_symmetric else []
    if isinstance(subject, Size):
        if constant is None or type(constant.value) is not int or operator not in _OFFSETS:
            return []
        lengths = [constant.value + offset for offset in _OFFSETS[operator]]
        is_valid = all(0 <= length <= _MAX_LENGTH for length in lengths)
        return [((subject.shape, Length(length)),) for length in lengths if is_valid]
    if isinstance(other, Shape):
        return _compare_shapes(operator, subject, other)
    return [((subject, value),) for value in _list_values(operator, subject, constant)] if constant else []


def negate_condition(condition: Condition) -> Condition:
    return Condition(condition.when_false, condition.when_true)


def _compare_shapes(operator: str, left: Shape, right: Shape) -> list[Assignments]:
    if operator not in _OFFSETS or left is right or not {left.kind, right.kind} <= {"", "Number", "String"}:
        return []
    set_kind((left, right), "Number" if operator != "==" or "Number" in {left.kind, right.kind} else "String")
    return [((right, _SHARED_NUMBER), (left, _SHARED_NUMBER + offset)) for offset in _OFFSETS[operator]]


def _list_values(operator: str, shape: Shape, constant: Constant) -> list[AssignedValue]:
    match constant.value:
        case None if operator == "==":
            return [Presence.MISSING, Presence.PRESENT]
        case bool(flag) if operator == "==":
            set_kind((shape,), "Boolean")
            return [flag, not flag]
        case int() | Decimal() as limit if operator in _OFFSETS:
            set_kind((shape,), "Number")
            step = 1 if isinstance(limit, int) else Decimal(1).scaleb(min(int(limit.as_tuple().exponent), -2))
            return [limit + offset * step for offset in (*_OFFSETS[operator], *([-1] if operator == "==" else []))]
        case str(text) if operator not in _MIRRORED_OPERATORS:
            set_kind((shape,), "String")
            return _list_texts(operator, shape, text)
    return []


def _list_texts(operator: str, shape: Shape, text: str) -> list[AssignedValue]:
    if shape.slot.kind == "attributes" and shape.name in _OTHER_VALUES:
        return [text, _OTHER_VALUES[shape.name]]
    texts = {
        "==": [text, f"{text}x", text.swapcase()],
        "contains": [f"a{text}z", f"a{text[:-1]}", f"a{text.swapcase()}z"],
        "startsWith": [f"{text}z", f"a{text}"],
        "endsWith": [f"a{text}", f"{text}z"],
    }
    return list(dict.fromkeys(texts[operator]))
