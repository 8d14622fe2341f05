"""Flat properties with their lines, from a `.properties` file or from nested YAML."""

lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import PropertyEntry, read_properties
lazy from camel_kit_syntax.yaml_tree import YamlMapping, YamlNode, YamlScalar

_LIST_VALUE = "${list}"  # defines the key, with a value that only the runtime can assemble


def read_effective_properties(path: Path) -> list[PropertyEntry]:
    """Return the last entry for each key in the file `path`. Raises `Refusal` as `read_properties` does."""
    return list({entry.key: entry for entry in read_properties(path)}.values())


def flatten_yaml(document: YamlNode) -> list[PropertyEntry]:
    """Return the values in `document` under dotted keys, as Spring Boot and Quarkus read them."""
    return list(_flatten_node("", document, document.line))


def _flatten_node(key: str, node: YamlNode, line: int) -> Iterator[PropertyEntry]:
    if isinstance(node, YamlScalar):
        yield PropertyEntry(key, node.text, line)
    elif isinstance(node, YamlMapping):
        for name, value in node.entries.items():
            separator = "." if key and not name.startswith("[") else ""
            yield from _flatten_node(key if name == "~" else f"{key}{separator}{name}", value, node.lines[name])
    else:
        yield PropertyEntry(key, _LIST_VALUE, line)
