"""Checking many route files in several processes."""

import gc
import multiprocessing
import sys
import threading
from typing import Any, NamedTuple
lazy from collections.abc import Sequence
lazy from pathlib import Path

from camel_kit_checks.engine import ProjectChecker
from camel_kit_checks.project import Project, ValidationOptions
from camel_kit_core.api import Context, Refusal, Settings, load_installed_plugins, log_debug
lazy from camel_kit_checks.problems import RuleViolation
lazy from camel_kit_checks.symbols import RouteFileSymbols

# A forked worker starts at once. A spawned one repeats all imports, so it needs more files to pay off.
FILES_PER_WORKER = {"fork": 50, "spawn": 500}


class _CheckerArguments(NamedTuple):
    """What a spawned worker needs to create its checker."""

    root: Path
    is_whole: bool
    options: ValidationOptions
    settings: Settings

    def create_checker(self) -> ProjectChecker:
        context = Context(self.root, self.settings, load_installed_plugins())
        return ProjectChecker(Project(self.root, self.is_whole, self.options, context))


def choose_start_method() -> str:
    """Return `fork` where that is safe, and otherwise `spawn`."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def check_in_parallel(
    checker: ProjectChecker, paths: Sequence[Path], max_processes: int
) -> tuple[list[RuleViolation], list[RouteFileSymbols]]:
    """Return what `checker.check_files(paths)` does, using up to `max_processes` processes including this one."""
    method, project = choose_start_method(), checker.project
    process_count = max(1, min(max_processes, len(paths) // FILES_PER_WORKER[method]))
    log_debug(__name__, "checking %d files in %d processes, started by %s", len(paths), process_count, method)
    options = project.options._replace(target=project.declared_target)
    arguments = _CheckerArguments(project.root, project.whole, options, project.context.settings)
    # The first file fills the caches that forked workers inherit.
    violations, first_symbols = checker.check_files(paths[:1])
    batches = [slice(1 + index, None, process_count) for index in range(process_count)]
    process_context: Any = multiprocessing.get_context(method)
    workers = []
    gc.freeze()  # a collection in a forked worker would otherwise copy every page that it shares with this process
    for batch in batches[1:]:
        receiver, sender = process_context.Pipe(duplex=False)
        worker_arguments = (checker if method == "fork" else arguments, paths[batch], sender)
        worker = process_context.Process(target=_run_worker, args=worker_arguments, daemon=True)
        worker.start()
        sender.close()
        workers.append((worker, receiver, batch))
    gc.unfreeze()
    results = [checker.check_files(paths[batches[0]])]
    for worker, receiver, batch in workers:
        try:
            results.append(receiver.recv())
        except EOFError:  # repeating the batch here gives its result, or the error that ended the worker
            log_debug(__name__, "worker %d ended without a result; checking its files in this process", worker.pid)
            results.append(checker.check_files(paths[batch]))
        receiver.close()
        worker.join()
    file_symbols = first_symbols * len(paths)
    for batch, (batch_violations, batch_symbols) in zip(batches, results, strict=True):
        violations += batch_violations
        file_symbols[batch] = batch_symbols
    return violations, file_symbols


def _run_worker(source: ProjectChecker | _CheckerArguments, paths: Sequence[Path], sender: Any) -> None:
    try:
        checker = source if isinstance(source, ProjectChecker) else source.create_checker()
        sender.send(checker.check_files(paths))
    except KeyboardInterrupt, Refusal:
        sys.exit(1)  # the parent process gets the same exception, and reports it once
