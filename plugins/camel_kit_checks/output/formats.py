"""Rule violations as text and as JSON."""

import os
from itertools import groupby
from pathlib import Path
lazy import json
lazy from collections.abc import Sequence

from camel_kit_core.api import format_count
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_checks.api import ValidationResult
lazy from camel_kit_checks.output.redaction import redact_source_line
lazy from camel_kit_checks.problems import RuleViolation

_MAX_SOURCE_WIDTH = 160


def format_text(
    violations: Sequence[RuleViolation], file_count: int, unread_count: int = 0, opaque_count: int = 0
) -> str:
    """Return `violations` with their source lines, then a summary with the three counts."""
    parts = []
    for file, group in groupby(violations, key=lambda violation: violation.file):
        file_violations, lines, name = list(group), read_text_or_empty(file).split("\n"), format_relative_path(file)
        for violation in file_violations:
            source = _format_source_line(lines, violation.line)
            message = _replace_control_characters(violation.message)
            parts.append(f"{name}:{violation.line}: {violation.severity}: {message} [{violation.rule}]")
            parts += [f"  {violation.line} | {source}"] if source else []
            parts.append(f"  fix: {_replace_control_characters(violation.fix)}")
    error_count = sum(violation.severity == "error" for violation in violations)
    errors, warnings = format_count(error_count, "error"), format_count(len(violations) - error_count, "warning")
    counts = f"{errors}, {warnings} in {format_count(file_count, 'file')}"
    if opaque_count:
        counts += f"; {format_count(opaque_count, 'opaque item')}"
    if unread_count:
        counts += f"; {format_count(unread_count, 'route file')} NOT checked"
    return "\n".join([*parts, counts])


def format_json(result: ValidationResult) -> str:
    """Return `result` as the output of `--format json`."""
    findings = [violation.build_json(format_relative_path(violation.file)) for violation in result.violations]
    unresolved = [
        {"file": format_relative_path(file), "line": line, "text": redact_source_line(text, [])}
        for file, line, text in result.opaque_items
    ]
    return json.dumps(
        {"findings": findings, **result.describe_gaps(), **({"unresolved": unresolved} if unresolved else {})}
    )


def format_relative_path(path: Path) -> str:
    """Return `path` relative to the current directory, with forward slashes."""
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _format_source_line(lines: list[str], number: int) -> str:
    line = lines[number - 1] if 0 < number <= len(lines) else ""
    displayed = redact_source_line(line.strip()[: 10 * _MAX_SOURCE_WIDTH], lines[max(0, number - 7) : number + 2])
    return _replace_control_characters(
        displayed if len(displayed) <= _MAX_SOURCE_WIDTH else f"{displayed[:_MAX_SOURCE_WIDTH]}..."
    )


def _replace_control_characters(text: str) -> str:
    """Return `text` with a space for each control character, which must not reach the terminal."""
    return text if text.isprintable() else "".join(character if character.isprintable() else " " for character in text)
