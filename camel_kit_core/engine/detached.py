"""Starts a module's `main` for a run in a process that outlives the command."""

import subprocess
import sys
lazy from pathlib import Path

from camel_kit_core.util.log import log_debug
from camel_kit_core.util.verbose import is_verbose
lazy from camel_kit_core.storage.run_store import RunStore


def start_detached_process(module: str, store: RunStore, log_path: Path) -> subprocess.Popen[bytes]:
    """Run `module` with the project and the run id of `store` as its arguments, and append its output to `log_path`."""
    flags = ["--verbose"] if is_verbose() else []
    log_debug(__name__, "run %s: starting %s, which logs to %s", store.id, module, log_path)
    with log_path.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(store.project), store.id, *flags],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
