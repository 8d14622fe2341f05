"""`camel-kit graph`."""

from pathlib import Path

import click

from camel_kit_core.api import create_context, project_dir_option
lazy from camel_kit_graph.analysis.impact import analyze_impact
lazy from camel_kit_graph.builder import build_graph
lazy from camel_kit_graph.output.html import format_html
lazy from camel_kit_graph.output.json import format_json
lazy from camel_kit_graph.output.mermaid import format_mermaid
lazy from camel_kit_graph.output.text import format_text


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "mermaid", "html"]),
    default="text",
    help="The output.",
)
@click.option(
    "--focus",
    metavar="NAME",
    help="A route, bean, property, endpoint or file: show what feeds it, and what a change to it affects.",
)
@project_dir_option
def graph(path: Path | None, output_format: str, focus: str | None, project_dir: Path) -> None:
    """Show the routes, endpoints, beans and properties of all modules, and how they connect, with no JVM."""
    context = create_context(project_dir)
    if path is None or (project_dir / path).exists() or not path.exists():
        path = project_dir / (path or "")
    project_graph = build_graph(path, context)
    impact = None if focus is None else analyze_impact(project_graph, focus)
    if not project_graph.selected_routes:
        click.echo(f"warning: found no route in the main sources of {path}", err=True)
    formatters = {"text": format_text, "json": format_json, "mermaid": format_mermaid, "html": format_html}
    # As bytes, so that a redirected page is UTF-8 on Windows too.
    click.echo(formatters[output_format](project_graph, impact).encode(errors="replace"))
