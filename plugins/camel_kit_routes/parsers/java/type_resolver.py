"""Resolving the names of types as the compiler does, as far as the project's sources show."""

import re
from typing import NamedTuple

from camel_kit_routes.parsers.java.limits import MAX_NESTING_DEPTH
from camel_kit_routes.parsers.java.source_path import SourcePath
lazy from camel_kit_routes.parsers.java.source import JavaSource, JavaType

_JAVA_LANG_TYPES = frozenset(
    {"Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Math", "Number", "Object", "Short"}
    | {"String", "StringBuffer", "StringBuilder", "System", "Throwable", "Error", "Exception", "RuntimeException"}
    | {"ArithmeticException", "ArrayIndexOutOfBoundsException", "ClassCastException", "ClassNotFoundException"}
    | {"IllegalAccessException", "IllegalArgumentException", "IllegalStateException", "IndexOutOfBoundsException"}
    | {"InterruptedException", "NullPointerException", "NumberFormatException", "SecurityException"}
    | {"UnsupportedOperationException", "AssertionError", "OutOfMemoryError"}
)
_BUILDER_SUFFIXES = ("RouteBuilder", "RouteConfigurationBuilder")
_UNQUALIFIED_FROM = re.compile(rb"(?m)^[ \t]*+(?:this\.)?from[FV]?\(|[;{] ?from[FV]?\(")
_CAMEL_USE = re.compile(rb"org\.apache\.camel|\.routeId\(|from[FV]?\(\"(?:[a-z][\w+-]*:|\{\{)")


class TypeReference(NamedTuple):
    """A type. `name` is qualified, unless only a wildcard import of a library can provide the type."""

    name: str
    declaration: JavaType | None = None  # None if its source is not in the project

    @property
    def simple_name(self) -> str:
        return self.name.rpartition(".")[2]


class TypeHierarchy(NamedTuple):
    """A type and its supertypes."""

    types: list[JavaType]  # those that the project declares, in the order of member lookup
    library_names: list[str]

    @property
    def is_route_builder(self) -> bool:
        """Whether it extends one of Camel's builders, or a library's class from which it inherits `from`."""
        names = [name.rpartition(".")[2] for name in self.library_names if not name.startswith("java")]
        if any(name.endswith(_BUILDER_SUFFIXES) and not name.startswith("Lambda") for name in names):
            return True
        return bool(names) and any(map(_calls_inherited_from, self.types))


class TypeResolver:
    """Resolves the type names of `source`, and of the files that it depends on."""

    def __init__(self, source: JavaSource) -> None:
        self.source_path = SourcePath(source)
        self._references: dict[tuple[JavaType, str], TypeReference] = {}
        self._hierarchies: dict[JavaType, TypeHierarchy] = {}

    def resolve_type(self, name: str, context: JavaType) -> TypeReference:
        """Return the type that `name`, which may be qualified, denotes inside `context`."""
        if (context, name) not in self._references:
            self._references[context, name] = self._resolve_name(name, context, with_inherited=True)
        return self._references[context, name]

    def find_qualified_type(self, name: str) -> TypeReference:
        """Return the type with the qualified `name`. Its package ends before the first capitalised part."""
        parts = name.split(".")
        index = next((index for index, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1)
        source = self.source_path.find_source(".".join(parts[:index]), parts[index])
        return _select_nested_type(source.types.get(parts[index]) if source else None, parts[index + 1 :], name)

    def get_hierarchy(self, java_type: JavaType) -> TypeHierarchy:
        if java_type not in self._hierarchies:
            hierarchy, pending = TypeHierarchy([], []), [java_type]
            while pending and len(hierarchy.types) < MAX_NESTING_DEPTH:
                current = pending.pop(0)
                if current in hierarchy.types:
                    continue
                hierarchy.types.append(current)
                references = [self._resolve_name(name, current) for name in current.supertype_names]
                hierarchy.library_names.extend(item.name for item in references if not item.declaration)
                # A method of any superclass has priority over a default method of an interface.
                declarations = [item.declaration for item in references if item.declaration]
                pending[:0] = [item for item in declarations if item.node.type != "interface_declaration"]
                pending += [item for item in declarations if item.node.type == "interface_declaration"]
            self._hierarchies[java_type] = hierarchy
        return self._hierarchies[java_type]

    def _resolve_name(self, name: str, context: JavaType, *, with_inherited: bool = False) -> TypeReference:
        first, *rest = name.split(".")
        if rest and not first[:1].isupper():
            return self.find_qualified_type(name)
        scope: JavaType | None = context
        while scope:
            for owner in self.get_hierarchy(scope).types if with_inherited else (scope,):
                if first in owner.nested_types:
                    return _select_nested_type(owner.nested_types[first], rest, name)
            scope = scope.outer
        reference = self._resolve_in_file(first, context.source)
        return _select_nested_type(reference.declaration, rest, ".".join((reference.name, *rest)))

    def _resolve_in_file(self, name: str, source: JavaSource) -> TypeReference:
        if name in source.imports:
            return self.find_qualified_type(source.imports[name])
        if name in source.types:
            return TypeReference(source.types[name].binary_name, source.types[name])
        if name in _JAVA_LANG_TYPES:
            return TypeReference(f"java.lang.{name}")
        if name[:1].isupper() and name.isidentifier():
            owners = (*source.static_imports.get(name, ()), source.package, *source.wildcard_imports)
            for owner in (*owners, *source.static_wildcard_imports):
                if (reference := self.find_qualified_type(f"{owner}.{name}" if owner else name)).declaration:
                    return reference
        return TypeReference(name)


def _select_nested_type(java_type: JavaType | None, names: list[str], fallback_name: str) -> TypeReference:
    for name in names:
        java_type = java_type.nested_types.get(name) if java_type else None
    return TypeReference(java_type.binary_name, java_type) if java_type else TypeReference(fallback_name)


def _calls_inherited_from(java_type: JavaType) -> bool:
    """Return whether a method of `java_type` starts a route with a `from` that only its superclass can declare."""
    source = java_type.source
    if (
        "from" in java_type.methods
        or "from" in source.static_imports
        or not java_type.node.child_by_field_name("superclass")
    ):
        return False
    bodies = [method.text or b"" for methods in java_type.methods.values() for method in methods]
    return any(_UNQUALIFIED_FROM.search(body) and b"RouteBuilder" not in body for body in bodies) and bool(
        _CAMEL_USE.search(source.data)
    )
