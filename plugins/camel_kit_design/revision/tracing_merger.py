"""Keeps the requirements of an earlier design in a later one, whatever the later one restates."""

import re
from itertools import count
from typing import Any
lazy from collections.abc import Collection, Mapping

from camel_kit_design.parser.tracing import TRACING_KEYS
from camel_kit_design.revision.merger import PROJECT_KEY, index_sections, read_section_data
from camel_kit_design.sections import split_document
from camel_kit_design.tracing import get_next_requirement_number
from camel_kit_syntax.yaml_writer import dump_yaml
lazy from camel_kit_design.statements import Statement

# The key `covers` with its value: a flow list, a block list or one id.
_COVERS = re.compile(
    r"""\bcovers["']?:(?:\s*\[[^\]]*\]|(?:\s*\n\s*- +["']?[\w.-]+["']?(?= *$))+| +\S+)""", re.MULTILINE
)


def rename_colliding_requirements(earlier_text: str, later_text: str, protected_ids: Collection[str]) -> str:
    """Return `later_text` with a new id for each requirement that has one of `protected_ids` and another text."""
    earlier_texts = _get_mapping(_read_project_data(earlier_text), "requirements")
    later_data = _read_project_data(later_text)
    later_texts = _get_mapping(later_data, "requirements")
    # A text that an earlier run has already renamed keeps that id.
    id_by_text = {_normalize_text(text): requirement_id for requirement_id, text in earlier_texts.items()}
    numbers = count(get_next_requirement_number([*earlier_texts, *later_texts]))
    new_ids = {
        old_id: known_id if (known_id := id_by_text.get(_normalize_text(text))) else f"R{next(numbers)}"
        for old_id, text in later_texts.items()
        if old_id in protected_ids and _normalize_text(text) != _normalize_text(earlier_texts.get(old_id, text))
    }
    if not new_ids:
        return later_text
    renamed_data = {
        key: {new_ids.get(old_id, old_id): value for old_id, value in mapping.items()}
        for key in TRACING_KEYS
        if (mapping := _get_mapping(later_data, key))
    }

    def rename_ids(covers: re.Match[str]) -> str:
        return re.sub(r"[\w.-]+", lambda word: new_ids.get(word[0], word[0]), covers[0])

    return _COVERS.sub(rename_ids, _update_project_block(later_text, renamed_data))


def merge_tracing(earlier_text: str, later_text: str, merged_text: str) -> str:
    """Return `merged_text` with the tracing keys of both designs, merged id by id.

    A requirement keeps the statements of both. It stops being untestable once `later_text` covers it and does not
    repeat the reason.
    """
    earlier_data, later_data = _read_project_data(earlier_text), _read_project_data(later_text)
    if not _get_mapping(earlier_data, "requirements"):
        return merged_text
    earlier, later = ({key: _get_mapping(data, key) for key in TRACING_KEYS} for data in (earlier_data, later_data))
    newly_covered_ids = (_list_covered_ids(later_text) | later["scenarios"].keys()) - (
        _list_covered_ids(earlier_text) | earlier["scenarios"].keys()
    )
    earlier["untestable"] = {key: text for key, text in earlier["untestable"].items() if key not in newly_covered_ids}
    merged = {key: earlier[key] | later[key] for key in TRACING_KEYS}
    for key in earlier["statements"].keys() & later["statements"].keys():
        earlier_items = _convert_to_list(earlier["statements"][key])
        added_items = [item for item in _convert_to_list(later["statements"][key]) if item not in earlier_items]
        merged["statements"][key] = earlier_items + added_items
    return _update_project_block(merged_text, merged)


def replace_statement_requirements(text: str, removed_ids: Collection[str], statements: Collection[Statement]) -> str:
    """Return `text` without the requirements `removed_ids`, and with one for each of `statements`, under its id."""
    data = _read_project_data(text)
    additions: dict[str, dict[str, Any]] = {
        "requirements": {statement.id: statement.text for statement in statements},
        "statements": {statement.id: statement.id for statement in statements},
    }
    mappings = {
        name: {key: value for key, value in _get_mapping(data, name).items() if key not in removed_ids} | added
        for name, added in additions.items()
    }
    return _update_project_block(text, mappings)


def _read_project_data(text: str) -> dict[str, Any]:
    section = index_sections(split_document(text)).get(PROJECT_KEY)
    return read_section_data(section) if section else {}


def _update_project_block(text: str, mappings: dict[str, dict[str, Any]]) -> str:
    """Return `text` with each of `mappings` as the value of its key in the project block. An empty one is removed."""
    document = split_document(text)
    section = index_sections(document).get(PROJECT_KEY)
    data = read_section_data(section) if section else {}
    is_invalid = any(not isinstance(data.get(key) or {}, dict) for key in mappings)  # the parser must report it
    if section is None or is_invalid or all(_get_mapping(data, key) == value for key, value in mappings.items()):
        return text
    data = {key: value for key, value in (data | mappings).items() if value or key not in mappings}
    lines = document.text.split("\n")
    lines[section.block.start : section.block.end] = [f"```yaml project\n{dump_yaml(data)}```"]
    return "\n".join(lines)


def _list_covered_ids(text: str) -> set[str]:
    flows = (read_section_data(section) for section in split_document(text).sections)
    examples = (example for flow in flows for example in _convert_to_list(flow.get("examples")))
    return {
        str(item)
        for example in examples
        if isinstance(example, dict)
        for item in _convert_to_list(example.get("covers"))
    }


def _get_mapping(data: Mapping[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := data.get(key), dict) else {}


def _convert_to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _normalize_text(text: object) -> str:
    return " ".join(str(text).casefold().split()).removesuffix(".")
