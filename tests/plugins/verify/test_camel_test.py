"""A project's own Citrus tests, run with `camel test run`."""

import pytest

from camel_kit_core.api import ProcessResult
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_verify import camel_test
from camel_kit_verify.execution.junit_reports import ReportedTest
from tests.support import write_files
from tests.support.applications import verify_project
from tests.support.camel_cli import install_camel_cli
from tests.support.jvm import create_quiet_context

ROUTE = "- route: {id: tick, from: {uri: 'direct:tick', steps: [{log: tick}]}}\n"
PASSED, FAILED = ReportedTest("", "", "PASS", ""), ReportedTest("", "", "FAIL", "no reply")


@pytest.mark.jvm
def test_verify_reports_each_camel_cli_test_once(tmp_path, tmp_path_factory, monkeypatch):
    install_camel_cli(tmp_path_factory.mktemp("camel-cli"), monkeypatch)
    files = {
        "tick.camel.yaml": ROUTE,
        "test/passing.citrus.it.yaml": "name: passing\nactions:\n  - echo: {message: fine}\n",
        "test/failing test.citrus.it.yaml": "name: failing\nactions:\n  - fail: {message: on purpose}\n",
    }
    report = verify_project(write_files(tmp_path, files))
    assert report["checks"][-1]["reason"].endswith("own tests: 1 passed, 1 failed"), report
    assert report["findings"][-1]["message"] == "test/failing test.citrus.it.yaml failed: on purpose"


@pytest.mark.jvm
@pytest.mark.extended
def test_camel_test_passes_after_download_of_its_library(tmp_path, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("camel-cli")
    install_camel_cli(home, monkeypatch)
    (home / ".m2").unlink()  # so that the CLI starts with an empty repository
    resource = "classpath:META-INF/maven/org.ini4j/ini4j/pom.properties"
    test = f"# deps: org.ini4j:ini4j:0.5.4\nname: a\nactions:\n  - load:\n      properties: {{file: '{resource}'}}\n"
    files = read_snapshot(write_files(tmp_path, {"a.citrus.it.yaml": test}))
    context = create_quiet_context(tmp_path, f"maven.repository={home / '.m2/repository'}")
    result = camel_test.run_camel_test("a.citrus.it.yaml", files, create_jvm_sandbox(context), context)
    assert result.status == "PASS", result.detail
    assert (home / ".m2/repository/org/ini4j/ini4j/0.5.4/ini4j-0.5.4.jar").is_file()


@pytest.mark.parametrize(
    ("output", "tests", "expected_status", "expected_detail"),
    [
        ("Error resolving artifact org.citrusframework:citrus-camel:5.0.0 due to", [FAILED], "SKIPPED", "citrus-camel"),
        ("Error resolving artifact org.citrusframework:citrus-yaml:5.0.0 due to", [FAILED], "FAIL", "no reply"),
        ("java.net.UnknownHostException\nAdding test source a", [FAILED], "FAIL", "no reply"),
        ("Adding test source a\njava.net.UnknownHostException", [FAILED], "SKIPPED", "it needs the network"),
        ("Adding test source a\nCould not find a valid Docker environment", [FAILED], "SKIPPED", "it needs Docker"),
        ("Unmatched arguments from index 0: 'test', 'run'", [], "SKIPPED", "camel plugin add test"),
        ("afterSuite failed", [PASSED], "FAIL", "afterSuite failed"),
        ("No tests to run", [], "FAIL", "No tests to run"),
    ],
)
def test_failed_process_is_skipped_only_if_environment_is_cause(output, tests, expected_status, expected_detail):
    result = camel_test._evaluate_process(ProcessResult(1, output, ""), tests, is_offline=True)
    assert (result.status, expected_detail in result.detail) == (expected_status, True)
