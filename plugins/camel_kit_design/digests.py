"""Digests of a design's content, independent of its formatting. Runs store them, so they must not change."""

import json
import re
import unicodedata
from typing import Any

import attrs

from camel_kit_core.api import compute_digest
from camel_kit_design.model import OMIT_DEFAULT_FROM_DIGEST
lazy from camel_kit_design.model import Design, Example, Flow

_EXCLUDED_FIELDS = frozenset({"line", "slug", "digest", "section", "covers"})  # they change no behaviour
_WORD = re.compile(r"[\w-]+(?:\.[\w-]+)*")


def compute_example_digest(example: Example) -> str:
    """Return the digest of `example` without its name."""
    return compute_digest(
        _format_canonical_json(attrs.evolve(example, name="", criterion="", unordered=tuple(sorted(example.unordered))))
    )


def compute_flow_digest(flow: Flow, prose: str, design: Design) -> str:
    """Return the digest of `flow`, its `prose`, and the properties and beans of `design` that either mentions."""
    examples = sorted((example.name, example.digest) for example in flow.examples)
    words = re.sub(r"(?m)^ *#+ ", "", unicodedata.normalize("NFC", prose)).split()
    flow_json = _format_canonical_json([attrs.evolve(flow, examples=()), examples, words])
    definitions: dict[str, Any] = {bean["name"]: bean for bean in design.beans} | dict(design.properties)
    used_definitions: dict[str, Any] = {}
    texts = [flow_json]
    for text in texts:
        for word in set(_WORD.findall(text)):
            if word in definitions and word not in used_definitions:
                used_definitions[word] = definitions[word]
                texts.append(_format_canonical_json(definitions[word]))
    schemes = tuple(f"camel.component.{uri.partition(':')[0]}." for uri in (flow.source, *flow.sinks.values()))
    options = {key: value for key, value in design.properties.items() if key.startswith(schemes)}
    has_rows = any(example.rows_before or example.rows_after for example in flow.examples)
    schema = [design.schema.split(), design.schema_file] if has_rows else []
    return compute_digest(
        _format_canonical_json([flow_json, used_definitions, options, schema, design.runtime, design.camel_version])
    )


def _format_canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=_get_digested_fields)


def _get_digested_fields(model: Any) -> dict[str, object]:
    return attrs.asdict(model, recurse=False, filter=_is_digested)


def _is_digested(field: attrs.Attribute[Any], value: object) -> bool:
    return field.name not in _EXCLUDED_FIELDS and not (
        field.metadata.get(OMIT_DEFAULT_FROM_DIGEST) and value == field.default
    )
