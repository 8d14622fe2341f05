"""The values that Java expressions evaluate to, and the calls that pass them to the DSL."""

from typing import Literal, NamedTuple
lazy from collections.abc import Sequence

from camel_kit_routes.parsers.java.limits import MAX_STRING_LENGTH, LimitError
lazy from camel_kit_routes.parsers.java.source import JavaSource, JavaType

type ConstantKind = Literal["string", "char", "number", "boolean", "class", "enum"]


class Value:
    """The base class of all values."""

    __slots__ = ()

    signature_letter = "o"  # see `signatures`
    text_length = 0  # of the text that it holds

    def invoke_method(self, call: Call) -> Value:
        """Return the result of the method `call` on this value."""
        return UNKNOWN

    def merge_with(self, other: Value) -> Value:
        """Return the value of a variable that is this value after one branch, and `other` after another."""
        return self if self is other else UNKNOWN

    def record_escape(self, call: Call) -> Value:
        """Record that this value is an argument of `call`, whose source is unavailable, and return its result."""
        return UNKNOWN


class Unknown(Value):
    """A value that the source does not determine."""

    __slots__ = ("field_name", "prefix", "text_length", "type_name")

    def __init__(self, type_name: str = "", *, prefix: str = "", field_name: str = "") -> None:
        self.type_name = type_name  # the declared or instantiated type
        self.prefix = prefix  # the known start of a string
        self.text_length = len(prefix)
        self.field_name = field_name  # of a library's static field


UNKNOWN = Unknown()


class Constant(Value):
    """A value with a known text. The text of a class is its name, and that of a library's enum constant its name."""

    __slots__ = ("is_placeholder", "kind", "text", "text_length")

    def __init__(self, kind: ConstantKind, text: str, *, is_placeholder: bool = False) -> None:
        check_string_length(len(text))
        self.kind = kind
        self.text = text
        self.text_length = len(text)
        self.is_placeholder = is_placeholder  # a `{{key}}` in `text` stands for an injected property

    def merge_with(self, other: Value) -> Value:
        return self if isinstance(other, Constant) and (self.kind, self.text) == (other.kind, other.text) else UNKNOWN


class ArrayValue(Value):
    """An array or an immutable collection."""

    __slots__ = ("items",)

    def __init__(self, items: Sequence[Value]) -> None:
        self.items = items


class Instance(Value):
    """An object of one of the project's types."""

    __slots__ = ("enclosing_scope", "enum_name", "fields", "java_type")

    def __init__(self, java_type: JavaType, enclosing_scope: Scope | None = None, enum_name: str = "") -> None:
        self.java_type = java_type
        self.enclosing_scope = enclosing_scope  # of an inner or anonymous class
        self.enum_name = enum_name
        self.fields: dict[str, Value] = {}


class Scope:
    """The local variables of one invocation of a method that `java_type` declares."""

    __slots__ = ("has_returned", "instance", "java_type", "results", "variables")

    def __init__(self, java_type: JavaType, instance: Instance | None) -> None:
        self.java_type = java_type
        self.instance = instance  # `this`
        self.variables: dict[str, Value] = {}
        self.results: list[Value] = []  # of the `return` statements that may be reached
        self.has_returned = False


class Site(NamedTuple):
    """A range of bytes in `source`."""

    source: JavaSource
    start: int
    end: int
    source_line: int
    line: int  # in the file that is being parsed; for a site in another file, the line of the call that led there


class Argument(NamedTuple):
    value: Value
    site: Site


class Call(NamedTuple):
    """One method invocation."""

    name: str
    arguments: Sequence[Argument]
    site: Site  # from the dot to the closing parenthesis, with the line that a stack trace reports
    branch: Site | None  # the condition or loop that the call depends on


def check_string_length(length: int) -> None:
    if length > MAX_STRING_LENGTH:
        message = f"a string has more than {MAX_STRING_LENGTH:,} characters"
        raise LimitError(message, "load the text from a resource")


def get_constant_text(value: Value) -> str | None:
    """Return the text that `value` has in a string concatenation, or None if it is unknown."""
    if isinstance(value, Instance):
        return value.enum_name if value.enum_name and "toString" not in value.java_type.methods else None
    return value.text if isinstance(value, Constant) and value.kind != "class" else None


def get_type_name_of(value: Value) -> str:
    """Return the name of the class of the object `value`, or "" if it is unknown or anonymous."""
    if isinstance(value, Instance):
        return value.java_type.binary_name if value.java_type.name else ""
    return value.type_name if isinstance(value, Unknown) else ""
