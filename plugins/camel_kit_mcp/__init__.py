"""The catalog, the checker and the graph as read-only MCP tools."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command


@hookimpl
def register_commands() -> list[Command]:

    return [Command("mcp", "Serve catalog, validate and graph over MCP, on stdio.", "camel_kit_mcp.command:mcp")]
