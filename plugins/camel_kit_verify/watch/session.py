"""Verifies a project after each save, and prints each result."""

import json
import os
import signal
import threading
import time
from contextlib import suppress
lazy from collections.abc import Callable, Sequence
lazy from pathlib import Path

import click
from attrs import Factory, define

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_jvm.daemon.keep_alive import reset_idle_timeout
from camel_kit_verify import formatter
from camel_kit_verify.verifier import verify_project
from camel_kit_verify.watch.changes import watch_changes
from camel_kit_verify.watch.daemons import list_daemon_homes, warm_up_daemon
lazy from camel_kit_core.api import Context, Evidence

KEEP_ALIVE_INTERVAL_SECONDS = 0.5  # a daemon is idle for at least 1 s before it exits


@define
class WatchSession:
    """One call of `verify --watch` in `root`. `load_context` reads the settings, again for each verification."""

    root: Path
    load_context: Callable[[], Context]
    as_json: bool
    resilience: bool
    _has_passed: bool = False
    _daemon_homes: list[Path] = Factory(list)

    def watch_project(self, config_files: Sequence[Path], *, fresh: bool) -> bool:
        """Verify until Ctrl-C or SIGTERM, and return whether the last verification ended and passed.

        `fresh` applies to the first verification. A change of one of `config_files` counts as a save.
        """
        for signal_number in (signal.SIGINT, signal.SIGTERM):  # a script's background job inherits an ignored SIGINT
            signal.signal(signal_number, signal.default_int_handler)  # unwinds, which kills the child processes
        threading.Thread(target=self._keep_daemons_alive, daemon=True).start()
        with suppress(KeyboardInterrupt):
            for changed_files in watch_changes(self.root, config_files):
                self._verify_changes(changed_files, fresh=fresh and not changed_files)
        return self._has_passed

    def _keep_daemons_alive(self) -> None:
        while True:
            for home in self._daemon_homes:
                reset_idle_timeout(home)
            time.sleep(KEEP_ALIVE_INTERVAL_SECONDS)

    def _verify_changes(self, changed_files: Sequence[Path], *, fresh: bool) -> None:
        """Verify the project and print the result. `changed_files` is empty for the first verification."""
        self._has_passed = False
        names = [formatter.format_relative_path(os.fspath(path), self.root) for path in changed_files]
        if names and not self.as_json:
            click.echo(f"\n{time.strftime('%H:%M:%S')} {formatter.format_changed_files(names)}")
        try:
            self._daemon_homes = list_daemon_homes(self.root)
            context = self.load_context()
            evidence = verify_project(self.root, context, fresh=fresh, resilience=self.resilience)
        except Refusal as refusal:
            self._print_error(refusal, names)
        except OSError as error:  # such as a file that was deleted during the verification
            self._print_error(Refusal(ErrorCode.IO_ERROR, str(error)), names)
        else:
            self._has_passed = evidence.status == "PASS"
            self._print_evidence(evidence, names)
            if self._has_passed and not names:
                warm_up_daemon(self.root, context._replace(progress=lambda _: None))
        if not names:
            click.echo("Watching for changes. Press Ctrl-C to stop.", err=True)

    def _print_evidence(self, evidence: Evidence, changed_names: Sequence[str]) -> None:
        if self.as_json:
            click.echo(json.dumps(formatter.build_json_report(evidence, None, self.root) | {"changed": changed_names}))
        elif changed_names:
            click.echo(formatter.format_short_report(evidence, self.root))
        else:
            click.echo(formatter.format_text_report(evidence, None, self.root))

    def _print_error(self, refusal: Refusal, changed_names: Sequence[str]) -> None:
        if self.as_json:
            error = {"code": refusal.code, "message": refusal.message}
            click.echo(json.dumps({"status": "ERROR", "error": error, "changed": changed_names}))
        else:
            click.echo(str(refusal))
