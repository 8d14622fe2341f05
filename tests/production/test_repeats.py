"""Examples and scenarios give the same verdicts in every repeat, with one concurrent `verify` for each CPU."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import run_cli
from tests.support.jvm import NEEDS_MAVEN
from tests.support.shipped import ship_stored_answers

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

REPEAT_COUNT = 20


@pytest.mark.timeout(7200)
def test_verdicts_are_equal_in_every_repeat(tmp_path):
    project = ship_stored_answers("orders", tmp_path / "project")

    def get_verdicts(index):
        copy = shutil.copytree(project, tmp_path / f"repeat{index}", ignore=shutil.ignore_patterns("runs"))
        output = run_cli("verify", "--resilience", "--fresh", "--json", cwd=copy, timeout=1800).stdout
        (tmp_path / f"repeat{index}.json").write_text(output, "utf-8")
        report = json.loads(output)
        return report["status"], report["criteria"], {item["id"]: item["status"] for item in report["scenarios"]}

    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        first, *others = executor.map(get_verdicts, range(REPEAT_COUNT))
    status, criteria, scenarios = first
    assert (status, bool(criteria), bool(scenarios)) == ("PASS", True, True)
    assert others == [first] * (REPEAT_COUNT - 1)
