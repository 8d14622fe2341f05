"""Runs the examples on each mutant of a route, for `camel-kit verify --mutate` and for a run."""

from typing import Literal, NamedTuple
lazy from collections.abc import Iterable, Iterator, Mapping
lazy from pathlib import Path

from attrs import evolve

from camel_kit_catalog.catalog import Catalog, open_catalog
from camel_kit_core.api import MutantResult, format_count
from camel_kit_design.error_policies import THROWABLE, is_catch_all
from camel_kit_jvm.snapshot import FileContent, read_snapshot
from camel_kit_project.configuration.properties import read_effective_properties
from camel_kit_project.defaults.components.kafka import is_in_commit_step
from camel_kit_project.target import resolve_project_target
from camel_kit_routes.loader import parse_route_text, select_parser
from camel_kit_routes.route_names import find_route
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.executors import open_executor
from camel_kit_verify.execution.requests import MissingResult, create_example_request
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.failures.build_error import BuildError
from camel_kit_verify.mutation.mutants import generate_mutants
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Example, Flow
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.executors import HarnessExecutor
lazy from camel_kit_verify.execution.requests import HarnessRequest
lazy from camel_kit_verify.mutation.mutants import RouteMutant

_INPUT_EXCEPTIONS = frozenset(
    {
        "java.lang.IllegalArgumentException",
        "org.apache.camel.ValidationException",
        "com.fasterxml.jackson.core.JsonProcessingException",
    }
)
# An invalid mutant keeps the route from running, so it says nothing about the examples.
type MutationStatus = Literal["noticed", "unnoticed", "invalid"]

_PRINTED_STATUSES: dict[str, MutationStatus] = {"killed": "noticed", "survived": "unnoticed"}


class MutationResult(NamedTuple):
    """The result for one mutant. The field names are keys of `verify --json`."""

    flow: str
    file: str
    line: int
    kind: str
    change: str
    status: MutationStatus
    criterion: str  # the first one that failed


def run_mutation_tests(root: Path, design: Design, context: Context) -> list[MutationResult]:
    """Test the mutants of each route of `design`. The examples must pass on the unchanged routes in `root`."""
    build = prepare_build(root, collect_sources(root, read_snapshot(root), design, context), context)
    catalog, flows = open_catalog(resolve_project_target(root, design), context), design.flows.values()
    requests = [create_example_request(flow, example) for flow in flows for example in flow.examples]
    with open_executor(build, passing_requests=requests) as executor:
        return [result for flow in flows for result in _test_flow_mutants(build, executor, flow, catalog)]


def _test_flow_mutants(
    build: BuildContext, executor: HarnessExecutor, flow: Flow, catalog: Catalog
) -> Iterator[MutationResult]:
    route_file = parse_flow_route(build, flow, catalog)
    mutants = list_flow_mutants(build, flow, route_file, select_flow_nodes(build, route_file, flow, catalog), catalog)
    build.context.progress(f"Trying {format_count(len(mutants), 'change')} to {flow.id}...")
    examples = select_examples(build.sources.design, flow)
    for mutant in mutants:
        result = run_mutant(build, executor, flow, mutant, examples)
        status = _PRINTED_STATUSES.get(result.status, "invalid")
        yield MutationResult(flow.id, result.file, result.line, result.kind, result.change, status, result.criterion)


def parse_flow_route(build: BuildContext, flow: Flow, catalog: Catalog) -> RouteFile:
    """Parse the route file of `flow` as `build` has it."""
    text = build.sources.files[flow.route_file].read_bytes().decode(_get_encoding(build, flow), errors="replace")
    return parse_route_text(text.replace("\r\n", "\n"), catalog, build.root / flow.route_file)


def _get_encoding(build: BuildContext, flow: Flow) -> str:
    path = build.root / flow.route_file
    return select_parser(path).get_encoding(path)


def select_flow_nodes(build: BuildContext, route_file: RouteFile, flow: Flow, catalog: Catalog) -> list[RouteNode]:
    """Return the nodes of `route_file` that `flow` is responsible for. An existing file may have other routes."""
    if not flow.is_in_place:
        return [node for node in route_file.elements if not is_in_commit_step(node)]
    properties = read_effective_properties(build.root, build.sources.design)
    route = find_route(route_file, flow.id, flow.source, catalog, properties)
    return list(route.head.iter_descendants()) if route else []


def list_flow_mutants(
    build: BuildContext, flow: Flow, route_file: RouteFile, nodes: Iterable[RouteNode], catalog: Catalog
) -> list[RouteMutant]:
    """Return the mutants of `route_file`, the route of `flow`, that change one of `nodes`."""
    sinks = dict.fromkeys([*flow.sinks.values(), *build.sources.design.sinks.values()])
    return list(generate_mutants(route_file, nodes, sinks, catalog))


def select_examples(design: Design, flow: Flow) -> dict[HarnessRequest, Example]:
    """Return the examples of `flow`, which are the likeliest to fail, and then those of the flows that reach it."""
    callers = [
        other for other in design.flows.values() if other is not flow and flow in design.get_reachable_flows(other.id)
    ]
    return {create_example_request(owner, example): example for owner in (flow, *callers) for example in owner.examples}


def create_result(flow: Flow, mutant: RouteMutant) -> MutantResult:
    """Return the result for `mutant` of `flow` before it has run."""
    result = MutantResult(flow.id, flow.route_file, mutant.line, mutant.kind, mutant.change, "not-run")
    return evolve(result, is_likely_equivalent=_is_likely_equivalent(flow, mutant))


def _is_likely_equivalent(flow: Flow, mutant: RouteMutant) -> bool:
    """Return whether `mutant` drops a step whose effect Camel has without it, or only repeats a validation."""
    if mutant.kind == "drop-step":
        is_one_way = mutant.node.name == "setExchangePattern" and "disableReplyTo=true" in mutant.text
        return mutant.node.name == "convertBodyTo" or (is_one_way and mutant.node.get_text("pattern") == "InOnly")
    if mutant.kind != "move-boundary" or mutant.node.name != "redeliveryPolicy":
        return False
    class_names = [name.text for name in mutant.node.get_root().get_list("exception")]
    if class_names == [THROWABLE] and mutant.node.get_text("maximumRedeliveries") == "0":
        # The generated handler of the failures for which `onError` states no behaviour.
        return bool(flow.on_error) and not any(map(is_catch_all, flow.on_error))
    return bool(class_names) and all(_reports_bad_input(flow, name) for name in class_names)


def _reports_bad_input(flow: Flow, class_name: str) -> bool:
    """Return whether the exception `class_name` depends only on the input, so that a retry throws it again."""
    class_file = f"/{class_name.replace('.', '/')}.java"
    return class_name in _INPUT_EXCEPTIONS or any(path.endswith(class_file) for path in flow.files)


def run_mutant(
    build: BuildContext,
    executor: HarnessExecutor,
    flow: Flow,
    mutant: RouteMutant,
    examples: Mapping[HarnessRequest, Example],
) -> MutantResult:
    """Run `examples` on `mutant` of `flow` until one fails."""
    content = mutant.text.encode(_get_encoding(build, flow).removesuffix("-sig"), errors="replace")
    files = build.sources.files | {flow.route_file: FileContent.from_bytes(content)}
    result = create_result(flow, mutant)
    try:
        for example, outcome in zip(examples.values(), executor.execute_requests(files, list(examples)), strict=True):
            if isinstance(outcome, MissingResult) or outcome.status == "SKIPPED":
                return evolve(result, reason=outcome.reason)
            if outcome.status == "FAIL" and outcome.phase == "startup":
                return evolve(result, status="invalid")
            if outcome.status == "FAIL":
                return evolve(result, status="killed", criterion=example.criterion)
    except BuildError:
        return evolve(result, status="invalid")
    return evolve(result, status="survived")
