"""`camel-kit plugins`."""

import json
from importlib.metadata import entry_points
lazy from pathlib import Path

import click

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins
from camel_kit_core.commands import project_dir_option
from camel_kit_core.plugin_manager import ENTRY_POINT_GROUP

# A plugin that fails in one of these hooks is found to be broken only when the hook is called.
REGISTRATION_HOOKS = (
    hookspecs.register_hosts,
    hookspecs.register_backends,
    hookspecs.register_commands,
    hookspecs.register_settings,
)


@click.command("plugins")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@project_dir_option
def list_plugins(as_json: bool, project_dir: Path) -> None:
    """List the plugins and the hooks that each supplies."""
    plugins = load_installed_plugins()
    for hook in REGISTRATION_HOOKS:
        plugins.call_all(hook)
    hooks = {name: plugins.list_implemented_hooks(plugin) for name, plugin in sorted(plugins.get_plugins().items())}
    distributions = {entry.name: entry.dist for entry in entry_points(group=ENTRY_POINT_GROUP)}
    packages = {name: f"{package.name} {package.version}" for name in hooks if (package := distributions.get(name))}
    load_errors = sorted(plugins.load_errors.items())
    if as_json:
        enabled = [{"name": name, "package": packages.get(name, ""), "hooks": hooks[name]} for name in hooks]
        broken = [{"name": name, "error": error} for name, error in load_errors]
        click.echo(json.dumps({"plugins": enabled, "broken": broken}, indent=2))
        return
    width = max(map(len, [*hooks, *plugins.load_errors]), default=0)
    for name, hook_names in hooks.items():
        click.echo(f"{name:<{width}}  {packages.get(name, '')}  {', '.join(hook_names)}")
    for name, error in load_errors:
        click.echo(f"{name:<{width}}  BROKEN: {error}")
