"""The hook through which rules come."""

lazy from collections.abc import Iterable

from camel_kit_core import hookspec
lazy from camel_kit_checks.problems import Rule


@hookspec
def register_rules() -> Iterable[Rule] | None:
    """Add rules to `validate` and to a run's static check. A rule with a built-in rule's id replaces it."""
