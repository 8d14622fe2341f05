"""Static checks of Camel routes and their projects: `camel-kit validate`, and the first check of every run."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_checks import hookspecs
lazy from camel_kit_checks.problems import Rule
lazy from camel_kit_checks.rules import BUILT_IN_RULES
lazy from camel_kit_checks.settings import RULE_SETTINGS
lazy from camel_kit_core.api import Command, Setting


@hookimpl
def register_commands() -> list[Command]:
    return [Command("validate", "Find errors in routes, with no JVM.", "camel_kit_checks.command:validate")]


@hookimpl
def register_settings() -> Sequence[Setting[object]]:
    return RULE_SETTINGS


@hookimpl
def register_hookspecs() -> object:
    return hookspecs


@hookimpl
def register_rules() -> Sequence[Rule]:
    return BUILT_IN_RULES
