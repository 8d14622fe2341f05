"""The media types that a migration distinguishes."""

import re

JSON_TYPE = "application/json"
TEXT_TYPE = "text/plain"
XML_TYPE = "application/xml"


def get_base_type(media_type: str) -> str:
    """Return `media_type` without its parameters."""
    return media_type.partition(";")[0].strip().lower()


def parse_parameters(media_type: str) -> dict[str, str]:
    """Return the parameters of `media_type`. Their names keep their case, as they are reader properties."""
    matches = re.finditer(r""";\s*([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*+)"|([^;]*))""", media_type)
    return {
        match[1]: match[3].strip() if match[2] is None else re.sub(r'\\(["\\])', r"\1", match[2]) for match in matches
    }
