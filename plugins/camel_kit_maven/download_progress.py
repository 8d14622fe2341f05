"""Counts the files that a running Maven has downloaded."""

import re
import time
lazy from collections.abc import Callable
lazy from pathlib import Path

from camel_kit_core.api import format_count

REPORT_INTERVAL_SECONDS = 3
TRANSFER_LINE_PATTERN = re.compile(r"(?m)^(?:\[INFO\] )?Download(?:ing|ed) from \S+: .*\n")
_COMPLETED_DOWNLOAD_PATTERN = re.compile(rb"Downloaded from \S+: ")


class DownloadCounter:
    """Reads Maven's output in `output_path`, and passes the number of downloads to `progress` when it has grown."""

    def __init__(self, output_path: Path, progress: Callable[[str], None]) -> None:
        self._output_path, self._progress = output_path, progress
        self._reported_count = 0
        self._last_read_time = time.monotonic()

    def poll_output(self) -> str:
        """Report the count, at most once in REPORT_INTERVAL_SECONDS. Return "", as a `get_stop_reason` callback."""
        if time.monotonic() - self._last_read_time < REPORT_INTERVAL_SECONDS:
            return ""
        self._last_read_time = time.monotonic()
        count = len(_COMPLETED_DOWNLOAD_PATTERN.findall(self._output_path.read_bytes()))
        if count > self._reported_count:
            self._reported_count = count
            self._progress(f"Downloading with Maven: {format_count(count, 'file')} so far...")
        return ""
