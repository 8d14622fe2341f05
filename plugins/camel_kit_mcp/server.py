"""The MCP server. Its results are short, because they count against a model's context."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from camel_kit_catalog import lookup
from camel_kit_catalog.catalog import ENTRY_KINDS, open_catalog
from camel_kit_catalog.formatter import format_entry, format_search_results
from camel_kit_catalog.index_cache import create_isolated_context
from camel_kit_catalog.versions import choose_target
from camel_kit_checks import api
from camel_kit_checks.project import ValidationOptions
from camel_kit_core.api import Context, ErrorCode, Refusal
lazy from camel_kit_graph.analysis.impact import analyze_impact
lazy from camel_kit_graph.builder import build_graph
lazy from camel_kit_graph.output.text import format_limited_text

MAX_RESULTS = 25
MAX_FINDINGS = 50
MAX_CHARACTERS = 12_000


def create_server(context: Context) -> MCPServer:
    """Return a server with the tools `catalog`, `validate` and `graph` for the project of `context`."""
    server = MCPServer("camel-kit", version=version("camel-kit"), log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)

    @tool
    def catalog(
        query: str,
        kind: Literal["component", "eip", "language", "dataformat"] | None = None,
        option: str = "",
        camel_version: str | None = None,
    ) -> str:
        """Look up the project's Camel version. A name gives its options, Maven coordinates and a valid sample; \
other words search. `option` keeps only the options and headers that mention it."""
        with _convert_to_tool_errors():
            return _query_catalog(context, query, (kind,) if kind else ENTRY_KINDS, option, camel_version)

    @tool
    def validate(paths: list[str] | None = None, constitution: bool = True, camel_version: str | None = None) -> str:
        """Check YAML, Java and XML routes and properties. `paths` are files or directories; default: the project."""
        with _convert_to_tool_errors():
            return _validate_paths(context, paths or ["."], constitution, camel_version)

    @tool
    def graph(focus: str = "", path: str = ".") -> str:
        """List the routes of all modules with their links, dead routes and unused properties. With `focus` (a route, \
bean, property, endpoint URI or file), show what feeds it and what a change to it affects."""
        with _convert_to_tool_errors():
            project_graph = build_graph(_resolve_inside_project(context.project, path), context)
            impact = analyze_impact(project_graph, focus) if focus else None
            return format_limited_text(project_graph, impact, MAX_CHARACTERS)

    return server


def _query_catalog(context: Context, query: str, kinds: tuple[str, ...], option: str, camel_version: str | None) -> str:
    """Return the entry named `query` with the options that contain `option`, or else the search results."""
    catalog = open_catalog(
        choose_target(context.project, camel_version=camel_version), create_isolated_context(context)
    )
    if lookup.find_entries(catalog, query, kinds):
        text = format_entry(lookup.describe_entry(catalog, query, kinds, option), is_verbose=bool(option))
        if len(text) <= MAX_CHARACTERS:
            return text
        return text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n(cut short; ask again with `option`)"
    results = lookup.search_entries(catalog, query, kinds)
    if not results:
        raise lookup.build_not_found_error(catalog, query, kinds)
    truncation_note = f"\n({len(results) - MAX_RESULTS} more; add a word)" if len(results) > MAX_RESULTS else ""
    return format_search_results(results[:MAX_RESULTS]) + truncation_note


def _validate_paths(context: Context, paths: list[str], constitution: bool, camel_version: str | None) -> str:
    """Return the violations in `paths`, which are relative to the project, as JSON with the errors first."""
    project = context.project
    options = ValidationOptions(camel_version=camel_version or "", constitution=constitution)
    result = api.check_paths([_resolve_inside_project(project, path) for path in paths], context, options)
    errors_first = sorted(
        (violation for violation in result.violations if violation.file.resolve().is_relative_to(project)),
        key=lambda violation: violation.severity != "error",
    )
    findings = [violation.build_json(violation.file.relative_to(project).as_posix()) for violation in errors_first]
    omitted = {"omitted": len(findings) - MAX_FINDINGS} if len(findings) > MAX_FINDINGS else {}
    return json.dumps(
        {"filesChecked": result.file_count, "findings": findings[:MAX_FINDINGS], **omitted, **result.describe_gaps()}
    )


def _resolve_inside_project(project: Path, path: str) -> Path:
    if "\0" in path or not (resolved_path := (project / path).resolve()).is_relative_to(project):
        raise Refusal(ErrorCode.INVALID_INPUT, f"{path!r} is outside the project; give a path inside {project}")
    return resolved_path


@contextmanager
def _convert_to_tool_errors() -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError) as error:
        raise ToolError(str(error)) from None
