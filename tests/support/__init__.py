"""Paths and helpers that tests in several directories share."""

import os
import subprocess
import sysconfig
import time
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "docs" / "examples"
CLI_PATH = str(Path(sysconfig.get_path("scripts")) / "camel-kit")


def run_cli(*arguments, cwd, env=None, timeout=800):
    """Run the installed `camel-kit` with `arguments` in `cwd`. `env` adds to the current environment."""
    return subprocess.run(
        [CLI_PATH, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )


def wait_until(predicate, timeout_seconds=300):
    """Poll `predicate` until it returns true, and fail the test after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        assert time.monotonic() < deadline, f"{predicate!r} was still false after {timeout_seconds} s"
        time.sleep(0.3)


def write_files(root, files):
    """Write `files`, a mapping of relative path to text or bytes, under `root`, and return `root`."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root
