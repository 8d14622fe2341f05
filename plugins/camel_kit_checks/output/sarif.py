"""Rule violations as SARIF 2.1.0, with the fields that GitHub code scanning requires."""

import hashlib
import json
from collections import Counter
from itertools import groupby
from typing import Any
from urllib.parse import quote
lazy from collections.abc import Iterable, Iterator, Sequence
lazy from pathlib import Path

from camel_kit_checks.engine import load_rules
from camel_kit_checks.output.formats import format_relative_path
from camel_kit_checks.output.redaction import redact_source_line
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_checks.problems import Rule, RuleViolation
lazy from camel_kit_core.api import Context

_MAX_HASHED_LINE_LENGTH = 1600
_HARM_DESCRIPTIONS = {"loss": "Messages can be lost, altered or repeated.", "leak": "Data can leak or be altered."}


def format_sarif(violations: Sequence[RuleViolation], context: Context) -> str:
    """Return a SARIF log of `violations`, which are sorted by file and line."""
    rules = [_describe_rule(rule) for rule in load_rules(context).values()]
    files = groupby(violations, key=lambda violation: violation.file)
    results = [result for file, file_issues in files for result in _build_results(file, file_issues)]
    run = {"tool": {"driver": {"name": "camel-kit", "rules": rules}}, "results": results}
    return json.dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _describe_rule(rule: Rule) -> dict[str, Any]:
    """Return the SARIF descriptor of `rule`."""
    sentences = [rule.summary]
    if rule.stops_camel:
        sentences.append("The application does not build, load or start.")
    if rule.harm:
        sentences.append(_HARM_DESCRIPTIONS[rule.harm])
    if rule.article:
        sentences.append(f"The rule enforces article {rule.article} of the constitution.")
    description = " ".join(sentences)
    override = f"To change its severity, set rules.{rule.id}.severity in .camel-kit/config.properties."
    return {
        "id": rule.id,
        "shortDescription": {"text": _escape_braces(rule.summary)},
        "fullDescription": {"text": _escape_braces(description)},
        "help": {"text": _escape_braces(f"{description} Each result's message ends with its fix. {override}")},
        "defaultConfiguration": {"level": rule.severity},
    }


def _build_results(file: Path, violations: Iterable[RuleViolation]) -> Iterator[dict[str, Any]]:
    """Yield a result for each of `violations` in `file`. Its fingerprint does not change when the line moves."""
    uri = quote(_get_repository_path(file), errors="surrogateescape")
    lines = read_text_or_empty(file).split("\n")
    occurrences: Counter[str] = Counter()
    for violation in violations:
        source = lines[violation.line - 1].strip()[:_MAX_HASHED_LINE_LENGTH] if 0 < violation.line <= len(lines) else ""
        # A short secret could be recovered from its hash, so the line is masked first.
        masked_source = redact_source_line(source, lines[max(0, violation.line - 7) : violation.line + 2])
        digest = hashlib.sha256(json.dumps([violation.rule, uri, masked_source]).encode()).hexdigest()[:16]
        occurrences[digest] += 1
        location = {"artifactLocation": {"uri": uri}, "region": {"startLine": violation.line}}
        yield {
            "ruleId": violation.rule,
            "level": violation.severity,
            "message": {"text": _escape_braces(f"{violation.message}. Fix: {violation.fix}")},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{occurrences[digest]}"},
        }


def _get_repository_path(file: Path) -> str:
    """Return `file` relative to its git work tree or, outside any, to the current directory."""
    root = next((directory for directory in file.parents if (directory / ".git").exists()), None)
    return file.relative_to(root).as_posix() if root else format_relative_path(file)


def _escape_braces(text: str) -> str:
    """Double each brace of `text`, as a single one starts a placeholder in SARIF."""
    return text.replace("{", "{{").replace("}", "}}")
