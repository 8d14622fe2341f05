"""`camel-kit migrate --assess`."""

lazy from pathlib import Path

import click

lazy from camel_kit_mule.assessment.assessor import assess_directory
lazy from camel_kit_mule.assessment.output.html import format_html
lazy from camel_kit_mule.assessment.output.json import format_json
lazy from camel_kit_mule.assessment.output.text import format_text, replace_control_characters


def print_assessment(path: Path, output_format: str) -> bool:
    """Print the assessment of the applications in `path` as text, json or html. Return whether it is complete.

    Raises a `Refusal` if `path` has no Mule 4 application.
    """
    portfolio = assess_directory(path)
    if output_format == "text":
        output = format_text(portfolio)
    else:
        output = format_json(portfolio) if output_format == "json" else format_html(portfolio)
    # As bytes, so that a redirected page is UTF-8 on Windows too.
    click.echo(output.encode(errors="replace"))
    errors = [
        f"error: {assessment.path / problem.file}:{problem.line}: {problem.message}"
        for assessment in portfolio.applications
        for problem in assessment.problems
        if problem.is_blocking
    ]
    for error in errors:
        click.echo(replace_control_characters(error), err=True)
    return not errors
