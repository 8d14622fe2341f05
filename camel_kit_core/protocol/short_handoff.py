"""The short handoff: the part of the handoff that a parent agent's model needs, which `ship --short` prints."""

from typing import Any
lazy from collections.abc import Container, Mapping

from camel_kit_core.protocol.handoff import truncate_list
from camel_kit_core.util.plurals import format_count
lazy from camel_kit_core.models import Run

MAX_PUBLISHED_CHARACTERS = 200

_TASK_KEYS = frozenset({"resultPath", "call"})
_RUNNING_KEYS = frozenset({"status", "message", "waiting"})
_STOPPED_KEYS = _RUNNING_KEYS | {"report", "published", "skipped", "unproven", "usage", "settings"}


def shorten_handoff(run: Run, handoff: Mapping[str, Any], *, is_status: bool = False) -> dict[str, Any]:
    """Return `handoff`, which was built for `run`, without its empty values and the keys that only programs read.

    With `is_status`, the user has asked about the run, so `run` keeps its id, stage, backend and progress.
    """
    run_entry = handoff["run"] | {"published": _summarize_published_files(run)}
    if not is_status:
        run_entry = _shorten_run_entry(run, run_entry)
    entries = {
        "run": _select_entries(run_entry, run_entry),
        "tasks": [_select_entries(task, _TASK_KEYS) for task in handoff["tasks"]],
    }
    return _select_entries({**handoff, **entries}, handoff.keys() - {"schemaVersion"})


def _shorten_run_entry(run: Run, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of `entry` that the agent needs at the status of `run`."""
    keys = set(_RUNNING_KEYS if run.status == "RUNNING" else _STOPPED_KEYS)
    if run.status == "PAUSED":
        keys.add("ask")  # a host may have instructions for each oversight level
    if run.status == "COMPLETED" and entry["message"].endswith(run.message):
        keys.remove("unproven")  # a message that was not truncated names each unproven requirement
    # The progress line of an unfinished run is the end of `message`. The text before it is a notice for the user.
    is_unfinished = run.status in {"RUNNING", "PAUSED"}
    message = entry["message"].removesuffix(run.message).strip() if is_unfinished else entry["message"]
    return _select_entries({**entry, "message": message}, keys)


def _summarize_published_files(run: Run) -> list[str]:
    """Return the first published file of each flow of `run`, followed by the count of the other published files."""
    route_paths = dict.fromkeys(path for flow in run.flows for path in flow.files[:1] if path in run.published)
    paths = truncate_list(route_paths, MAX_PUBLISHED_CHARACTERS)
    other_count = len(run.published) - len(paths)
    return [*paths, format_count(other_count, "other file" if paths else "file")] if other_count else paths


def _select_entries(entries: Mapping[str, Any], keys: Container[str]) -> dict[str, Any]:
    """Return the items of `entries` whose key is in `keys` and whose value is not empty."""
    return {key: value for key, value in entries.items() if key in keys and value}
