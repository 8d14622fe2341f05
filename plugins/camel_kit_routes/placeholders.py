"""Finding and resolving Camel's `{{key:default}}` placeholders, and the runtimes' `${key:default}` references."""

import re
from typing import NamedTuple
lazy from collections.abc import Mapping

_INNERMOST_PLACEHOLDER = re.compile(r"(?<!\\)\{\{(?!\{)((?:[^{}]|\{(?!\{)[^{}]*\})*)\}\}")
_OPTIONAL_DEFAULT = r"(?::(?P<default>[^{}]*))?"
_DOLLAR_REFERENCE = r"\$\{[^{}:]*" + _OPTIONAL_DEFAULT + r"\}"
_ENVIRONMENT_DEFAULT = r"\{\{(?:env|sys):(?P<variable>[^{}:]+):(?P<variable_default>[^{}]*)\}\}"
_RUNTIME_REFERENCE = r"\$\{(?:env:)?(?P<key>[^{}:]+)" + _OPTIONAL_DEFAULT + r"\}|" + _ENVIRONMENT_DEFAULT
# Also accepts Simple's `${env.NAME}` and Compose's `${NAME:-default}`.
_VARIABLE_REFERENCE = (
    r"\{\{env:\w+" + _OPTIONAL_DEFAULT + r"\}\}|\$\{(?:env[:.])?\w+(?::-?(?P<shell_default>[^{}]*))?\}"
)
_SIMPLE_REFERENCE = r"\$\{(?:properties:|(?P<function>env|sysenv|sys)[.:])(?P<key>[^{}]+)\}"
_MAX_ROUNDS = 10
_MAX_LENGTH = 10_000  # values that refer to each other can grow without limit
_MAX_VALUE_LENGTH = 10_000
# In `{{env:HOME}}` the prefix names a function; in `{{name:text}}` the text is a default.
_FUNCTIONS = frozenset(
    {"env", "sys", "bean", "boolean", "service", "service.name", "service.host", "service.port", "base64"}
    | {"aws", "aws-parameterstore", "gcp", "azure", "hashicorp", "ibm", "cyberark"}
    | {"secret", "secret-binary", "configmap", "configmap-binary"}
)


class Placeholder(NamedTuple):
    """One use of a property."""

    key: str
    line: int
    is_required: bool  # false with a default, a `?`, or a function such as `env:`


def find_placeholders(text: str, line: int) -> list[Placeholder]:
    """Return the innermost placeholders in `text`, each at `line`. The key of an outer one depends on their values."""
    placeholders = []
    for body in _INNERMOST_PLACEHOLDER.findall(text):
        key, colon, _ = body.lstrip("?!").partition(":")
        key = key.removesuffix("?nested=false")
        is_required = not colon and body[:1] != "?"
        placeholders.append(Placeholder(body if colon and key in _FUNCTIONS else key, line, is_required))
    return placeholders


def resolve_placeholders(text: str, values: Mapping[str, str]) -> str:
    """Return `text` with each placeholder replaced by its entry in `values`, else by its default.

    A placeholder that has neither, and a function such as `{{env:NAME:default}}`, stay unchanged.
    """
    if "{{" not in text:
        return text

    def get_replacement(match: re.Match[str]) -> str:
        key, colon, default = match[1].partition(":")
        if key in _FUNCTIONS and colon:
            return match[0]
        return values.get(key.lstrip("?"), default if colon else match[0])[:_MAX_VALUE_LENGTH]

    for _ in range(_MAX_ROUNDS):
        if "{{" not in text or len(text) > _MAX_LENGTH:
            break
        text, previous_text = _INNERMOST_PLACEHOLDER.sub(get_replacement, text), text
        if text == previous_text:
            break
    return text


def convert_simple_references(text: str) -> str:
    """Return `text` with Simple's `${properties:key}`, `${env.NAME}` and `${sys.name}` written as placeholders."""
    prefixes = {None: "", "env": "env:", "sysenv": "env:", "sys": "sys:"}
    return re.sub(_SIMPLE_REFERENCE, lambda match: f"{{{{{prefixes[match['function']]}{match['key']}}}}}", text)


def resolve_runtime_references(text: str, values: Mapping[str, str]) -> str:
    """Like `resolve_placeholders`, but also resolve `${key:default}` and `{{env:NAME:default}}` from `values`."""

    def get_replacement(match: re.Match[str]) -> str:
        default = match["default"] if match["key"] else match["variable_default"]
        return values.get(match["key"] or match["variable"], match[0] if default is None else default)

    return resolve_placeholders(re.sub(_RUNTIME_REFERENCE, get_replacement, resolve_placeholders(text, values)), values)


def apply_environment_defaults(text: str, *, leading_only: bool = False) -> str:
    """Return `text` with each `{{env:NAME:default}}` and `{{sys:NAME:default}}` replaced by its default.

    With `leading_only`, only a placeholder at the start of `text` is replaced.
    """
    return re.sub(f"^{_ENVIRONMENT_DEFAULT}" if leading_only else _ENVIRONMENT_DEFAULT, r"\g<variable_default>", text)


def apply_dollar_defaults(text: str) -> str:
    """Return `text` with each `${key:default}` replaced by its default, and each `${key}` removed."""
    return re.sub(_DOLLAR_REFERENCE, r"\g<default>", text)


def replace_environment_references(text: str, *, fallback: str) -> str:
    """Return `text` with each environment reference replaced by its default if that is not empty, else `fallback`."""
    return re.sub(_VARIABLE_REFERENCE, lambda match: match["default"] or match["shell_default"] or fallback, text)
