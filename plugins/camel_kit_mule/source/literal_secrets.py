"""Replaces the secrets that flows and scripts write out, so that no example has one.

A worker sees `{{env:NAME}}` in place of each, which is a dummy value in a test. A script must give that value too.
"""

import re
from functools import lru_cache
from itertools import pairwise

from camel_kit_core.api import replace_secrets_with_variables
lazy from camel_kit_mule.source.model import Application

_DUMMY_PREFIX = "dummy-"
_REFERENCE = re.compile(r"\{\{env:(\w+)\}\}")
_BINDING = re.compile(r"(?:vars|attributes|payload|error|message|app)\b(?:[.\[]|$)|[#$]\[|\$[(.]|[A-Za-z_][\w:]*\(")
_ATTRIBUTE_START = re.compile(r"""(?<=["']\s)[\w:-]+=["']""")
_STUDIO_ID = re.compile(r'\s+doc:id="[^"]*"')  # a worker's copy of the source has none
_SELECTOR = re.compile(r"[A-Za-z_]\w{0,30}(?:\.[A-Za-z_@*]\w{0,30}|\[\d*\]?)+\.?")


def get_dummy_value(variable: str) -> str:
    """Return the value that a test gives to the environment `variable`."""
    return f"{_DUMMY_PREFIX}{variable.lower().replace('_', '-')}"


def mask_literal_secrets(text: str) -> str:
    """Return `text`, Mule's XML or a script, with `{{env:NAME}}` for each secret that it writes out."""
    return "".join(f"{{{{env:{variable}}}}}" if variable else part for part, variable in _split_secrets(text))


def list_literal_secrets(text: str) -> list[str]:
    """Return the secrets that `text` writes out, except for dummy values."""
    return [part for part, variable in _split_secrets(text) if variable and _DUMMY_PREFIX not in part]


def replace_literal_secrets(application: Application, text: str) -> str:
    """Return `text`, a script or an attribute's value in `application`, with a dummy value for each secret."""
    variables, attribute_values = _find_flow_secrets(tuple(map(application.get_source, application.flows.values())))
    if text in attribute_values:  # only its element shows that it is a secret, as with `variableName="password"`
        return get_dummy_value(variables[text])
    return "".join(
        get_dummy_value(variables.get(part, variable)) if variable else part for part, variable in _split_secrets(text)
    )


@lru_cache(maxsize=1)
def _find_flow_secrets(sources: tuple[bytes, ...]) -> tuple[dict[str, str], set[str]]:
    """Return the variable for each secret in the flows' `sources`, and the secrets that start an attribute's value."""
    variables: dict[str, str] = {}
    attribute_values: set[str] = set()
    for source in sources:
        parts = _split_secrets(_STUDIO_ID.sub("", source.decode(errors="replace")))
        for (prefix, _), (part, variable) in pairwise(parts):
            if variable:
                variables[part] = variable
                attribute_values |= {part} if prefix.endswith(('="', "='")) else set()
    return variables, attribute_values


@lru_cache(maxsize=1024)
def _split_secrets(text: str) -> tuple[tuple[str, str], ...]:
    """Return the consecutive parts of `text`, each with its variable if it is a secret and else with ""."""
    parts = _REFERENCE.split(replace_secrets_with_variables(text)[0])
    result, offset = [(parts[0], "")], len(parts[0])
    for index in range(1, len(parts), 2):
        variable, suffix = parts[index : index + 2]
        end = len(text) - len(suffix) if index + 2 == len(parts) else text.index(suffix, offset + 1)
        result += [(text[offset:end], "" if _is_code(text, offset, end) else variable), (suffix, "")]
        offset = end + len(suffix)
    return tuple(result)


def _is_code(text: str, start: int, end: int) -> bool:
    """Return whether the value from `start` to `end` in `text` is DataWeave that reads a secret from elsewhere."""
    value = text[start:end]
    if _BINDING.match(value) or _ATTRIBUTE_START.match(text, start):
        return True
    if not text[max(0, start - 80) : start].rstrip().endswith((":", "=")):  # it is in quotes or in an element
        return False
    declaration = rf"\bvar {re.escape(value)}\b|[(,]\s*{re.escape(value)}\s*[:,)]"
    return bool(_SELECTOR.fullmatch(value) or re.search(declaration, text))
