"""Builders for a host's `assets` function: the shared skills, the worker and the MCP entry."""

from typing import NamedTuple
lazy from collections.abc import Iterable, Mapping

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.installer.models import Asset, Entry, Item
lazy from camel_kit_core.installer.block_yaml import format_block_yaml
lazy from camel_kit_core.installer.models import InitRequest
lazy from camel_kit_templates import OVERRIDE_DIRECTORY, render_template_file

PROGRAM = "camel-kit"
# All that the skills run. `init`, `watch`, `board`, `clean` and the commands of other plugins are not pre-approved.
APPROVED_SUBCOMMANDS = ("ship", "adopt", "debug", "migrate", "validate", "verify", "graph", "catalog")
MCP_SERVER_NAME = "camel-kit"
WORKER = "camel-ship-worker"
RESULT_FILE_GLOB = ".camel-kit/runs/*/results/*"
RESULT_FILE_REGEX = r"\.camel-kit[\\/]+runs[\\/]+\w[\w.-]*[\\/]+results[\\/]+\w[\w.-]*"
# For a host that changes a sub-agent's reply before the parent sees it.
KEEP_REPLY_HOOK = {"hooks": [{"type": "command", "command": f"{PROGRAM} keep-reply"}]}
# For a host whose permission rules ignore a leading `NAME=VALUE`.
CHECK_COMMAND_HOOK = {"hooks": [{"type": "command", "command": f"{PROGRAM} check-command"}]}
WORKER_DESCRIPTION = "Read-only worker for one Camel-Kit task. Use it only for a call that camel-kit gives you."

SKILLS = {
    "camel-ship": ("Take requirements or a design to a verified Apache Camel project", "[requirements.md] [flags]"),
    "camel-start": ("Find the next Camel-Kit step for this project and take it", "[what you want]"),
    "camel-brainstorm": ("Work out the design of a Camel integration in an interview", "[requirements.md]"),
    "camel-plan": ("Derive the implementation plan from the Camel-Kit design", "[flags]"),
    "camel-execute": ("Implement and test the routes of the Camel-Kit plan", "[flags]"),
    "camel-verify": ("Prove the routes on real Camel and publish them", "[flags]"),
    "camel-test": ("Give existing Camel routes tests, by recording what they do", "[route ids] [--sample FILE]"),
    "camel-debug": ("Reproduce and fix a bug in a Camel route from a symptom, log or message", "[symptom] [files]"),
    "camel-migrate": ("Migrate a Mule 4 application to Camel, with proof that it behaves the same", "[path] [flags]"),
    "camel-validate": ("Check Camel routes against the catalog and the constitution", "[paths]"),
}


class Skill(NamedTuple):
    """A rendered skill, which a host loads as a skill or as a command."""

    name: str
    description: str
    hint: str  # describes the arguments
    body: str


def skills(
    request: InitRequest, backend: str, *, tool: str = "", headless: str = "", arguments: str = "", prefix: str = "/"
) -> list[Skill]:
    """Return the shared skills, rendered for one host.

    `tool` is the tool that a native `backend` dispatches with, and `headless` is the fallback backend if that tool is
    missing. `arguments` is the host's placeholder for what the user typed, if it has one. `prefix` precedes a skill's
    name when the user invokes it.
    """
    values = {"backend": backend, "tool": tool, "headless": headless, "arguments": arguments, "prefix": prefix}
    return [
        Skill(name, description, hint, render_template(request, f"skills/{name}.md.j2", name=name, **values))
        for name, (description, hint) in SKILLS.items()
    ]


def skill_folders(folder: str, found: Iterable[Skill], extra: Mapping[str, object] | None = None) -> list[Asset]:
    """Return each skill of `found` as `<folder>/<name>/SKILL.md`, with `extra` added to its front matter."""
    return [
        markdown(f"{folder}/{name}/SKILL.md", {"name": name, "description": description, **(extra or {})}, body)
        for name, description, _, body in found
    ]


def command_files(folder: str, found: Iterable[Skill]) -> list[Asset]:
    """Return each skill of `found` as `<folder>/<name>.md`."""
    return [markdown(f"{folder}/{name}.md", {"description": description}, body) for name, description, _, body in found]


def worker_file(request: InitRequest, path: str, front_matter: Mapping[str, object], closing: str = "") -> Asset:
    """Return the definition of a worker agent that is named after the file `path`.

    `front_matter` must limit it to the host's read and search tools. `closing` is appended to its instructions.
    """
    name = path.rpartition("/")[2].partition(".")[0]
    body = render_template(request, "hosts/worker.md.j2", closing=closing)
    return markdown(path, {"name": name, "description": WORKER_DESCRIPTION, **front_matter}, body)


def format_command_rules(rule_format: str) -> list[str]:
    """Return a permission rule for each pre-approved command, which stands for the `{}` in `rule_format`."""
    return [rule_format.format(f"{PROGRAM} {subcommand}") for subcommand in APPROVED_SUBCOMMANDS]


def build_command_rule_items(path: str, at: tuple[str, ...], rule_format: str) -> list[Item]:
    """Return the items for `format_command_rules`. They replace a rule that allows every `camel-kit` command."""
    first, *others = format_command_rules(rule_format)
    return [Item(path, at, first, replaces=rule_format.format(PROGRAM)), *(Item(path, at, rule) for rule in others)]


def mcp_entry(path: str, table: str = "mcpServers", **extra: object) -> Entry:
    """Return the entry for `camel-kit mcp` under the key `table` of the file `path`, with the `extra` keys."""
    return Entry(path, (table, MCP_SERVER_NAME), {"command": PROGRAM, "args": ["mcp"], **extra})


def markdown(path: str, front_matter: Mapping[str, object], body: str) -> Asset:
    """Return the Markdown file `path`, with YAML `front_matter` before `body`."""
    return Asset(path, f"---\n{format_block_yaml(front_matter)}---\n{body}")


def render_template(request: InitRequest, path: str, /, **values: object) -> str:
    """Render the template `path`, or the project's override of it, with `values`."""
    project = request.context.project
    try:
        return render_template_file(path, project=project, **values)
    except Exception as error:
        if not (project / OVERRIDE_DIRECTORY).is_dir():
            raise
        location = f"{getattr(error, 'name', None) or path}:{getattr(error, 'lineno', '')}".rstrip(":")
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{location}: {error}; fix or remove the override in {OVERRIDE_DIRECTORY}/"
        ) from None
