"""The build, start-up and test checks of a project that has a design."""

lazy from collections.abc import Collection, Mapping, Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import CheckResult, Evidence, Finding
from camel_kit_jvm.daemon.deferred import defer_call
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_routes.cli_directory import is_cli_directory
from camel_kit_verify.caches.passes import PassCache
from camel_kit_verify.evidence import build_failed_evidence, build_skipped_evidence
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.requests import START_ALL_ROUTES, create_example_request
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.failures.build_error import BuildError
lazy from camel_kit_citrus.harness_result import HarnessResult, parse_harness_result
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_verify.evaluation import evaluate_outcomes
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.executors import HarnessExecutor, execute_with_progress, open_executor
lazy from camel_kit_verify.execution.requests import HarnessOutcome, HarnessRequest
lazy from camel_kit_verify.execution.sources import BuildSources
lazy from camel_kit_verify.plain_project import verify_plain_project
lazy from camel_kit_verify.resilience.runner import check_resilience
lazy from camel_kit_verify.resilience.scope import ResilienceScope
lazy from camel_kit_verify.startup_diagnosis import diagnose_startup_failure
lazy from camel_kit_verify.user_tests import run_user_tests


def run_verification(
    root: Path,
    design: Design | None,
    context: Context,
    *,
    flows: Collection[str] | None = None,
    present: Collection[str] | None = None,
    disabled: Collection[str] = (),
    fresh: bool = False,
    files: FileSnapshot | None = None,
    resilience: ResilienceScope | None = None,
) -> Evidence:
    """Build and start the project in `root`, and run the examples of `flows`; if that is None, run every test.

    Only the files of the flows in `present` are built, or of all flows if it is None. `disabled` are the criteria that
    the user skipped. With `fresh`, no cached pass is reused. `files` is the project's snapshot, if already read.
    With `resilience`, the scenarios in that scope run last, if the application starts.
    """
    files = read_snapshot(root) if files is None else files
    if design is None and is_cli_directory(root):  # the harness starts its routes, as it has no build of its own
        design = Design("application", text="", flows={}, project_section="", has_cli_layout=True)
    if design is None:
        return verify_plain_project(root, files, context)
    sources = collect_sources(root, files, design, context, present=present, disabled=disabled, tested=flows)
    tested_flows = [flow for flow in design.flows.values() if flows is None or flow.id in flows]
    try:
        _require_route_files(sources, tested_flows)
        build = prepare_build(root, sources, context)
        evidence = _run_examples(build, tested_flows, fresh=fresh)
    except BuildError as error:
        findings = [
            evolve(finding, flow=finding.flow or sources.find_flow_id(finding.file)) for finding in error.findings
        ]
        evidence = build_failed_evidence("build", findings)
        evidence += build_skipped_evidence(("startup", "tests"), tested_flows, "the build failed")
    else:
        evidence = run_user_tests(evidence, build) if flows is None else evidence
        if resilience and any(check.id == "startup" and check.status == "PASS" for check in evidence.checks):
            evidence += check_resilience(build, tested_flows, evidence, resilience, disabled=disabled, fresh=fresh)
    return evidence + Evidence(findings=sources.drift_findings)


def _require_route_files(sources: BuildSources, flows: Sequence[Flow]) -> None:
    """Raise `BuildError` if `sources` lacks the route file of one of `flows`."""
    findings = [
        Finding(
            check="build",
            severity="critical",
            message="The flow has no route file",
            rule="route-definition",
            flow=flow.id,
            file=flow.route_file,
            fix="Write it, or run `camel-kit ship`",
        )
        for flow in flows
        if flow.route_file not in sources.files
    ]
    if findings:
        raise BuildError(findings)


def _run_examples(build: BuildContext, flows: Sequence[Flow], *, fresh: bool) -> Evidence:
    """Return the evidence of the start-up of `build`, and of the examples of `flows`."""
    with defer_call(lambda: (evaluate_outcomes, run_user_tests)):  # resolves the lazy imports while the daemon works
        outcomes, startup_findings = collect_outcomes(build, flows, fresh=fresh)
    evidence = Evidence((CheckResult("build", "PASS"),), safeguards=build.sandbox.safeguards)
    if startup_findings:
        evidence += build_failed_evidence("startup", startup_findings)
    else:
        startup = outcomes[START_ALL_ROUTES]
        evidence += Evidence((CheckResult("startup", startup.status, startup.reason),))
    not_started_result = HarnessResult(status="SKIPPED", reason="the application does not start")
    return evidence + evaluate_outcomes(
        build.sources.design,
        [
            (flow, example, outcomes.get(create_example_request(flow, example), not_started_result))
            for flow in flows
            for example in flow.examples
        ],
    )


def collect_outcomes(
    build: BuildContext, flows: Sequence[Flow], *, fresh: bool = False
) -> tuple[dict[HarnessRequest, HarnessOutcome], list[Finding]]:
    """Start all routes of `build` and run the examples of `flows`, except for the requests with a cached pass.

    Returns the outcomes, and the findings of a failed start-up.
    """
    design, pass_cache = build.sources.design, PassCache(build, fresh=fresh)
    examples = {create_example_request(flow, example): (flow, example) for flow in flows for example in flow.examples}
    reachable_flows = {request: design.get_reachable_flows(flow.id) for request, (flow, _) in examples.items()}
    keys = {START_ALL_ROUTES: pass_cache.compute_key(flow.route_file for flow in design.flows.values())}
    for request, request_flows in reachable_flows.items():
        keys[request] = pass_cache.compute_key([request.argument, *(flow.route_file for flow in request_flows)])
    outcomes: dict[HarnessRequest, HarnessOutcome] = {
        request: result for request, key in keys.items() if (result := pass_cache.get_result(request, key))
    }
    startup_findings: list[Finding] = []
    if pending_keys := {request: key for request, key in keys.items() if request not in outcomes}:
        with open_executor(build) as executor:
            new_outcomes, startup_findings = _execute_requests(build, executor, list(pending_keys), reachable_flows)
        pass_cache.record_outcomes(pending_keys, new_outcomes)
        outcomes |= new_outcomes
    return outcomes, startup_findings


def _execute_requests(
    build: BuildContext,
    executor: HarnessExecutor,
    requests: Sequence[HarnessRequest],
    reachable_flows: Mapping[HarnessRequest, Collection[Flow]],
) -> tuple[dict[HarnessRequest, HarnessOutcome], list[Finding]]:
    """Return the outcomes of `requests`, and the findings for a failed START_ALL_ROUTES, which must be the first.

    After a failed start-up, an example still runs if none of its `reachable_flows` caused the failure.
    """
    early_outcomes = _try_covering_example(build, executor, requests, reachable_flows)
    remaining_requests = [request for request in requests if request not in early_outcomes]
    outcomes: dict[HarnessRequest, HarnessOutcome] = {}
    for request, outcome in execute_with_progress(build, executor, remaining_requests):
        outcomes[request] = outcome
        if request == START_ALL_ROUTES and outcome.status == "FAIL":
            break
    else:
        return outcomes | early_outcomes, []
    findings = [failure.finding for failure in diagnose_startup_failure(build, executor, outcomes[START_ALL_ROUTES])]
    failed_flow_ids = {finding.flow for finding in findings}
    if executor.is_incremental and "" not in failed_flow_ids:
        unaffected_requests = [
            request
            for request in requests[1:]
            if failed_flow_ids.isdisjoint(flow.id for flow in reachable_flows[request])
        ]
        outcomes.update(execute_with_progress(build, executor, unaffected_requests))
    return outcomes, findings


def _try_covering_example(
    build: BuildContext,
    executor: HarnessExecutor,
    requests: Sequence[HarnessRequest],
    reachable_flows: Mapping[HarnessRequest, Collection[Flow]],
) -> dict[HarnessRequest, HarnessOutcome]:
    """Run the first example of `requests` before START_ALL_ROUTES, if it loads every flow, and return its outcome.

    The outcomes include a passed START_ALL_ROUTES if the harness reports that the example's start was equivalent.
    """
    if not executor.is_incremental or requests[0] != START_ALL_ROUTES or len(requests) == 1:
        return {}
    request = requests[1]
    if len(reachable_flows[request]) < len(build.sources.design.flows):
        return {}
    (outcome,) = executor.execute_requests(build.sources.files, [request])
    if isinstance(outcome, HarnessResult) and outcome.covers_startup:
        return {START_ALL_ROUTES: parse_harness_result({"status": "PASS", "phase": "startup"}), request: outcome}
    return {request: outcome}
