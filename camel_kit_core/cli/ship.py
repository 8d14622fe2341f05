"""`camel-kit ship`: its options, and the validation of their combinations."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from camel_kit_core.commands import add_settings_options, project_dir_option
lazy from camel_kit_core.cli import ship_output
lazy from camel_kit_core.cli.ship_actions import ShipOptions, execute_ship_mode
lazy from camel_kit_core.module_selection import find_run_project

STAGE_CHOICE = click.Choice(("brainstorm", "plan", "execute", "verify", "stamp"), case_sensitive=False)
OVERSIGHT_CHOICE = click.Choice(("always", "smart", "never"), case_sensitive=False)
LATEST_RUN = "latest"

ask_option = click.option(
    "--ask",
    type=OVERSIGHT_CHOICE,
    help="When to pause for you (default: smart; never if there is neither a terminal nor --json).",
)

_RUNTIME_OPTIONS = {"backend", "host_version", "stage_timeout", "maven_repository", "config", "property"}
_OPTIONS_BY_MODE = {
    "start": _RUNTIME_OPTIONS | {"input", "text", "issue", "ask", "start_from", "stop_after", "create_pr"},
    "resume": _RUNTIME_OPTIONS | {"answer", "text", "question", "record_only", "stop_after"},
    "submit": _RUNTIME_OPTIONS | {"result"},
    "status": set(),
    "abort": set(),
    "list": set(),
}


def _make_run_id_option[F: Callable[..., object]](name: str, help_text: str) -> Callable[[F], F]:
    """Return a decorator that adds the option `name`, whose value is a run's id and defaults to the latest run."""
    return click.option(name, is_flag=False, flag_value=LATEST_RUN, default=None, metavar="[RUN_ID]", help=help_text)


def add_run_options[F: Callable[..., object]](command: F) -> F:
    """Add to `command` the options that every command which starts a run has."""
    options: tuple[Callable[[F], F], ...] = (
        click.option("--stop-after", type=STAGE_CHOICE, help="Pause after this stage."),
        click.option("--create-pr", is_flag=True, help="Deliver the result as a pull request."),
        click.option("--backend", metavar="NAME", help="The backend that executes the tasks."),
        click.option("--host-version", default="", metavar="TEXT", help="Recorded as a diagnostic."),
        click.option("--stage-timeout", metavar="DURATION", help="Time for one task (default: 10m)."),
        add_settings_options,
        click.option("--json", is_flag=True, help="Print one JSON object, and never prompt."),
        click.option("--short", is_flag=True, help="Like --json, with only the keys that an agent's model needs."),
        project_dir_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command("ship")
@click.argument("input", required=False, type=click.Path(path_type=Path))
@click.option("--text", multiple=True, help="Requirements as text; with --resume, a free-text answer.")
@click.option("--issue", type=click.IntRange(min=1), metavar="N", help="Take the requirements from this issue.")
@click.option("--ask", type=OVERSIGHT_CHOICE, default="smart", help="When to pause for you (default: smart).")
@click.option("--start-from", type=STAGE_CHOICE, help="Begin at this stage, from the files that are there.")
@_make_run_id_option("--resume", "Continue a run.")
@click.option("--answer", default="", metavar="OPTION_ID", help="Answer the open question.")
@click.option("--question", metavar="ID", help="Refuse unless this is the open question (`none`: unless none is).")
@click.option("--record-only", is_flag=True, help="Store the answer; a later --resume continues the run.")
@click.option("--submit", metavar="RUN_ID", help="Submit a worker's result.")
@click.option("--result", type=click.Path(path_type=Path), help="The file that holds that result.")
@_make_run_id_option("--status", "Show a run, and change nothing.")
@_make_run_id_option("--abort", "Abort a run, and kill the processes that it started.")
@click.option("--list", is_flag=True, help="List the project's runs.")
@add_run_options
@click.pass_context
def ship_project(ctx: click.Context, /, **options: Any) -> None:
    """Take requirements or a design (INPUT) to a verified project. RUN_ID defaults to the latest run."""
    mode, as_json = _select_mode(ctx), options["json"] or options["short"]
    run_id = None if options.get(mode) in (LATEST_RUN, True) else options.get(mode)
    if mode != "start":
        options["project_dir"] = find_run_project(options["project_dir"], run_id)
    if mode == "status":
        sys.exit(ship_output.show_status(options["project_dir"], run_id, as_json, options["short"]))
    if mode == "list":
        sys.exit(ship_output.show_list(options["project_dir"], as_json))
    values = {name: value for name, value in options.items() if name in ShipOptions._fields}
    sys.exit(execute_ship_mode(mode, run_id, ShipOptions(**values)))


def _select_mode(ctx: click.Context) -> str:
    """Return the key of `_OPTIONS_BY_MODE` that the given options select. Raise `UsageError` if they conflict."""
    given_options = {name for name in ctx.params if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE}
    modes = sorted(given_options & _OPTIONS_BY_MODE.keys())
    if len(modes) > 1:
        raise click.UsageError(f"--{modes[0]} and --{modes[1]} do not go together")
    mode = modes[0] if modes else "start"
    if invalid_options := sorted(given_options - _OPTIONS_BY_MODE[mode] - {mode, "json", "short", "project_dir"}):
        name = "INPUT" if invalid_options[0] == "input" else f"--{invalid_options[0].replace('_', '-')}"
        raise click.UsageError(f"{name} does not go with {'a new run' if mode == 'start' else f'--{mode}'}")
    if mode == "submit" and "result" not in given_options:
        raise click.UsageError("--submit needs --result PATH")
    if {"input", "issue"} <= given_options:
        raise click.UsageError("give INPUT or --issue, not both")
    first_stage, last_stage = ctx.params["start_from"], ctx.params["stop_after"]
    if first_stage and last_stage and STAGE_CHOICE.choices.index(last_stage) < STAGE_CHOICE.choices.index(first_stage):
        raise click.UsageError(f"--stop-after {last_stage} comes before --start-from {first_stage}")
    return mode
