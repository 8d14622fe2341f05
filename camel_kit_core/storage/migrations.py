"""Migrations of the JSON in `state.json`, from each earlier format to the next.

To add, remove or rename a field of `RunState` or of a class that it contains, append a function to `_MIGRATIONS`.
Never change a released migration. Migrations work on plain JSON, so changes to the classes do not affect them.
"""

import re
from typing import Any
lazy from collections.abc import Callable

type StoredObject = dict[str, Any]

_FORMAT_1_RENAMED_KEYS = frozendict(
    adoption="edit_import",
    approved="approved_design_digest",
    blocked_in_a_row="consecutive_blocked_count",
    earlier_design="previous_design_digest",
    must_cover="required_criteria",
    outline="design_summary",
    requirements="requirements_digest",
    shown="shown_question_id",
    stamped="release_digests",
    tree="source_subdirectory",
    unwritten="pending_documents",
    watched="input_digests",
    written_design="written_design_digest",
)
# Format 1 stores a repair as a sentence. Each key is a `RepairRecord.kind`, and each group is one of its arguments.
_FORMAT_1_REPAIR_PATTERNS = frozendict(
    {
        "add-dependency": r"added dependency (?P<dependency>\S+)",
        "replace-dependency": r"replaced dependency (?P<old>\S+) with (?P<new>\S+)",
        "substitute-artifact": r"took (?P<substitute>\S+) in place of (?P<missing>\S+)",
        "alias-property": r"added property (?P<alias>\S+) as another name for (?P<key>\S+)",
        "rename-property": r"renamed property (?P<old>\S+) to (?P<new>\S+)",
        "replace-image": r"replaced image (?P<old>\S+) with (?P<new>\S+)",
        "move-port": r"moved port (?P<old>\S+) to (?P<new>\S+)",
    }
)


def _migrate_format_1(state: StoredObject) -> None:
    """Convert `state` to format 2 in place: add the new fields, rename keys, and parse repairs and the error code."""
    _add_missing_keys(state, written_design="", confirmed=[], declined=[], manual_edits={})
    _rename_keys(state, **_FORMAT_1_RENAMED_KEYS)
    _add_missing_keys(state, kind="ship", adoption=None, migration_source="", recording_notes=[])
    _add_missing_keys(state, mutation={"records": {}, "answer_digest": "", "retested_revisions": {}})
    _add_missing_keys(state, traces_statements=False, is_tracing_exhausted=False)
    code_prefix = re.match(r"([a-z-]+): ", state["failure"])
    state["error_code"] = code_prefix[1] if code_prefix else ""

    revision, edit_import = state["revision"], state["edit_import"]
    if revision:
        _add_missing_keys(revision, is_complete=False, recording=None)
        _rename_keys(revision, draft="draft_digest")
    if edit_import:
        _rename_keys(edit_import, from_candidate="from_workspace")
    for summary in filter(None, (state["design_summary"], revision and revision["proposal"])):
        _add_missing_keys(summary, confirmations=[], generated_parts=None)
        for flow_summary in summary["flows"].values():
            _add_missing_keys(flow_summary, generated={}, delivery="", in_place_file="")
            _rename_keys(flow_summary, wording="section_digest", existing="existing_file_digests")
    for flow in state["flows"].values():
        _add_missing_keys(flow, fallback_properties=None, last_review=None, edit_baseline="", evidence=None)
        _rename_keys(flow, rounds="fix_attempts")
    for decision in state["decisions"]:
        _add_missing_keys(decision, is_in_design=False)
    for task in state["tasks"]:
        _rename_keys(task, answer_digest="result_digest")
    for pause in filter(None, (*state["pauses"], edit_import and edit_import["pause"])):
        _add_missing_keys(pause, confirmations=[])
    all_evidence = list(filter(None, (state["probe_evidence"], state["evidence"])))
    for evidence in all_evidence:
        _add_missing_keys(evidence, stand_ins=[], scenarios=[], browser_checks=[], mutants=[], requirements=[])
        _add_missing_keys(evidence, reached=[], unreached_locations=[])
    for holder in (state, *all_evidence):
        holder["repairs"] = [_parse_format_1_repair(sentence) for sentence in holder["repairs"]]
    _add_empty_diffs(state)


def _add_empty_diffs(stored: object) -> None:
    """Add the key `diff` to each finding and criterion result in `stored`, at any depth."""
    if isinstance(stored, dict):
        if stored.keys() >= {"expected", "actual"} and ("remedy" in stored or stored.keys() >= {"id", "status"}):
            _add_missing_keys(stored, diff=[])
        stored = list(stored.values())
    for item in stored if isinstance(stored, list) else ():
        _add_empty_diffs(item)


def _parse_format_1_repair(sentence: str) -> StoredObject:
    """Return the stored `RepairRecord` for `sentence`. A sentence that matches no pattern becomes a note."""
    for kind, pattern in _FORMAT_1_REPAIR_PATTERNS.items():
        if match := re.fullmatch(pattern, sentence):
            return {"kind": kind, "arguments": match.groupdict(), "description": sentence}
    return {"kind": "note", "arguments": {}, "description": sentence}


def _add_missing_keys(stored: StoredObject, **values: object) -> None:
    for key, value in values.items():
        stored.setdefault(key, value)


def _rename_keys(stored: StoredObject, **new_keys: str) -> None:
    for old_key, new_key in new_keys.items():
        stored[new_key] = stored.pop(old_key)


# The function at index N converts format N + 1 to format N + 2.
_MIGRATIONS: tuple[Callable[[StoredObject], None], ...] = (_migrate_format_1,)
STATE_FORMAT = len(_MIGRATIONS) + 1
READABLE_FORMATS = range(1, STATE_FORMAT + 1)


def migrate_state(state: StoredObject, stored_format: int) -> None:
    """Convert `state` in place from `stored_format` to `STATE_FORMAT`. Raises `KeyError` for a missing key."""
    for migration in _MIGRATIONS[stored_format - 1 :]:
        migration(state)
