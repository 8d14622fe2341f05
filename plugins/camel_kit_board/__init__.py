"""A local web page that shows a project's runs and takes answers to their questions."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command


@hookimpl
def register_commands() -> list[Command]:
    return [Command("board", "Show the project's runs on a local web page.", "camel_kit_board.cli:board")]
