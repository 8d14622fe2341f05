"""Renders a YAML route file or a Java file with the same meaning in fewer characters, for a brief."""

import json
import re
from pathlib import Path
from typing import Any
lazy from collections.abc import Iterator

lazy from tree_sitter import Node

from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlScalar, YamlSequence, convert_to_data, parse_yaml
lazy from camel_kit_routes.parsers.java.limits import LimitError
lazy from camel_kit_routes.parsers.java.source import JavaSource, get_text
lazy from camel_kit_syntax.yaml_tree import YamlNode

_LANGUAGES = frozenset(
    {"simple", "constant", "header", "exchangeProperty", "variable", "jq", "jsonpath", "xpath", "groovy", "method"}
)
# Camel's YAML DSL accepts the value of this option as the value of the whole definition.
_INLINE_OPTIONS = dict.fromkeys(_LANGUAGES, "expression") | {
    "to": "uri",
    "toD": "uri",
    "log": "message",
    "convertBodyTo": "type",
    "removeHeaders": "pattern",
    "removeHeader": "name",
    "removeProperty": "name",
}
_EXPRESSION_STEPS = frozenset(
    {"setBody", "setHeader", "setProperty", "setVariable", "transform", "when", "filter", "split", "validate", "loop"}
)
_USER_DATA_KEYS = frozenset({"beans", "parameters", "properties", "constructors"})
_UNQUOTED_STRING = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z_/](?:[\w ./-]*[\w./-])?")
# Imports that the simple name identifies. `java.sql` and `java.awt` repeat names of `java.util`.
_PLAIN_IMPORT = re.compile(
    r"import (?:(?:java|javax\.xml|com\.fasterxml\.jackson)\.(?!sql\.|awt\.)[a-z.]+|org\.apache\.camel\.)[A-Z]\w*;"
)
_JAVA_LITERALS = frozenset({"string_literal", "character_literal"})
# The compiler decodes Unicode escapes first, so an escaped line break, quote or backslash can end a literal.
_ESCAPED_DELIMITER = re.compile(r"\\u+00(?:0[aAdD]|2[27]|5[cC])")


def compact_source(path: str, text: str) -> str:
    """Return the compact form of `text`, or `text` if `path` is neither a YAML route file nor a Java file.

    Line numbers change. Mask secrets in `text` first, because the patterns of secrets expect one key on each line.
    """
    if path.endswith(".java"):
        return compact_java(text)
    return compact_route(text) if path.endswith((".camel.yaml", ".camel.yml")) else text


def compact_route(text: str) -> str:
    """Return the YAML route file `text` with one line for each step, Camel's short forms and no comments.

    Returns `text` if it is invalid, or if the result does not parse to the same data.
    """
    try:
        root = parse_yaml(text)
        if not isinstance(root, YamlSequence) or not root.items:
            return text
        data = convert_to_data(root)
        _apply_short_forms(data, "")
        compacted = format_compact_yaml(data)
        return compacted if convert_to_data(parse_yaml(compacted)) == data and _is_round_trip_safe(root) else text
    except YamlError:
        return text


def format_compact_yaml(data: dict[str, Any] | list[Any]) -> str:
    """Return `data` in flow style, except for the collections that contain `steps` or a multi-line string."""
    return "".join(f"{line}\n" for line in _format_block(data))


def _is_round_trip_safe(node: YamlNode) -> bool:
    """Return whether `node` has no duplicate key, and no typed scalar whose text would change, such as `1.50`."""
    if isinstance(node, YamlScalar):
        value = convert_to_data(node)
        return isinstance(value, str) or _format_flow(value) == node.text
    if isinstance(node, YamlMapping):
        return not node.repeated and all(map(_is_round_trip_safe, node.entries.values()))
    return all(map(_is_round_trip_safe, node.items))


def _apply_short_forms(value: Any, parent_key: str) -> None:
    """Replace, in place, the wrappers in `value` that Camel's YAML DSL does not require."""
    if isinstance(value, list):
        for item in value:
            _apply_short_forms(item, parent_key)
    elif isinstance(value, dict) and parent_key not in _USER_DATA_KEYS:
        entries = list(value.items())
        value.clear()
        for key, child in entries:
            _apply_short_forms(child, key)
            only_key = next(iter(child)) if isinstance(child, dict) and len(child) == 1 else None
            is_wrapper = key == "expression" and parent_key in _EXPRESSION_STEPS and only_key in _LANGUAGES
            if is_wrapper and only_key not in dict(entries):
                value.update(child)
            elif only_key and only_key == _INLINE_OPTIONS.get(key) and isinstance(child[only_key], str):
                value[key] = child[only_key]
            else:
                value[key] = child


def _needs_block_style(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value.get("steps")) or any(map(_needs_block_style, value.values()))
    if isinstance(value, list):
        return any(map(_needs_block_style, value))
    return (
        isinstance(value, str)
        and "\n" in value
        and value.replace("\n", "").isprintable()
        and not value.startswith((" ", "\n"))
        and not value.endswith("\n\n")
    )


def _format_block(value: Any) -> Iterator[str]:
    """Yield the lines of the collection or multi-line string `value` in block style."""
    if isinstance(value, str):
        yield "|" if value.endswith("\n") else "|-"
        yield from value.removesuffix("\n").split("\n")
    elif isinstance(value, list):
        for item in value:
            is_block = _needs_block_style(item) or (isinstance(item, dict) and len(item) == 1)
            first_line, *other_lines = _format_block(item) if is_block else [_format_flow(item)]
            yield f"- {first_line}"
            yield from (f"  {line}" for line in other_lines)
    else:
        for key, child in value.items():
            yield from _format_block_entry(key, child)


def _format_block_entry(key: str, value: Any) -> Iterator[str]:
    prefix = f"{_format_key(key)}:"
    if isinstance(value, list) and value and (key == "steps" or _needs_block_style(value)):
        yield prefix
        yield from _format_block(value)
    elif _needs_block_style(value):
        lines = _format_block(value)
        yield f"{prefix} {next(lines)}" if isinstance(value, str) else prefix
        yield from (f"  {line}" for line in lines)
    else:
        yield f"{prefix} {_format_flow(value)}"


def _format_key(key: str) -> str:
    return key if key.isdecimal() else _format_flow(key)


def _format_flow(value: Any) -> str:
    """Return `value` on one line. None is empty, because Camel reads `null` as a string."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_format_key(key)}: {_format_flow(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_flow, value))}]"
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    if _UNQUOTED_STRING.fullmatch(value):
        return value
    if value.isprintable() and ('"' in value or "\\" in value):
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not value.isprintable() and all(ord(each) < 0x10000 for each in value))


def compact_java(text: str) -> str:
    """Return the Java file `text` without comments, blank lines, indentation and plain imports.

    A plain import names a class of the JDK, of Jackson or of the package `org.apache.camel`. Literals are unchanged.
    Returns `text` if it does not parse, or if the compiler could delimit comments differently from the parser.
    """
    try:
        source = JavaSource(Path(), text.replace("\r\n", "\n"))
    except LimitError:
        return text
    if source.root.has_error or b"\r" in source.data or _ESCAPED_DELIMITER.search(text):
        return text
    parts, offset, separator = [], 0, ""
    for token in _iterate_java_tokens(source.root):
        gap, offset = source.data[offset : token.start_byte], token.end_byte
        is_comment = token.type.endswith("_comment")
        if is_comment and "\\u" in get_text(token):  # the compiler decodes Unicode escapes before it finds comments
            return text
        if b"\n" in gap:
            separator = "\n"
        elif gap or is_comment:
            separator = separator or " "
        if not is_comment and not _PLAIN_IMPORT.fullmatch(get_text(token)):
            parts += [separator, get_text(token)]
            separator = ""
    return "".join(parts).lstrip() + "\n"


def _iterate_java_tokens(root: Node) -> Iterator[Node]:
    """Yield the tokens and comments below `root` in source order. A literal or an import is one token."""
    pending = root.children[::-1]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in _JAVA_LITERALS and node.type != "import_declaration":
            pending += node.children[::-1]
        else:
            yield node
