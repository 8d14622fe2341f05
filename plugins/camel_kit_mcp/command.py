"""`camel-kit mcp`."""

from pathlib import Path

import click

from camel_kit_core.api import create_context, project_dir_option
lazy from camel_kit_mcp.server import create_server


@click.command()
@project_dir_option
def mcp(project_dir: Path) -> None:
    """Serve the read-only tools `catalog`, `validate` and `graph` over MCP, on stdio."""

    create_server(create_context(project_dir)).run("stdio")
