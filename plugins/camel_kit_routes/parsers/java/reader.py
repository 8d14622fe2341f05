"""Finding the code in a Java file that defines routes, and evaluating it."""

import re
from collections import Counter
lazy from collections.abc import Iterator
lazy from pathlib import Path

from tree_sitter import Node

from camel_kit_routes.model import RouteFile, UnresolvedItem
from camel_kit_routes.parsers.java.interpreter import DEFINING_CALL, Interpreter
from camel_kit_routes.parsers.java.limits import LimitError
from camel_kit_routes.parsers.java.route_builder import CamelDsl
from camel_kit_routes.parsers.java.source import JavaSource, JavaType, get_field_text, get_line, get_modifiers, get_text
from camel_kit_routes.parsers.java.tree import TreeBuilder
from camel_kit_routes.parsers.java.type_resolver import TypeResolver
from camel_kit_routes.parsers.java.values import Instance
from camel_kit_routes.problems import Problem
lazy from camel_kit_catalog.catalog import Catalog

# A variable or parameter of one of Camel's builder types, an anonymous builder, or a method that takes a lambda.
_BUILDER_TYPE = re.compile(
    rb"\b(?:Lambda)?(?:Endpoint)?Route(?:Configuration)?Builder(?: \w++\s{0,20}+[(),=]|\.add\w*Routes\()"
    rb"|\bnew [\w.]{0,200}Route(?:Configuration)?Builder\([^(){};]{0,200}\)\s{0,200}\{"
)
_CALLED_NAME = re.compile(rb"\b(\w++)\s{0,20}+\(")
_MAX_ERROR_TEXT_LENGTH = 60


def read_routes(text: str, path: Path, catalog: Catalog) -> RouteFile:
    """Parse `text`, the content of `path`, against the model of `catalog`."""
    route_file, interpreter = RouteFile(path, text, "java"), None
    try:
        source = JavaSource(path, text)
        tree = TreeBuilder(route_file, source, catalog)
        interpreter = Interpreter(source, catalog, CamelDsl(tree))
        _run_definitions(source, interpreter)
    except LimitError as error:
        refused_file = RouteFile(path, text, "java")
        line = error.line or (interpreter.line if interpreter else 1)
        refused_file.problems.append(Problem("limit", line, error.message, error.fix))
        return refused_file
    tree.complete_route_file()
    route_file.imported_paths = interpreter.resolver.source_path.loaded_paths
    if error_node := _find_syntax_error(source.root):
        line = min(get_line(error_node), text.count("\n") + 1)
        cause = f"{error_node.type} is missing" if error_node.is_missing else "this is not Java that Camel-Kit can read"
        fix = "compile the file to see the cause; routes near this line may be unchecked"
        route_file.problems.append(Problem("structure", line, cause, fix, certain=False))
        route_file.unresolved.append(
            UnresolvedItem(line, " ".join(get_text(error_node)[:_MAX_ERROR_TEXT_LENGTH].split()))
        )
    return route_file


def defines_routes(text: str, path: Path) -> bool:
    """Return whether `text`, the content of `path`, declares a route builder or uses one."""
    try:
        source = JavaSource(path, text)
    except LimitError:
        return "RouteBuilder" in text  # parsing it then reports the limit
    resolver = TypeResolver(source)
    if any(resolver.get_hierarchy(java_type).is_route_builder for java_type in source.iter_types()):
        return True
    return bool(_BUILDER_TYPE.search(source.data) and DEFINING_CALL.search(source.data))


def _run_definitions(source: JavaSource, interpreter: Interpreter) -> None:
    """Configure each concrete builder of `source`, then run the other members that may define routes."""
    resolver, types = interpreter.resolver, list(source.iter_types())
    for java_type in types:
        is_concrete = java_type.node.type == "class_declaration" and "abstract" not in java_type.modifiers
        if is_concrete and resolver.get_hierarchy(java_type).is_route_builder:
            interpreter.run_builder(Instance(java_type))
    members = [item for item in _iter_defining_members(types) if item[1] not in interpreter.executed_members]
    call_counts = Counter(_CALLED_NAME.findall(source.data) if len(members) > 1 else ())
    # A helper comes after its callers, which know its arguments.
    members.sort(key=lambda item: call_counts[get_field_text(item[1], "name").encode()] > 1)
    for java_type, member in members:
        if member not in interpreter.executed_members and not _is_run_by_other_file(java_type, member, resolver):
            interpreter.run_member(java_type, member)


def _iter_defining_members(types: list[JavaType]) -> Iterator[tuple[JavaType, Node]]:
    for java_type in types:
        yield from ((java_type, member) for member in java_type.members if DEFINING_CALL.search(member.text or b""))


def _is_run_by_other_file(java_type: JavaType, member: Node, resolver: TypeResolver) -> bool:
    """Return whether the routes of `member` belong to a builder in another file, which inherits or calls it."""
    name, method = re.escape(java_type.name), re.escape(get_field_text(member, "name"))
    if "static" in get_modifiers(member) and "RouteBuilder" in get_field_text(member, "parameters"):
        return resolver.source_path.is_matched_elsewhere(rf"\b{name}\s*\.\s*{method}\s*[(;]")
    is_abstract = "abstract" in java_type.modifiers and resolver.get_hierarchy(java_type).is_route_builder
    return is_abstract and resolver.source_path.is_matched_elsewhere(rf"\b(?:extends|new)\s+(?:\w+\.)*{name}\b")


def _find_syntax_error(root: Node) -> Node | None:
    """Return the first node below `root` that is not valid Java, or None."""
    node = root if root.has_error else None
    while node and not node.is_error and not node.is_missing:
        if not (child := next((child for child in node.children if child.has_error), None)):
            break
        node = child
    return node
