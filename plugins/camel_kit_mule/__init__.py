"""The migration of Mule 4 applications: `camel-kit migrate`."""

from typing import cast
lazy from collections.abc import Generator

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command, Context, Workshop
lazy from camel_kit_mule.run.workshop import MigrationWorkshop


@hookimpl
def register_commands() -> list[Command]:
    summary = "Migrate a Mule 4 application, and prove that it behaves the same."
    return [Command("migrate", summary, "camel_kit_mule.command:migrate_application")]


@hookimpl(wrapper=True)
def register_workshop(context: Context) -> Generator[None, Workshop | None, Workshop | None]:
    workshop = yield
    return cast("Workshop", MigrationWorkshop(workshop, context)) if workshop else None
