"""The scheduling of in-place flows, which may share a route file."""

from attrs import evolve

from camel_kit_core.controller import events, job_results
from camel_kit_core.controller.effects import JobKind
from camel_kit_core.controller.state import TaskRecord
from camel_kit_core.util.files import compute_digest
from tests.support.simulation import (
    Simulation,
    build_design_summary,
    build_failing_evidence,
    build_flow_summary,
    build_passing_evidence,
)

ROUTE_FILE = "Routes.java"


def build_in_place_flow(flow_id, **fields):
    flow = build_flow_summary(flow_id, in_place_file=ROUTE_FILE, existing_file_digests={ROUTE_FILE: "user"}, **fields)
    return evolve(flow, files=(ROUTE_FILE,))


class SharedFileSimulation(Simulation):
    """The examples of a flow in `failing_ids` fail until a worker has written that flow."""

    def __init__(self, *flows, failing_ids=(), **options):
        super().__init__(build_design_summary(*flows), **options)
        self.failing_ids = failing_ids
        self.checked_ids = []

    def issue_tasks(self):
        for ready in self.effects.tasks:
            files = (ROUTE_FILE,) if ready.role in {"implementer", "fixer"} else ()
            task_id = f"t{len(self.state.tasks)}"
            record = TaskRecord(task_id, ready.stage, ready.role, ready.flow, 1, "native", files, task_id, 100.0)
            self.send_event(events.TasksIssued((record,)))
        return self.state.pending_tasks

    def create_success_event(self, job):
        if job.kind != JobKind.TEST:
            return super().create_success_event(job)
        self.checked_ids.append(sorted(job.flows))
        evidence_by_flow = {
            flow_id: build_failing_evidence(flow_id, criterion=f"{flow_id}/one")
            if flow_id in self.failing_ids and not self.state.flows[flow_id].written
            else build_passing_evidence(self.design.flows[flow_id].examples)
            for flow_id in job.flows
        }
        return events.JobCompleted(job, job_results.FlowsChecked(evidence_by_flow))

    def list_flow_tasks(self):
        return [(task.role, task.flow) for task in self.state.tasks if task.flow]


def test_passing_in_place_flows_need_no_task():
    run = SharedFileSimulation(build_in_place_flow("a"), build_in_place_flow("b"))
    run.run_until_stopped()
    assert (run.state.status, run.list_flow_tasks()) == ("COMPLETED", [])
    assert run.state.flow_file_digests == {ROUTE_FILE: "user"}


def test_first_failure_goes_to_fixer_without_question():
    run = SharedFileSimulation(build_in_place_flow("a"), failing_ids=["a"], ask="smart")
    task = run.run_until_stopped(until=lambda task: task.flow)
    assert (task.role, run.state.failed_attempts) == ("fixer", {})
    assert [finding.criterion for finding in run.state.flows["a"].findings] == ["a/one"]


def test_flows_of_one_file_edit_it_in_turn():
    run = SharedFileSimulation(*map(build_in_place_flow, "abc"), failing_ids=["a", "b"])
    first_task = run.run_until_stopped(until=lambda task: task.flow)
    assert (run.state.pending_tasks, run.effects.tasks) == ([first_task], ())
    run.submit_result(first_task)
    first_digest = compute_digest(f"text {run.result_count}")
    assert run.state.flow_file_digests == {ROUTE_FILE: first_digest}

    run.submit_result(run.run_until_stopped(until=lambda task: task.flow == "b"))
    assert run.state.flows["b"].edit_baseline == first_digest
    second_digest = compute_digest(f"text {run.result_count}")
    run.run_until_stopped()

    assert run.list_flow_tasks() == [("fixer", "a"), ("reviewer", "a"), ("fixer", "b"), ("reviewer", "b")]
    assert run.checked_ids == [["a", "b", "c"], ["a"], ["b"], ["b"]]
    assert {flow.files[ROUTE_FILE] for flow in run.state.flows.values()} == {second_digest}
    assert run.state.status == "COMPLETED"


def test_replan_keeps_edit_of_other_flow():
    run = SharedFileSimulation(*map(build_in_place_flow, "ab"), failing_ids=["a", "b"])
    task = run.run_until_stopped(until=lambda task: task.flow == "b")
    edited_files = run.state.flow_file_digests
    summary = build_design_summary(build_in_place_flow("a"), build_in_place_flow("b", version="2"))
    run.send_event(events.DesignEdited("docs/design-spec.md", "edited", summary))
    assert run.state.find_task(task.id).status == "stale"
    assert run.state.flow_file_digests == edited_files != {ROUTE_FILE: "user"}


def test_regression_in_untouched_flow_goes_to_editor():
    run = SharedFileSimulation(*map(build_in_place_flow, "ab"), failing_ids=["a"])
    task = run.run_until_stopped(
        until=lambda task: task.role == "fixer" and run.state.evidence,
        verify=lambda: build_failing_evidence("b", criterion="b/one"),
    )
    assert task.flow == "a"
    assert [finding.criterion for finding in run.state.flows["a"].findings] == ["b/one"]
