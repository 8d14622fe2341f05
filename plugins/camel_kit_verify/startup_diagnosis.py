"""Finds the flows that keep the application from starting."""

import re
from typing import NamedTuple

from camel_kit_verify.evaluation import add_location, build_failure_finding, format_exceptions
from camel_kit_verify.execution.requests import HarnessRequest
lazy from camel_kit_core.api import Finding
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.executors import HarnessExecutor
lazy from camel_kit_verify.execution.requests import HarnessOutcome


class StartupFailure(NamedTuple):
    finding: Finding
    outcome: HarnessOutcome  # the failed start that `finding` describes


def diagnose_startup_failure(
    build: BuildContext, executor: HarnessExecutor, failure: HarnessOutcome, check_id: str = "startup"
) -> list[StartupFailure]:
    """Return the failures of the check `check_id` behind `failure`, the outcome of starting all routes of `build`.

    Camel stops at the first error, so an incremental `executor` starts each flow alone. That finds every failing flow,
    and distinguishes them from an error that all flows share.
    """
    files = build.sources.files
    flows = [flow for flow in build.sources.design.flows.values() if flow.route_file in files]
    overall_finding = build_failure_finding(failure, check_id)
    if executor.is_incremental and len(flows) > 1 and overall_finding.rule != "limit-exceeded":
        requests = [HarnessRequest("start", flow.route_file) for flow in flows]
        flow_failures = [
            StartupFailure(add_location(build_failure_finding(outcome, check_id), flow, outcome), outcome)
            for flow, outcome in zip(flows, executor.execute_requests(files, requests), strict=True)
            if outcome.status == "FAIL"
        ]
        is_shared_error = (
            len(flow_failures) == len(flows) and len({item.finding.message for item in flow_failures}) == 1
        )
        if flow_failures and not is_shared_error:
            return flow_failures
    exception_text = " ".join(format_exceptions(failure.exceptions))
    for flow in flows:
        if re.search(rf"(?i)(route:? |/){re.escape(flow.id)}(\.camel\.yaml|[ :]|$)", exception_text):
            return [StartupFailure(add_location(overall_finding, flow, failure), failure)]
    if len(flows) == 1 and overall_finding.rule != "property-key":
        return [StartupFailure(add_location(overall_finding, flows[0], failure), failure)]
    return [StartupFailure(overall_finding, failure)]
