"""The hook through which runtimes are added."""

lazy from collections.abc import Iterable

from camel_kit_core import hookspec
lazy from camel_kit_project.runtime import Runtime


@hookspec
def register_runtimes() -> Iterable[Runtime] | None:
    """Add what a design's `runtime` can name. A later plugin's runtime replaces an earlier one of the same name."""
