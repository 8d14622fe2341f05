"""`camel-kit migrate`."""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from camel_kit_core.api import add_run_options, ask_option
lazy from camel_kit_core.api import start_migration
lazy from camel_kit_mule.assessment.printing import print_assessment
lazy from camel_kit_mule.run.source import select_application

_ASSESSMENT_PARAMETERS = frozenset({"path", "assess", "output_format", "json", "project_dir"})


@click.command("migrate")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--assess", is_flag=True, help="Only list what can be migrated. PATH may hold many applications.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(("text", "json", "html")),
    help="The format of the assessment (default: text).",
)
@ask_option
@add_run_options
@click.pass_context
def migrate_application(
    click_context: click.Context, /, path: Path, assess: bool, output_format: Any, **options: Any
) -> None:
    """Migrate the Mule 4 application in PATH to a verified Camel project. The application is never changed."""
    if not path.exists() and (options["project_dir"] / path).exists():
        path = options["project_dir"] / path
    if not assess:
        if output_format:
            raise click.UsageError("--format needs --assess")
        sys.exit(start_migration(select_application(path), **options))
    for name in sorted(click_context.params.keys() - _ASSESSMENT_PARAMETERS):
        if click_context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with --assess")
    if options["json"] and output_format not in {None, "json"}:
        raise click.UsageError(f"--json does not go with --format {output_format}")
    sys.exit(0 if print_assessment(path, "json" if options["json"] else output_format or "text") else 1)
