"""Renders a worker's brief, which contains the complete task in as few characters as possible."""

import re
lazy from collections.abc import Callable, Iterable, Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_catalog.brief_summary import find_alternative_schemes, format_catalog_summary
from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.schemes import CORE_INTERNAL_SCHEMES, SQL_SCHEMES
from camel_kit_catalog.versions import parse_release
from camel_kit_core.api import (
    RESILIENCE_CHECK,
    BriefRequest,
    Context,
    Finding,
    StageContext,
    format_code_block,
    format_diff,
)
from camel_kit_design.input_files import list_given_files
from camel_kit_design.loader import parse_design
from camel_kit_project.inventory import format_inventory
from camel_kit_project.route_builder import format_route_skeleton, list_skeleton_advice
from camel_kit_project.target import resolve_project_target
from camel_kit_stages.brief_excerpts import (
    abridge_examples,
    group_findings,
    remove_examples,
)
from camel_kit_stages.data_files import is_excluded_path, read_excerpts, read_resource_excerpts, select_data_files
from camel_kit_stages.example_selection import select_informative_criteria
from camel_kit_stages.fix_scope import FixScope, find_fix_scope
from camel_kit_stages.overwrites import diff_user_files
from camel_kit_stages.secrets import create_brief_masker, mask_user_input
from camel_kit_stages.topics import select_topics
from camel_kit_templates import render_template_file
from camel_kit_verify.masking.maskers import create_document_masker
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_stages.added_examples import build_survivor_variables
lazy from camel_kit_stages.in_place.beans import select_bean_sources
lazy from camel_kit_stages.in_place.brief_variables import build_change_variables
lazy from camel_kit_stages.recording.brief import build_input_variables
lazy from camel_kit_stages.review_brief import build_review_variables
lazy from camel_kit_stages.tracing import build_tracing_variables
lazy from camel_kit_verify.repairs.model import apply_repairs

MAX_SHOWN_FINDINGS = 8
MAX_FIELD_CHARACTERS = 1500  # of one field of a finding
MAX_FILE_CHARACTERS = 30_000
_QUOTED_VALUES = frozenset(
    {"current", "resources", "called_routes", "used_sources", "user_diffs", "inventory", "findings", "errors"}
    | {"samples", "outlines"}
)


def render_brief(case: StageContext, request: BriefRequest, context: Context) -> str:
    """Render the brief for `request.task` from the run's state in `case`, with secrets masked."""
    task = request.task
    if task.flow and parse_design(case.design).flows[task.flow].is_in_place:
        name = "change-review" if task.role == "reviewer" else "change"
        values = _build_in_place_variables(case, request, context)
    elif task.flow:
        name, values = ("review" if task.role == "reviewer" else "route"), _build_flow_variables(case, request, context)
    elif request.survivors:
        name, values = "examples", build_survivor_variables(case.design, request.survivors)
    elif request.findings:
        name, values = "inputs", build_input_variables(case, request, context)
    elif task.role in {"designer", "planner"}:
        name, values = "design", _build_design_variables(case, request, context)
    else:
        name, values = "critique", _build_critique_variables(case, request)
    user_input = mask_user_input(case, create_document_masker(case.base, context, case.design or case.earlier_design))
    if name == "design":
        values |= build_tracing_variables(case, user_input.requirements)
    brief = render_template_file(
        f"briefs/{name}.md.j2",
        project=context.project,
        task=task,
        case=case,
        requirements=user_input.requirements,
        decisions=[
            text
            for text, decision in zip(user_input.decisions, case.decisions, strict=True)
            if not (task.flow and decision.is_in_design)
        ],
        has_placeholders=user_input.has_placeholders,
        fenced=format_code_block,
        **_mask_quoted_texts(values, create_brief_masker(case, context)),
    )
    return re.sub(r"\n{3,}(?=## )", "\n\n", brief)


def _mask_quoted_texts(values: dict[str, object], mask: Callable[[str], str]) -> dict[str, object]:
    """Return the template's `values` with `mask` applied to those that quote the project's files or findings."""
    masked = dict(values)
    for name in _QUOTED_VALUES & values.keys():
        value = values[name]
        masked[name] = {key: mask(text) for key, text in value.items()} if isinstance(value, dict) else mask(str(value))
    return masked


def _build_flow_variables(case: StageContext, request: BriefRequest, context: Context) -> dict[str, object]:
    """Return the template variables for an implementer, fixer or reviewer of one flow."""
    design = apply_repairs(parse_design(case.design), case.repairs)
    flow, root = design.flows[request.task.flow], case.run.candidate
    called = [design.flows[name] for name in flow.calls if name in design.flows]
    target = resolve_project_target(root, design)
    current = _read_files(root, (flow.route_file, *flow.files))
    properties = _select_properties(case, design, flow)
    values: dict[str, object] = {
        "flow": flow,
        "called": called,
        "callers": [other for other in design.flows.values() if flow.id in other.calls],
        "properties": properties,
        "current": current,
        "user_files": [path for path in (flow.route_file, *flow.files) if path in case.user_files],
        "user_diffs": diff_user_files(case, (flow.route_file, *flow.files)),
    }
    if request.task.role == "reviewer":
        review_values = {} if flow.is_in_place else build_review_variables(case, request, current, context)
        used_text = "\n".join([flow.section, *current.values()])
        used_properties = {key: value for key, value in properties.items() if key in used_text}
        return (
            values | review_values | {"target": target, "section": remove_examples(flow), "properties": used_properties}
        )
    catalog = open_catalog(target, context)
    scope = None if flow.is_in_place else find_fix_scope(request, current.get(flow.route_file, ""))
    criteria = _select_quoted_criteria(case, flow, request, scope)
    resource_paths = [path for path in (*design.resources, design.schema_file) if _mentions_file(flow, path)]
    called_paths = [other.route_file for other in called if request.findings]
    if scope:
        resource_paths, called_paths = (
            [*filter(scope.may_affect_file, resource_paths)],
            [*filter(scope.may_affect_file, called_paths)],
        )
    uses_sql = any(uri.partition(":")[0] in SQL_SCHEMES for uri in (flow.source, *flow.sinks.values()))
    return values | {
        **_build_catalog_variables(design, flow, catalog, request, scope),
        "section": abridge_examples(flow, criteria),
        "outlines": scope.outline_unaffected_beans(current) if scope else {},
        "target": catalog.target,  # only the catalog knows the Camel of an unlisted Quarkus
        "skeleton": format_route_skeleton(design, flow),
        "beans": [f"{bean.get('name')} ({bean.get('type')})" for bean in design.beans],
        "schema": design.schema if uses_sql else "",
        "resources": read_resource_excerpts(root, _select_quotable_paths(case, resource_paths)),
        "samples": read_excerpts(root, _select_sample_paths(case, flow, criteria)),
        "called_routes": _read_files(root, called_paths),
        "findings": _format_findings(request.findings),
        "strategies": [attempt.strategy for attempt in request.rounds],
    }


def _build_catalog_variables(
    design: Design, flow: Flow, catalog: Catalog, request: BriefRequest, scope: FixScope | None
) -> dict[str, object]:
    """Return the catalog's facts and the advice for `flow`, limited to `scope` if there is one."""
    release = parse_release(catalog.target.camel_version)
    topics = select_topics(flow.section, release, {finding.rule for finding in request.findings})
    uris = [flow.source, *flow.sinks.values()]
    if scope:
        topics, uris = scope.narrow_topics(flow, topics, release), scope.select_uris(uris)
    uris += [f"{scheme}:" for scheme in topics.schemes]
    component_uris = [uri for uri in uris if uri.partition(":")[0] not in {*CORE_INTERNAL_SCHEMES, "log"}]
    step_names = scope.mentioned_words if scope else {*topics.names, *re.findall(r"\w+", flow.section)}
    handler_advice = list_skeleton_advice(design, flow, step_names)
    return {
        "facts": format_catalog_summary(catalog, component_uris, topics.names),
        "advice": [*topics.advice, *handler_advice],
    }


def _select_quoted_criteria(case: StageContext, flow: Flow, request: BriefRequest, scope: FixScope | None) -> set[str]:
    """Return the criteria of the examples of `flow` that the brief quotes. The others have only their names."""
    all_criteria = {example.criterion for example in flow.examples}
    if scope:
        criteria = all_criteria & {group[0].criterion for group in group_findings(scope.findings)[:MAX_SHOWN_FINDINGS]}
        # The first example shows the format of the messages.
        return criteria if criteria or scope.is_located else {example.criterion for example in flow.examples[:1]}
    # A migration's examples record behaviour of Mule that the source does not state.
    return all_criteria if request.findings or case.kind == "migrate" else select_informative_criteria(flow)


def _build_in_place_variables(case: StageContext, request: BriefRequest, context: Context) -> dict[str, object]:
    """Return the template variables for a worker or reviewer of an in-place flow. `current` has only new files."""
    design = parse_design(case.design)
    flow, root = design.flows[request.task.flow], case.run.candidate
    own_files = {flow.route_file, *flow.files}
    called_files = (design.flows[name].route_file for name in flow.calls if name in design.flows)
    return {
        **_build_flow_variables(case, request, context),
        **build_change_variables(case, request, design, flow, context),
        "current": _read_files(root, (name for name in flow.files if not (case.base / name).is_file())),
        "called_routes": _read_files(root, (name for name in called_files if name not in own_files)),
        "used_sources": _read_files(root, select_bean_sources(case.base, design, flow, context)),
    }


def _select_sample_paths(case: StageContext, flow: Flow, criteria: set[str]) -> list[str]:
    """Return the input files that a brief may quote, of the examples of `flow` that are in `criteria`."""
    examples = tuple(example for example in flow.examples if example.criterion in criteria)
    return _select_quotable_paths(case, list_given_files(evolve(flow, examples=examples)))


def _select_quotable_paths(case: StageContext, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that exist in the workspace and that a brief may quote."""
    permitted_paths = (path for path in paths if path not in case.ignored_files and not is_excluded_path(path))
    return [path for path in permitted_paths if (case.run.candidate / path).is_file()]


def _mentions_file(flow: Flow, path: str) -> bool:
    """Return whether the design section of `flow` contains the file name of `path`."""
    return bool(path) and path.rpartition("/")[2] in flow.section


def _select_properties(case: StageContext, design: Design, flow: Flow) -> dict[str, str]:
    """Return the properties of `design` and of the flow's worker, except those that only other flows use."""
    other_sections = "\n".join(other.section for other in design.flows.values() if other is not flow)
    shown = {
        key: value
        for key, value in design.properties.items()
        if key in flow.section or not (key.startswith(("camel.", "spring.", "quarkus.")) or key in other_sections)
    }
    return shown | dict(case.properties.get(flow.id, {}))


def _build_design_variables(case: StageContext, request: BriefRequest, context: Context) -> dict[str, object]:
    """Return the template variables for a designer or planner working on `request.revision`."""
    revision = request.revision
    assert revision is not None
    is_whole = revision.purpose == "design"
    is_interview = is_whole and not case.requirements and not case.design
    current = case.design or case.earlier_design
    if revision.flows:
        design = parse_design(case.design)
        current = "\n\n".join([design.project_section, *(design.flows[name].section for name in revision.flows)])
    data_files = select_data_files(case.base, case.requirements, case.ignored_files)
    topic_text = " ".join([case.requirements, current, *data_files.excerpts])
    return {
        "data_file_names": data_files.names if is_whole else [],
        "samples": data_files.excerpts if is_whole else {},
        "purpose": revision.purpose,
        "flows": revision.flows,
        "is_whole": is_whole,
        "is_interview": is_interview,
        "current": current,
        "inventory": format_inventory(case.base, context, f"{case.requirements}\n{current}") if is_whole else "",
        "findings": _format_findings(revision.findings),
        "alternatives": _find_alternatives(case, context) if revision.purpose == "replan" else {},
        "draft": request.draft,
        "errors": _format_findings(revision.errors, limit=30),
        "needs": lambda words: is_interview or re.search(words, topic_text, re.IGNORECASE),
    }


def _find_alternatives(case: StageContext, context: Context) -> dict[str, list[str]]:
    """Map each scheme of the design that the catalog lacks to similar components in the catalog."""
    design = parse_design(case.design)
    catalog = open_catalog(resolve_project_target(case.base, design), context)
    schemes = {uri.partition(":")[0] for flow in design.flows.values() for uri in (flow.source, *flow.sinks.values())}
    absent_schemes = sorted(
        scheme for scheme in schemes if "{" not in scheme and catalog.get_presence("component", scheme) == "absent"
    )
    return {scheme: others for scheme in absent_schemes if (others := find_alternative_schemes(catalog, scheme))}


def _build_critique_variables(case: StageContext, request: BriefRequest) -> dict[str, object]:
    """Return the template variables for a critic of the design or for the verifier."""
    if request.task.role != "verifier":
        return {"current": {}, "criteria": ()}
    paths = (path for flow in case.run.flows for path in flow.files)
    return {"current": _read_files(case.run.candidate, paths), "criteria": case.run.evidence.criteria}


def _read_files(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Map each of `paths` that exists in `root` to its text, or to a reference if it is too long."""
    texts = {path: (root / path).read_text("utf-8-sig", "replace") for path in paths if (root / path).is_file()}
    return {
        path: text if len(text) <= MAX_FILE_CHARACTERS else f"(too long to show; read {root / path})"
        for path, text in texts.items()
    }


def _format_findings(findings: Sequence[Finding], limit: int = MAX_SHOWN_FINDINGS) -> str:
    """Format the first `limit` distinct `findings` as a list, then the number omitted. Scenarios share their fix."""
    blocks, shown_fixes, groups = [], {""}, group_findings(findings)
    previous_trace: tuple[str, ...] = ()
    for finding, *duplicates in groups[:limit]:
        is_repeated = finding.check == RESILIENCE_CHECK and finding.fix in shown_fixes
        shown_finding = evolve(finding, fix="") if is_repeated else finding
        if finding.trace and finding.trace == previous_trace:
            shown_finding = evolve(shown_finding, trace=("as above",))
        previous_trace = finding.trace
        blocks.append(_format_finding(shown_finding))
        shown_fixes.add(finding.fix)
        if duplicates:
            criteria = "; ".join(duplicate.criterion for duplicate in duplicates)
            blocks.append(f"  same failure ({len(duplicates)}): {criteria[:MAX_FIELD_CHARACTERS]}")
    if omitted_count := sum(map(len, groups[limit:])):
        blocks.append(f"and {omitted_count} more")
    return "\n".join(blocks)


def _format_finding(finding: Finding) -> str:
    """Format `finding` as a list item with one line for each of its details."""
    headline = Finding(finding.check, finding.severity, finding.message, file=finding.file, line=finding.line)
    is_scenario = finding.check == RESILIENCE_CHECK
    fields = {
        "scenario" if is_scenario else "example": finding.criterion,
        "expected": finding.expected,
        "actual": finding.actual,
        "timeline" if is_scenario else "trace": " > ".join(finding.trace),
        "fix": finding.fix,
    }
    if finding.diff and finding.expected == finding.actual:  # both are truncated before their first difference
        del fields["expected"], fields["actual"]
    # The harness has condensed the timeline, and its decisive event can be at any offset.
    details = [
        f"  {name}: {text if name == 'timeline' else text[:MAX_FIELD_CHARACTERS]}"
        for name, text in fields.items()
        if text
    ]
    if finding.diff:
        details.append(f"  diff:\n{format_diff(finding.diff, '    ')}")
    return "\n".join([f"- [{finding.check}] {str(headline)[:MAX_FIELD_CHARACTERS]}", *details])
