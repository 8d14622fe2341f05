"""Resolves, compiles and runs Java code in a sandbox. It knows no design."""

lazy from pathlib import Path

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import BASELINE_COPY_NAME, Command, Setting
lazy from camel_kit_core.models import Run
lazy from camel_kit_jvm.cache import list_stale_directories, remove_project_directory
lazy from camel_kit_jvm.settings import ALL_SETTINGS


@hookimpl
def register_commands() -> list[Command]:
    target = "camel_kit_jvm.camel_plugin.cli:install_camel_plugin"
    return [Command("install-camel-plugin", "Add `camel kit` to the Camel CLI.", target)]


@hookimpl
def register_settings() -> tuple[Setting[object], ...]:
    return ALL_SETTINGS


@hookimpl
def release_run(run: Run) -> None:
    for workspace in (run.candidate, run.candidate.with_name(BASELINE_COPY_NAME)):
        remove_project_directory(workspace)


@hookimpl
def list_stale_caches() -> list[Path]:
    return list_stale_directories()
