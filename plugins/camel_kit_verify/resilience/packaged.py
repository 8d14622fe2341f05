"""Runs scenarios in one build that first packages the application."""

from typing import NamedTuple
lazy from collections.abc import Collection, Sequence

from camel_kit_citrus.harness_result import parse_harness_result
from camel_kit_citrus.resilience.plan import get_plan_path
from camel_kit_core.api import RESILIENCE_CHECK, format_count
from camel_kit_jvm import cache, settings
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_verify.baseline import Baseline
from camel_kit_verify.execution.build_tool import SCENARIO_SUITE, BuildTask
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.execution.executors import RESULTS_DIRECTORY
from camel_kit_verify.execution.requests import MissingResult, create_scenario_request
from camel_kit_verify.masking.maskers import create_snapshot_masker, mask_json
from camel_kit_verify.maven_verify import ReleaseBuild
lazy from camel_kit_citrus.resilience.model import Scenario
lazy from camel_kit_core.api import Finding
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.build_tool import BuildResult
lazy from camel_kit_verify.execution.requests import HarnessOutcome
lazy from camel_kit_verify.masking.maskers import Mask


class PackagedRun(NamedTuple):
    outcomes: dict[Scenario, HarnessOutcome]  # empty if the build failed before the first scenario
    build_findings: Sequence[Finding] = ()  # why it did


def run_packaged_scenarios(
    build: BuildContext, scenarios: Sequence[Scenario], *, is_release: bool, disabled: Collection[str]
) -> PackagedRun:
    """Package the project of `build` in a scratch copy, and run `scenarios`.

    With `is_release`, the build is also the release gate's `mvn verify`, without the criteria in `disabled`.
    """
    design, context = build.sources.design, build.context
    files = read_snapshot(build.root) if is_release else build.sources.files
    baseline = Baseline(build.root, build.sandbox, context)
    release = (
        ReleaseBuild(build.root, files, design, context, disabled=disabled, baseline=baseline) if is_release else None
    )
    unused_plans = set(map(get_plan_path, design.flows.keys() - {scenario.flow for scenario in scenarios}))
    files = {path: content for path, content in files.items() if path not in unused_plans}
    tool, task = get_build_tool(build.root), BuildTask.RELEASE_WITH_SCENARIOS if is_release else BuildTask.SCENARIOS
    properties: tuple[str, ...] = (
        ("camelkit.scenarios=process",) if all(scenario.needs_process for scenario in scenarios) else ()
    )
    properties += baseline.get_build_properties()
    context.progress(f"Packaging the application, and running {format_count(len(scenarios), 'scenario')}...")
    extra_seconds = len(scenarios) * context.settings[settings.TEST_TIMEOUT]
    with tool.run_task(
        build.root, files, task, build.sandbox, context, properties=properties, extra_seconds=extra_seconds
    ) as result:
        outcomes = _read_outcomes(result, scenarios, create_snapshot_masker(files, context, design.text))
        has_started = not all(isinstance(outcome, MissingResult) for outcome in outcomes.values())
        if result.process.exit_code and not has_started:
            failures = release.save_result(result).findings if release else ()
            return PackagedRun({}, failures or tool.parse_findings(result.process, RESILIENCE_CHECK))
        if release:  # Maven reaches the scenarios only after `verify` has succeeded
            tests = [test for test in result.tests if test.suite != SCENARIO_SUITE]
            release.save_result(result._replace(process=result.process._replace(exit_code=0), tests=tests))
    return PackagedRun(outcomes)


def _read_outcomes(result: BuildResult, scenarios: Sequence[Scenario], mask: Mask) -> dict[Scenario, HarnessOutcome]:
    """Return the outcome of each of `scenarios` from the files of the build `result`, with `mask` applied."""
    reported = {
        (flow_id, data["kind"], data["sink"]): data
        for flow_id in {scenario.flow for scenario in scenarios}
        for path in [result.directory / RESULTS_DIRECTORY / "resilience" / f"{flow_id}.json"]
        for data in cache.read_entry(path).get("scenarios", ())
    }
    return {
        scenario: parse_harness_result(mask_json(data, mask))
        if (data := reported.get((scenario.flow, scenario.kind, scenario.sink)))
        else MissingResult(create_scenario_request(scenario), result.process.stop_reason or "No result")
        for scenario in scenarios
    }
