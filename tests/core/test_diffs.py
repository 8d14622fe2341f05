"""A diff shows the first difference of two texts, whatever their size."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_core.controller.pauses import format_findings
from camel_kit_core.diffs import compute_diff, format_diff
from camel_kit_core.evidence import Finding

ROWS = "north,1,2.00\n" * 5000


def list_diff_lines(expected, actual, **position):
    return format_diff(compute_diff(expected, actual, **position)).splitlines()[2:]


def test_compute_diff_shows_late_line_with_context():
    assert list_diff_lines(f"{ROWS}south,1,3.50\n{ROWS}", f"{ROWS}south,1,3.00\n{ROWS}") == [
        "@@ line 5001, column 11",
        *["  north,1,2.00"] * 2,
        "- south,1,3.50",
        "+ south,1,3.00",
        *["  north,1,2.00"] * 2,
    ]


def test_compute_diff_cuts_long_line_around_difference():
    note, expected, actual = list_diff_lines(f"{'a' * 900}X{'b' * 900}", f"{'a' * 900}Y{'b' * 900}", column=101)
    assert note == "@@ line 1, column 1001"
    assert (expected, actual) == (f"- ...{'a' * 40}X{'b' * 79}...", f"+ ...{'a' * 40}Y{'b' * 79}...")


@pytest.mark.parametrize(
    ("expected", "actual", "expected_line"),
    [
        ("a b", "a\N{NO-BREAK SPACE}b", "+ a<U+00A0>b"),
        ("a", "\ufeffa", "+ <U+FEFF>a"),
        ("a", "a  ", "+ a<SPACE><SPACE>"),
        ("a b", "a\tb", "+ a<TAB>b"),
        ("a", "\x1b[2Ja", "+ <U+001B>[2Ja"),
        ("a\nb", "a\n\nb", "+ <EMPTY>"),
        ("\u00e9", "e\u0301", "+ e<U+0301>"),
        ("a", "\N{CYRILLIC SMALL LETTER A}", "@@ line 1, column 1: U+0430, not U+0061"),
        ("key: ***", "key: ***", "@@ the difference is in a masked value"),
        (None, "token: a", "+ token: a"),
    ],
)
def test_compute_diff_names_invisible_difference(expected, actual, expected_line):
    assert expected_line in list_diff_lines(expected, actual)


@given(*[st.lists(st.sampled_from(["a", "b", "", "c" * 200]), max_size=60).map("\n".join)] * 2)
def test_compute_diff_is_short_and_has_a_change(expected, actual):
    diff = compute_diff(expected, actual)
    assert len(diff) < 30
    assert any(line.kind in {"expected", "actual"} for line in diff) == (expected != actual)


def test_format_findings_keeps_diff_of_long_messages():
    expected, actual = f"{ROWS}3.50", f"{ROWS}3.00"
    finding = Finding(
        "tests", "important", "it differs", expected=expected, actual=actual, diff=compute_diff(expected, actual)
    )
    assert format_findings([finding]).startswith("- it differs\n    --- expected\n")
    assert format_findings([finding]).endswith("    - 3.50\n    + 3.00")


def test_format_findings_keeps_end_of_long_log():
    finding = Finding("project-commands", "important", "it failed", expected="exit code 0", actual=f"{ROWS}the cause")
    assert format_findings([finding]).endswith("    north,1,2.00\n    the cause")
