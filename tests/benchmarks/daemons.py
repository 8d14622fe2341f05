"""The JVM daemons of a project. They outlive `verify`, so the CPU time and memory of its process omit them."""

from contextlib import suppress

import psutil

from camel_kit_jvm import cache
from tests.support import wait_until


def list_daemon_processes(root):
    """Return the running daemons of the project in `root`, and their descendants, such as a broker."""
    processes = []
    for record in cache.get_project_directory(root).glob("**/ipc/process"):
        with suppress(psutil.Error):
            daemon = psutil.Process(cache.read_entry(record)["pid"])
            if str(record.parent) in daemon.cmdline():  # else it has exited, and its PID may have been reused
                processes += [daemon, *daemon.children(recursive=True)]
    return processes


def wait_for_daemon_exit(root):
    wait_until(lambda: not list_daemon_processes(root))
