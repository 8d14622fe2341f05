"""`camel-kit adopt`, which starts a run that records what existing routes do."""

import sys
from pathlib import Path
from typing import Any

import click

from camel_kit_core.cli.ship import add_run_options, ask_option
lazy from camel_kit_core.cli.ship_actions import start_with_default_oversight


@click.command("adopt")
@click.argument("route_ids", nargs=-1, metavar="[ROUTE_ID]...")
@click.option(
    "--sample",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The body of a message to try as an input, or a directory of them.",
)
@ask_option
@add_run_options
def adopt_routes(**options: Any) -> None:
    """Record what the routes ROUTE_ID do, as examples and tests. The default is all routes of the project."""
    sys.exit(start_with_default_oversight(kind="adopt", **options))
