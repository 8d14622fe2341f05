"""`camel-kit debug`, which starts a run that reproduces a fault and then fixes it."""

import sys
from pathlib import Path
from typing import Any

import click

from camel_kit_core.cli.ship import OVERSIGHT_CHOICE, add_run_options
lazy from camel_kit_core.cli.ship_actions import ShipOptions, execute_ship_mode


@click.command("debug")
@click.argument("evidence", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@click.option("--text", multiple=True, help="The symptom: what happens, and what should.")
@click.option("--ask", type=OVERSIGHT_CHOICE, default="smart", help="When to pause for you (default: smart).")
@add_run_options
def debug_routes(**options: Any) -> None:
    """Reproduce a fault as an example that fails, and fix it. Each FILE is a log, a sample message or a report."""
    if not options["evidence"] and not "".join(options["text"]).strip():
        raise click.UsageError("give the symptom as --text, or a FILE that shows it")
    sys.exit(execute_ship_mode("start", None, ShipOptions(kind="debug", **options)))
