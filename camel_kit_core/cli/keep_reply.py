"""`camel-kit keep-reply`."""

import json
import sys
from pathlib import Path

import click

from camel_kit_core.commands import project_dir_option
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.protocol import raw_output


@click.command("keep-reply")
@project_dir_option
def keep_reply(project_dir: Path) -> None:
    """Save a worker's reply unchanged. A host calls this, with its SubagentStop event on standard input."""
    match read_hook_event("SubagentStop"):
        case {"last_assistant_message": str(reply)}:
            raw_output.save_raw_output(project_dir, reply)


def read_hook_event(name: str) -> object:
    """Parse the event `name`, which a host's hook gets on standard input."""
    try:
        return json.load(sys.stdin.buffer)
    except ValueError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"standard input must be a host's {name} event: {error}") from None
