"""The files that Bob 1 loads."""

from collections.abc import Iterator

from camel_kit_core.installer import parts
from camel_kit_core.installer.models import Asset, Host, InitRequest, Item, Part

PARENT_MODE = "camel-pipeline"
MODE_BY_ROLE = {
    "designer": "camel-brainstorm",
    "planner": "camel-plan",
    "implementer": "camel-implement",
    "fixer": "camel-implement",
    "reviewer": "camel-validate",
    "verifier": "camel-validate",
}
DESCRIPTION_BY_MODE = {
    "camel-brainstorm": "design Camel integrations",
    "camel-plan": "close the gaps in the design of a Camel integration",
    "camel-implement": "write and fix Camel routes",
    "camel-validate": "review Camel designs and routes",
}
RESULT_FILES_ONLY = {"fileRegex": rf"(^|[\\/]){parts.RESULT_FILE_REGEX}$", "description": "Camel-Kit answer files"}


def build_assets(request: InitRequest) -> Iterator[Part]:
    """Yield the host's files and configuration entries for `request`."""
    skills = parts.skills(request, "bob-native", tool="switch_mode", arguments="$1 $2, and any that follow")
    yield from parts.command_files(".bob/commands", skills)
    if "bob2" not in request.hosts:  # both Bobs read this directory, and Bob 2 has no commands to fall back on
        yield from parts.skill_folders(".bob/skills", skills)
    for level in ("always", "smart", "never"):
        yield Asset(f".bob/gates/{level}.md", parts.render_template(request, "hosts/bob-gate.md.j2", level=level))
    yield _build_mode(
        PARENT_MODE,
        "relay between the camel-kit controller and the user",
        "Do what `next` in the controller's output says. At a pause, follow .bob/gates/<run.ask>.md.",
        ["read", "command", "mcp"],
    )
    instructions = (
        "Do the task in the brief that switch_mode named. Write the answer file and no other; add to a long one "
        f"with insert_content. Then switch_mode to {PARENT_MODE}, which submits it."
    )
    for slug, purpose in DESCRIPTION_BY_MODE.items():
        yield _build_mode(slug, purpose, instructions, ["read", ["edit", RESULT_FILES_ONLY]])
    yield parts.mcp_entry(".bob/mcp.json")


def _build_mode(slug: str, purpose: str, instructions: str, groups: list[object]) -> Item:
    """Return the custom mode `slug`. `purpose` completes "You ...", and `groups` are the tools that it may use."""
    mode = {
        "slug": slug,
        "name": slug.replace("-", " ").title(),
        "description": purpose[0].upper() + purpose[1:],
        "roleDefinition": f"You {purpose}.",
        "whenToUse": "Only during a Camel-Kit run.",
        "customInstructions": instructions,
        "groups": groups,
    }
    return Item(".bob/custom_modes.yaml", ("customModes",), mode, key="slug")


HOST = Host("bob", "IBM Bob 1", "/camel-ship", build_assets, "Pick the Camel Pipeline mode, or Advanced.")
