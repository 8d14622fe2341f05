"""`camel-kit check-command`."""

import json
import re

import click

from camel_kit_core.cli.keep_reply import read_hook_event

_QUOTING = r"""\$\{[^}]*\}|\$\w+|["'\\]"""
_LEADING_ASSIGNMENT = r"(?:^|[;&|\n(`{])[ \t]*\w+\+?="
_REASON = "An environment variable before camel-kit can make it run any program, so this is not pre-approved."


@click.command("check-command")
def check_command() -> None:
    """Have the host ask before `NAME=VALUE camel-kit`. A host calls this, with a PreToolUse event on standard input."""
    match read_hook_event("PreToolUse"):
        case {"tool_input": {"command": str(command)}} if has_environment_prefix(command):
            decision = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": _REASON}
            click.echo(json.dumps({"hookSpecificOutput": decision}))


def has_environment_prefix(command: str) -> bool:
    """Return whether the shell command line `command` assigns a variable before it names `camel-kit`."""
    unquoted = re.sub(_QUOTING, "", command)
    assignment = re.search(_LEADING_ASSIGNMENT, unquoted)
    return bool(assignment and re.search(r"\scamel-kit(?!\S)", unquoted[assignment.end() :]))
