"""Loads the installed plugins and the settings, and builds a `Context` from them."""

from functools import cache
from itertools import pairwise
lazy from collections.abc import Iterable
lazy from importlib.metadata import entry_points
lazy from pathlib import Path

from camel_kit_core import hookspecs
from camel_kit_core.plugin_manager import ENTRY_POINT_GROUP, PluginLoader, PluginManager
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.settings import PROJECT_SETTINGS_FILE, Settings, get_user_settings_path, read_settings_layer


def create_plugin_manager(loaders: Iterable[PluginLoader]) -> PluginManager:
    """Return a manager for `loaders`: pairs of a plugin's name and a function that returns the plugin."""
    return PluginManager(hookspecs, loaders)


@cache
def load_installed_plugins() -> PluginManager:
    """Return this process's manager for the plugins in the entry-point group `camel_kit`."""
    installed = entry_points()
    builtin_distributions = [script.dist for script in installed.select(group="console_scripts", name="camel-kit")]
    # Built-in plugins are registered first, so that a third party's result replaces theirs.
    ordered = sorted(
        installed.select(group=ENTRY_POINT_GROUP), key=lambda entry: entry.dist not in builtin_distributions
    )
    return create_plugin_manager((entry.name, entry.load) for entry in ordered)


def load_settings(project: Path) -> Settings:
    """Return the user's settings, merged with those of the builds that have `project` as a module, then its own."""
    user_path = get_user_settings_path()
    settings = Settings(read_settings_layer(user_path, "user") if user_path.exists() else {})
    return merge_project_settings(settings, project)


def merge_project_settings(settings: Settings, project: Path) -> Settings:
    """Return `settings`, merged with those of the builds that have `project` as a module, and then with its own."""
    for directory in (*reversed(_list_configured_aggregators(project.resolve(), settings)), project):
        if (path := directory / PROJECT_SETTINGS_FILE).exists():
            settings = settings.merge_layer(read_settings_layer(path, "project"))
    return settings


def _list_configured_aggregators(project: Path, settings: Settings) -> list[Path]:
    """List the directories above `project` in its repository that have settings and build it, the nearest first."""
    aggregators = []
    for child, directory in pairwise((project, *project.parents)):
        if (child / ".git").is_dir() or child.name == ".camel-kit":
            break
        if (directory / PROJECT_SETTINGS_FILE).is_file():
            context = Context(directory, settings, load_installed_plugins())
            modules = context.plugins.collect_items(hookspecs.list_modules, context=context)
            if any(module.is_relative_to(project) for module in modules):
                aggregators.append(directory)
    return aggregators


def create_context(project: Path) -> Context:
    """Return the context for the directory `project`, with the user's and the project's settings."""
    return Context(project.absolute(), load_settings(project), load_installed_plugins())
