"""The files that Codex CLI loads."""

import json
from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Asset, Host, InitRequest, Part

RULE = f"""# Runs {parts.PROGRAM} outside the sandbox, where Maven and the workers that it starts can reach the network.
prefix_rule(pattern={json.dumps([parts.PROGRAM, parts.APPROVED_SUBCOMMANDS])}, decision="allow")
"""


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    # Most hosts read `.agents/skills`, where these skills would clash with their own.
    directory = ".agents/skills" if request.hosts == ("codex",) else ".codex/skills"
    yield from parts.skill_folders(directory, parts.skills(request, "codex", prefix="$"))
    yield parts.mcp_entry(".codex/config.toml", "mcp_servers")
    yield Asset(".codex/rules/camel-kit.rules", RULE)


HOST = Host("codex", "Codex CLI", "$camel-ship", build_assets, "Start `codex` here and trust the folder.")
