"""Edits YAML text by position, so that its comments, quoting and layout stay as they are."""

import json
import re
from functools import cached_property
from typing import Any
lazy from collections import abc

from ruamel.yaml import YAML

from camel_kit_syntax.yaml_tree import YamlMapping, YamlNode, YamlSequence, convert_to_data
from camel_kit_syntax.yaml_writer import dump_yaml

# A node's anchor and tag, with the white space and the comments after them.
_NODE_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s|(?<=\s)#.*)+)*")
_SEPARATORS = re.compile(r"(?:[\s,]|#.*)*")


class YamlEditor:
    """Collects edits of `text`, whose parsed tree is `root`. Of two edits at one position the first counts."""

    def __init__(self, text: str, root: YamlNode) -> None:
        self._text = text
        self._root = root
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._edits: dict[tuple[int, int], str] = {}

    def set_entries(self, mapping: YamlMapping, entries: abc.Mapping[str, object]) -> None:
        """Replace or add `entries` in `mapping`, which may stand for a compact form such as `to: URI`."""
        if not entries:
            return
        if not mapping.entries:
            if id(mapping) in self._marked_nodes:  # otherwise it stands for a key with no value
                self._replace_node(self._marked_nodes[id(mapping)][0], dict(entries))
            return
        key, value = next(iter(mapping.entries.items()))
        marked, parent, parent_key = self._marked_nodes[id(value)]
        if parent_key.replace("-", "").lower() != key.lower():
            self._replace_node(
                marked, entries[key] if entries.keys() == {key} else {key: convert_to_data(value), **entries}
            )
            return
        for name in entries.keys() & mapping.entries.keys():
            self._replace_node(self._marked_nodes[id(mapping.entries[name])][0], entries[name])
        added = [f"{name}: {_format_json(value)}" for name, value in entries.items() if name not in mapping.entries]
        start = parent.value[0][0].start_mark.index
        separator = ", " if parent.flow_style else self._get_line_break(start)
        self._edits.setdefault((start, start), "".join(entry + separator for entry in added))

    def insert_item(self, sequence: YamlSequence, item: object, index: int = 0) -> None:
        """Insert `item` into `sequence`, before the item at `index`."""
        marked = self._marked_nodes[id(sequence)][0]
        if index:
            start = self._skip_match(_SEPARATORS, marked.value[index - 1].end_mark.index)
        else:
            start = self._skip_match(_NODE_PROPERTIES, marked.start_mark.index) + (1 if marked.flow_style else 0)
        if marked.flow_style:
            self._edits.setdefault((start, start), _format_json(item) + (", " if sequence.items else ""))
        else:
            self._edits.setdefault((start, start), dump_yaml([item]).replace("\n", self._get_line_break(start)))

    def apply_edits(self) -> str:
        """Return the text with all edits applied."""
        pieces, offset = [], 0
        for (start, end), replacement in sorted(self._edits.items()):
            pieces += [self._text[offset:start], replacement]
            offset = end
        return "".join([*pieces, self._text[offset:]])

    def _replace_node(self, marked: Any, value: object) -> None:
        start = self._skip_match(_NODE_PROPERTIES, marked.start_mark.index)
        end = start + len(self._text[start : marked.end_mark.index].rstrip())  # a block scalar includes line breaks
        self._edits.setdefault((start, end), _format_json(value))

    def _skip_match(self, pattern: re.Pattern[str], index: int) -> int:
        """Return the index after the match of `pattern`, which may be empty, at `index`."""
        match = pattern.match(self._text, index)
        assert match is not None
        return match.end()

    def _get_line_break(self, index: int) -> str:
        """Return a line break that is followed by the indentation of `index`."""
        return self._newline + " " * len(self._text[self._text.rfind("\n", 0, index) + 1 : index].lstrip("\ufeff"))

    @cached_property
    def _marked_nodes(self) -> dict[int, tuple[Any, Any, str]]:
        """For each node's id: ruamel's node, which has its position, with that node's parent and key."""
        marked_nodes: dict[int, tuple[Any, Any, str]] = {}
        pending: list[tuple[YamlNode, Any, Any, str]] = [
            (self._root, YAML(typ="safe", pure=True).compose(self._text), None, "")
        ]
        for node, marked, parent, key in pending:
            if id(node) in marked_nodes:
                continue
            marked_nodes[id(node)] = (marked, parent, key)
            if isinstance(node, YamlMapping):
                children = {name.value: child for name, child in marked.value}
                pending += [(node.entries[name], child, marked, name) for name, child in children.items()]
            elif isinstance(node, YamlSequence):
                pending += [(item, child, marked, "") for item, child in zip(node.items, marked.value, strict=True)]
        return marked_nodes


def _format_json(value: object) -> str:
    """Return `value` in JSON, which is YAML's flow style too."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text)
