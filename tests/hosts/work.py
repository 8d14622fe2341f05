"""One task for a host's headless worker, in a sandbox: `python -m tests.hosts.work HOST < task.json`."""

import json
import sys
from importlib import import_module
from pathlib import Path

from attrs import asdict

from tests.support.tasks import build_run_and_task

if __name__ == "__main__":
    host = sys.argv[1]
    worker = import_module(f"camel_kit_{host}.worker").create_worker(
        *build_run_and_task(Path.cwd(), host, **json.load(sys.stdin))
    )
    json.dump(asdict(worker()), sys.stdout)
