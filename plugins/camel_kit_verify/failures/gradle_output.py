"""Converts the output of Gradle to findings."""

import re

from camel_kit_verify.failures.build_output import parse_compiler_findings
from camel_kit_verify.failures.classifier import classify_process_failure, create_failure
lazy from camel_kit_core.api import Finding, ProcessResult

_CAUSE_PATTERN = re.compile(r"^\* (?:Where|What went wrong):\n(.*?)(?=^\* |\Z)", re.MULTILINE | re.DOTALL)
_MISSING_ARTIFACT_PATTERN = re.compile(r"Could not find (?P<artifact>[\w.-]+:[\w.-]+):(?P<version>[\w.+-]*\w)?\.")
_UNREACHABLE_PATTERN = re.compile(r"Could not (?:GET|HEAD|get resource)|offline mode|UnknownHostException")
_SCRATCH_PATH_PATTERN = re.compile(r"(?<=file ')[^']*[/\\]|(?<=Script ')[^']*[/\\]")


def parse_gradle_findings(process: ProcessResult, check_id: str) -> list[Finding]:
    """Return the findings of `check_id` for Gradle's failed `process`: one per compiler error or missing artifact."""
    output = f"{process.stdout}\n{process.stderr}"
    if compiler_findings := parse_compiler_findings(output, check_id):
        return compiler_findings
    lines = (
        "\n".join(_CAUSE_PATTERN.findall(output)).splitlines()
        or [line for line in output.splitlines() if line.strip() and not line.startswith(("\tat ", "Picked up "))][-3:]
    )
    summary = process.stop_reason or _SCRATCH_PATH_PATTERN.sub("", " ".join(" ".join(lines).split()))
    failures = [
        create_failure("artifact-unavailable" if match["version"] else "wrong-artifact-name")._replace(
            facts=frozendict({name: text for name, text in match.groupdict().items() if text})
        )
        for match in _MISSING_ARTIFACT_PATTERN.finditer(summary)
    ]
    if _UNREACHABLE_PATTERN.search(summary):
        failures = [create_failure("repository-unreachable")]
    elif not failures:
        failures = [classify_process_failure(process, "") if process.stop_reason else create_failure("build-tool")]
    return list(dict.fromkeys(failure.to_finding(check_id, summary) for failure in failures))
