"""The descriptor of a fixture: a real server or resource that a design's routes use in its tests."""

from __future__ import annotations  # attrs would evaluate `Traversable`, whose package is slow to import

from collections.abc import Callable, Collection, Mapping, Sequence
lazy from importlib.resources.abc import Traversable

from attrs import frozen

from camel_kit_design.endpoints import collect_flow_schemes
lazy from camel_kit_design.model import ContainerService, Design, Example, Flow

__all__ = ["FixtureDescriptor", "FixtureSetup", "ServerDescriptor"]


@frozen(kw_only=True)
class FixtureSetup:
    """How one design's tests use a fixture."""

    # Entries of `harness.properties`. The Java class reads them with `context.config.get(key)`.
    properties: Mapping[str, str] = frozendict()
    # Files to write beside `harness.properties`, by name.
    resources: Mapping[str, str] = frozendict()
    # The service that `ServerConnection.findServer` starts with Testcontainers.
    container: ContainerService | None = None
    # Takes the flows that a test loads and its example. Returns headers for `context.getSetting(name)`; an empty value
    # is omitted.
    build_headers: Callable[[Sequence[Flow], Example], Mapping[str, str]] | None = None
    # False if this design does not need the descriptor's `server`.
    uses_server: bool = True


@frozen(kw_only=True)
class ServerDescriptor:
    """A server that runs in the server process, off the application's class path."""

    # The name that a fixture passes to `camelkit.spi.ServerClient`.
    name: str
    # The fully qualified name of the class that implements `camelkit.servers.TestServer`.
    java_class: str
    # The source files of that class and its helpers, all in its package.
    java_sources: Sequence[Traversable]
    # The libraries of the server process, as "group:artifact:version". The project's BOMs do not apply to them.
    dependencies: Sequence[str] = ()


@frozen(kw_only=True)
class FixtureDescriptor:
    """What the test generator needs to add a fixture to a project."""

    name: str
    # The harness offers the fixture the endpoints of these schemes.
    schemes: Collection[str]
    # The fully qualified name of the class that implements `camelkit.spi.ServiceFixture`.
    java_class: str
    # The source files of that class and its helpers, all in its package.
    java_sources: Sequence[Traversable]
    # Test dependencies for the project's POM, as "group:artifact:version".
    dependencies: Sequence[str] = ()
    # Returns None for a design that does not need the fixture. By default, a design needs it if it uses `schemes`.
    configure: Callable[[Design], FixtureSetup | None] | None = None
    # The server that the fixture's class calls.
    server: ServerDescriptor | None = None


@frozen
class SelectedFixture:
    """A fixture that a design needs."""

    descriptor: FixtureDescriptor
    setup: FixtureSetup


def select_fixtures(design: Design, descriptors: Sequence[FixtureDescriptor]) -> list[SelectedFixture]:
    """Return those of `descriptors` that `design` needs, each with its setup."""
    used_schemes = collect_flow_schemes(design, design.flows.values())
    selected = []
    for descriptor in descriptors:
        if descriptor.configure:
            setup = descriptor.configure(design)
        else:
            setup = None if used_schemes.isdisjoint(descriptor.schemes) else FixtureSetup()
        if setup:
            selected.append(SelectedFixture(descriptor, setup))
    return selected


def list_servers(fixtures: Sequence[SelectedFixture]) -> list[ServerDescriptor]:
    """List the servers that `fixtures` use, each name once."""
    servers = (fixture.descriptor.server for fixture in fixtures if fixture.setup.uses_server)
    return list({server.name: server for server in servers if server}.values())
