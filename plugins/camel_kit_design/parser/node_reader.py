"""Reads typed values from nodes. An invalid value is reported and replaced by an empty one, so one pass finds all.

Messages name keys and never quote values, which may be secrets.
"""

import json
import re
from typing import Any
lazy from collections.abc import Collection, Mapping

from camel_kit_core.api import Finding, find_closest_match
lazy from camel_kit_design.parser.nodes import DesignNode

JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_YAML_NUMBER = re.compile(
    r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0o[0-7]+|0x[0-9a-fA-F]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_DURATION = re.compile(r"(?:(\d{1,9})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m(?!s))?(?:(\d{1,9})s)?(?:(\d{1,12})(?:ms)?$)?")
_UNIT_MILLIS = (86_400_000, 3_600_000, 60_000, 1000, 1)
# Common wrong keys whose spelling is not close to that of the correct key.
_SYNONYMS = {
    "source": "from",
    "sinks": "to",
    "sink": "to",
    "tests": "examples",
    "when": "given",
    "input": "given",
    "then": "expect",
    "output": "expect",
    "payload": "body",
    "count": "times",
    "errorhandler": "onError",
    "onexception": "onError",
    "maximumredeliveries": "retries",
    "dlq": "deadLetter",
    "env": "environment",
    "id": "name",
    "name": "id",
}


def parse_boolean(node: DesignNode) -> bool | None:
    """Return the value of an unquoted YAML boolean, or None if `node` is not one."""
    return _BOOLEANS.get(node.value) if node.is_plain and isinstance(node.value, str) else None


def convert_to_data(node: DesignNode) -> Any:
    """Return `node` as plain data. A number that Python would format differently, such as 1.50, stays a string."""
    if isinstance(node.value, dict):
        return {key: convert_to_data(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [convert_to_data(child) for child in node.value]
    if not node.is_plain:
        return node.value
    if (
        len(node.value) < 20
        and JSON_NUMBER.fullmatch(node.value)
        and repr(number := json.loads(node.value)) == node.value
    ):
        return number
    return {"": None, "true": True, "false": False}.get(node.value, node.value)


class NodeReader:
    """Collects the findings of the design file `file`, and attributes each to the flow `flow_id`.

    The parameter `subject` of its methods names the value in messages.
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self.flow_id = ""
        self.findings: list[Finding] = []

    def add_finding(self, line: int, message: str, fix: str) -> None:
        self.findings.append(
            Finding(
                check="design",
                severity="critical",
                message=message,
                rule="invalid-design",
                flow=self.flow_id,
                file=self.file,
                line=line,
                fix=fix,
                remedy="replan",
            )
        )

    def add_unknown_name_finding(
        self, line: int, message: str, unknown_name: str, known_names: Collection[str], alternative_fix: str = ""
    ) -> None:
        """Add a finding whose fix suggests the closest of `known_names` to `unknown_name`, or `alternative_fix`."""
        synonym = _SYNONYMS.get(unknown_name.lower(), "")
        suggestion = (
            synonym
            if synonym in known_names
            else find_closest_match(unknown_name, known_names)
            or find_closest_match(unknown_name, known_names, cutoff=0.0)
        )
        choices = ", ".join(f"`{name}`" for name in list(known_names)[:15])
        fix = f"write `{suggestion}` if you meant that; the choices are {choices}" if suggestion else ""
        self.add_finding(line, message, ", or ".join(filter(None, [fix, alternative_fix])))

    def read_mapping(self, node: DesignNode | None, subject: str, sample: str = "key: value") -> dict[str, DesignNode]:
        """Return the entries of `node`. `sample` is a valid entry for the fix."""
        if node is None or node.is_null:
            return {}
        if not isinstance(node.value, dict):
            self.add_finding(node.line, f"{subject} must be a mapping", f"write `{{{sample}}}`")
            return {}
        return node.value

    def read_fields(
        self, node: DesignNode | None, subject: str, samples: Mapping[str, str], *required_keys: str
    ) -> dict[str, DesignNode]:
        """Return the entries of `node`, and report unknown keys and missing `required_keys`.

        `samples` maps each known key to a valid value for the fix.
        """
        sample = ", ".join(f"{key}: {samples[key]}" for key in required_keys or list(samples)[:1])
        entries = self.read_mapping(node, subject, sample)
        if node is None or not (isinstance(node.value, dict) or node.is_null):
            return {}
        unknown_keys = [key for key in entries if key not in samples]
        for key in unknown_keys:
            line = node.key_lines.get(key, node.line)
            if entries[key].is_null and ":" in key:
                self.add_finding(line, f"a key in {subject} has no space after its colon", "write `key: value`")
            else:
                self.add_unknown_name_finding(line, f"unknown key `{key}` in {subject}", key, samples)
        for key in required_keys:
            if key not in entries and not any(
                find_closest_match(unknown_key, samples) == key for unknown_key in unknown_keys
            ):
                self.add_finding(node.line, f"{subject} has no `{key}`", f"add `{key}: {samples[key]}`")
        return entries

    def read_items(self, node: DesignNode | None) -> list[DesignNode]:
        """Return the items of `node`, where the format allows one item or a list."""
        if node is None or node.is_null:
            return []
        return node.value if isinstance(node.value, list) else [node]

    def read_string(self, node: DesignNode | None, subject: str, *, may_be_empty: bool = False) -> str:
        """Return the text of the scalar `node`, or "" if it is absent or invalid."""
        if node is None:
            return ""
        if not isinstance(node.value, str):
            self.add_finding(
                node.line, f"{subject} must be one value, not a list or mapping", "write it as text, in quotes"
            )
            return ""
        if not may_be_empty and (node.is_null or not node.value.strip()):
            self.add_finding(node.line, f"{subject} is empty", "give it a value; quote one that starts with `#`")
            return ""
        return node.value

    def read_matching_string(self, node: DesignNode | None, subject: str, pattern: str, fix: str) -> str:
        """Return the stripped text of `node` if it matches `pattern`; else report it with `fix` and return ""."""
        text = self.read_string(node, subject).strip()
        if node and text and not re.fullmatch(pattern, text):
            self.add_finding(node.line, f"{subject} is not in the right form", fix)
            return ""
        return text

    def read_string_mapping(self, node: DesignNode | None, subject: str) -> dict[str, str]:
        """Return the entries of `node`, with each value as it was written."""
        entries = self.read_mapping(node, subject)
        return {
            key: self.read_string(value, f"`{key}` in {subject}", may_be_empty=True) for key, value in entries.items()
        }

    def read_integer(self, node: DesignNode, subject: str, minimum: int, maximum: int) -> int:
        """Return the integer in `node`. Report one outside `minimum` to `maximum`, and return `minimum` for it."""
        number = convert_to_data(node)
        if type(number) is int and minimum <= number <= maximum:
            return number
        self.add_finding(
            node.line, f"{subject} must be a whole number from {minimum} to {maximum}", "write one, without quotes"
        )
        return minimum

    def read_boolean(self, node: DesignNode, subject: str) -> bool:
        value = parse_boolean(node)
        if value is None:
            self.add_finding(node.line, f"{subject} must be a boolean", "write `true` or `false`, without quotes")
        return bool(value)

    def read_duration_millis(self, node: DesignNode, subject: str) -> int:
        """Return a duration such as `1h30m` in milliseconds."""
        text = node.value.replace(" ", "").lower() if isinstance(node.value, str) else ""
        if text and (match := _DURATION.fullmatch(text)):
            return sum(int(count or 0) * unit for count, unit in zip(match.groups(), _UNIT_MILLIS, strict=True))
        self.add_finding(
            node.line, f"{subject} is not a duration", "write whole numbers with units: `100ms`, `30s`, `1h30m`"
        )
        return 0

    def read_json_text(self, node: DesignNode) -> str:
        """Return `node` as JSON text, with each number as it was written."""
        if isinstance(node.value, dict):
            return (
                "{"
                + ",".join(
                    f"{_format_json_string(key)}:{self.read_json_text(child)}" for key, child in node.value.items()
                )
                + "}"
            )
        if isinstance(node.value, list):
            return "[" + ",".join(map(self.read_json_text, node.value)) + "]"
        if node.is_null:
            return "null"
        if node.is_plain and (node.value in _BOOLEANS or JSON_NUMBER.fullmatch(node.value)):
            return node.value.lower() if node.value in _BOOLEANS else node.value
        if node.is_plain and _YAML_NUMBER.fullmatch(node.value):
            fix = 'quote it if it is text, as in "007"; else write it as JSON does: 7, 0.5'
            self.add_finding(node.line, "a value here is a number in YAML, in a form that JSON lacks", fix)
        return _format_json_string(node.value)


def _format_json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
