"""Generates the files that follow from a design: the POM, properties, beans, services and tests."""

lazy from contextlib import suppress
lazy from pathlib import Path

from camel_kit_core import hookimpl
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_core.api import Context, Refusal
lazy from camel_kit_core.models import ModuleRequest, RunRequest
lazy from camel_kit_project import hookspecs
lazy from camel_kit_project.description import describe_existing_project
lazy from camel_kit_project.modules.selection import select_application_module
lazy from camel_kit_project.support import require_supported_project
lazy from camel_kit_routes.cli_directory import is_cli_directory


@hookimpl
def register_hookspecs() -> object:
    return hookspecs


@hookimpl
def describe_project(context: Context) -> dict[str, str] | None:
    is_existing = detect_build(context.project).build_file or is_cli_directory(context.project)
    return describe_existing_project(context.project) if is_existing else None


@hookimpl
def select_module(context: Context, request: ModuleRequest) -> Path | None:
    return select_application_module(context, request) if _is_aggregator(context.project) else None


@hookimpl
def list_modules(context: Context) -> list[Path] | None:
    return detect_build(context.project).list_modules() if _is_aggregator(context.project) else None


@hookimpl(tryfirst=True)  # before another plugin claims an issue or creates a worktree
def prepare_run(request: RunRequest) -> None:
    if not request.create_pr:  # otherwise the run works in a worktree, which `Workshop.prepare` checks
        require_supported_project(request.context.project)


def _is_aggregator(directory: Path) -> bool:
    """Return whether `directory` only gathers modules. An invalid build file is reported by the code that needs it."""
    with suppress(Refusal):
        return detect_build(directory).is_aggregator
    return False
