"""Reads JUnit's XML reports."""

from typing import NamedTuple
lazy from pathlib import Path
lazy from xml.etree import ElementTree

lazy from camel_kit_core.api import DiffLine, Verdict

MAVEN_REPORT_PATTERN = "**/target/*-reports/TEST-*.xml"


class ReportedTest(NamedTuple):
    suite: str
    name: str
    status: Verdict
    detail: str  # why it failed or was skipped
    diff: tuple[DiffLine, ...] = ()  # if the harness ran the test


def read_junit_reports(directory: Path, pattern: str = MAVEN_REPORT_PATTERN) -> list[ReportedTest]:
    """Return the tests in the reports of `directory` that match `pattern`. A truncated report is a failed test."""
    tests: list[ReportedTest] = []
    for report in sorted(directory.glob(pattern)):
        try:
            tests += map(_parse_test_case, ElementTree.parse(report).iter("testcase"))
        except ElementTree.ParseError:
            tests.append(ReportedTest(report.stem, "", "FAIL", "its report cannot be read"))
    return tests


def _parse_test_case(test_case: ElementTree.Element) -> ReportedTest:
    suite, name = test_case.get("classname", ""), test_case.get("name", "")
    for child in test_case:
        if child.tag in {"failure", "error", "skipped"}:
            detail = child.get("message") or (child.text or "").strip().partition("\n")[0]
            return ReportedTest(suite, name, "SKIPPED" if child.tag == "skipped" else "FAIL", detail)
    return ReportedTest(suite, name, "PASS", "")
