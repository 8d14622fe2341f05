"""Finds what a valid design still lacks, and the order in which its flows can be built."""

lazy from collections.abc import Collection, Iterator

from attrs import evolve

from camel_kit_catalog.schemes import CORE_INTERNAL_SCHEMES, SQL_SCHEMES
from camel_kit_core.api import Finding, find_closest_match
from camel_kit_design.called_flows import list_named_flow_ids
from camel_kit_design.expectations import find_empty_expectations
from camel_kit_design.model import DESIGN_FILE
from camel_kit_routes.placeholders import find_placeholders, resolve_placeholders
lazy from camel_kit_design.model import Design, Flow

UNREACHED_SINK_RULE = "unreached-sink"
_SQL_PREFIXES = tuple(f"{scheme}:" for scheme in SQL_SCHEMES)


def find_gaps(
    design: Design,
    known_properties: Collection[str] = (),
    known_endpoints: Collection[str] = (),
    *,
    implemented_flows: Collection[str] = (),
) -> list[Finding]:
    """Return the undefined placeholders, unknown calls, unreached sinks and empty expectations of `design`.

    `known_properties` and `known_endpoints` are the keys and the consumed URIs of an existing project.
    `implemented_flows` already have their route. In these, and in a flow with `steps`, a sink that only another
    flow's example reaches is a suggestion: no model writes their routes, and the run may have no planner.
    """
    defined = {*design.properties, *known_properties}
    consumed = {_normalize_address(uri) for uri in (*known_endpoints, *(flow.source for flow in design.flows.values()))}
    reached = {sink for flow in design.flows.values() for sink in _iterate_reached_sinks(design, flow)}
    reached_names = {name for _, name in reached}
    gaps = list(_find_undefined_placeholders([design.properties, design.beans], defined, "", design.line))
    for flow in design.flows.values():
        gaps += _find_unknown_calls(design, flow, consumed)
        if flow.is_in_place and all(example.record or example.recorded for example in flow.examples):
            continue  # it describes a working route, and the recording reports the steps that no input reached
        gaps += _find_undefined_placeholders([flow.source, flow.sinks, flow.steps], defined, flow.id, flow.line)
        gaps += find_empty_expectations(design, flow, "design")
        has_route = flow.steps is not None or flow.id in implemented_flows
        for name in (name for name in flow.sinks if (flow.id, name) not in reached):
            message = f"no example reaches the sink `{name}` in flow `{flow.id}`"
            fix = f"add an example that expects a message at `{name}`"
            gap = _build_gap(UNREACHED_SINK_RULE, flow.id, flow.line, message, fix)
            gaps.append(evolve(gap, severity="suggestion") if has_route and name in reached_names else gap)
    return gaps


def compute_waves(design: Design) -> list[list[str]]:
    """Return the flow ids in waves, each after the flows that it calls. Flows that call each other share a wave."""
    reachable_ids = {flow_id: {flow.id for flow in design.get_reachable_flows(flow_id)} for flow_id in design.flows}
    levels: dict[str, int] = {}
    # A flow reaches more than any flow that it calls, unless that one calls it back.
    for flow_id in sorted(reachable_ids, key=lambda flow_id: len(reachable_ids[flow_id])):
        levels[flow_id] = max(
            (levels[called_id] + 1 for called_id in reachable_ids[flow_id] if flow_id not in reachable_ids[called_id]),
            default=0,
        )
    waves: list[list[str]] = [[] for _ in set(levels.values())]
    for flow_id in design.flows:
        waves[levels[flow_id]].append(flow_id)
    return waves


def _build_gap(rule: str, flow_id: str, line: int, message: str, fix: str) -> Finding:
    return Finding(
        check="design",
        severity="important",
        message=message,
        rule=rule,
        flow=flow_id,
        file=DESIGN_FILE,
        line=line,
        fix=fix,
        remedy="replan",
    )


def _iterate_reached_sinks(design: Design, flow: Flow) -> Iterator[tuple[str, str]]:
    """Yield the flow id and the name of each sink that an example of `flow` reaches.

    A name counts for `flow` if it has that sink, else for the only called flow that has it. With several such
    flows it counts for none, and the id is empty. A real database is judged by its rows, so an example with
    rows reaches it without naming it.
    """
    flows = design.get_reachable_flows(flow.id)
    for name in {name for example in flow.examples for name, messages in example.expect.items() if messages}:
        owners = [flow.id] if name in flow.sinks else [called.id for called in flows if name in called.sinks]
        yield owners[0] if len(owners) == 1 else "", name
    if any(example.rows_before or example.rows_after for example in flow.examples):
        for reached in flows:
            sinks = reached.sinks.items()
            yield from (
                (reached.id, name)
                for name, uri in sinks
                if resolve_placeholders(uri, design.properties).startswith(_SQL_PREFIXES)
            )


def _find_undefined_placeholders(values: object, defined_keys: set[str], flow_id: str, line: int) -> Iterator[Finding]:
    """Yield a gap at `line` for each required placeholder in `values` that is not in `defined_keys`."""
    placeholders = (placeholder for text in _iterate_strings(values) for placeholder in find_placeholders(text, line))
    for key in dict.fromkeys(placeholder.key for placeholder in placeholders if placeholder.is_required):
        if key not in defined_keys:
            suggestion = find_closest_match(key, defined_keys, cutoff=0.8)
            fix = f"add `{key}` to the project's `properties`" + (f", or write `{suggestion}`" if suggestion else "")
            yield _build_gap(
                "undefined-placeholder", flow_id, line, f"the placeholder `{{{{{key}}}}}` is not defined", fix
            )


def _iterate_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _iterate_strings(child)


def _find_unknown_calls(design: Design, flow: Flow, consumed_uris: set[str]) -> Iterator[Finding]:
    """Yield a gap for each call of `flow` that names neither a flow nor an endpoint in `consumed_uris`.

    A call that an example stubs or counts must name a flow, whose source the test intercepts.
    """
    named_ids = [name for example in flow.examples for name in list_named_flow_ids(design, flow, example)]
    for called in dict.fromkeys([*flow.calls, *named_ids]):
        is_consumed = any(f"{scheme}:{called}" in consumed_uris for scheme in CORE_INTERNAL_SCHEMES)
        if called not in design.flows and (called in named_ids or not is_consumed):
            suggestion = find_closest_match(called, design.flows)
            fix = f"add a flow with the id `{called}`" + (f", or write `{suggestion}`" if suggestion else "")
            yield _build_gap("unknown-call", flow.id, flow.line, f"`{flow.id}` calls `{called}`, which is no flow", fix)


def _normalize_address(uri: str) -> str:
    return uri.partition("?")[0].replace("://", ":", 1)
