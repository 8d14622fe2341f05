"""The template variables that show a worker the user's files of an in-place flow."""

from typing import NamedTuple
lazy from collections.abc import Callable, Sequence

from camel_kit_design.model import get_criterion_flow_id
from camel_kit_review.context import create_review_context
from camel_kit_review.in_place.route_lines import get_route_lines
from camel_kit_routes.loader import parse_route_text
from camel_kit_routes.route_names import find_route, name_routes
from camel_kit_stages.in_place.edits import format_diff, list_existing_files, read_source, read_start_version
from camel_kit_stages.in_place.source_text import mask_lines
from camel_kit_stages.secrets import create_brief_masker
lazy from camel_kit_core.api import BriefRequest, Context, StageContext
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_review.context import ReviewContext

MAX_WHOLE_FILE_CHARACTERS = 60_000
MAX_RETURNED_LINES = 80  # a worker answers with edits of a longer file
REVIEW_CONTEXT_LINES = 25
_DSL_NAMES = {"java": "Java", "xml": "XML", "yaml": "YAML"}


class ShownFile(NamedTuple):
    text: str
    is_long: bool


def build_change_variables(
    case: StageContext, request: BriefRequest, design: Design, flow: Flow, context: Context
) -> dict[str, object]:
    """Return the variables of the brief `request` for the in-place `flow`. Every quoted file is masked."""
    root, mask = case.run.candidate, create_brief_masker(case, context)
    review = create_review_context(root, design, flow.id, context)
    is_review, existing = request.task.role == "reviewer", list_existing_files(case, flow)
    starts = {name: read_start_version(case, flow, name).lines for name in existing}
    has_attempt = flow.id in case.edit_baselines and not is_review
    diffs = {
        name: format_diff(
            mask_lines(starts[name] if has_attempt else read_source(case.base / name).lines, mask),
            mask_lines(read_source(root / name).lines, mask),
            REVIEW_CONTEXT_LINES if is_review else 2,
        )
        for name in existing
    }
    other_routes = [name for name, route in name_routes(review.parsed_file) if route is not review.route]
    return {
        "dsl": _DSL_NAMES.get(review.parsed_file.dsl, review.parsed_file.dsl),
        "has_route_id": bool(review.route and review.route.id),
        "other_routes": other_routes,
        "existing": {name: _show_file(lines, review, name, mask) for name, lines in starts.items()},
        "diffs": {name: diff for name, diff in diffs.items() if diff},
        "has_attempt": has_attempt,
        "broken_flows": [
            design.flows[name]
            for name in dict.fromkeys(get_criterion_flow_id(finding.criterion) for finding in request.findings)
            if name in design.flows and name != flow.id
        ],
    }


def _show_file(lines: Sequence[str], review: ReviewContext, name: str, mask: Callable[[str], str]) -> ShownFile:
    """Return the masked `lines` of the file `name`. A very long route file is shown without its other routes."""
    shown_lines = mask_lines(lines, mask)
    if name == review.flow.route_file and sum(map(len, lines)) > MAX_WHOLE_FILE_CHARACTERS:
        parsed = parse_route_text("\n".join(lines), review.catalog, review.parsed_file.path)
        own_route = find_route(parsed, review.flow.id, review.flow.source, review.catalog, review.properties)
        for route_name, route in reversed(name_routes(parsed)):
            numbers = get_route_lines(parsed, route)
            if own_route and route is not own_route and own_route.line not in numbers:
                shown_lines[numbers.start - 1 : numbers.stop - 1] = [f"(the route {route_name} is not shown)"]
    return ShownFile("\n".join(shown_lines), len(lines) > MAX_RETURNED_LINES or len(shown_lines) < len(lines))
