"""The SOAP messages of examples."""

import re

_ENVELOPE_START = re.compile(r"(?:<\?[^>]*>\s*)?<(?:[\w.-]+:)?Envelope\s")


def is_envelope(text: str) -> bool:
    """Return whether the XML `text` is a whole SOAP envelope, and not only its payload."""
    return bool(_ENVELOPE_START.match(text))
