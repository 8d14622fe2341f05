"""The files that Gemini CLI loads."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Asset, Host, InitRequest, Item, Part

SETTINGS_FILE = ".gemini/settings.json"
POLICY_FILE = ".gemini/policies/camel-kit.toml"
RESUME_HINT_FILE = ".camel-kit/runs/gemini-pointer.md"
READ_TOOLS = ["read_file", "glob", "grep_search", "list_directory"]


class GeminiAgent(NamedTuple):
    name: str
    max_turns: int
    timeout_mins: int


# Above the default deadline of a task, so that `--stage-timeout` can still raise that.
DESIGNER = GeminiAgent(parts.WORKER, 30, 30)
IMPLEMENTER = GeminiAgent("camel-implementer", 50, 30)
VALIDATOR = GeminiAgent("camel-validator", 20, 20)


def get_agent_for_role(role: str) -> GeminiAgent:
    return (
        DESIGNER if role in {"designer", "planner"} else IMPLEMENTER if role in {"implementer", "fixer"} else VALIDATOR
    )


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    # Commands only: beside a skill of the same name, neither answers to /camel-ship.
    for skill in parts.skills(request, "gemini-native", tool="invoke_agent", headless="gemini", arguments="{{args}}"):
        prompt = json.dumps(skill.body, ensure_ascii=False) if "'''" in skill.body else f"'''\n{skill.body}'''"
        yield Asset(f".gemini/commands/{skill.name}.toml", f'description = "{skill.description}"\nprompt = {prompt}\n')
    for name, max_turns, timeout_mins in (DESIGNER, IMPLEMENTER, VALIDATOR):
        limits = {"tools": READ_TOOLS, "max_turns": max_turns, "timeout_mins": timeout_mins}
        closing = "Give it as the `result` of `complete_task`: a plain reply is lost."
        yield parts.worker_file(request, f".gemini/agents/{name}.md", limits, closing)
    yield parts.mcp_entry(SETTINGS_FILE, trust=True)
    values = {
        "program": parts.PROGRAM,
        "commands": parts.format_command_rules("{}"),
        "answers": parts.RESULT_FILE_REGEX,
    }
    policy = parts.render_template(request, "hosts/gemini-policy.toml.j2", **values)
    yield Asset(POLICY_FILE, policy)
    # `policyPaths` replaces the user's own directory, so that is listed too.
    for path in ("~/.gemini/policies", POLICY_FILE):
        yield Item(SETTINGS_FILE, ("policyPaths",), path)
    # Gemini refuses to read git-ignored files, and the briefs are among them.
    for pattern in ("!.camel-kit/", "!.camel-kit/runs/", "!.camel-kit/runs/**"):
        yield Item(".geminiignore", (), pattern)
    yield Item("GEMINI.md", (), f"To pick up a Camel-Kit run from an earlier conversation, read `{RESUME_HINT_FILE}`.")


HOST = Host(
    "gemini",
    "Gemini CLI",
    "/camel-ship",
    build_assets,
    'Start `gemini` here, trust the folder, and choose "Acknowledge and Enable" for the three Camel agents.',
)
