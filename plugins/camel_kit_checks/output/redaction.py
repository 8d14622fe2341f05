"""Masking secrets in the source lines that `validate` prints."""

import re
lazy from collections.abc import Iterable

from camel_kit_core.api import SECRET_NAME_HINT, is_secret_name, mask_secrets

_NAMED_VALUE = (
    rf"({SECRET_NAME_HINT}[\w.-]{{0,40}}[\"']?(?:\s*[:=]\s*|\s+(?=\S+$)))(?![\"']?\{{\{{[\w.-]+\}}\}}[\"']?$)\S.*"
)


def redact_source_line(line: str, context_lines: Iterable[str] = ()) -> str:
    """Return `line` with `***` over whatever may be a secret, even under a misspelt name or in broken syntax."""
    line = re.sub(_NAMED_VALUE, r"\1***", re.sub(r"(?<=Bearer ).+|(?<=Basic ).+", "***", mask_secrets(line)))
    # The value of a header stands on another line than its name.
    if any(
        is_secret_name(name)
        for context_line in context_lines
        for name in re.findall(r"(?:name|key): [\"']?([\w.-]+)", context_line)
    ):
        line = re.sub(r"\b(expression|constant|simple|value): \S.*", r"\1: ***", line)
    return line
