"""Formats the lines that tell the user what a recording did, and what it could not do."""

lazy from collections.abc import Iterable, Mapping

from camel_kit_core.api import format_count
from camel_kit_design.model import DESIGN_FILE
lazy from camel_kit_design.model import Design

MAX_LISTED_ITEMS = 15
MAX_CAUSE_CHARACTERS = 300


def summarize_recordings(design: Design, earlier_design: Design | None) -> list[str]:
    """Return the lines that tell the user which examples of `design` are newly recorded, and what that means."""
    earlier_flows = earlier_design.flows.values() if earlier_design else ()
    earlier_criteria = {example.criterion for flow in earlier_flows for example in flow.examples if example.recorded}
    lines, total_count = [], 0
    for flow in design.flows.values():
        examples = [item for item in flow.examples if item.recorded and item.criterion not in earlier_criteria]
        failure_count = sum(example.error for example in examples)
        total_count += len(examples)
        if examples:
            failures = f", of which {failure_count} ended in an error" if failure_count else ""
            lines.append(f"- {flow.id}: {format_count(len(examples), 'example')}{failures}")
    heading = (
        f"Recorded {format_count(total_count, 'example')} in {DESIGN_FILE}. "
        "A recorded example shows what the route does, not what it should do: check that each is right."
    )
    return [heading, *limit_items(lines)] if lines else []


def format_causes(causes: Mapping[str, str]) -> list[str]:
    """Return one line for each distinct cause in `causes`, with the names that have it."""
    names_by_cause: dict[str, list[str]] = {}
    for name, cause in causes.items():
        names_by_cause.setdefault(" ".join(cause.split())[:MAX_CAUSE_CHARACTERS], []).append(name)
    return limit_items(f"- {'; '.join(names[:MAX_LISTED_ITEMS])}: {cause}" for cause, names in names_by_cause.items())


def limit_items(items: Iterable[str]) -> list[str]:
    lines = list(items)
    omitted_count = len(lines) - MAX_LISTED_ITEMS
    return [*lines[:MAX_LISTED_ITEMS], *([f"- and {omitted_count} more"] if omitted_count > 0 else [])]
