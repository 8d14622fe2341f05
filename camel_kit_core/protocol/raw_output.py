"""A worker's output before its host changes it.

Some hosts escape `<` and `&` or remove indentation when they pass a worker's output to the parent agent. Their hook for
a finished sub-agent receives the original and saves it here. That copy then replaces the submitted text.
"""

import re
lazy from pathlib import Path

from camel_kit_core.errors import ErrorCode
from camel_kit_core.storage.run_store import RunStore, list_run_ids
from camel_kit_core.util.files import read_text, write_atomically

_TASK_ID_PATTERN = re.compile(r"=== camel-kit result +([\w-]{1,64})\s", re.ASCII)


def save_raw_output(project: Path, output: str) -> None:
    """Save `output` in the run of `project` whose task it names, if there is one."""
    for run_id in list_run_ids(project):
        if path := _find_raw_output_path(RunStore(project, run_id), output):
            write_atomically(path, output)


def read_raw_output(store: RunStore, submitted: str) -> str:
    """Return the saved raw output of the task that `submitted` names, or else `submitted`."""
    path = _find_raw_output_path(store, submitted)
    return read_text(path, ErrorCode.MALFORMED_RESULT) if path and path.is_file() else submitted


def _find_raw_output_path(store: RunStore, output: str) -> Path | None:
    """Return the raw output's path for the first task of `store` that `output` names, or None."""
    task_id = next((name for name in _TASK_ID_PATTERN.findall(output) if store.get_brief_path(name).is_file()), None)
    return store.get_result_path(task_id).with_suffix(".verbatim") if task_id else None
