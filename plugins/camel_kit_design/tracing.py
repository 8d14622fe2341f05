"""Queries on the links between a document's statements, a design's requirements and its examples."""

import re
lazy from collections.abc import Iterable

lazy from camel_kit_design.model import Design, Requirement
lazy from camel_kit_design.statements import Statement

_MIN_QUOTED_WORD_COUNT = 4  # a shorter text may occur in another by chance


def list_current_requirements(design: Design) -> list[Requirement]:
    """Return the requirements of `design` that no other one replaces."""
    requirements = [requirement for requirement in design.tracing.requirements.values() if requirement.text]
    replaced_ids = {replaced_id for requirement in requirements for replaced_id in requirement.replaces}
    return [requirement for requirement in requirements if requirement.id not in replaced_ids]


def index_covering_criteria(design: Design) -> dict[str, list[str]]:
    """Map each id in a `covers` of `design` to the criteria of the examples that list it."""
    criteria_by_id: dict[str, list[str]] = {}
    for flow in design.flows.values():
        for example in flow.examples:
            for requirement_id in example.covers:
                criteria_by_id.setdefault(requirement_id, []).append(example.criterion)
    return criteria_by_id


def get_next_statement_number(design: Design | None) -> int:
    """Return the number after the highest in `design`, so that its links never apply to a later document."""
    return max((numbers.stop for numbers in _list_statement_ranges(design)), default=1) if design else 1


def get_next_requirement_number(requirement_ids: Iterable[str]) -> int:
    """Return the number after the highest of those `requirement_ids` that have the form `R1`."""
    matches = (re.fullmatch(r"R(\d{1,9})", requirement_id) for requirement_id in requirement_ids)
    return max((int(match[1]) for match in matches if match), default=0) + 1


def find_untraced_statements(design: Design, statements: Iterable[Statement]) -> list[Statement]:
    """Return the `statements` that `design` neither lists under `statements` nor quotes in a requirement."""
    ranges = _list_statement_ranges(design)
    texts = [_normalize_words(requirement.text) for requirement in design.tracing.requirements.values()]
    return [
        statement
        for statement in statements
        if not any(statement.number in numbers for numbers in ranges)
        and not _is_quoted(_normalize_words(statement.text), texts)
    ]


def _list_statement_ranges(design: Design) -> list[range]:
    requirements = design.tracing.requirements.values()
    return [*design.tracing.context, *(numbers for requirement in requirements for numbers in requirement.statements)]


def _is_quoted(statement_text: str, requirement_texts: Iterable[str]) -> bool:
    """Return whether one of `requirement_texts` contains `statement_text`, or is a long enough part of it."""
    return any(
        statement_text in text or (text in statement_text and len(text.split()) >= _MIN_QUOTED_WORD_COUNT)
        for text in requirement_texts
    )


def _normalize_words(text: str) -> str:
    """Return the words of `text` in lower case, padded so that `in` matches whole words."""
    return f" {' '.join(re.findall(r'[^\W_]+', text.casefold()))} "
