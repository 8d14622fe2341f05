"""The input of `camel-kit debug`."""

import random

import pytest

from camel_kit_core.engine.fault_report import MAX_FILE_CHARACTERS, build_fault_report, condense_log
from camel_kit_core.errors import Refusal
from tests.support import run_cli


def test_report_has_the_symptom_and_each_short_file_unchanged(tmp_path):
    (tmp_path / "order.json").write_bytes(b'\xef\xbb\xbf{\r\n  "id": 1}')
    report = build_fault_report("It is lost.", [tmp_path / "order.json"])
    assert report == 'It is lost.\n\nThe file order.json:\n{\n  "id": 1}'


@pytest.mark.parametrize("seed", range(10))
def test_long_log_keeps_each_distinct_failure_and_its_end(seed):
    generator = random.Random(seed)
    lines = [
        generator.choice([f"10:{index} INFO polled", f"10:{index} WARN slow reply to ID-{index}a"])
        for index in range(20_000)
    ]
    failure = "ERROR Failed delivery\njava.lang.NumberFormatException: 1,5\n\tat demo.Pricing.add(Pricing.java:12)"
    lines.insert(generator.randrange(len(lines)), failure)
    condensed = condense_log("\n".join(lines))
    assert len(condensed) <= MAX_FILE_CHARACTERS
    assert failure in condensed
    assert condensed.endswith(lines[-1])


@pytest.mark.parametrize(("content", "count", "cause"), [(b" \n", 1, "empty"), (b"\0", 1, "binary"), (b"a", 11, "10")])
def test_unusable_files_are_refused(tmp_path, content, count, cause):
    (tmp_path / "a.log").write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        build_fault_report("", [tmp_path / "a.log"] * count)


def test_debug_needs_a_symptom_or_a_file(tmp_path):
    result = run_cli("debug", "--text", " ", cwd=tmp_path)
    assert (result.returncode, "give the symptom" in result.stderr) == (2, True)
