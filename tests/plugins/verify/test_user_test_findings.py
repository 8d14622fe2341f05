"""The finding for one of the user's tests shows the difference, even if its message is truncated before it."""

from camel_kit_core.api import format_diff
from camel_kit_verify.execution.junit_reports import ReportedTest
from camel_kit_verify.user_tests import evaluate_user_tests


def test_evaluate_user_tests_adds_diff_of_junit_comparison():
    rows = "north,1,2.00\n" * 200
    detail = f"totals ==> expected: <{rows}south,1,3.50> but was: <{rows}south,1,3.00>"
    tests = [ReportedTest("TotalTest", "sum", "FAIL", detail), ReportedTest("TotalTest", "read", "FAIL", "no file")]

    comparison, other = evaluate_user_tests(tests).findings

    assert format_diff(comparison.diff).endswith("- south,1,3.50\n+ south,1,3.00")
    assert other.diff == ()
