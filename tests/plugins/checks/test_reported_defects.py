"""The pairs in `reports/`, and how `Rule.harm` decides what blocks."""

import shutil
from pathlib import Path

import pytest

from camel_kit_checks.api import run_static_check
from camel_kit_core.bootstrap import create_context
from tests.support.routes import ROUTE_PATH, build_route, validate_paths, write_project

REPORTS = Path(__file__).with_name("reports")
EXPECTED_DIFFERENCES = {
    "aggregate-loses-open-batch": {("aggregate-open-batch", 7)},
    "half-written-file": {("file-incomplete", 5)},
    "http-call-without-timeout": {("http-timeout", 7)},
    "json-built-from-text": {("json-injection", 8)},
    "kafka-failure-skips-record": {("kafka-failed-record", 5)},
    "nested-choice-swallows-tail": set(),  # both are valid routes; only an example tells them apart
    "non-utf8-console-and-locale": {("unknown-option", 8)},
    "secret-with-plus-not-raw": {("secret-not-raw", 7)},
    "split-without-streaming": {("split-streaming", 7)},
}
LOSS_AND_LEAK = build_route('toD: "kafka:${header.topic}"', source="sftp:{{host}}/in?readLock=changed")


def find_violations(case, side, tmp_path):
    root = shutil.copytree(REPORTS / case / side, tmp_path / side)
    return {(violation.rule, violation.line) for violation in validate_paths([root], create_context(root))}


def get_severities(root, **arguments):
    return {
        finding.rule: finding.severity for finding in run_static_check(root, create_context(root), **arguments).findings
    }


@pytest.mark.parametrize("case", sorted(path.name for path in REPORTS.iterdir() if path.is_dir()))
def test_validate_reports_defect_only_in_bad_route(case, tmp_path):
    bad, good = (find_violations(case, side, tmp_path) for side in ("bad", "good"))
    assert bad - good == EXPECTED_DIFFERENCES[case]
    assert {rule for rule, _ in good} == {rule for rule, _ in bad - EXPECTED_DIFFERENCES[case]}


@pytest.mark.parametrize(
    ("blocking_harms", "expected"),
    [
        (None, {"file-repeated": "suggestion", "uri-injection": "suggestion"}),
        ({"other.camel.yaml": {"loss", "leak"}}, {"file-repeated": "suggestion", "uri-injection": "suggestion"}),
        ({ROUTE_PATH: {"loss", "leak"}}, {"file-repeated": "important", "uri-injection": "important"}),
        ({ROUTE_PATH: {"leak"}}, {"uri-injection": "important"}),
    ],
)
def test_static_check_blocks_only_requested_harms(blocking_harms, expected, tmp_path):
    severities = get_severities(write_project(tmp_path, LOSS_AND_LEAK), blocking_harms=blocking_harms)
    assert severities == expected | {"sftp-host-key": "suggestion"}


def test_static_check_does_not_block_unproven_harm(tmp_path):
    write_project(tmp_path, build_route("log: a", source="file:in?readLock=none"))
    assert get_severities(tmp_path, blocking_harms={ROUTE_PATH: {"loss"}}) == {"file-incomplete": "suggestion"}


def test_static_check_prefers_configured_severity_to_harm(tmp_path):
    settings = "rules.uri-injection.severity=warning\nrules.file-repeated.severity=off\n"
    write_project(tmp_path, LOSS_AND_LEAK, {".camel-kit/config.properties": settings})
    severities = get_severities(tmp_path, blocking_harms={ROUTE_PATH: {"loss", "leak"}})
    assert severities == {"uri-injection": "suggestion", "sftp-host-key": "suggestion"}
