"""`camel-kit validate`."""

import os
import sys
from pathlib import Path

import click

from camel_kit_core.api import create_context, project_dir_option
lazy from camel_kit_checks.api import check_paths
lazy from camel_kit_checks.output import formats
lazy from camel_kit_checks.output.sarif import format_sarif
lazy from camel_kit_checks.project import ValidationOptions

_MAX_PROCESSES = 4  # more would cost memory, and gain little


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "sarif"]), default="text", help="The output."
)
@click.option("--no-constitution", is_flag=True, help="Report only what Camel would refuse or silently get wrong.")
@click.option("--camel-version", default="", metavar="V", help="The Camel to check against (default: the project's).")
@project_dir_option
def validate(
    paths: tuple[str, ...], output_format: str, no_constitution: bool, camel_version: str, project_dir: Path
) -> None:
    """Find errors in route files or whole projects, with no JVM. Exits with 1 on an error."""
    context = create_context(project_dir)
    requested_paths = [Path(path) if Path(path).exists() else project_dir / path for path in paths]
    options = ValidationOptions(camel_version=camel_version, constitution=not no_constitution)
    result = check_paths(requested_paths or [project_dir], context, options, min(os.cpu_count() or 1, _MAX_PROCESSES))
    if not result.route_file_count:
        click.echo("warning: found no route, so no route was checked", err=True)
    for notice in result.notices:
        click.echo(f"notice: {notice}", err=True)
    if output_format == "text":
        opaque_count = len(result.opaque_items)
        click.echo(formats.format_text(result.violations, result.file_count, result.unread_count, opaque_count))
    elif output_format == "json":
        click.echo(formats.format_json(result))
    else:
        click.echo(format_sarif(result.violations, context))
    if result.has_failed:
        sys.exit(1)
