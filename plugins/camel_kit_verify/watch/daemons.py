"""Keeps the JVM daemons of a watched project running between saves."""

from contextlib import suppress
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import Refusal
from camel_kit_design.loader import DesignError, load_design
from camel_kit_jvm import cache, settings
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.executors import open_executor
from camel_kit_verify.execution.requests import START_ALL_ROUTES
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.failures.build_error import BuildError
lazy from camel_kit_core.api import Context


def list_daemon_homes(root: Path) -> list[Path]:
    """List the cache directories of the daemons of the project in `root` and of its modules."""
    directories = [root]
    with suppress(Refusal):  # the build file is unreadable
        directories += detect_build(root).list_modules()
    return list(map(cache.get_project_path, directories))


def warm_up_daemon(root: Path, context: Context) -> None:
    """Start the routes of `root` in its daemon, which a cached verdict does not start. The outcome is not used."""
    with suppress(BuildError, DesignError, Refusal):
        if context.settings[settings.IDLE_TIMEOUT] and (design := load_design(root)):
            build = prepare_build(root, collect_sources(root, read_snapshot(root), design, context), context)
            with open_executor(build) as executor:
                if executor.is_incremental:
                    list(executor.execute_requests(build.sources.files, [START_ALL_ROUTES]))
