"""A minimal YAML writer. Importing a YAML library would take a fifth of the time budget of `init`."""

import json
import re


def format_block_yaml(value: object) -> str:
    """Return `value`, which must be JSON-compatible, as block-style YAML."""
    if isinstance(value, dict) and value:
        return "".join(f"{_format_scalar(key)}:{_format_mapping_value(member)}" for key, member in value.items())
    if isinstance(value, list) and value:
        return "".join(f"- {_indent_lines(format_block_yaml(member)).lstrip()}" for member in value)
    return f"{_format_scalar(value)}\n"


def _format_mapping_value(value: object) -> str:
    text = format_block_yaml(value)
    return f"\n{_indent_lines(text)}" if value and isinstance(value, dict | list) else f" {text}"


def _indent_lines(text: str) -> str:
    return re.sub(r"(?m)^(?=.)", "  ", text)


def _format_scalar(value: object) -> str:
    """Return `value` as a plain scalar if YAML reads that as the same string, and otherwise as JSON."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w .,()*/-]*(?<! )", value, re.ASCII)
    if is_plain and str(value).lower() not in {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}:
        return str(value)
    return json.dumps(value, ensure_ascii=False)
