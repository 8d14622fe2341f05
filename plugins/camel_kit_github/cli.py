"""The `watch` command."""

import signal
import sys
from typing import Any

import click

from camel_kit_core import hookspecs
from camel_kit_core.api import (
    MAVEN_REPOSITORY,
    ErrorCode,
    Refusal,
    add_settings_options,
    build_option_layer,
    create_context,
    project_dir_option,
)
from camel_kit_github.settings import INTERVAL
lazy from camel_kit_core.api import Context, enter_module
lazy from camel_kit_core.models import ModuleRequest
lazy from camel_kit_github.watch.watcher import IssueWatcher


@click.command()
@click.option("--once", is_flag=True, help="Process every labelled issue until it ends or pauses, then stop.")
@click.option("--issue", type=click.IntRange(min=1), metavar="N", help="Process only this issue.")
@click.option("--interval", metavar="DURATION", help="Time between two polls of the issues (default: 30s).")
@click.option("--backend", metavar="NAME", help="The backend for the tasks; as for `ship`, but no native backend.")
@add_settings_options
@project_dir_option
def watch(**options: Any) -> None:
    """Take each issue labelled camel-kit to a pull request, and resume runs that were interrupted."""

    overrides = {INTERVAL.key: options["interval"], MAVEN_REPOSITORY.key: options["maven_repository"]}
    pairs = [*options["property"], *(f"{key}={value}" for key, value in overrides.items() if value)]
    context = enter_module(create_context(options["project_dir"]), ModuleRequest("watch"))
    context = context._replace(settings=context.settings.merge_layer(build_option_layer(options["config"], pairs)))
    context.settings.validate_values(context.plugins.collect_items(hookspecs.register_settings))
    ship_options = [*(f"--config={path}" for path in options["config"]), *(f"--property={pair}" for pair in pairs)]
    if options["backend"]:
        ship_options.append(f"--backend={_validate_backend(options['backend'].lower(), context)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(0 if IssueWatcher(context, ship_options, options["once"], options["issue"]).watch_issues() else 1)
    except KeyboardInterrupt:
        click.echo("Stopped. The next `camel-kit watch` resumes the unfinished runs.", err=True)
        sys.exit(130)


def _validate_backend(backend: str, context: Context) -> str:
    """Return `backend`, or raise Refusal if it is unknown or needs a parent agent."""
    usable = sorted(
        backend_info.name
        for backend_info in context.plugins.collect_items(hookspecs.register_backends)
        if backend_info.kind != "native"
    )
    if backend not in usable:
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"watch cannot use the backend {backend}; use one of: {', '.join(usable)}"
        )
    return backend
