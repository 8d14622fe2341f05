"""Postpones the exit of an idle JVM daemon. `HarnessDaemon.java` polls for the file, and deletes it."""

from contextlib import suppress
lazy from pathlib import Path


def reset_idle_timeout(home: Path) -> None:
    """Restart the `jvm.idle` timeout of the daemon whose cache directory is `home`, if it has one."""
    with suppress(OSError):
        (home / "ipc/keep-alive").touch()
