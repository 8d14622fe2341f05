"""What a process leaves behind when it gets SIGKILL."""

import subprocess
import sys
import tempfile

import psutil

from camel_kit_core.util.scratch import create_scratch_directory, remove_abandoned_scratch_directories
from tests.support import wait_until, write_files

OWNER_SCRIPT = """
from camel_kit_core.util.processes import run_process
from camel_kit_core.util.scratch import create_scratch_directory
with create_scratch_directory() as scratch:
    run_process(["/bin/sh", "-c", "sleep 60 & touch started; wait"], cwd=scratch, timeout=60)
"""


def is_terminated(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killed_process_leaves_no_child_process_and_no_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    write_files(tmp_path, {"camel-kit-notes/scratch/mine.txt": "not a scratch directory"})
    with psutil.Popen([sys.executable, "-c", OWNER_SCRIPT], stdin=subprocess.DEVNULL) as owner:
        try:
            wait_until(
                lambda: list(tmp_path.glob("*/scratch/started")) and len(owner.children()) == 2, timeout_seconds=30
            )
            descendants = owner.children(recursive=True)
            remove_abandoned_scratch_directories()
            assert list(tmp_path.glob("*/scratch/started")), "a directory that is in use stays"
        finally:
            owner.kill()
    wait_until(lambda: all(map(is_terminated, descendants)), timeout_seconds=10)
    with create_scratch_directory():
        assert not list(tmp_path.glob("*/scratch/started"))
    assert [path.name for path in tmp_path.iterdir()] == ["camel-kit-notes"]
