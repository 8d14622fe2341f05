"""Caches the result of the `fetch_backlog` hook. It is refreshed in a thread, so that it never delays a response."""

import threading
import time
from typing import Any
lazy from collections.abc import Collection

from attrs import Factory, define

from camel_kit_core import hookspecs
from camel_kit_core.api import Backlog, Refusal
lazy from camel_kit_core.api import Context


@define
class BacklogCache:
    context: Context
    _backlog: Backlog = Factory(lambda: Backlog((), "Loading issues…"))
    _refresh_time: float = 0
    _refresh_lock: threading.Lock = Factory(threading.Lock)

    def get_backlog(self, issues_with_runs: Collection[str]) -> dict[str, Any]:
        """Return the cached backlog as JSON data, without `issues_with_runs`, and start a refresh if one is due."""
        if time.monotonic() >= self._refresh_time and self._refresh_lock.acquire(blocking=False):
            threading.Thread(target=self._refresh_backlog, daemon=True).start()
        backlog = self._backlog
        items = [item._asdict() for item in backlog.items or () if item.issue not in issues_with_runs]
        return {"issues": items, "note": backlog.note}

    def _refresh_backlog(self) -> None:
        try:
            backlog = self._fetch_backlog()
            self._backlog = backlog._replace(items=self._backlog.items) if backlog.items is None else backlog
        finally:
            self._refresh_time = time.monotonic() + self._backlog.refresh_seconds
            self._refresh_lock.release()

    def _fetch_backlog(self) -> Backlog:
        try:
            return self.context.plugins.call_first(hookspecs.fetch_backlog, context=self.context) or Backlog(())
        except Refusal as error:
            return Backlog(None, error.message)
