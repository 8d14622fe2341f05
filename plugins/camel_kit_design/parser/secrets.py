"""Finds literal secrets. A design is shown to models and committed, so it may only refer to secrets."""

from camel_kit_core.api import find_literal_secret, format_variable_name
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.parser.nodes import DesignNode

# Beside a `name` or a `key`, these hold the value of the header, property or option of that name.
_VALUE_KEYS = frozenset({"constant", "simple", "expression", "value"})
_TOKENIZERS = frozenset({"tokenize", "xtokenize"})  # their `token` is a delimiter


def report_literal_secrets(reader: NodeReader, node: DesignNode, name: str = "") -> None:
    """Report each literal secret in `node`, which is the value of the property, option or header `name`."""
    if isinstance(node.value, dict):
        label = node.value.get("name") or node.value.get("key")
        value_name = label.value if label and isinstance(label.value, str) else name
        for key, child in node.value.items():
            report_literal_secrets(reader, child, "" if name in _TOKENIZERS else _get_child_name(key, value_name))
    elif isinstance(node.value, list):
        for child in node.value:
            report_literal_secrets(reader, child)
    elif secret := find_literal_secret(name, node.value):
        fix = f'refer to the environment, with no default: "{{{{env:{format_variable_name(secret)}}}}}"'
        reader.add_finding(node.line, f"`{secret}` is a literal secret", fix)


def _get_child_name(key: str, value_name: str) -> str:
    return value_name if key in _VALUE_KEYS else key
