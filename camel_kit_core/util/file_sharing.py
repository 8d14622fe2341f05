"""Retries file operations on Windows, which cannot replace an open file or open one that is being replaced."""

import sys
import time
lazy from collections.abc import Callable

RETRY_DELAYS_SECONDS = tuple(0.001 * 2**exponent for exponent in range(12)) if sys.platform == "win32" else ()


def retry_while_file_in_use[T](operation: Callable[[], T]) -> T:
    """Return the result of `operation`. On Windows, repeat it for about 4 seconds while it raises PermissionError."""
    for delay_seconds in RETRY_DELAYS_SECONDS:
        try:
            return operation()
        except PermissionError:
            time.sleep(delay_seconds)
    return operation()
