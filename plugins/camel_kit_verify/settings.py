"""The settings for the project's setup and verify commands, its server and the browser checks."""

import re
import shlex

from camel_kit_core.api import Setting, is_always_privileged, parse_duration, parse_list

SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"}


def parse_command_line(text: str) -> list[str]:
    """Split `text` into a program and its arguments. Quotes group words; a backslash is literal, for Windows paths."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        words = list(lexer)
    except ValueError:
        raise ValueError("has a quote that is never closed") from None
    if operator := next((word for word in words if word in SHELL_OPERATORS), None):
        raise ValueError(f"runs with no shell, so {operator} has no meaning; give each command a setting of its own")
    return words


def parse_variable_names(text: str) -> tuple[str, ...]:
    """Parse `text` as a list of environment variable names."""
    names = parse_list(text)
    if invalid_names := [name for name in names if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)]:
        raise ValueError(f"must be names of environment variables, not {invalid_names[0]!r}")
    return names


def parse_variable_name(text: str) -> str:
    """Parse `text` as the name of one environment variable."""
    if len(names := parse_variable_names(text)) != 1:
        raise ValueError(f"must be the name of one environment variable, not {text!r}")
    return names[0]


SETUP_COMMANDS = Setting(
    "checks.setup.*",
    parse_command_line,
    "",
    "A command that runs before the verify commands.",
    is_privileged=is_always_privileged,
)
VERIFY_COMMANDS = Setting(
    "checks.verify.*",
    parse_command_line,
    "",
    "A command of the project's that a run must pass.",
    is_privileged=is_always_privileged,
)
COMMAND_TIMEOUT = Setting("checks.timeout", parse_duration, "10m", "Time for one setup or verify command.")
COMMAND_VARIABLES = Setting(
    "checks.env",
    parse_variable_names,
    "",
    "Further environment variables for those commands.",
    is_privileged=is_always_privileged,
)
SERVER_COMMAND = Setting(
    "checks.server.command",
    parse_command_line,
    "",
    "The command that starts the server for the verify commands and the browser checks.",
    is_privileged=is_always_privileged,
)
SERVER_URL = Setting(
    "checks.server.url",
    str,
    "",
    "The URL on localhost that responds when that server is ready. `${PORT}` stands for a free port.",
    is_privileged=is_always_privileged,
)
SERVER_TIMEOUT = Setting(
    "checks.server.timeout",
    parse_duration,
    "2m",
    "Time for that server to become ready.",
    is_privileged=is_always_privileged,
)
SERVER_PORT_VARIABLE = Setting(
    "checks.server.port.variable",
    parse_variable_name,
    "PORT",
    "The environment variable that holds that server's port.",
    is_privileged=is_always_privileged,
)
BROWSER_PROGRAM = Setting(
    "checks.browser.program",
    str,
    "",
    "The Chromium or Chrome for the browser checks. By default, Playwright's own or an installed one.",
    is_privileged=is_always_privileged,
)
BROWSER_TIMEOUT = Setting("checks.browser.timeout", parse_duration, "5s", "Time for a page to meet a visual assertion.")

ALL_SETTINGS: tuple[Setting[object], ...] = (
    SETUP_COMMANDS,
    VERIFY_COMMANDS,
    COMMAND_TIMEOUT,
    COMMAND_VARIABLES,
    SERVER_COMMAND,
    SERVER_URL,
    SERVER_TIMEOUT,
    SERVER_PORT_VARIABLE,
    BROWSER_PROGRAM,
    BROWSER_TIMEOUT,
)
