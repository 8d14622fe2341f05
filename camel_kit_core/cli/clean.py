"""`camel-kit clean`."""

import shutil
lazy from pathlib import Path

import click

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins, load_settings
from camel_kit_core.commands import project_dir_option
from camel_kit_core.context import Context, show_progress
from camel_kit_core.engine.retention import prune_runs
from camel_kit_core.protocol.ship_state import SHIP_STATE_FILE
from camel_kit_core.storage.run_store import list_run_ids
from camel_kit_core.util.scratch import remove_abandoned_scratch_directories
from camel_kit_core.util.verbose import is_verbose


@click.command("clean")
@project_dir_option
def clean_project(project_dir: Path) -> None:
    """Remove the project's ended runs, and stale caches. A run that can be resumed stays.

    With --verbose, list each run and cache entry that is removed.
    """
    plugins = load_installed_plugins()
    context = Context(project_dir, load_settings(project_dir), plugins, show_progress)
    latest_run_ids = list_run_ids(project_dir)[-1:]
    result = prune_runs(project_dir, plugins, keep_count=0)
    if set(latest_run_ids).intersection(result.removed_run_ids):
        (project_dir / SHIP_STATE_FILE).unlink(missing_ok=True)
    caches = plugins.collect_items(hookspecs.list_stale_caches, context=context)
    for path in caches:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    remove_abandoned_scratch_directories()
    if is_verbose():
        for name in (*(f"run {run_id}" for run_id in result.removed_run_ids), *caches):
            click.echo(f"Removed {name}")
    for path in result.backups:
        click.echo(f"Saved your text as {path.relative_to(project_dir).as_posix()}")
    click.echo(f"Ended runs removed: {len(result.removed_run_ids)}. Stale cache entries removed: {len(caches)}.")
    if remaining_run_ids := list_run_ids(project_dir):
        click.echo(f"Runs kept, as they are unfinished, in use or unreadable: {', '.join(remaining_run_ids)}.")
