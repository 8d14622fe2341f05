"""Finds the failed scenarios whose fault the project had before a run. They are reported, and do not block it."""

import shutil
from contextlib import contextmanager
lazy from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from camel_kit_citrus.resilience.model import PROCESS_KINDS
from camel_kit_core.api import BASELINE_COPY_NAME, Evidence, log_debug
from camel_kit_project.in_place import is_file_changed
from camel_kit_stages.recording.explorer import Explorer
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.recorder import Recorder
from camel_kit_verify.example_runner import run_verification
from camel_kit_verify.failures.build_error import BuildError
from camel_kit_verify.recording.expectations import keep_inputs
from camel_kit_verify.resilience.evaluation import list_known_failures
from camel_kit_verify.resilience.scope import ResilienceScope
lazy from camel_kit_core.api import ScenarioResult, StageContext
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_stages.workspace_checker import WorkspaceChecker


def find_earlier_faults(checker: WorkspaceChecker, evidence: Evidence) -> list[str]:
    """Return the ids of the failed scenarios of `evidence` that the run neither caused nor was asked to fix.

    If the run has changed what an in-place flow runs, its scenarios are repeated on the unchanged project.
    """
    design = checker.design
    failures = [result for result in evidence.scenarios if result.status == "FAIL"]
    flows = [design.flows[flow_id] for flow_id in dict.fromkeys(result.flow for result in failures)]
    flows = [flow for flow in flows if _may_keep_faults(checker, flow)]
    changed_ids = {flow.id for flow in flows if flow.is_in_place and _is_affected_by_run(checker, flow)}
    unchanged_ids = {flow.id for flow in flows} - changed_ids
    scenario_ids = [result.id for result in failures if result.flow in unchanged_ids]
    if doubtful := [result for result in failures if result.flow in changed_ids]:
        scenario_ids += list_known_failures(evidence, _run_on_unchanged_project(checker, doubtful))
    return scenario_ids


def _may_keep_faults(checker: WorkspaceChecker, flow: Flow) -> bool:
    """Return whether the run neither writes the route of `flow` nor is asked for a delivery guarantee."""
    outline = checker.case.outline
    if flow.is_in_place and not flow.delivery:
        return True
    return bool(outline and outline.flows[flow.id].shipped) and checker.is_flow_unchanged(flow.id)


def _is_affected_by_run(checker: WorkspaceChecker, flow: Flow) -> bool:
    """Return whether the run has changed a file of `flow` or of a flow that it calls, or a bean that it may use."""
    names = {name for other in checker.design.flows.values() for name in other.files}
    has_changed_bean = any(is_file_changed(checker.case.base, checker.root, name) for name in names)
    return has_changed_bean or not checker.is_flow_unchanged(flow.id)


def _run_on_unchanged_project(checker: WorkspaceChecker, failures: Sequence[ScenarioResult]) -> Evidence:
    """Return the evidence of the scenarios of the flows of `failures`, on the project as the run found it."""
    checker.context.progress("Repeating the failed scenarios without this run's changes...")
    flow_ids = {result.flow for result in failures}
    with _open_baseline_workspace(checker.case) as case:
        recorder = Recorder(case, checker.context)
        try:
            design = recorder.generate_workspace(_record_stated_examples(recorder, flow_ids))
        except BuildError as error:
            log_debug(__name__, "the scenarios have no baseline: %s", error)
            return Evidence()

        def run_scenarios(scope: ResilienceScope) -> Evidence:
            return run_verification(case.run.candidate, design, checker.context, flows=flow_ids, resilience=scope)

        if PROCESS_KINDS.isdisjoint(result.kind for result in failures):
            evidence = run_scenarios(ResilienceScope.DAEMON)
            if evidence.scenarios:  # there is none if the project's tests need its build tool
                return evidence
        return run_scenarios(ResilienceScope.ALL)


def _record_stated_examples(recorder: Recorder, flow_ids: Collection[str]) -> Design:
    """Return the run's design in which each example of `flow_ids` expects what the unchanged route does.

    A scenario counts an expected message that does not arrive as lost, so the new results would make it fail.
    """
    draft = DesignDraft(recorder.case.design, recorder.project_routes, "")
    for flow in map(draft.flows.__getitem__, flow_ids):
        examples = (item if item.recorded else evolve(keep_inputs(item), record=True) for item in flow.examples)
        draft.flows[flow.id] = evolve(flow, examples=tuple(examples))
    inputs = [example for flow_id in flow_ids for example in draft.flows[flow_id].examples if example.record]
    Explorer(recorder, draft).record_inputs(inputs)
    for flow in map(draft.flows.__getitem__, flow_ids):
        draft.flows[flow.id] = evolve(flow, examples=tuple(item for item in flow.examples if not item.record))
    return draft.design


@contextmanager
def _open_baseline_workspace(case: StageContext) -> Iterator[StageContext]:
    """Yield `case` with a temporary copy of `case.base` as its workspace."""
    workspace = case.run.candidate.with_name(BASELINE_COPY_NAME)
    shutil.rmtree(workspace, ignore_errors=True)  # left by a killed process
    shutil.copytree(case.base, workspace, symlinks=True)
    try:
        yield evolve(case, run=evolve(case.run, candidate=workspace), claim=lambda _: False)
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
