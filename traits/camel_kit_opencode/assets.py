"""The files that OpenCode loads."""

from collections.abc import Iterator
from typing import NamedTuple

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Entry, Host, InitRequest, Part
from camel_kit_opencode.permissions import READ_ONLY


class OpenCodeAgent(NamedTuple):
    name: str
    steps: int


# OpenCode's own plan, build and general agents can all run commands, so each has a read-only counterpart.
PLAN = OpenCodeAgent(f"{parts.WORKER}-plan", 200)
BUILD = OpenCodeAgent(parts.WORKER, 500)
GENERAL = OpenCodeAgent(f"{parts.WORKER}-general", 200)
AGENT_BY_STAGE = {"brainstorm": PLAN, "plan": PLAN, "execute": BUILD, "verify": GENERAL, "stamp": GENERAL}


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    skills = parts.skills(request, "opencode-native", tool="task", headless="opencode", arguments="$ARGUMENTS")
    yield from parts.command_files(".opencode/commands", skills)
    for name, steps in (PLAN, BUILD, GENERAL):
        limits = {"mode": "subagent", "steps": steps, "permission": READ_ONLY}
        yield parts.worker_file(request, f".opencode/agents/{name}.md", limits)
    config = "opencode.jsonc" if (request.context.project / "opencode.jsonc").exists() else "opencode.json"
    yield Entry(config, ("mcp", parts.MCP_SERVER_NAME), {"type": "local", "command": [parts.PROGRAM, "mcp"]})
    # An agent's rules add to the user's. At the top level they would replace a blanket `"bash": "ask"`.
    # The last rule that matches decides.
    commands = {f"{parts.PROGRAM} *": "ask"} | dict.fromkeys(parts.format_command_rules("{} *"), "allow")
    for tool, rules in (("bash", commands), ("edit", {f"*{parts.RESULT_FILE_GLOB}": "allow"})):
        for pattern, decision in rules.items():
            yield Entry(config, ("agent", "build", "permission", tool, pattern), decision, optional=True)


HOST = Host("opencode", "OpenCode", "/camel-ship", build_assets)
