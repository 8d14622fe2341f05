"""A block's YAML as a tree of one node type, with aliases and `<<` merge keys expanded."""

import re
lazy from collections.abc import Callable

from attrs import field, frozen

from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlScalar, YamlSequence, parse_yaml

MAX_DEPTH = 100
MAX_ALIAS_GROWTH = 100  # times the block's own size

_UNQUOTED_PLACEHOLDER = re.compile(r"""(?:[:-]\s+|[{\[,][^"']*)(\{\{|\$\{)""")
_BINARY_TAG = re.compile(r"(?m)^[^#\"'\n]*:\s+!!binary\b")


@frozen
class DesignNode:
    value: str | list[DesignNode] | dict[str, DesignNode]
    line: int
    is_plain: bool = False  # an unquoted scalar, which may be a number, a boolean or null
    is_null: bool = False
    key_lines: dict[str, int] = field(factory=dict)


def parse_nodes(text: str, first_line: int, report: Callable[[int, str, str], None]) -> DesignNode | None:
    """Return the tree of `text`, which starts at `first_line`, or None if it is not valid YAML.

    `report` is called with the line, the cause and the fix of each error.
    """
    if "!!binary" in text and (tag := _BINARY_TAG.search(text)):
        report(first_line + text.count("\n", 0, tag.end()), "`!!binary` is not read", "write `bodyBase64: ...`")
    try:
        return _AliasExpander(len(text), report).expand_node(parse_yaml(text, first_line) or YamlMapping(first_line), 0)
    except YamlError as error:
        lines = text.split("\n")
        source_line = lines[min(error.line - first_line, len(lines) - 1)][:1000]
        is_unquoted = _UNQUOTED_PLACEHOLDER.search(source_line) and not error.over_limit
        fix = 'put a value that holds braces in quotes: "kafka:{{topic}}", "${body}"' if is_unquoted else error.fix
        # What YAML took for an alias may be a password that starts with `*`.
        report(error.line, re.sub(r"^\*\S+", "a value that starts with `*`", error.message), fix)
        return None


class _AliasExpander:
    def __init__(self, size: int, report: Callable[[int, str, str], None]) -> None:
        self.remaining_size = MAX_ALIAS_GROWTH * (size + 100)
        self.report = report

    def expand_node(self, node: YamlScalar | YamlSequence | YamlMapping, depth: int) -> DesignNode:
        """Return `node`, which is at `depth`, with aliases expanded. Raise YamlError past a limit on size or depth."""
        self.remaining_size -= 1 + (len(node.text) if isinstance(node, YamlScalar) else 0)
        if self.remaining_size < 0:
            message = f"aliases make this block over the limit of {MAX_ALIAS_GROWTH} times its size"
            raise YamlError(node.line, message, "use `times` or `bodyFile` for large messages", over_limit=True)
        if depth > MAX_DEPTH:
            message = f"values nest deeper than the limit of {MAX_DEPTH} levels"
            raise YamlError(node.line, message, "put a body this deep in a `bodyFile`", over_limit=True)
        if isinstance(node, YamlScalar):
            return DesignNode(node.text, node.line, node.plain, node.is_null)
        if isinstance(node, YamlSequence):
            return DesignNode([self.expand_node(item, depth + 1) for item in node.items], node.line)
        for key, line, _ in node.repeated:
            self.report(line, f"`{key}` is set twice", "keep one of the two")
        entries = {key: self.expand_node(value, depth + 1) for key, value in node.entries.items()}
        return DesignNode(
            self._apply_merge_key(entries) if "<<" in entries else entries, node.line, key_lines=node.lines
        )

    def _apply_merge_key(self, entries: dict[str, DesignNode]) -> dict[str, DesignNode]:
        """Return `entries` with the mappings under its `<<` key merged in. Its own keys win."""
        merged = entries.pop("<<")
        for source in merged.value if isinstance(merged.value, list) else [merged]:
            if isinstance(source.value, dict):
                entries = source.value | entries
            else:
                self.report(source.line, "`<<` merges mappings only", "write `<<: *anchor` for a mapping's anchor")
        return entries
