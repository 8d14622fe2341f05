"""The files that Pi loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Part


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    yield from parts.command_files(".pi/prompts", parts.skills(request, "pi", arguments="$ARGUMENTS"))
    yield parts.mcp_entry(".pi/mcp.json", exposure="direct")


HOST = Host("pi", "Pi", "/camel-ship", build_assets, "Start `pi` here and trust the folder, or pass `-a`.")
