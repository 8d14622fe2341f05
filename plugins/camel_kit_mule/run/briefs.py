"""The briefs of a migration. None shows the Mule source of more than one flow."""

lazy from collections.abc import Sequence

from attrs import evolve

from camel_kit_core.api import format_code_block, read_text
from camel_kit_design.loader import parse_design
from camel_kit_design.model import get_criterion_flow_id
from camel_kit_design.revision.example_reader import read_examples
from camel_kit_design.revision.example_writer import format_example, format_value
from camel_kit_mule.connectors.object_store import is_store_operation
from camel_kit_mule.drafting.flow_source import format_flow_source
from camel_kit_mule.run.prose import hide_source
from camel_kit_mule.run.source import load_plan, read_copied_files, validate_source
from camel_kit_mule.run.storage import load_provenance
from camel_kit_stages.added_examples import build_survivor_variables
from camel_kit_stages.secrets import create_brief_masker
from camel_kit_templates import render_template_file
from camel_kit_verify.recording.expectations import keep_inputs
lazy from camel_kit_core.api import BriefRequest, Context, StageContext, Workshop
lazy from camel_kit_design.model import Example
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan

INPUT_ERROR_RULE = "unusable-input"
_MAX_KNOWN_INPUTS = 4  # that are shown for one flow
_MAX_INPUT_CHARACTERS = 1200
_MAX_SHOWN_ITEMS = 30


def render_brief(case: StageContext, request: BriefRequest, workshop: Workshop, context: Context) -> str:
    """Return the brief for `request`. `workshop` renders it, unless it asks for inputs."""
    task, revision = request.task, request.revision
    if task.flow and task.role != "designer":
        copied_files = read_copied_files(case, task.flow)
        written_paths = tuple(path for path in task.files if path not in copied_files)
        return workshop.brief(case, evolve(request, task=evolve(task, files=written_paths)))
    if task.flow:
        return _render_input_brief(case, request, [task.flow], context)
    flow_ids = list(dict.fromkeys(mutant.flow for mutant in request.survivors))
    if flow_ids and _list_computed_flows(case).issuperset(flow_ids):
        return _render_input_brief(case, request, flow_ids, context)
    if revision:
        findings = (*revision.findings, *revision.errors)
        flow_ids = list(dict.fromkeys(finding.flow for finding in findings if finding.flow) or revision.flows)
    validate_source(case)  # the branches above do that when they load the plan
    shown_ids = flow_ids if len(flow_ids) == 1 else []
    return workshop.brief(
        evolve(case, design=hide_source(case.design, shown_ids), earlier_design=hide_source(case.earlier_design)),
        evolve(request, draft=hide_source(request.draft, shown_ids)),
    )


def _list_computed_flows(case: StageContext) -> set[str]:
    """Return the ids of the flows for which the oracle has computed an example."""
    records = load_provenance(case.run).examples
    return {get_criterion_flow_id(record.criterion) for record in records if record.origin == "oracle"}


def _render_input_brief(case: StageContext, request: BriefRequest, flow_ids: Sequence[str], context: Context) -> str:
    """Return the brief that asks for inputs of `flow_ids`, for the findings or else the survivors of `request`."""
    plan, examples = load_plan(case), read_examples(request.draft or case.design)
    flows = [plan.flows[flow_id] for flow_id in flow_ids]
    goals = [finding.message for finding in request.findings if finding.rule != INPUT_ERROR_RULE]
    errors = [finding.message for finding in request.findings if finding.rule == INPUT_ERROR_RULE]
    routes, mask = {}, create_brief_masker(case, context)
    if request.survivors:
        goals = [mask(str(build_survivor_variables(case.design, request.survivors)["findings"]))]
        paths = (parse_design(case.design).flows[flow_id].route_file for flow_id in flow_ids)
        routes = {path: mask(read_text(case.run.candidate / path)) for path in paths}
    return render_template_file(
        "briefs/migration-inputs.md.j2",
        project=context.project,
        task=request.task,
        fenced=format_code_block,
        needs_expectations=not _list_computed_flows(case).issuperset(flow_ids),
        goals="\n".join(goals[:_MAX_SHOWN_ITEMS]),
        errors="\n".join(errors[:_MAX_SHOWN_ITEMS]),
        flows="\n".join(_describe_flow(plan, flow, examples) for flow in flows),
        flow_id=flow_ids[0],
        has_stores=any(
            is_store_operation(item) for flow in plan.list_reachable_flows(flow_ids) for item in flow.walk()
        ),
        notes=flows[0].notes if len(flows) == 1 else (),
        source=format_flow_source(plan, flows[0]) if len(flows) == 1 else "",
        routes=routes,
    )


def _describe_flow(plan: MigrationPlan, flow: FlowPlan, examples: Sequence[Example]) -> str:
    """Return the endpoints of `flow`, and some known inputs of it and of each flow that it calls."""
    called_ids = list(flow.called_ids)
    sinks = {sink.name: sink.uri for item in plan.list_reachable_flows([flow.id]) for sink in item.sinks.values()}
    lines = [f"id: {flow.id}", f"from: {flow.source_uri}", f"to: {format_value(sinks)}"]
    lines += [f"calls: {format_value(called_ids)}"] if called_ids else []
    for flow_id, limit in {flow.id: _MAX_KNOWN_INPUTS, **dict.fromkeys(called_ids[:_MAX_KNOWN_INPUTS], 1)}.items():
        known = [example for example in examples if example.flow_id == flow_id][:limit]
        lines += [f"# Known inputs of {flow_id}:"] if known else []
        lines += (
            format_example(evolve(keep_inputs(example), covers=()))[:_MAX_INPUT_CHARACTERS].rstrip()
            for example in known
        )
    return "\n".join([*lines, ""])
