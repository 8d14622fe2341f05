"""The hook through which test servers are added."""

lazy from collections.abc import Iterable

from camel_kit_core import hookspec
lazy from camel_kit_citrus.fixtures import FixtureDescriptor


@hookspec
def register_fixtures() -> Iterable[FixtureDescriptor] | None:
    """Add real servers for the generated tests. A later plugin's fixture replaces an earlier one of the same name."""
