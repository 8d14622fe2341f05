"""Passes the detached driver's latest progress line to the process that prints the handoff."""

from contextlib import suppress

from camel_kit_core.context import show_progress
from camel_kit_core.util.files import write_atomically
lazy from camel_kit_core.storage.run_store import RunStore

_ACTIVITY_FILE = "activity.txt"


def record_activity(store: RunStore, line: str) -> None:
    """Write `line` to stderr, and store it as what the run `store` is doing."""
    show_progress(line)
    with suppress(OSError):
        write_atomically(store.directory / _ACTIVITY_FILE, line, is_durable=False)


def clear_activity(store: RunStore) -> None:
    with suppress(OSError):
        (store.directory / _ACTIVITY_FILE).unlink()


def read_activity(store: RunStore) -> str:
    """Return the latest progress line of the running job of `store`, or ""."""
    with suppress(OSError):
        return (store.directory / _ACTIVITY_FILE).read_text(encoding="utf-8", errors="replace")
    return ""
