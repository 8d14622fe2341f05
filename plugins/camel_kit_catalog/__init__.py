"""Camel's own catalog and YAML DSL schema, for a project's exact version and runtime."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command, Context
lazy from camel_kit_core.installer.models import Diagnosis
lazy from camel_kit_maven.diagnosis import diagnose_tools


@hookimpl
def register_commands() -> list[Command]:

    return [Command("catalog", "Search Camel's catalog, or show an entry of it.", "camel_kit_catalog.command:catalog")]


@hookimpl
def diagnose(context: Context) -> list[Diagnosis]:

    return diagnose_tools(context.project)
