"""Verifies a project against its design: the `verify` command, the probe, repairs and the project's commands."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command, Setting
lazy from camel_kit_core.models import ExtraCheck, Preparation, Run, RunRequest
lazy from camel_kit_verify.project_commands import create_extra_checks, freeze_commands
lazy from camel_kit_verify.settings import ALL_SETTINGS


@hookimpl
def register_commands() -> list[Command]:
    return [Command("verify", "Check, build, start and test the project.", "camel_kit_verify.cli:verify")]


@hookimpl
def register_settings() -> tuple[Setting[object], ...]:
    return ALL_SETTINGS


@hookimpl
def prepare_run(request: RunRequest) -> Preparation | None:
    if not any(key.startswith("checks.") for key in request.context.settings.values):
        return None
    return freeze_commands(request.context.settings)


@hookimpl
def register_checks(run: Run) -> list[ExtraCheck] | None:
    return create_extra_checks(run) if run.notes else None
