"""The `board` command."""

import contextlib
import secrets
import socket
lazy from pathlib import Path

import click
lazy import uvicorn

from camel_kit_core.api import ErrorCode, Refusal, create_context, project_dir_option
lazy from camel_kit_board.server import create_app


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1 (default: a free one).")
@project_dir_option
def board(port: int, project_dir: Path) -> None:
    """Show the project's runs on a local web page, and take approvals and answers there."""

    context = create_context(project_dir)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"cannot use port {port} ({error.strerror}); leave --port out") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = create_app(context, port, token)
    click.echo(f"The board is at http://127.0.0.1:{port}/?token={token}")
    # No access log: the page's URL contains the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none", lifespan="off")
    with listener, contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
