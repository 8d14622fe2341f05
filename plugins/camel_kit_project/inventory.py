"""Summarises an existing project, for the designer and for finding a design's gaps."""

lazy from pathlib import Path

from camel_kit_graph.builder import build_graph
from camel_kit_graph.output.excerpt import format_excerpt
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.layout import describe_layout
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_core.api import Context


def format_inventory(root: Path, context: Context, request: str) -> str:
    """Return the layout of the project in `root`, the source that `request` concerns, and an index of the rest."""
    excerpt = format_excerpt(build_graph(root, context, include_dependents=False), request)
    layout = describe_layout(root) if detect_build(root).build_file or is_cli_directory(root) else {}
    return "\n\n".join(filter(None, ["\n".join(f"- {label}: {value}" for label, value in layout.items()), excerpt]))


def read_existing_definitions(root: Path, context: Context) -> tuple[set[str], set[str]]:
    """Return the keys of the properties of the project in `root`, and the URIs that it and its siblings consume."""
    properties = read_project_properties(root)
    sources = [route.source for route in build_graph(root, context, include_dependents=False).routes]
    return set(properties), {resolve_placeholders(source.written_uri, properties) for source in sources}
