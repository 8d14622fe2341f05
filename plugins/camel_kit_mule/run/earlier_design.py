"""Protects the flows that the project already has from a migration of another application."""

import re

from camel_kit_core.api import DESIGN_FILE, ErrorCode, Refusal
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_mule.drafting.flow_source import format_flow_source
lazy from camel_kit_mule.plan import MigrationPlan


def get_project_name(plan: MigrationPlan) -> str:
    """Return the `name` of the design for `plan`, which derives from the application's directory."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", plan.application.root.name).strip("-_.")[:100] or "application"


def validate_flow_ids(plan: MigrationPlan, earlier_design: str) -> None:
    """Raise `Refusal` if `earlier_design` has another name, and a different flow with the id of one in `plan`."""
    try:
        design = parse_design(earlier_design)
    except DesignError:  # there is none, or the merge of the designs reports its errors
        return
    if design.name == get_project_name(plan):
        return
    if colliding_ids := [
        flow.id
        for flow in plan.flows.values()
        if flow.id in design.flows and format_flow_source(plan, flow) not in design.flows[flow.id].section
    ]:
        cause = f"the migration would replace flows of the project {design.name}: {', '.join(colliding_ids)}"
        advice = f"abort this run, then name another directory with --project-dir, or remove them from {DESIGN_FILE}"
        raise Refusal(ErrorCode.INVALID_INPUT, f"{cause}; {advice}")
