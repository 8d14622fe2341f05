"""YAML 1.2 as a tree with line numbers, parsed within limits on nesting and on alias expansion."""

import re
from itertools import islice
from typing import Any
lazy from collections.abc import Iterable, Iterator

lazy from ruamel.yaml import YAML, events
lazy from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
lazy from ruamel.yaml.error import MarkedYAMLError, YAMLError

MAX_DEPTH = 200
MAX_EVENTS = 1_000_000  # a key or a value is one, a mapping or a list two
MAX_ALIASED_NODES = 100_000
MAX_UNQUOTED_FLOW_LENGTH = 512 * 1024
_MAX_FALLBACK_LENGTH = 100_000  # longer text goes to the slow parser only for an error in {...} or [...]
_CHARACTERS_PER_NODE = 64  # a long aliased scalar counts as several nodes


class YamlScalar:
    """An untyped scalar. `plain` is true if `text` had no quotes."""

    __slots__ = ("line", "plain", "text")

    def __init__(self, text: str, line: int, plain: bool) -> None:
        self.text = text
        self.line = line
        self.plain = plain

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in {"", "~", "null", "Null", "NULL"}


class YamlSequence:
    """A sequence that starts at `line`."""

    __slots__ = ("items", "line")

    def __init__(self, line: int) -> None:
        self.items: list[YamlNode] = []
        self.line = line


class YamlMapping:
    """A mapping. `lines` has the keys' lines. A duplicate key's last value wins; `repeated` has (key, line, old)."""

    __slots__ = ("entries", "line", "lines", "repeated")

    def __init__(self, line: int) -> None:
        self.entries: dict[str, YamlNode] = {}
        self.lines: dict[str, int] = {}
        self.repeated: list[tuple[str, int, YamlNode]] = []
        self.line = line

    def get_text(self, key: str) -> str:
        """Return the scalar under `key`, or "" if there is none."""
        value = self.entries.get(key)
        return value.text if isinstance(value, YamlScalar) else ""


type YamlNode = YamlScalar | YamlSequence | YamlMapping


class YamlError(Exception):
    """A syntax error at `line` or, if `over_limit`, an exceeded limit."""

    def __init__(self, line: int, message: str, fix: str, over_limit: bool = False) -> None:
        super().__init__(line, message, fix, over_limit)
        self.line = line
        self.message = message
        self.fix = fix
        self.over_limit = over_limit


def parse_yaml(text: str, first_line: int = 1) -> YamlNode | None:
    """Return the only document in `text`, whose lines count from `first_line`, or None. Raises `YamlError`."""
    documents = parse_yaml_documents(text, first_line)
    if len(documents) > 1:
        raise YamlError(documents[1].line, "a second YAML document starts here", "remove the `---` line above it")
    return documents[0] if documents else None


def parse_yaml_documents(text: str, first_line: int = 1) -> list[YamlNode]:
    """Return the documents in `text`, whose lines count from `first_line`. Raises `YamlError`."""
    try:
        return _build_trees(iter(CParser(text).get_event, None), first_line)
    except MarkedYAMLError as error:
        if (
            len(text) > _MAX_FALLBACK_LENGTH
            and "plain scalar" not in str(error.context)
            and "flow" not in str(error.context)
        ):
            raise _build_syntax_error(error, text, first_line) from None
        if len(text) > MAX_UNQUOTED_FLOW_LENGTH:
            raise _build_flow_length_error(_build_syntax_error(error, text, first_line)) from None
    except YAMLError, UnicodeError:
        pass
    # The C parser implements YAML 1.1 and rejects some valid 1.2, such as {uri: direct:a}. The pure parser decides.
    try:
        return _build_trees(YAML(typ="safe", pure=True).parse(text), first_line)
    except MarkedYAMLError as error:
        raise _build_syntax_error(error, text, first_line) from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        line = first_line + text.count("\n", 0, getattr(error, "position", 0))
        raise YamlError(line, f"not valid YAML: {str(error).splitlines()[0]}", "remove that character") from None


def convert_to_data(node: YamlNode | None) -> Any:
    """Return `node` as dicts, lists and values, typed by YAML 1.2's core schema: `no` and `off` stay text."""
    if isinstance(node, YamlMapping):
        return {key: convert_to_data(value) for key, value in node.entries.items()}
    if isinstance(node, YamlSequence):
        return [convert_to_data(item) for item in node.items]
    if node is None or node.is_null:
        return None
    return _parse_plain_scalar(node.text) if node.plain else node.text


def _parse_plain_scalar(text: str) -> bool | int | float | str:
    """Return the unquoted `text` as a boolean or a number, if it is one."""
    if text in {"true", "True", "TRUE", "false", "False", "FALSE"}:
        return text[0] in "tT"
    if re.fullmatch(r"[-+]?[0-9]{1,1000}", text):
        return int(text)
    if re.fullmatch(r"0o[0-7]{1,1000}|0x[0-9a-fA-F]{1,1000}", text):
        return int(text, 0)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return text


def _build_trees(stream: Iterator[Any], first_line: int) -> list[YamlNode]:  # noqa: C901  # one loop: this is the hot path
    """Return the documents in the parser's event `stream`, whose lines count from `first_line`."""
    documents = YamlSequence(first_line)
    parent: YamlSequence | YamlMapping = documents
    key: str | None = None
    open_nodes: list[YamlSequence | YamlMapping] = []
    anchors = _AnchorTable()
    node: YamlNode
    for event in islice(stream, MAX_EVENTS):
        kind = type(event)
        if kind is events.ScalarEvent:
            if key is None and type(parent) is YamlMapping:
                key = event.value
                if key in parent.lines:
                    parent.repeated.append((key, event.start_mark.line + first_line, parent.entries[key]))
                parent.lines[key] = event.start_mark.line + first_line
                continue
            node = YamlScalar(event.value, event.start_mark.line + first_line, event.implicit[0])
        elif kind is events.MappingStartEvent:
            node = YamlMapping(event.start_mark.line + first_line)
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            parent = open_nodes.pop()
            continue
        elif kind is events.SequenceStartEvent:
            node = YamlSequence(event.start_mark.line + first_line)
        elif kind is events.AliasEvent:
            node = anchors.resolve_alias(event.anchor, event.start_mark.line + first_line, [*open_nodes, parent])
        else:
            continue
        if type(parent) is YamlSequence:
            parent.items.append(node)
        elif key is None:
            raise _build_complex_key_error(node.line)
        else:
            parent.entries[key] = node  # type: ignore[union-attr]
            key = None
        if kind is not events.AliasEvent:
            if event.anchor:
                anchors.nodes[event.anchor] = node
            if kind is not events.ScalarEvent:
                open_nodes.append(parent)
                parent = node  # type: ignore[assignment]
                if len(open_nodes) > MAX_DEPTH:
                    raise _build_depth_error(node.line)
    if next(stream, None):
        raise YamlError(parent.line, f"over the limit of {MAX_EVENTS:,} keys and values", "split the file", True)
    return documents.items


class _AnchorTable:
    """The anchored nodes of a file, and the number of nodes that its aliases have expanded to."""

    def __init__(self) -> None:
        self.nodes: dict[str, YamlNode] = {}
        self.expanded = 0

    def resolve_alias(self, name: str, line: int, ancestors: list[YamlSequence | YamlMapping]) -> YamlNode:
        """Return the node of the alias `name` at `line`, unless it is one of `ancestors` or exceeds a limit."""
        if name not in self.nodes:
            raise YamlError(line, f"*{name} is read as an alias, and has no anchor", "put the value in quotes")
        if self.nodes[name] in ancestors:
            raise YamlError(line, f"*{name} stands inside its own anchor", "write the value out", over_limit=True)
        level, depth = [self.nodes[name]], len(ancestors)
        while level:
            self.expanded += (
                len(level) + sum(len(node.text) for node in level if type(node) is YamlScalar) // _CHARACTERS_PER_NODE
            )
            if self.expanded > MAX_ALIASED_NODES:
                message = f"aliases expand to more than the limit of {MAX_ALIASED_NODES:,} nodes"
                raise YamlError(line, message, "write the values out, or use fewer aliases", over_limit=True)
            depth += 1
            if depth > MAX_DEPTH:
                raise _build_depth_error(line)
            children = (child for node in level for child in _get_children(node))
            level = list(islice(children, MAX_ALIASED_NODES + 1))
        return self.nodes[name]


def _get_children(node: YamlNode) -> Iterable[YamlNode]:
    return (
        () if isinstance(node, YamlScalar) else node.items if isinstance(node, YamlSequence) else node.entries.values()
    )


def _build_depth_error(line: int) -> YamlError:
    message = f"nested deeper than the limit of {MAX_DEPTH} levels"
    return YamlError(line, message, "nest less: move inner steps to a route of their own", over_limit=True)


def _build_flow_length_error(error: YamlError) -> YamlError:
    message = f"past the limit of {MAX_UNQUOTED_FLOW_LENGTH >> 10} KiB, {{...}} and [...] must be YAML 1.1 too"
    return YamlError(error.line, message, "close each bracket, and quote each value that holds a colon", True)


def _build_complex_key_error(line: int) -> YamlError:
    message = "a mapping or list stands where a key must; YAML reads an unquoted {{name}} that way"
    return YamlError(line, message, 'put the value in quotes: "{{name}}"')


def _build_syntax_error(error: MarkedYAMLError, text: str, first_line: int) -> YamlError:
    """Return the parser's `error` in `text` with a fix for its most likely cause."""
    problem = str(error.problem or error.context)
    is_unterminated = "quoted scalar" in str(error.context) or "simple key" in str(error.context)
    mark = (error.context_mark if is_unterminated else error.problem_mark) or error.context_mark
    lines = text.rstrip("\n").split("\n")
    index = min(mark.line, len(lines) - 1)
    source = lines[index]
    if "\t" in source[: mark.column + 1]:
        fix = "indent with spaces, not tabs"
    elif source.startswith("```"):
        fix = "remove the Markdown fence"
    elif "\xa0" in "".join(lines[max(0, index - 1) : index + 1]):
        fix = "replace the no-break space, on this line or the one above, with a plain space"
    elif "escape" in problem:
        fix = "double each backslash, or use single quotes"
    elif "quoted scalar" in str(error.context):
        fix = "close the quote"
    elif "simple key" in str(error.context):
        fix = "write `key: value`, with a space after the colon"
    elif mark.column > len(source) - len(source.lstrip(" -")) and ": " in source[: mark.column]:
        fix = "put the whole value in quotes"
    else:
        fix = "line this up with its siblings, and put values that hold `: `, `#` or `{` in quotes"
    return YamlError(first_line + index, f"not valid YAML: {problem}", fix)
