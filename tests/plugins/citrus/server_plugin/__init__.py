"""A third-party plugin whose fixture has a server in the server process."""

from pathlib import Path

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_citrus.fixtures import FixtureDescriptor, FixtureSetup, ServerDescriptor
from camel_kit_core import hookimpl

PROBE_FIXTURE = FixtureDescriptor(
    name="probe",
    schemes=(),
    java_class="com.example.ProbeFixture",
    java_sources=[Path(__file__).with_name("ProbeFixture.java")],
    configure=lambda _design: FixtureSetup(),
    server=ServerDescriptor(
        name="probe",
        java_class="com.example.server.ProbeServer",
        java_sources=[Path(__file__).with_name("ProbeServer.java")],
        dependencies=[get_pinned_coordinates("HikariCP")],
    ),
)


@hookimpl
def register_fixtures():
    return [PROBE_FIXTURE]
