"""Shows the user how a design changes the behaviour of existing routes."""

from difflib import unified_diff
lazy from collections.abc import Collection, Iterable, Iterator

from attrs import evolve

from camel_kit_core.api import Finding
from camel_kit_design.model import DESIGN_FILE
from camel_kit_design.revision.example_writer import format_example
lazy from camel_kit_core.api import CriterionResult
lazy from camel_kit_design.model import Design, Example

MAX_SHOWN_EXAMPLES = 20
MAX_LINE_CHARACTERS = 400
MAX_SUMMARY_CHARACTERS = 200  # a longer summary of messages may end before the difference


def describe_changed_behaviour(
    design: Design, previous: Design | None, results: Iterable[CriterionResult]
) -> list[str]:
    """Return the lines that compare the old behaviour of the in-place flows of `design` with the new.

    `results` are those of the stated examples on the unchanged project, and `previous` is the project's design.
    """
    old_examples, new_examples = _index_examples(previous, design.flows), _index_examples(design, design.flows)
    diffs = {result.id: _diff_result(result) for result in results if result.status == "FAIL"}
    for criterion, old in old_examples.items():
        new = new_examples.get(criterion)
        if new is None:
            diffs[f"{criterion} (removed)"] = _diff_examples(old, None)
        elif new.digest != old.digest:
            diffs[criterion] = _diff_examples(old, new)
    lines = ["Behaviour that changes (- today, + after this run):"] if diffs else []
    for criterion, diff in list(diffs.items())[:MAX_SHOWN_EXAMPLES]:
        lines += [f"  {criterion}", *(f"    {' '.join(line.splitlines())[:MAX_LINE_CHARACTERS]}" for line in diff)]
    if len(diffs) > MAX_SHOWN_EXAMPLES:
        lines.append(f"  and {len(diffs) - MAX_SHOWN_EXAMPLES} more examples")
    return lines


def find_dropped_examples(design: Design, previous: Design | None) -> Iterator[Finding]:
    """Yield a finding for each example of an in-place flow in `previous` whose name and input `design` lacks."""
    new_examples = _index_examples(design, design.flows)
    inputs = [_get_input(example) for example in new_examples.values()]
    for criterion, example in _index_examples(previous, design.flows).items():
        if criterion not in new_examples and _get_input(example) not in inputs:
            message = f"the example `{example.name}` is missing, so nothing would protect that behaviour"
            fix = "copy it from the design so far; if the change alters its result, state the new one"
            yield Finding("design", "important", message, flow=example.flow_id, file=DESIGN_FILE, fix=fix)


def _get_input(example: Example) -> tuple[object, ...]:
    return (
        example.flow_id,
        example.given,
        example.replies,
        example.properties,
        example.random_value,
        example.rows_before,
    )


def _index_examples(design: Design | None, flow_ids: Collection[str]) -> dict[str, Example]:
    """Return the examples of those in-place flows of `design` that are in `flow_ids`, by criterion."""
    flows = (flow for flow in (design.flows.values() if design else ()) if flow.is_in_place and flow.id in flow_ids)
    return {example.criterion: example for flow in flows for example in flow.examples}


def _diff_result(result: CriterionResult) -> list[str]:
    """Return the actual and the expected messages of `result`, and for long ones the changed lines of its diff."""
    lines = [f"- {result.actual}", f"+ {result.expected}"]
    changes = [
        (sign, line.text)
        for sign, kind in (("-", "actual"), ("+", "expected"))
        for line in result.diff
        if line.kind == kind
    ]
    is_long = max(map(len, lines)) > MAX_SUMMARY_CHARACTERS
    return [*lines, *(f"{sign} {text}" for sign, text in changes if is_long)]


def _diff_examples(old: Example, new: Example | None) -> list[str]:
    """Return the lines in which the examples differ, without their names and the mark of a recording."""
    old_lines, new_lines = (
        format_example(evolve(example, recorded=False)).splitlines()[1:] if example else [] for example in (old, new)
    )
    return [
        line for line in list(unified_diff(old_lines, new_lines, lineterm="", n=1))[2:] if not line.startswith("@@")
    ]
