"""The parts of a POM that a runtime contributes."""

from typing import NamedTuple
lazy from collections.abc import Mapping

from camel_kit_catalog.versions import get_pinned_coordinates


class MavenPlugin(NamedTuple):
    coordinates: str  # group:artifact, with :version unless a parent manages it
    xml: str = ""  # the elements after the version, indented by two spaces per level
    for_tests: bool = False  # the tests need it, so it is added to a user's POM too


class PomParts(NamedTuple):
    """A dependency is `group:artifact[:version]`; one of Camel's gets its version where no BOM manages it.

    A user's POM keeps its parent, properties and plugins, and gets the BOMs only if it has no Camel yet.
    """

    parent: str = ""
    properties: Mapping[str, str] = frozendict()
    boms: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    test_dependencies: tuple[str, ...] = ()
    plugins: tuple[MavenPlugin, ...] = ()
    managed_plugins: tuple[MavenPlugin, ...] = ()
    managed: tuple[str, ...] = ()  # artifact ids whose version is left to the runtime, although Camel-Kit pins one


def list_pinned_plugins() -> tuple[MavenPlugin, ...]:
    """Return Maven's core plugins for a POM with no parent, whose build would otherwise vary with Maven's version."""
    return tuple(
        MavenPlugin(get_pinned_coordinates(f"maven-{name}-plugin"), for_tests=name in ("compiler", "surefire"))
        for name in ("resources", "compiler", "surefire", "jar")
    )
