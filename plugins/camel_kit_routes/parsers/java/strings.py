"""Java's literals, operators and string methods on constants."""

import operator
import re
lazy from collections.abc import Callable, Sequence

from camel_kit_routes.parsers.java.values import (
    UNKNOWN,
    ArrayValue,
    Call,
    Constant,
    Site,
    Unknown,
    Value,
    check_string_length,
    get_constant_text,
)

_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3][0-7]{2}|[0-7]{1,2})|(.))", re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "s": " ", "\n": ""}
_FORMAT_SPECIFIER = re.compile(r"%(?:([1-9]\d{0,2})\$)?(.?)", re.DOTALL)
_INTEGER = re.compile(r"-?\d{1,19}")
_INT_RANGE = range(-(2**31), 2**31)  # outside it, the result depends on whether an operand is a long
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_CONVERSIONS: dict[str, Callable[[str], str]] = {
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "strip": str.strip,
}
_MILLISECONDS = {"MILLISECONDS": 1, "SECONDS": 1000, "MINUTES": 60_000, "HOURS": 3_600_000, "DAYS": 86_400_000}


class StringBuilder(Value):
    """A `StringBuilder` that was created in `branch`."""

    __slots__ = ("_branch", "_content")

    def __init__(self, content: Value, branch: Site | None) -> None:
        self._content = content
        self._branch = branch

    def invoke_method(self, call: Call) -> Value:
        if call.name == "toString":
            return self._content
        is_known = call.name == "append" and len(call.arguments) == 1 and call.branch is self._branch
        self._content = concatenate_values((self._content, call.arguments[0].value)) if is_known else UNKNOWN
        return self if call.name == "append" else UNKNOWN

    def record_escape(self, call: Call) -> Value:
        self._content = UNKNOWN
        return UNKNOWN


def parse_string_literal(source: str) -> Constant:
    """Return the value of the string literal or text block `source`."""
    if not source.startswith('"""'):
        return Constant("string", unescape_text(source[1:-1]))
    lines = re.split(r"\r\n?|\n", source[3:-3])[1:] or [""]
    indent = min(len(line) - len(line.lstrip()) for line in (*filter(str.strip, lines), lines[-1]))
    return Constant("string", unescape_text("\n".join(line[indent:].rstrip() for line in lines)))


def unescape_text(text: str) -> str:
    """Return `text` with Java's escape sequences replaced."""
    if "\\" not in text:
        return text

    def get_character(match: re.Match[str]) -> str:
        if match[3]:
            return _ESCAPED_CHARACTERS.get(match[3], match[3])
        return chr(int(match[1], 16) if match[1] else int(match[2], 8))

    return _ESCAPE.sub(get_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse_number_literal(source: str, kind: str) -> Value:
    """Return the value of the literal `source`, whose syntax node has the type `kind`."""
    digits = source.replace("_", "").lower()
    try:
        if kind == "decimal_floating_point_literal":
            return Constant("number", str(float(digits.rstrip("fd"))))
        return Constant("number", str(int(digits.rstrip("l"), 8 if kind == "octal_integer_literal" else 0)))
    except ValueError:
        return UNKNOWN


def concatenate_values(values: Sequence[Value]) -> Value:
    """Return the concatenation of `values`, or its known prefix."""
    texts = []
    for value in values:
        if (text := get_constant_text(value)) is None:
            texts.append(value.prefix if isinstance(value, Unknown) else "")
            return Unknown("java.lang.String", prefix=_join_texts(texts))
        texts.append(text)
    return Constant("string", _join_texts(texts), is_placeholder=any(map(_is_placeholder, values)))


def apply_operator(symbol: str, left: Value, right: Value) -> Value:
    """Return the result of the binary operator `symbol`."""
    if symbol == "+" and (_is_string(left) or _is_string(right)):
        return concatenate_values((left, right))
    if symbol in {"&&", "||"}:
        operands, decisive = (get_boolean(left), get_boolean(right)), symbol == "||"
        return (
            UNKNOWN
            if None in operands and decisive not in operands
            else create_boolean((decisive in operands) == decisive)
        )
    first, second = get_integer(left), get_integer(right)
    if first is None or second is None:
        return UNKNOWN
    if symbol == "/" and first >= 0 and second > 0:
        return Constant("number", str(first // second))
    if symbol in _ARITHMETIC and (result := _ARITHMETIC[symbol](first, second)) in _INT_RANGE:
        return Constant("number", str(result))
    return UNKNOWN


def format_string(template: Value, values: Sequence[Value]) -> Value:
    """Return the result of `String.format`. Only `%s`, `%d`, `%b`, `%n` and `%%` are evaluated."""
    if not isinstance(template, Constant):
        return UNKNOWN
    pieces: list[Value] = []
    position = next_index = 0
    for match in _FORMAT_SPECIFIER.finditer(template.text):
        pieces.append(
            Constant("string", template.text[position : match.start()], is_placeholder=template.is_placeholder)
        )
        position = match.end()
        if match[2] in {"%", "n"}:
            pieces.append(Constant("string", "%" if match[2] == "%" else "\n"))
            continue
        index = int(match[1]) - 1 if match[1] else next_index
        next_index += not match[1]
        pieces.append(values[index] if match[2] in {"s", "d", "b"} and index < len(values) else UNKNOWN)
    return concatenate_values(
        [*pieces, Constant("string", template.text[position:], is_placeholder=template.is_placeholder)]
    )


def invoke_constant_method(receiver: Constant, name: str, values: Sequence[Value]) -> Value:
    """Return the result of the method `name` of `receiver`, which gets `values`."""
    if receiver.kind == "class":
        names = (
            {"getName": receiver.text, "getCanonicalName": receiver.text.replace("$", ".")}
            if "." in receiver.text
            else {}
        )
        names["getSimpleName"] = re.split(r"[.$]", receiver.text)[-1]
        return Constant("string", names[name]) if name in names else UNKNOWN
    if name in {"toString", "name", "concat", "intern"}:
        return concatenate_values((receiver, *values))
    if name == "formatted":
        return format_string(receiver, values)
    if name == "toMillis" and receiver.text in _MILLISECONDS and values:
        return apply_operator("*", Constant("number", str(_MILLISECONDS[receiver.text])), values[0])
    texts = [text for value in values if (text := get_constant_text(value)) is not None]
    if any(map(_is_placeholder, (receiver, *values))):
        return UNKNOWN
    if name in _CONVERSIONS:
        return Constant("string", _CONVERSIONS[name](receiver.text))
    if name == "replace" and len(texts) == 2:
        check_string_length(receiver.text.count(texts[0]) * len(texts[1]))
        return Constant("string", receiver.text.replace(texts[0], texts[1]))
    return UNKNOWN


def invoke_library_function(name: str, values: Sequence[Value]) -> Value:
    """Return the result of a static method of the JDK. `name` is like `String.format`."""
    match name, values:
        case "String.format", [template, *rest]:
            return format_string(template, rest)
        case "String.valueOf" | "Integer.toString" | "Long.toString" | "Boolean.toString", [value]:
            return concatenate_values((value,))
        case "String.join", [delimiter, *rest] if rest:
            items = rest[0].items if isinstance(rest[0], ArrayValue) else rest
            return concatenate_values([part for item in items for part in (delimiter, item)][1:])
        case "Objects.requireNonNull", [value, *_]:
            return value
        case "List.of" | "Set.of" | "Arrays.asList", _:
            return values[0] if len(values) == 1 and isinstance(values[0], ArrayValue) else ArrayValue(values)
    return UNKNOWN


def create_boolean(value: bool) -> Constant:
    return Constant("boolean", "true" if value else "false")


def get_boolean(value: Value) -> bool | None:
    is_known = isinstance(value, Constant) and value.kind == "boolean" and not value.is_placeholder
    return get_constant_text(value) == "true" if is_known else None


def get_integer(value: Value) -> int | None:
    if isinstance(value, Constant) and value.kind == "number" and _INTEGER.fullmatch(value.text):
        return int(value.text)
    return None


def _join_texts(texts: Sequence[str]) -> str:
    check_string_length(sum(map(len, texts)))
    return "".join(texts)


def _is_string(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.type_name == "java.lang.String"
    return isinstance(value, Constant) and value.kind == "string"


def _is_placeholder(value: Value) -> bool:
    return isinstance(value, Constant) and value.is_placeholder
