"""The mutation check of a run: tests the mutants of the flows that the run wrote, within a budget."""

import time
from typing import NamedTuple
lazy from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from camel_kit_citrus.harness_result import HarnessResult
from camel_kit_core.api import MUTATION_BUILD_LIMIT, MUTATION_TIME_LIMIT
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_project.defaults.headers.removal import is_override_removal
from camel_kit_project.route_builder import is_handler_safeguard
from camel_kit_review.in_place.route_diff import diff_route_files
from camel_kit_routes.loader import parse_route_file
from camel_kit_stages.delivery import open_defaults
from camel_kit_verify.example_runner import collect_outcomes
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.executors import open_executor
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.masking.maskers import create_output_masker
from camel_kit_verify.mutation.reach import StepReach
from camel_kit_verify.mutation.runner import (
    create_result,
    list_flow_mutants,
    parse_flow_route,
    run_mutant,
    select_examples,
    select_flow_nodes,
)
lazy from camel_kit_core.api import MutantResult
lazy from camel_kit_design.model import Example, Flow
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_stages.workspace_checker import WorkspaceChecker
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.requests import HarnessRequest
lazy from camel_kit_verify.mutation.mutants import RouteMutant

# If the budget does not cover all mutants, those that survive most often have run.
_KINDS_BY_PRIORITY = ("move-boundary", "negate-condition", "drop-step", "swap-sink")


class _PlannedMutant(NamedTuple):
    flow: Flow
    mutant: RouteMutant
    examples: Mapping[HarnessRequest, Example]  # that can detect it
    result: MutantResult | None  # if it is known without a test


def check_mutants(
    checker: WorkspaceChecker, earlier_results: Mapping[str, Sequence[MutantResult]]
) -> list[MutantResult]:
    """Test the mutants of each flow that is a key of `earlier_results`, whose values only the survivors repeat."""
    checker.generate_project()
    root, design, context = checker.root, checker.design, checker.context
    sources = collect_sources(root, read_snapshot(root), design, context, disabled=checker.disabled_criteria)
    build = prepare_build(root, sources, context)
    flows = [design.flows[flow_id] for flow_id in earlier_results]
    tested_ids = {example.flow_id for flow in flows for example in select_examples(design, flow).values()}
    outcomes, _ = collect_outcomes(build, [flow for flow in design.flows.values() if flow.id in tested_ids])
    passes = {
        request: outcome
        for request, outcome in outcomes.items()
        if isinstance(outcome, HarnessResult) and outcome.status == "PASS"
    }
    plan = [item for flow in flows for item in _plan_flow(checker, build, flow, passes, earlier_results[flow.id])]
    results = _run_plan(build, plan)
    mask = create_output_masker(checker.case.base, context, checker.case.design)
    return [evolve(result, change=mask(result.change), reason=mask(result.reason)) for result in results]


def _plan_flow(
    checker: WorkspaceChecker,
    build: BuildContext,
    flow: Flow,
    passes: Mapping[HarnessRequest, HarnessResult],
    earlier_results: Sequence[MutantResult],
) -> Iterator[_PlannedMutant]:
    """Yield the mutants of `flow`. `earlier_results` is empty, or has one result for each, in the same order."""
    route_file = parse_flow_route(build, flow, checker.catalog)
    mutants = list_flow_mutants(
        build, flow, route_file, _select_nodes(checker, build, flow, route_file), checker.catalog
    )
    examples = select_examples(build.sources.design, flow)
    flow_passes = {request: passes[request] for request in examples if request in passes}
    reach = StepReach(route_file, flow.route_file, flow_passes)
    for index, mutant in enumerate(mutants):
        selected = {request: examples[request] for request in reach.select_requests(mutant.node)}
        result = None
        if len(earlier_results) == len(mutants) and earlier_results[index].status != "survived":
            result = earlier_results[index]
        elif not flow_passes:
            result = evolve(create_result(flow, mutant), reason="no example of the flow passes")
        elif not selected:
            result = evolve(create_result(flow, mutant), status="survived")
        yield _PlannedMutant(flow, mutant, selected, result)


def _select_nodes(checker: WorkspaceChecker, build: BuildContext, flow: Flow, route_file: RouteFile) -> list[RouteNode]:
    """Return the nodes of `flow` to mutate. Of an in-place flow, these are the ones that the run added or changed."""
    nodes = select_flow_nodes(build, route_file, flow, checker.catalog)
    if not flow.is_in_place:
        scope = open_defaults(checker.case, build.sources.design, checker.context).create_scope(flow, route_file.text)
        return [node for node in nodes if not (is_override_removal(node, scope) or is_handler_safeguard(node))]
    original = parse_route_file(checker.case.base / flow.route_file, checker.catalog)
    changed_nodes = set(diff_route_files(original, route_file).added)
    return [node for node in nodes if node in changed_nodes]


def _run_plan(build: BuildContext, plan: Sequence[_PlannedMutant]) -> list[MutantResult]:
    """Return the result of each item of `plan`. Those beyond the budget are `not-run`."""
    results = [item.result or create_result(item.flow, item.mutant) for item in plan]
    pending_indexes = [index for index, item in enumerate(plan) if item.result is None]
    if not pending_indexes:
        return results
    pending_indexes.sort(key=lambda index: _KINDS_BY_PRIORITY.index(plan[index].mutant.kind))
    settings = build.context.settings
    requests = dict.fromkeys(request for index in pending_indexes for request in plan[index].examples)
    with open_executor(build, passing_requests=list(requests)) as executor:
        deadline = time.monotonic() + settings[MUTATION_TIME_LIMIT]
        for run_count, index in enumerate(pending_indexes):
            item = plan[index]
            if time.monotonic() >= deadline:
                limit = f"{MUTATION_TIME_LIMIT.key}={settings.get_value(MUTATION_TIME_LIMIT).text}"
                results[index] = evolve(results[index], reason=f"the time limit was reached ({limit})")
            elif not executor.is_incremental and run_count >= settings[MUTATION_BUILD_LIMIT]:
                limit = f"{MUTATION_BUILD_LIMIT.key}={settings[MUTATION_BUILD_LIMIT]}"
                results[index] = evolve(results[index], reason=f"each mutant needs a build ({limit})")
            else:
                results[index] = run_mutant(build, executor, item.flow, item.mutant, item.examples)
    return results
