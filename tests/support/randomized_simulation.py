"""A simulation that sends random events and failures in a random order."""

import contextlib
import random

from camel_kit_core.controller import events, job_results
from camel_kit_core.controller.effects import JobKind
from camel_kit_core.controller.state import Step
from camel_kit_core.controller.task_result import WorkerQuestion
from camel_kit_core.errors import Refusal
from camel_kit_core.evidence import CheckResult, CriterionResult, Evidence, Finding
from camel_kit_core.models import Usage
from tests.support.simulation import (
    Simulation,
    build_design_summary,
    build_failing_evidence,
    build_flow_summary,
    build_passing_evidence,
    create_check_event,
)

GAP = Finding("design", "important", "no example reaches a sink")
DESIGNS = [
    build_design_summary(build_flow_summary("a")),
    build_design_summary(build_flow_summary("a", ["b"], wave=2), build_flow_summary("b")),
    build_design_summary(
        build_flow_summary("a", ["b"], wave=2, version="2"),
        build_flow_summary("b"),
        build_flow_summary("c", derived={"c.yaml": "steps"}),
    ),
    build_design_summary(build_flow_summary("a", ["b"]), build_flow_summary("b", ["a"], version="3", example="weaker")),
    build_design_summary(build_flow_summary("a", existing_file_digests={"a.yaml": "user text"}), gaps=(GAP,)),
]


def get_content_snapshot(state):
    return state.design_summary and state.design_summary.digest, {
        flow_id: dict(flow.files) for flow_id, flow in state.flows.items()
    }


class RandomizedSimulation(Simulation):
    def __init__(self, seed):
        self.random = random.Random(seed)
        choose = self.random.choice
        super().__init__(
            choose(DESIGNS),
            ask=choose(["always", "smart", "never"]),
            plan_review_rounds=choose([0, 0, 2]),
            verifier_enabled=choose([True, False]),
            approval_required=choose([True, False]),
            mutation_enabled=seed % 2 == 0,
        )
        self.mutant_status, self.state.design_was_given = "survived", seed % 4 != 0
        self.failure_rate = choose([0.05, 0.2, 0.4])
        self.verified_content = {}  # by kind of job: the content on which it last passed
        self.has_user_skipped = False
        self.delayed_event = None

    def run_step(self):
        state, choose = self.state, self.random.choice
        should_fail = self.random.random() < self.failure_rate
        if should_fail and self.random.random() < 0.2:
            self.send_event(self.create_random_event())
        elif state.status == "FAILED":
            self.send_event(events.RunResumed(0))
        elif state.status == "PAUSED":
            options = [option.id for option in self.question.options if option.id != "abort"]
            option = choose(options) if should_fail or "approve" not in options else "approve"
            self.has_user_skipped |= option == "skip"
            self.send_reply(option, "words" if option == "revise" else "")
        else:
            actions = [self.complete_job] if self.effects.job else []
            actions += [self.submit_random_result] if self.effects.tasks or state.pending_tasks else []
            assert actions, "the run is stuck"
            choose(actions)(should_fail)

    def create_random_event(self):
        state, choose = self.state, self.random.choice
        task = choose([*state.tasks, None])
        choices = [events.RunResumed(1000), events.RunFailed("crash"), events.WorkersLost()]
        design_edit = events.DesignEdited("design", "edited", choose(DESIGNS))
        choices += [] if state.step in {Step.PREPARE, Step.DELIVER} else [design_edit]
        choices += [events.RunResumed(0, frozenset({task.brief_digest}))] if task else []
        choices += [events.WorkerFailed(task.id, "broke", Usage())] if task else []
        if state.step != Step.DELIVER:
            choices += [events.RunResumed(0, frozenset(flow.files.values())) for flow in state.flows.values()]
        return choose([*choices, self.delayed_event] if self.delayed_event else choices)

    def complete_job(self, should_fail):
        job = self.effects.job
        event = self.create_failure_event(job) if should_fail else self.create_success_event(job)
        if self.random.random() < 0.1:  # its result comes late, or twice
            self.delayed_event = event
        self.verified_content[job.kind] = None if should_fail else get_content_snapshot(self.state)
        self.send_event(event)

    def create_failure_event(self, job):
        choose = self.random.choice
        if job.kind == JobKind.PARSE_DRAFT:
            return events.JobCompleted(
                job, choose([job_results.DraftRejected((GAP,)), job_results.DraftParsed(choose(DESIGNS))])
            )
        if job.kind == JobKind.IMPORT_EDITS:
            return events.JobCompleted(job, job_results.EditsImported({"a.yaml": f"edit {self.random.random()}"}))
        if job.kind == JobKind.PUBLISH:
            finding = Finding("files", "important", "changed", "unexpected-file")
            return events.JobCompleted(job, job_results.PublicationFailed((finding,)))
        if job.kind not in {JobKind.PROBE, JobKind.INSPECT, JobKind.TEST, JobKind.VERIFY, JobKind.RELEASE_GATE}:
            return self.create_success_event(job)
        flow_id = choose([*(job.flows or self.state.flows), ""])
        remedy = choose(["regenerate-flow"] * 4 + ["replan", "replan-after-fix", "escalate"])
        criteria = list(self.state.design_summary.examples)
        choices = [
            build_failing_evidence(
                flow_id,
                choose(["tests", "build", "startup"]),
                choose("xyz"),
                choose([f"{flow_id}/one", ""]),
                remedy=remedy,
            ),
            Evidence(),
            Evidence((CheckResult("tests", "FAIL"),)),
            build_passing_evidence(criteria) + Evidence((CheckResult("build", "SKIPPED"),)),
            build_passing_evidence(criteria) + Evidence(criteria=(CriterionResult(criteria[0], "FAIL"),)),
            build_passing_evidence(criteria) + Evidence(criteria=(CriterionResult(criteria[0], "SKIPPED"),)),
            build_passing_evidence(criteria[1:]),
            Evidence(findings=(Finding("static", "suggestion", "nicer"),)),
        ]
        return create_check_event(job, choose(choices))

    def submit_random_result(self, should_fail):
        choose = self.random.choice
        task = choose(self.issue_tasks() + (self.state.tasks if should_fail else []))
        finding = Finding("spec", choose(["important", "suggestion"]), "no", file=choose(["a.yaml", "b.yaml"]))
        question = (WorkerQuestion(f"Which {self.result_count}?", ("x", "y"), "x"),)
        result_variants = [
            {"findings": (finding,)},
            {"questions": question},
            {"questions": question, "status": "blocked"},
            {"summary": "no route can pass", "status": "replan"},
        ]
        with contextlib.suppress(Refusal):
            self.submit_result(
                task, **(choose([*result_variants, {"status": "failed"}, {"now": 1000}]) if should_fail else {})
            )
