"""The `camel-kit` command. A subcommand's module is imported only when that subcommand is called."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from camel_kit_core.commands import Command
from camel_kit_core.errors import ErrorCode, Refusal
lazy from camel_kit_core import hookspecs
lazy from camel_kit_core.bootstrap import load_installed_plugins
lazy from camel_kit_core.util.verbose import is_verbose, log_to_stderr

CORE_COMMANDS = {
    name: Command(name, help_text, f"camel_kit_core.cli.{target}")
    for name, help_text, target in (
        ("init", "Set a project up for one or more agent hosts.", "init:init_project"),
        ("ship", "Take requirements or a design to a verified project.", "ship:ship_project"),
        ("adopt", "Record what existing routes do, as tests.", "adopt:adopt_routes"),
        ("debug", "Reproduce a fault as a failing example, and fix it.", "debug:debug_routes"),
        ("clean", "Remove ended runs and stale caches.", "clean:clean_project"),
        ("doctor", "Check the tools, the hosts and the generated files.", "doctor:diagnose_project"),
        ("plugins", "List the plugins and the hooks that each supplies.", "plugins:list_plugins"),
        ("keep-reply", "For a host's hook: save a worker's reply.", "keep_reply:keep_reply"),
        ("check-command", "For a host's hook: check a shell command.", "check_command:check_command"),
    )
}


def _get_all_commands() -> dict[str, Command]:
    plugin_commands = load_installed_plugins().collect_items(hookspecs.register_commands)
    return {command.name: command for command in plugin_commands} | CORE_COMMANDS


def _enable_verbose_logging(click_context: click.Context, _option: click.Parameter, is_given: bool) -> None:
    if is_given and not is_verbose():
        click_context.find_root().with_resource(log_to_stderr())


def _add_verbose_option(command: click.Command) -> None:
    """Add `--verbose` to `command` and to its subcommands, except to one that already has such an option."""
    if not any("--verbose" in parameter.opts for parameter in command.params):
        option = click.Option(
            ["--verbose"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_enable_verbose_logging,
            help="Log debug messages to stderr.",
        )
        command.params.append(option)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _add_verbose_option(subcommand)


class LazyGroup(click.Group):
    """Loads the core's and the plugins' subcommands on demand, and prints a `Refusal` as one line."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Run the command. A character that the console's encoding lacks is printed as an escape sequence."""
        gc.set_threshold(100_000)  # imports and YAML parsing allocate many objects that stay alive or have no cycles
        atexit.register(gc.freeze)  # skips the collection at exit
        # Python lists a standard library archive that rarely exists. Searching it for plugins would import `zipfile`.
        sys.path[:] = [entry for entry in sys.path if not str(entry).endswith(".zip") or Path(entry).exists()]
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_get_all_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # The core's commands are looked up first, so that `ship --status` loads no plugin.
        command = CORE_COMMANDS.get(cmd_name) or _get_all_commands().get(cmd_name)
        if command is None:
            return None
        module_name, _, attribute = command.target.partition(":")
        click_command: click.Command = getattr(import_module(module_name), attribute)
        _add_verbose_option(click_command)
        return click_command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.help) for name, command in sorted(_get_all_commands().items())])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            click.echo(str(refusal), err=True)
        except BrokenPipeError:
            raise
        except OSError as error:
            click.echo(f"{ErrorCode.IO_ERROR}: {error}; fix the cause and run the command again", err=True)
        sys.exit(1)


@click.group("camel-kit", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="camel-kit", prog_name="camel-kit")
def main() -> None:
    """Turn requirements into an Apache Camel integration that is proven to work."""
