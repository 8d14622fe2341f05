"""A driver for the pure controller with synthetic events, for rules that a real run would take minutes to reach."""

from attrs import evolve

from camel_kit_core.controller import events, job_results, mutation
from camel_kit_core.controller.effects import JobKind, compute_effects
from camel_kit_core.controller.reducer import reduce_state
from camel_kit_core.controller.state import RunState, TaskRecord
from camel_kit_core.controller.task_result import TaskResult
from camel_kit_core.design_summary import DesignSummary, FlowSummary
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.evidence import CheckResult, CriterionResult, Evidence, Finding
from camel_kit_core.models import Reply
from camel_kit_core.mutants import MutantResult, MutationRecord
from camel_kit_core.run_records import DesignRevision, RevisionPurpose
from camel_kit_core.settings import SettingValue


def build_flow_summary(flow_id, calls=(), wave=1, version="1", example="1", **fields):
    examples = {f"{flow_id}/one": example, f"{flow_id}/two": "2"}
    return FlowSummary(flow_id, version, version, (f"{flow_id}.yaml",), examples, wave, tuple(calls), **fields)


def build_design_summary(*flows, gaps=()):
    return DesignSummary(
        "+".join(f"{flow.id}{flow.digest}" for flow in flows), "test", {flow.id: flow for flow in flows}, gaps
    )


def build_passing_evidence(criteria, check="tests"):
    return Evidence((CheckResult(check, "PASS"),), tuple(CriterionResult(flow_id, "PASS") for flow_id in criteria))


def build_failing_evidence(flow_id, check="tests", rule="mismatch", criterion="", message="wrong", **fields):
    finding = Finding(check, "important", message, rule, flow_id, criterion=criterion, **fields)
    return Evidence((CheckResult(check, "FAIL"),), findings=(finding,))


def create_check_event(job, evidence, file_digests=frozendict()):
    """Return the event in which the checking `job` reports `evidence`. Only a release gate has `file_digests`."""
    match job.kind:
        case JobKind.PROBE:
            result = job_results.ProbeCompleted(evidence)
        case JobKind.VERIFY:
            result = job_results.VerificationCompleted(evidence)
        case JobKind.RELEASE_GATE:
            result = job_results.ReleaseGateCompleted(evidence, dict(file_digests))
        case _:
            result = job_results.FlowsChecked(dict.fromkeys(job.flows, evidence))
    return events.JobCompleted(job, result)


class Simulation:
    def __init__(self, design, ask="never", kind="native", **settings):
        self.design = design
        settings.setdefault("mutation_enabled", False)
        values = {key.replace("_", "."): SettingValue(str(text), "command line") for key, text in settings.items()}
        self.state = RunState(
            "run", kind, kind, ask, values=values, revision=DesignRevision(RevisionPurpose.DESIGN, draft_digest="given")
        )
        self.state.design_was_given = True
        self.result_count = 0
        self.mutant_status = "killed"  # of the one mutant of each flow
        self.mutant_is_likely_equivalent = False

    @property
    def effects(self):
        return compute_effects(self.state)

    @property
    def question(self):
        return self.state.pauses[0].question if self.state.status == "PAUSED" else None

    def send_event(self, event):
        self.state, _ = reduce_state(self.state, event)

    def issue_tasks(self):
        for ready_task in self.effects.tasks:
            files = (f"{ready_task.flow}.yaml",) if ready_task.flow else (DESIGN_FILE,)
            files = () if ready_task.role in {"reviewer", "verifier"} else files
            task_id = f"t{len(self.state.tasks)}"
            task = TaskRecord(
                task_id, ready_task.stage, ready_task.role, ready_task.flow, 1, "native", files, task_id, 100.0
            )
            self.send_event(events.TasksIssued((task,)))
        return self.state.pending_tasks

    def submit_result(self, task, now=0.0, usage=None, status="done", **result_fields):
        self.result_count += 1
        files = dict.fromkeys(task.files, f"text {self.result_count}")
        result = TaskResult(
            task.id,
            f"answer {self.result_count}",
            status,
            files=files,
            strategy=f"idea {self.result_count}",
            **result_fields,
        )
        self.send_event(events.ResultSubmitted(result, now, usage))

    def send_reply(self, option="", text=""):
        self.send_event(events.QuestionAnswered(self.question.id, Reply(option, text)))

    def create_success_event(self, job):
        design = self.state.design_summary
        match job.kind:
            case JobKind.PREPARE:
                result = job_results.WorkspacePrepared()
            case JobKind.PARSE_DRAFT:
                result = job_results.DraftParsed(self.design)
            case JobKind.WRITE_DOCUMENT:
                result = job_results.DocumentWritten(design.digest)
            case JobKind.IMPORT_EDITS:
                result = job_results.EditsImported({})
            case JobKind.INSPECT | JobKind.TEST:
                result = job_results.FlowsChecked(
                    {flow_id: build_passing_evidence(design.flows[flow_id].examples) for flow_id in job.flows}
                )
            case JobKind.MUTATE:
                result = job_results.MutantsTested(
                    {flow_id: self.create_mutation_record(flow_id) for flow_id in job.flows}
                )
            case JobKind.ADD_EXAMPLES:
                result = job_results.DesignExtended(self.design)
            case JobKind.PUBLISH:
                result = job_results.FilesPublished()
            case JobKind.DELIVER:
                result = job_results.RunDelivered(())
            case _:
                return create_check_event(job, build_passing_evidence(design.examples, job.kind), {"pom.xml": "digest"})
        return events.JobCompleted(job, result)

    def create_mutation_record(self, flow_id):
        mutant = MutantResult(flow_id, f"{flow_id}.yaml", 1, "drop-step", "to is dropped", self.mutant_status)
        mutant = evolve(mutant, is_likely_equivalent=self.mutant_is_likely_equivalent)
        return MutationRecord(mutation.compute_input_digest(self.state, flow_id), (mutant,))

    def run_until_stopped(self, until=lambda task: False, **results):
        """Run until a pause, the end, or a task for which `until` is true.

        `results` maps a job kind to a function that returns that job's evidence.
        """
        while self.state.status == "RUNNING":
            if job := self.effects.job:
                evidence = results[job.kind]() if job.kind in results else None
                self.send_event(create_check_event(job, evidence) if evidence else self.create_success_event(job))
            elif until(task := self.issue_tasks()[0]):
                return task
            else:
                self.submit_result(task)
        return None

    def list_roles(self):
        return [task.role for task in self.state.tasks]
