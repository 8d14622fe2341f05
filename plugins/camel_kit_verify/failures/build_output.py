"""Converts the output of Maven and of the compiler to findings."""

import re

from attrs import evolve

from camel_kit_citrus.paths import HARNESS_DIRECTORY
from camel_kit_maven.runner import summarize_maven_failure
from camel_kit_verify.failures.classifier import classify_process_failure, create_failure
lazy from camel_kit_core.api import Finding, ProcessResult

MAX_COMPILER_ERRORS = 10
COMPILER_ERROR_PATTERN = re.compile(
    rf"(?P<file>(?:(?<!\S)\.\./\S*?)?\b(?:{HARNESS_DIRECTORY}[/\\])?src[/\\](?:main|test)[/\\]\S+\.java)"
    r":(?:(?P<line>\d+): error:|\[(?P<maven_line>\d+),\d+\])"
    r" (?P<message>.+)(?:(?:\n(?!.*\.java:).*){0,2}?\n(?:\[ERROR\])? +symbol: +(?P<symbol>.+))?"
)
# By failure class: matches each artifact that Maven lists.
ARTIFACT_PATTERNS = {
    "artifact-unavailable": re.compile(
        r"(?:be resolved:|,) (?P<artifact>[\w.-]+:[\w.-]+):[\w.:-]*:(?P<version>\d[\w.+-]*)"
    ),
    "wrong-artifact-name": re.compile(r"version' for (?P<artifact>[\w.-]+:[\w.-]+):"),
}


def parse_maven_findings(process: ProcessResult, check_id: str) -> list[Finding]:
    """Return the findings of `check_id` for Maven's failed `process`: one per compiler error or missing artifact.

    Maven's summary gives only the cause of the first.
    """
    if compiler_findings := parse_compiler_findings(process.stdout, check_id):
        return compiler_findings
    error_lines = [line for line in process.stdout.splitlines() if line.startswith(("[ERROR]", "[FATAL]"))]
    error_text = "\n".join(line.partition("] ")[2].partition(" -> [Help")[0] for line in error_lines)
    first_failure = classify_process_failure(process, f"{error_text}\n{process.stderr}")
    failures = [first_failure]
    if pattern := ARTIFACT_PATTERNS.get(first_failure.failure_class.id):
        matches = pattern.finditer(error_text)
        failures += [first_failure._replace(facts=frozendict(match.groupdict())) for match in matches]
    summary = summarize_maven_failure(process)
    return list(dict.fromkeys(evolve(failure.to_finding(check_id, summary), file="pom.xml") for failure in failures))


def parse_compiler_findings(output: str, check_id: str) -> list[Finding]:
    """Return a finding for each distinct compiler error in `output`, which is javac's or Maven's."""
    findings = {}
    for match in COMPILER_ERROR_PATTERN.finditer(output):
        line = int(match["line"] or match["maven_line"])
        summary = ": ".join(filter(None, match.group("message", "symbol"))).strip()
        findings[match["file"], line, match["message"].strip()] = evolve(
            create_failure("compilation").to_finding(check_id, summary),
            file=match["file"].replace("\\", "/"),
            line=line,
        )
    return list(findings.values())[:MAX_COMPILER_ERRORS]
