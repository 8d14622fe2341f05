"""Runs the probe's checks: the project's structure, the components, the libraries, the start-up and the services."""

lazy from collections.abc import Iterable, Iterator
lazy from pathlib import Path

from attrs import evolve

from camel_kit_build.detection import detect_build
from camel_kit_catalog.brief_summary import find_alternative_schemes
from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CAMEL_GROUP
from camel_kit_core.api import CheckResult, Evidence, Finding
from camel_kit_design.model import DESIGN_FILE
from camel_kit_jvm.snapshot import FileContent, read_snapshot
from camel_kit_maven.tools import get_java_version
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.pom.libraries import strip_version
from camel_kit_project.route_builder import format_designed_route
from camel_kit_project.target import resolve_project_target
from camel_kit_verify.evaluation import get_failure_cause
from camel_kit_verify.evidence import build_failed_evidence
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.execution.executors import open_executor
from camel_kit_verify.execution.requests import START_ALL_ROUTES
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.failures.build_error import BuildError
from camel_kit_verify.failures.classifier import create_failure, load_failure_classes
from camel_kit_verify.probe.compose import probe_services
from camel_kit_verify.probe.skeleton import build_stub_flow, create_skeleton, list_pending_names, mentions_any
from camel_kit_verify.startup_diagnosis import diagnose_startup_failure
lazy from camel_kit_core.api import Context, Verdict
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_verify.execution.build_context import BuildContext

CHECK_ID = "probe"


def run_probe(root: Path, design: Design, context: Context) -> Evidence:
    """Check that `design` can run in the project `root`. Refuses with `missing-tool` if Java or Maven is unsuitable."""
    tools = f"Java {get_java_version()} and {get_build_tool(root).find_executable(root).name}"
    if findings := [*_check_project_structure(root, design), *_check_components(root, design, context)]:
        return build_failed_evidence(CHECK_ID, findings)
    context.progress("Probing the environment...")
    with create_skeleton(root, design, context) as skeleton:
        try:
            sources = collect_sources(skeleton, read_snapshot(skeleton, is_copy=True), design, context, tested=())
            build = prepare_build(skeleton, sources, context, owner=root)
            _require_single_camel_version(build)
            verdict, boot_summary = _boot_runtime(build)
        except BuildError as error:
            return build_failed_evidence(CHECK_ID, [_convert_to_probe_finding(finding) for finding in error.findings])
        reason = f"{tools}; {len(build.classpath.libraries)} libraries resolve; {boot_summary}"
        evidence = Evidence((CheckResult(CHECK_ID, verdict, reason),), safeguards=build.sandbox.safeguards)
        return evidence + probe_services(skeleton, context) if design.services else evidence


def _check_project_structure(root: Path, design: Design) -> Iterator[Finding]:
    """Yield a finding if `root` is an aggregator project, and for each file of `design` that it lacks."""

    def build_finding(message: str, fix: str, file: str) -> Finding:
        return Finding(CHECK_ID, "critical", message, rule="build-tool", file=file, fix=fix, remedy="escalate")

    if (pom := detect_build(root).read_declarations()) and (modules := pom.modules):
        yield build_finding("This POM only gathers modules", f"Run in one of them, such as {modules[0]}", "pom.xml")
    for path in filter(None, (*design.resources, design.schema_file)):
        if not (root / path).exists():
            yield build_finding("The design names this file, and the project does not have it", "Add it", path)


def _check_components(root: Path, design: Design, context: Context) -> Iterator[Finding]:
    """Yield a finding for each scheme in `design` that the project's Camel version and runtime lack."""
    catalog = open_catalog(resolve_project_target(root, design), context)
    target = catalog.target
    for flow in list_generated_flows(design):  # an existing route may use a component under a bean's name
        for scheme in dict.fromkeys(uri.partition(":")[0] for uri in (flow.source, *flow.sinks.values())):
            if "{" in scheme or catalog.get_presence("component", scheme) != "absent":
                continue
            suggestions = ", ".join(find_alternative_schemes(catalog, scheme))
            fix = f"Use one that it has: {suggestions}" if suggestions else "Use another component, or another runtime"
            yield Finding(
                check=CHECK_ID,
                severity="critical",
                message=f"Camel {target.camel_version} on {target.runtime} has no component {scheme}",
                rule="component-absent",
                flow=flow.id,
                file=DESIGN_FILE,
                line=flow.line,
                fix=fix,
                remedy="replan",
            )


def _require_single_camel_version(build: BuildContext) -> None:
    """Raise `BuildError` if the design of `build` mixes Camel versions, which may start and fail only on a message."""
    versions = {library.key: library.version for library in build.classpath.libraries}
    core_version = versions.get(f"{CAMEL_GROUP}:camel-api")
    messages = [
        f"{key} is {versions[key]}, and Camel is {core_version}"
        for key in map(strip_version, build.sources.design.dependencies)
        if key.startswith(f"{CAMEL_GROUP}:") and versions.get(key, core_version) != core_version
    ]
    if messages:
        raise BuildError([create_failure("version-conflict").to_finding(CHECK_ID, message) for message in messages])


def _boot_runtime(build: BuildContext) -> tuple[Verdict, str]:
    """Start a stub of each flow of `build`, and return the verdict and its reason.

    The stubs omit the flows' steps, because each flow's own checks report errors in those.
    In-place flows start as they are.
    """
    flows = list_generated_flows(build.sources.design)
    skip_reason = _start_stub_flows(build, map(build_stub_flow, flows))
    if not skip_reason:
        return "PASS", "the runtime boots with every endpoint"
    flows_without_endpoints = (evolve(flow, source=f"direct:{flow.id}", sinks={}, on_error=()) for flow in flows)
    if _start_stub_flows(build, map(build_stub_flow, flows_without_endpoints)):
        return "SKIPPED", f"the runtime was not booted: {skip_reason}"
    return "PASS", f"the runtime boots, but the endpoints were not tried: {skip_reason}"


def _start_stub_flows(build: BuildContext, stub_flows: Iterable[Flow]) -> str:
    """Start `stub_flows`. Return "" if they start, or why that cannot be tested yet; else raise `BuildError`."""
    design = build.sources.design
    routes = {flow.route_file: FileContent.from_text(format_designed_route(design, flow)) for flow in stub_flows}
    build = build._replace(sources=build.sources._replace(files=build.sources.files | routes))
    with open_executor(build) as executor:
        (outcome,) = executor.execute_requests(build.sources.files, [START_ALL_ROUTES])
        if outcome.status != "FAIL":
            return outcome.reason
        failures = diagnose_startup_failure(build, executor, outcome, CHECK_ID)
    pending_names = list_pending_names(design, build.sources.files)
    if findings := [
        item.finding for item in failures if not mentions_any(get_failure_cause(item.outcome), pending_names)
    ]:
        raise BuildError(findings)
    return "one needs a file that a task is yet to write"


def _convert_to_probe_finding(finding: Finding) -> Finding:
    """Return `finding` with the probe's remedy, and located in the design unless it is about a user's file.

    The skeleton's routes no longer exist when the finding is read.
    """
    if finding.rule not in {"compilation", "build-tool"}:
        finding = evolve(finding, file=DESIGN_FILE, line=0)
    return evolve(finding, check=CHECK_ID, remedy=load_failure_classes()[finding.rule].get_remedy(CHECK_ID))
