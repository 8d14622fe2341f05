"""The files that Claude Code loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Item, Part

SETTINGS_FILE = ".claude/settings.json"
COMMAND_RULE = "Bash({} *)"
RESULTS_RULE = f"Edit(/{parts.RESULT_FILE_GLOB})"


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    allowed_tools = ", ".join([*parts.format_command_rules(COMMAND_RULE), RESULTS_RULE])
    for skill in parts.skills(request, "claude-native", tool="Agent", headless="claude", arguments="$ARGUMENTS"):
        extra = {"argument-hint": skill.hint, "allowed-tools": allowed_tools}
        yield from parts.skill_folders(".claude/skills", [skill], extra)
    # A background agent's reply reaches the parent with `<`, `>` and `&` escaped.
    worker = {"tools": "Read, Grep, Glob", "model": "inherit", "hooks": {"SubagentStop": [parts.KEEP_REPLY_HOOK]}}
    yield parts.worker_file(request, f".claude/agents/{parts.WORKER}.md", worker)
    yield parts.mcp_entry(".mcp.json")
    yield Item(SETTINGS_FILE, ("enabledMcpjsonServers",), parts.MCP_SERVER_NAME)
    # A skill's own `allowed-tools` lapses when the parent's turn ends to wait for the workers.
    yield from parts.build_command_rule_items(SETTINGS_FILE, ("permissions", "allow"), COMMAND_RULE)
    for rule in (RESULTS_RULE, f"mcp__{parts.MCP_SERVER_NAME}"):
        yield Item(SETTINGS_FILE, ("permissions", "allow"), rule)


HOST = Host("claude", "Claude Code", "/camel-ship", build_assets, "Start `claude` here and accept the trust dialog.")
