"""The rule of a `debug` run: nothing is changed until an example fails on the unchanged project."""

from typing import NamedTuple

from camel_kit_core.api import DESIGN_FILE, Finding, format_count, format_diff
from camel_kit_project.configuration.properties import read_user_properties
lazy from camel_kit_core.api import CriterionResult
lazy from camel_kit_design.model import Design
lazy from camel_kit_stages.recording.recorder import Recorder

MAX_LISTED_EXAMPLES = 5
MAX_RESULT_CHARACTERS = 400


class Reproduction(NamedTuple):
    """Whether a design shows the reported fault. The first three fields are as in `RecordingResult`."""

    notes: tuple[str, ...] = ()
    errors: tuple[Finding, ...] = ()
    stop_reason: str = ""
    failures: tuple[CriterionResult, ...] = ()  # that reproduce it


def review_reproduction(recorder: Recorder, design: Design, earlier_design: Design | None) -> Reproduction:
    """Run the examples of the flows that `design` adds or changes, or else of all flows, and require a failure."""
    if new_flow_ids := [flow_id for flow_id in design.flows if not recorder.has_route_file(design, flow_id)]:
        message = "the flow has no route in the project, so it cannot show the fault"
        fix = "give the id and the `routeFile` of the existing route, or remove the flow"
        return Reproduction(
            errors=tuple(
                Finding("design", "important", message, flow=flow_id, file=DESIGN_FILE, fix=fix)
                for flow_id in new_flow_ids
            )
        )
    if errors := _find_ineffective_properties(recorder, design, earlier_design):
        return Reproduction(errors=errors)
    earlier_digests = {flow.digest for flow in earlier_design.flows.values()} if earlier_design else set()
    flows = [flow for flow in design.flows.values() if flow.digest not in earlier_digests] or design.flows.values()
    criteria = recorder.check_examples(design, [example for flow in flows for example in flow.examples]).criteria
    if failures := tuple(criterion for criterion in criteria if criterion.status == "FAIL"):
        heading = f"The fault is reproduced by {format_count(len(failures), 'example')}. Check what each expects:"
        return Reproduction(notes=(heading, *map(_describe_failure, failures[:MAX_LISTED_EXAMPLES])), failures=failures)
    unverified = [criterion for criterion in criteria if criterion.status != "PASS"]
    cause = "These examples could not run" if unverified else "The project already does what these examples expect"
    lines = (f"- {item.id}: {item.actual[:MAX_RESULT_CHARACTERS]}" for item in (unverified or criteria))
    return Reproduction(
        stop_reason="\n".join(
            [
                f"The fault could not be reproduced, so nothing was changed. {cause}:",
                *list(lines)[:MAX_LISTED_EXAMPLES],
                *([] if unverified else ["Run it again with the message that failed, or with the log."]),
            ]
        )
    )


def _find_ineffective_properties(
    recorder: Recorder, design: Design, earlier_design: Design | None
) -> tuple[Finding, ...]:
    """Return an error for each new property of `design` that the project overrides, so that an example fails anyway."""
    user_properties = read_user_properties(recorder.case.base)
    earlier_properties = earlier_design.properties if earlier_design else {}
    fix = "remove it from the project block; to run an example with that value, put it in the example's `properties`"
    return tuple(
        Finding("design", "important", f"the project sets `{key}`, and its value stays", file=DESIGN_FILE, fix=fix)
        for key, value in design.properties.items()
        if value not in (user_properties.get(key, value), earlier_properties.get(key))
    )


def _describe_failure(criterion: CriterionResult) -> str:
    expected, actual = (text[:MAX_RESULT_CHARACTERS] for text in (criterion.expected, criterion.actual))
    return (
        f"- {criterion.id}\n  expected: {expected}\n  actual: {actual}\n{format_diff(criterion.diff, '    ')}".rstrip()
    )
