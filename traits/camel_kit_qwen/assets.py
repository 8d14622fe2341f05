"""The files that Qwen Code loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Entry, Host, InitRequest, Item, Part

SETTINGS_FILE = ".qwen/settings.json"
SHELL_TOOLS = "^(run_shell_command|monitor)$"
ALLOWED_RULES = (
    f"write_file(/{parts.RESULT_FILE_GLOB})",
    f"edit(/{parts.RESULT_FILE_GLOB})",  # with no terminal, Qwen refuses every write unless `edit` has a rule too
    f"agent({parts.WORKER})",
    f"mcp__{parts.MCP_SERVER_NAME}",
)


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    skills = parts.skills(request, "qwen-native", tool="agent", headless="qwen", arguments="{{args}}")
    yield from parts.command_files(".qwen/commands", skills)
    limits = {"tools": ["read_file", "glob", "grep_search"], "maxTurns": 30, "background": False}
    yield parts.worker_file(request, f".qwen/agents/{parts.WORKER}.md", limits)
    # A reply reaches the parent with each run of spaces squeezed to one, which no YAML survives.
    yield Item(SETTINGS_FILE, ("hooks", "SubagentStop"), {"matcher": parts.WORKER, **parts.KEEP_REPLY_HOOK}, "matcher")
    yield Item(SETTINGS_FILE, ("hooks", "PreToolUse"), {"matcher": SHELL_TOOLS, **parts.CHECK_COMMAND_HOOK}, "matcher")
    yield parts.mcp_entry(SETTINGS_FILE)
    yield Entry(SETTINGS_FILE, ("tools", "todoWrite", "enabled"), True)
    yield from parts.build_command_rule_items(SETTINGS_FILE, ("permissions", "allow"), "run_shell_command({} *)")
    for rule in ALLOWED_RULES:
        yield Item(SETTINGS_FILE, ("permissions", "allow"), rule)


HOST = Host(
    "qwen", "Qwen Code", "/camel-ship", build_assets, "For the catalog tools, run `qwen mcp approve camel-kit`."
)
