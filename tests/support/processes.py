"""Waits for processes that the tests did not start themselves."""

import psutil

from tests.support import wait_until


def wait_for_exit(pid):
    """Return when the process `pid` has exited, even if its parent has not collected it yet."""

    def has_exited():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_exited, timeout_seconds=60)
