"""The `Command` that a plugin registers, and the options that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.settings import is_in_results_directory


class Command(NamedTuple):
    """A subcommand. `target` is `module:attribute` of a click command, which is imported only when it is called."""

    name: str
    help: str
    target: str


def validate_project_directory(directory: Path) -> Path:
    """Return `directory`, or refuse it if an agent may have written its settings, its POM and its `mvnw`."""
    if is_in_results_directory(directory):
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{directory} is for workers' results, and cannot be a project's directory"
        )
    return directory


project_dir_option = click.option(
    "--project-dir",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    callback=lambda _context, _option, directory: validate_project_directory(directory),
    metavar="DIR",
    help="The project's directory (default: the current one).",
)


def add_settings_options[F: Callable[..., object]](command: F) -> F:
    """Add `--maven-repository`, `-c` and `-p` to `command`, as `maven_repository`, `config` and `property`."""
    path_type = click.Path(path_type=Path)
    for option in (
        click.option("-p", "--property", multiple=True, metavar="KEY=VALUE", help="One setting."),
        click.option("-c", "--config", multiple=True, type=path_type, metavar="FILE", help="A file of settings."),
        click.option("--maven-repository", type=path_type, metavar="DIR", help="Maven's local repository."),
    ):
        command = option(command)
    return command
