"""A Java source file: its syntax tree, its imports, and the members of the types that it declares."""

import re
from bisect import bisect_left
from functools import cache, cached_property
from typing import NamedTuple
lazy from collections.abc import Iterator
lazy from pathlib import Path

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from camel_kit_routes.parsers.java.limits import MAX_NESTING_DEPTH, MAX_SOURCE_LENGTH, LimitError

TYPE_DECLARATIONS = frozenset(
    {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}
    | {"annotation_type_declaration"}
)
_COMMENTS = frozenset({"line_comment", "block_comment"})
# Comments and literals are matched too, so that the punctuation in them is skipped.
_ANGLE_BRACKET_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"{3}.*?(?:"{3}|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|&&|[<>;{}|]""",
    re.DOTALL,
)
_CONTINUATION_BYTES = range(0x80, 0xC0)


class JavaField(NamedTuple):
    """One variable of a field declaration."""

    declaration: Node
    initializer: Node | None
    modifiers: frozenset[str]


class JavaType:
    """A class, an interface, an enum, a record or an anonymous class."""

    def __init__(self, source: JavaSource, node: Node, body: Node | None, outer: JavaType | None) -> None:
        """Index the members in `body` of the declaration or instance creation `node`."""
        self.source = source
        self.node = node
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 0
        if self.depth > MAX_NESTING_DEPTH:
            message = f"types are nested over {MAX_NESTING_DEPTH} levels deep"
            raise LimitError(message, "move the inner types to their own files", get_line(node))
        self.name = get_field_text(node, "name") if node.type in TYPE_DECLARATIONS else ""
        prefix = outer.qualified_name if outer else source.package
        self.qualified_name: str = f"{prefix}.{self.name}" if prefix else self.name
        self.modifiers = get_modifiers(node)
        self.supertype_names = list(_iter_supertype_names(node))  # the superclass is first
        self.fields: dict[str, JavaField] = {}
        self.methods: dict[str, list[Node]] = {}
        self.constructors: list[Node] = []
        self.enum_constants: dict[str, Node] = {}
        self.nested_types: dict[str, JavaType] = {}
        self.members: list[Node] = []  # everything except types, in source order
        for member in get_children(body):
            for item in get_children(member) if member.type == "enum_body_declarations" else (member,):
                self._add_member(item)

    @property
    def binary_name(self) -> str:
        """The name that a class loader knows the type by, such as `shop.Routes$Pricing`."""
        return f"{self.outer.binary_name}${self.name}" if self.outer else self.qualified_name

    def _add_member(self, member: Node) -> None:
        kind = member.type
        if kind in TYPE_DECLARATIONS:
            nested_type = JavaType(self.source, member, member.child_by_field_name("body"), self)
            self.nested_types[nested_type.name] = nested_type
            return
        self.members.append(member)
        if kind == "method_declaration":
            self.methods.setdefault(get_field_text(member, "name"), []).append(member)
        elif kind == "constructor_declaration":
            self.constructors.append(member)
        elif kind == "enum_constant":
            self.enum_constants[get_field_text(member, "name")] = member
        elif kind in {"field_declaration", "constant_declaration"}:
            modifiers = get_modifiers(member) if kind == "field_declaration" else frozenset({"static", "final"})
            for declarator in member.children_by_field_name("declarator"):
                initializer = declarator.child_by_field_name("value")
                self.fields[get_field_text(declarator, "name")] = JavaField(member, initializer, modifiers)


class JavaSource:
    """The file `path` with the content `text`."""

    def __init__(self, path: Path, text: str) -> None:
        if len(text) > MAX_SOURCE_LENGTH:
            raise LimitError(f"this file has more than {MAX_SOURCE_LENGTH:,} characters", "split it", 1)
        _check_type_argument_depth(text)
        self.path = path
        self.data = text.encode(errors="replace")
        # The suffix ends an unclosed comment. Without an end, tree-sitter needs quadratic time.
        self.root = Parser(_load_language()).parse(self.data + b"\n// */").root_node
        self.package = ""
        self.imports: dict[str, str] = {}  # qualified names by simple name
        self.static_imports: dict[str, list[str]] = {}  # the types that each member is imported from
        self.wildcard_imports: list[str] = []
        self.static_wildcard_imports: list[str] = []
        self.types: dict[str, JavaType] = {}
        for child in get_children(self.root):
            if child.type == "package_declaration":
                self.package = _get_declared_name(child)
            elif child.type == "import_declaration":
                self._add_import(child)
            elif child.type in TYPE_DECLARATIONS:
                java_type = JavaType(self, child, child.child_by_field_name("body"), None)
                self.types[java_type.name] = java_type

    def iter_types(self) -> Iterator[JavaType]:
        """Yield the top-level and member types, in source order."""
        pending = [*self.types.values()][::-1]
        while pending:
            java_type = pending.pop()
            yield java_type
            pending += [*java_type.nested_types.values()][::-1]

    def to_character_offset(self, byte_offset: int) -> int:
        return byte_offset - bisect_left(self._continuation_offsets, byte_offset)

    @cached_property
    def _continuation_offsets(self) -> list[int]:
        if self.data.isascii():
            return []
        return [offset for offset, byte in enumerate(self.data) if byte in _CONTINUATION_BYTES]

    def _add_import(self, declaration: Node) -> None:
        kinds, name = {child.type for child in declaration.children}, _get_declared_name(declaration)
        owner, _, member = name.rpartition(".")
        if "asterisk" in kinds:
            (self.static_wildcard_imports if "static" in kinds else self.wildcard_imports).append(name)
        elif "static" in kinds:
            self.static_imports.setdefault(member, []).append(owner)
        else:
            self.imports[member] = name


def get_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def get_field_text(node: Node, field: str) -> str:
    return get_text(node.child_by_field_name(field))


def get_line(node: Node) -> int:
    return node.start_point[0] + 1


def get_children(node: Node | None) -> list[Node]:
    """Return the named children of `node`, without comments."""
    return [child for child in node.named_children if child.type not in _COMMENTS] if node else []


def get_type_name(node: Node | None) -> str:
    """Return the type `node` as it is written, without type arguments."""
    return "".join(get_text(node).partition("<")[0].split())


def get_modifiers(declaration: Node) -> frozenset[str]:
    """Return the keywords of `declaration`, and the simple name of each annotation after an `@`."""
    return frozenset(
        f"@{get_annotation_name(child)}" if child.type.endswith("annotation") else child.type
        for child in _get_modifier_nodes(declaration)
    )


def get_annotations(declaration: Node) -> list[Node]:
    return [child for child in _get_modifier_nodes(declaration) if child.type.endswith("annotation")]


def get_annotation_name(annotation: Node) -> str:
    return get_field_text(annotation, "name").rpartition(".")[2]


def _check_type_argument_depth(text: str) -> None:
    """Raise `LimitError` for too many unclosed `<` in `text`, for which tree-sitter needs quadratic memory."""
    depth = 0
    for match in _ANGLE_BRACKET_TOKEN.finditer(text) if text.count("<") > MAX_NESTING_DEPTH else ():
        if match[0][0] in "<>":
            depth = depth + 1 if match[0] == "<" else max(depth - 1, 0)
        elif match[0][0] in ";{}|&":
            depth = 0
        if depth > MAX_NESTING_DEPTH:
            message = f"type arguments are nested over {MAX_NESTING_DEPTH} levels deep"
            raise LimitError(message, "close each < with >", text.count("\n", 0, match.start()) + 1)


def _get_modifier_nodes(declaration: Node) -> list[Node]:
    first = declaration.child(0) if declaration.child_count else None
    return first.children if first and first.type == "modifiers" else []


def _get_declared_name(declaration: Node) -> str:
    names = [child for child in declaration.named_children if child.type.endswith("identifier")]
    return "".join(get_text(names[0]).split()) if names else ""


def _iter_supertype_names(node: Node) -> Iterator[str]:
    if node.type == "object_creation_expression":
        yield get_type_name(node.child_by_field_name("type"))
    for child in node.named_children:
        if child.type == "superclass":
            yield from map(get_type_name, get_children(child))
        elif child.type in {"super_interfaces", "extends_interfaces"}:
            yield from (get_type_name(item) for items in get_children(child) for item in get_children(items))


@cache
def _load_language() -> Language:
    return Language(tree_sitter_java.language())
