"""The settings with which a project overrides the rules."""

import re

from camel_kit_core.api import Setting, make_choice_parser, parse_list


def _parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"must be a regular expression ({error})") from None


ID_PATTERN = Setting(
    "rules.id-pattern",
    _parse_pattern,
    "[a-z][a-z0-9]*(-[a-z0-9]+)+",
    "The regular expression that route ids must match.",
)
ALLOWED_COMPONENTS = Setting("rules.allowed-components", parse_list, "", "The only schemes allowed; empty for all.")
RULE_SEVERITY = Setting(
    "rules.*.severity",
    make_choice_parser("default", "error", "warning", "off"),
    "default",
    "The severity of the rule with this id.",
)

RULE_SETTINGS: tuple[Setting[object], ...] = (ID_PATTERN, ALLOWED_COMPONENTS, RULE_SEVERITY)
