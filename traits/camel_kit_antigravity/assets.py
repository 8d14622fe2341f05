"""The files that Google Antigravity loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Part

# An unknown name in `tools` can hang the sub-agent, so these are only names from Antigravity's page on sub-agents.
WORKER_FRONT_MATTER = {
    "tools": ["view_file", "grep_search"],
    "subagent": True,
    "mainAgent": False,
    "inheritMcp": False,
}


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    # Most hosts read `.agents/skills`, where these skills would clash with their own; Claude Code does not.
    # Antigravity also reads `.agent/skills`, its earlier default.
    directory = ".agents/skills" if set(request.hosts) <= {"antigravity", "claude"} else ".agent/skills"
    yield from parts.skill_folders(directory, parts.skills(request, "antigravity-native", tool="invoke_subagent"))
    yield parts.worker_file(request, f".agents/agents/{parts.WORKER}.md", WORKER_FRONT_MATTER)
    yield parts.mcp_entry(".agents/mcp_config.json")


HOST = Host(
    "antigravity",
    "Google Antigravity",
    "/camel-ship",
    build_assets,
    "Start `agy` here, or open this directory in the Antigravity app, and trust the workspace.",
)
