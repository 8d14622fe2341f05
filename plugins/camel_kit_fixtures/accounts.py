"""The fixtures whose endpoints log in to accounts on a test server: SFTP, FTP and mail."""

lazy from collections.abc import Collection, Sequence

from camel_kit_catalog.schemes import MAIL_SCHEMES, MAILBOX_SCHEMES
from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_citrus.fixtures import FixtureDescriptor, FixtureSetup, ServerDescriptor
from camel_kit_design.endpoints import collect_flow_schemes
from camel_kit_fixtures.java_sources import get_java_sources, get_server_sources
lazy from camel_kit_design.model import Design, Example, Flow


def _build_descriptor(
    name: str, schemes: Collection[str], artifact: str, *, helpers: Sequence[str], server_helpers: Sequence[str] = ()
) -> FixtureDescriptor:
    """Return the fixture `name`, whose server needs the pinned `artifact`. `helpers` are further Java classes."""
    fixture_class, server_class = f"{name.title()}Fixture", f"{name.title()}Server"

    def configure_fixture(design: Design) -> FixtureSetup | None:
        def is_used(flows: Collection[Flow]) -> bool:
            return not collect_flow_schemes(design, flows).isdisjoint(schemes)

        def build_headers(flows: Sequence[Flow], example: Example) -> dict[str, str]:
            return {name: "real"} if is_used(flows) else {}

        return FixtureSetup(build_headers=build_headers) if is_used(design.flows.values()) else None

    return FixtureDescriptor(
        name=name,
        schemes=schemes,
        java_class=f"camelkit.fixtures.{fixture_class}",
        java_sources=get_java_sources(fixture_class, "AccountFixture", *helpers),
        server=ServerDescriptor(
            name=name,
            java_class=f"camelkit.servers.{server_class}",
            java_sources=get_server_sources(server_class, *server_helpers),
            dependencies=[get_pinned_coordinates(artifact)],
        ),
        configure=configure_fixture,
    )


_REMOTE_FILE_HELPERS = ("RemoteFileFixture", "DirectoryEndpoint", "FileTree")

SFTP_FIXTURE = _build_descriptor("sftp", {"sftp"}, "sshd-sftp", helpers=_REMOTE_FILE_HELPERS)
FTP_FIXTURE = _build_descriptor("ftp", {"ftp", "ftps"}, "ftpserver-core", helpers=_REMOTE_FILE_HELPERS)
MAIL_FIXTURE = _build_descriptor(
    "mail", MAIL_SCHEMES | MAILBOX_SCHEMES, "greenmail", helpers=["MailSnapshots"], server_helpers=["MimeCodec"]
)
