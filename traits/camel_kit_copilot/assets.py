"""The files that Copilot CLI loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Part


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    for skill in parts.skills(request, "copilot-native", tool="task", headless="copilot", arguments="$ARGUMENTS"):
        extra = {"argument-hint": skill.hint, "allowed-tools": f"shell({parts.PROGRAM}:*)"}
        yield from parts.skill_folders(".github/skills", [skill], extra)
    yield parts.worker_file(request, f".github/agents/{parts.WORKER}.agent.md", {"tools": ["read", "search"]})
    # Copilot reads only the first of these that exists, so a new `.mcp.json` would hide the user's servers.
    existing = (path for path in (".mcp.json", ".github/mcp.json") if (request.context.project / path).exists())
    yield parts.mcp_entry(next(existing, ".mcp.json"))


HOST = Host("copilot", "GitHub Copilot CLI", "/camel-ship", build_assets, "Start `copilot` here and trust the folder.")
