"""`camel-kit init`."""

lazy from collections.abc import Collection, Sequence
lazy from pathlib import Path

import click

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import create_context, load_installed_plugins
from camel_kit_core.commands import project_dir_option, validate_project_directory
from camel_kit_core.errors import find_closest_match
from camel_kit_core.settings import parse_list
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.installer.models import Host
lazy from camel_kit_core.installer.planner import FileChange, get_available_hosts, get_configured_hosts, plan_changes
lazy from camel_kit_core.installer.writer import apply_changes

PAST_TENSE_BY_ACTION = {
    "create": "created",
    "update": "updated",
    "merge": "merged",
    "replace": "replaced",
    "remove": "removed",
    "keep": "kept",
}


def _complete_host(_context: click.Context, _option: click.Parameter, prefix: str) -> list[str]:
    """Return the names of the hosts that start with `prefix`, for shell completion."""
    return sorted(
        host.name
        for host in load_installed_plugins().collect_items(hookspecs.register_hosts)
        if host.name.startswith(prefix)
    )


@click.command("init")
@click.argument("name", required=False)
@click.option("--here", is_flag=True, help="Set up the current directory, as without NAME.")
@click.option("--ai", multiple=True, metavar="HOST", shell_complete=_complete_host, help="A host to add; repeatable.")
@click.option("--force", is_flag=True, help="Replace edited files too, after a backup.")
@click.option("--dry-run", is_flag=True, help="List the changes and make none.")
@click.option("--ci", default="", metavar="SERVICE", help="Add a workflow for this CI service, such as github.")
@project_dir_option
def init_project(
    name: str | None, here: bool, ai: Sequence[str], force: bool, dry_run: bool, ci: str, project_dir: Path
) -> None:
    """Set a project up for one or more agent hosts: this directory, or the directory NAME.

    Run it again to update the files that you have not edited.
    """
    if name is not None and here:
        raise click.UsageError("give NAME or --here, not both")
    context = create_context(validate_project_directory(project_dir / (name or "")))
    available_hosts = get_available_hosts(context)
    hosts = list(dict.fromkeys([*get_configured_hosts(context), *_parse_host_names(ai, available_hosts)]))
    changes = plan_changes(context, hosts, ci.lower(), force=force)
    _describe_project(context)
    backup_directory = "" if dry_run else apply_changes(context.project, changes)
    _print_changes(changes, dry_run)
    if backup_directory:
        click.echo(f"The earlier files are in {backup_directory}/.")
    for missing_host in (host for host in hosts if host not in available_hosts):
        click.echo(f"warning: no plugin supplies the host {missing_host}; its files were left alone", err=True)
    if dry_run:
        click.echo("Dry run: nothing was changed.")
    elif hosts:
        _print_next_steps([available_hosts[host] for host in hosts if host in available_hosts], name)
    else:
        click.echo(f"\nNo host is set up. Add one with --ai: {', '.join(sorted(available_hosts))}.")


def _parse_host_names(arguments: Sequence[str], available_hosts: Collection[str]) -> tuple[str, ...]:
    """Return the host names in the `--ai` options `arguments`. Each must be in `available_hosts`."""
    names = parse_list(" ".join(arguments).lower())
    for name in names:
        if name not in available_hosts:
            hint = f"did you mean {suggestion}? " if (suggestion := find_closest_match(name, available_hosts)) else ""
            hosts = ", ".join(sorted(available_hosts))
            raise click.BadParameter(f"no host {name}; {hint}The hosts are {hosts}.", param_hint="--ai")
    return names


def _describe_project(context: Context) -> None:
    """Print what the plugins report about `context.project`."""
    try:
        for facts in context.plugins.call_all(hookspecs.describe_project, context=context):
            for label, fact in facts.items():
                click.echo(f"{label}: {fact}")
    except (
        Exception
    ) as error:  # the description is optional, so its failure must not prevent the files from being written
        click.echo(f"warning: cannot describe the project: {error}", err=True)


def _print_changes(changes: Sequence[FileChange], dry_run: bool) -> None:
    """Print a line for each of `changes`; with `dry_run`, as a change that would be made."""
    listed_changes = [change for change in changes if change.action != "none"]
    for change in listed_changes:
        verb = f"would {change.action:<8}" if dry_run else f"{PAST_TENSE_BY_ACTION[change.action]:<9}"
        click.echo(f"  {verb}{change.path}" + (f" ({change.detail})" if change.detail else ""))
    if not listed_changes:
        click.echo("Everything is up to date.")
    if any(change.action == "keep" for change in listed_changes):
        click.echo("--force replaces what was kept, after a backup.")


def _print_next_steps(hosts: Sequence[Host], directory_name: str | None) -> None:
    """Print how to start a run in each of `hosts`. `directory_name` is the NAME argument, if one was given."""
    if directory_name:
        click.echo(f"\nGo to the directory {directory_name}.")
    for host in hosts:
        click.echo(f"\n{host.title}")
        if host.trust_step:
            click.echo(f"  {host.trust_step}")
        click.echo(f"  Type: {host.invocation} requirements.md")
