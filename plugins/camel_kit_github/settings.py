"""The settings of the GitHub plugin."""

import re

from camel_kit_core.api import Setting, is_always_privileged, parse_bool, parse_duration, parse_list
from camel_kit_verify.settings import parse_command_line, parse_variable_names


def parse_git_name(text: str) -> str:
    """Return `text`, or raise ValueError if it is not a valid name for a git remote or branch."""
    if re.search(r"^-|[\s:*?\[\\^~]", text):
        raise ValueError(f"must be a name as git writes it, not {text!r}")
    return text


REMOTE = Setting("github.remote", parse_git_name, "origin", "The git remote that pull requests go to.")
BASE = Setting("github.base", parse_git_name, "", "The branch that pull requests go to; else the repository's default.")
ALLOWED_PATHS = Setting(
    "github.allowed.paths",
    parse_list,
    "",
    "Git-ignored or untracked files and directories that a pull request may add.",
)
LABEL_REQUIRED = Setting(
    "github.label.required",
    parse_bool,
    "false",
    "Ship an issue only once for each time it is labelled. `watch` sets it.",
)
INTERVAL = Setting(
    "github.interval", parse_duration, "30s", "Time between two polls of the issues, for `watch` and `board`."
)
CI_INSTALL = Setting(
    "github.ci.install",
    parse_command_line,
    "",
    "The workflow's command to install the agent host.",
    is_privileged=is_always_privileged,
)
CI_SECRETS = Setting(
    "github.ci.secrets",
    parse_variable_names,
    "",
    "Repository secrets that the workflow gives the run.",
    is_privileged=is_always_privileged,
)

ALL_SETTINGS: tuple[Setting[object], ...] = (
    REMOTE,
    BASE,
    ALLOWED_PATHS,
    LABEL_REQUIRED,
    INTERVAL,
    CI_INSTALL,
    CI_SECRETS,
)
