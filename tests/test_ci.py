import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, write_files

SKIPPING_TESTS = """
import pytest

def test_unexpected():
    pytest.skip("needs a program")

@pytest.mark.skipif(True, reason="the Camel CLI is installed")
def test_expected():
    pass
"""


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_ci_workflow_passes_actionlint():
    result = subprocess.run(
        ["actionlint", ".github/workflows/ci.yml"], cwd=REPOSITORY, capture_output=True, check=False
    )
    assert (result.returncode, result.stdout) == (0, b"")


@pytest.mark.parametrize(("options", "summary"), [([], "2 skipped"), (["--fail-on-skip"], "1 failed, 1 skipped")])
def test_fail_on_skip_fails_only_unexpected_skips(tmp_path, options, summary):
    write_files(tmp_path, {"test_skips.py": SKIPPING_TESTS})
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "tests.conftest",
        "-p",
        "no:cacheprovider",
        tmp_path,
        *options,
    ]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert result.stdout.splitlines()[-1].startswith(f"{summary} in ")
