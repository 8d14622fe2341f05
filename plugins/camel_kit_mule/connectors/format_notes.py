"""The notes that tell a worker where DataWeave's readers and writers differ from the usual Java libraries."""

import re

from camel_kit_mule.connectors.parameters import iterate_texts
lazy from camel_kit_mule.source.model import Application

_OUTPUT_DIRECTIVE = re.compile(r"\boutput\s+(?:\w+/)?(\w+)")
_INPUT_REFERENCE = re.compile(r"\b(?:payload|vars)\b")
_FORMAT_PATTERNS = frozendict(csv=r"(?i)\bcsv\b", xml=r"(?i)\b(?:xml|soap|wsc)\b", json=r"")  # JSON needs no mention
_READER_NOTES = frozendict(
    csv=(
        'By default, DataWeave does not read CSV as RFC 4180 says. A quoted field ends at its first unescaped `"`, and '
        'the rest of the field is dropped: `"a""b"` is `a`. A backslash escapes only `\\`, `"` and, in an unquoted '
        "field, the separator; before another character it stays. Values are untrimmed strings, and blank lines are "
        "skipped. A short row lacks its last keys, and an extra field has the key `column_N`, counted from 0."
    ),
    xml=(
        "In XML that DataWeave reads, an empty or blank element is null, and other text is not trimmed. A selector "
        "with no prefix takes the first element of that local name."
    ),
    json=(
        "DataWeave's numbers have arbitrary precision (`BigDecimal`) and lose the trailing zeros of a fraction: `4.50` "
        "is written as `4.5`, `100.0` as `100`, and `1e3` as `1E+3`. `++` converts a number or a boolean to text, and "
        "fails for null."
    ),
)
_WRITER_NOTES = frozendict(
    csv=(
        'By default, DataWeave writes CSV with no quoting: a backslash precedes each separator, `"`, `\\`, CR and LF '
        "in a value. Null is an empty field, and every row ends with LF."
    ),
    xml="DataWeave writes null as an empty XML element, and an array as repeated elements.",
)


def list_input_formats(application: Application) -> list[str]:
    """Return the data formats that the scripts of `application` may read. A payload can come from another flow."""
    texts = [text for flow in application.flows.values() for text in iterate_texts(application, flow)]
    texts += (element.prefix for flow in application.flows.values() for element in flow.walk())
    text = _OUTPUT_DIRECTIVE.sub("", "\n".join(texts))
    return [name for name, pattern in _FORMAT_PATTERNS.items() if re.search(pattern, text)]


def list_format_notes(text: str, input_formats: list[str]) -> list[str]:
    """Return the notes on the formats that `text`, a flow's expressions and scripts, may read or writes."""
    notes = [_READER_NOTES[name] for name in input_formats] if _INPUT_REFERENCE.search(text) else []
    return notes + [_WRITER_NOTES[name] for name in _OUTPUT_DIRECTIVE.findall(text) if name in _WRITER_NOTES]
