"""Redirects a command from the root of a multi-module build to one of its modules. A run is stored in its module."""

lazy from pathlib import Path

lazy from camel_kit_core import hookspecs
lazy from camel_kit_core.bootstrap import create_context, merge_project_settings
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.models import ModuleRequest
lazy from camel_kit_core.storage.run_store import list_run_ids


def create_module_context(context: Context, directory: Path) -> Context:
    """Return `context` for its module in `directory`, whose own settings override those of the root."""
    return context._replace(project=directory, settings=merge_project_settings(context.settings, directory))


def enter_module(context: Context, request: ModuleRequest) -> Context:
    """Return the context of the module in which a run for `request` works, or `context` if it has no modules.

    Raises `Refusal` if `request` does not identify one module.
    """
    directory = context.plugins.call_first(hookspecs.select_module, context=context, request=request)
    return create_module_context(context, directory) if directory else context


def find_run_project(project: Path, run_id: str | None) -> Path:
    """Return `project`, or its module if only that has the run `run_id`. None stands for the latest run."""

    def list_matches(directory: Path) -> list[tuple[str, Path]]:
        return [(stored_id, directory) for stored_id in list_run_ids(directory) if run_id in {None, stored_id}]

    if list_matches(project):
        return project
    context = create_context(project)
    modules = context.plugins.collect_items(hookspecs.list_modules, context=context)
    return max((match for module in modules for match in list_matches(module)), default=("", project))[1]
