"""The files that Bob 2 loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Host, InitRequest, Item, Part

RESULT_FILES_ONLY = {"fileRegex": rf"(^|[\\/]){parts.RESULT_FILE_REGEX}$", "description": "Camel-Kit answer files"}
SHIP_MODE = {
    "slug": "camel-ship",
    "name": "Camel Ship",
    "description": "Run the Camel-Kit pipeline",
    "roleDefinition": "You relay between the camel-kit controller, its read-only workers and the user.",
    "whenToUse": "For camel-ship and the other Camel-Kit skills.",
    "customInstructions": "Follow the camel-ship skill. Save the text inside a worker's task_result unchanged.",
    "groups": ["read", ["edit", RESULT_FILES_ONLY], "execute", "mcp", "skill", "subagent"],
    "allowedSubagents": [parts.WORKER],
}


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    skills = parts.skills(request, "bob2-native", tool="spawn_subagent", prefix="$")
    yield from parts.skill_folders(".bob/skills", skills)
    # Without `groups`, a preset may edit and execute.
    preset = {"groups": ["read"], "allowForkContext": False, "maxTurns": 30}
    yield parts.worker_file(request, f".bob/agents/{parts.WORKER}.md", preset)
    yield Item(".bob/custom_modes.yaml", ("customModes",), SHIP_MODE, key="slug")
    yield parts.mcp_entry(".bob/mcp.json")


HOST = Host(
    "bob2",
    "IBM Bob 2",
    "$camel-ship",
    build_assets,
    "Trust the workspace and pick the Camel Ship mode. In Bob IDE the command is /camel-ship.",
)
