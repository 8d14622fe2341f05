"""The job `record` of a migration: collects the examples of each flow, and drafts the design."""

from contextlib import suppress
lazy from collections.abc import Collection, Iterable, Sequence

from attrs import evolve

from camel_kit_core.api import DOCUMENTS, Finding, RecordingResult, format_count
from camel_kit_design.revision.example_reader import read_examples, read_inputs
from camel_kit_mule.dataweave.engine import open_engine
from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.drafting.design import format_design
from camel_kit_mule.example_parser import UnusableExampleError, iterate_parsed_tests
from camel_kit_mule.inputs.api_requests import generate_api_requests
from camel_kit_mule.inputs.generator import generate_inputs
from camel_kit_mule.provenance import MunitTestRecord, Provenance
from camel_kit_mule.run.briefs import INPUT_ERROR_RULE
from camel_kit_mule.run.coverage import has_mapping_logic, list_limitations, list_unproven_elements
from camel_kit_mule.run.earlier_design import get_project_name, validate_flow_ids
from camel_kit_mule.run.examples import (
    ExampleFactory,
    TracedExample,
    assign_unique_name,
    select_examples,
)
from camel_kit_mule.run.gaps import find_blocking_errors
from camel_kit_mule.run.report import format_empty_report, summarize_draft
from camel_kit_mule.run.source import load_plan, restrict_plan
from camel_kit_mule.run.storage import load_provenance, save_draft, save_provenance
lazy from camel_kit_core.api import Context, RecordingRequest, StageContext
lazy from camel_kit_design.model import Example
lazy from camel_kit_mule.dataweave.engine import Engine
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element

MAX_GENERATED_EXAMPLES = 8  # of one flow, unless more are needed for its elements and its boundary values
MAX_WORKER_EXAMPLES = 5  # that one answer adds, unless more are needed for the flow's elements
MAX_WORKER_INPUTS = 20  # that are read from one answer


def record_design(case: StageContext, request: RecordingRequest, context: Context) -> RecordingResult:
    """Run one round: the first takes MUnit's and generated inputs, and a later one takes the workers' inputs."""
    plan = load_plan(case)
    validate_flow_ids(plan, case.earlier_design)
    context.progress(f"Computing the examples of {format_count(len(plan.flows), 'flow')}...")
    with open_engine(plan.application) as engine:
        recording = _Recording(plan, engine)
        if request.needed_inputs:
            recording.restore_examples(load_provenance(case.run), read_examples(request.design))
            answers = request.flow_inputs.items()
            errors = {flow_id: recording.add_worker_answer(flow_id, answer) for flow_id, answer in answers}
        else:
            recording.add_initial_examples()
            errors = {}
    recording.remove_invalid_examples()
    provenance = recording.build_provenance()
    save_provenance(case.run, provenance)
    if request.can_ask_worker and (needed_inputs := recording.list_needed_inputs(errors)):
        return RecordingResult(recording.format_draft(plan), needed_inputs=needed_inputs, has_task_per_flow=True)
    plan = recording.restrict_plan()
    provenance = provenance.select_examples(item.example for key in plan.flows for item in recording.examples[key])
    if not plan.flows:
        reason = f"Nothing was migrated: no flow of the application can be. {DOCUMENTS['report']} has the reasons."
        return RecordingResult("", stop_reason=reason, report=format_empty_report(plan, provenance))
    text = recording.format_draft(plan, provenance)
    save_draft(case.run, text)
    return RecordingResult(text, notes=summarize_draft(plan, provenance))


class _Recording:
    """The examples of each flow of `plan` so far."""

    def __init__(self, plan: MigrationPlan, engine: Engine | None) -> None:
        self._plan = plan
        self._factory = ExampleFactory(plan, engine)
        self._has_engine = engine is not None
        self._is_engine_isolated = True
        with suppress(EngineError):  # an engine that does not start runs no script
            self._is_engine_isolated = engine is None or bool(engine.get_isolation())
        self._tests: list[MunitTestRecord] = []
        self._simulation_errors: dict[str, str] = {}
        self.examples: dict[str, list[TracedExample]] = {flow_id: [] for flow_id in plan.flows}

    def restore_examples(self, provenance: Provenance, examples: Sequence[Example]) -> None:
        """Continue from the `examples` of the previous round."""
        records = {(record.criterion, record.digest): record for record in provenance.examples}
        for example in examples:
            if record := records.get((example.criterion, example.digest)):
                traced = TracedExample(example, record.origin, frozenset(record.element_ids))
                self.examples[example.flow_id].append(traced)
        self._tests, self._simulation_errors = list(provenance.tests), dict(provenance.simulation_errors)

    def add_initial_examples(self) -> None:
        """Add the MUnit tests, and the oracle's results for their inputs and for generated ones."""
        for test in iterate_parsed_tests(self._plan):
            criterion = (
                self._add_example(TracedExample(test.example, "munit")).example.criterion if test.example else ""
            )
            self._tests.append(MunitTestRecord(test.name, test.file, test.line, criterion, test.reason))
        for flow_id, examples in self.examples.items():
            seeds = [item.example for item in examples]
            inputs = [evolve(seed, name=f"the input of {seed.name}") for seed in seeds]
            generated = generate_inputs(self._plan, flow_id, seeds)
            self._add_computed_examples(
                flow_id, [*inputs, *generated], MAX_GENERATED_EXAMPLES, generated.required_names
            )
            requests = generate_api_requests(self._plan, flow_id)
            self._add_computed_examples(flow_id, requests, 0, [request.name for request in requests])

    def add_worker_answer(self, flow_id: str, answer: str) -> list[str]:
        """Add the usable inputs for `flow_id` in `answer`, and return the errors that the worker can correct.

        The worker's own expectations count only if the oracle has no example for the flow.
        """
        inputs, findings = read_inputs(answer)
        inputs = [example for example in inputs if example.flow_id == flow_id][:MAX_WORKER_INPUTS]
        self._add_computed_examples(flow_id, inputs, MAX_WORKER_EXAMPLES)
        errors = []
        if not any(item.origin == "oracle" for item in self.examples[flow_id]):
            for example in [item for item in read_examples(answer) if item.flow_id == flow_id][:MAX_WORKER_INPUTS]:
                try:
                    self._add_example(self._factory.parse_example(example, flow_id, "worker"))
                except UnusableExampleError as error:
                    errors.append(f"{example.name}: {error}")
        return [*(f"{finding.message}; {finding.fix}" for finding in findings), *errors]

    def _add_computed_examples(
        self, flow_id: str, inputs: Iterable[Example], limit: int, required_names: Collection[str] = ()
    ) -> None:
        """Add a selection of the oracle's examples for `inputs`, and record why it rejected the first one."""
        candidates = []
        for example in inputs:
            try:
                candidates.append(self._factory.compute_example(example, flow_id))
            except UnusableExampleError as error:
                self._simulation_errors.setdefault(flow_id, str(error))
        for traced in select_examples(self.examples[flow_id], candidates, limit, required_names):
            self._add_example(traced)

    def _add_example(self, traced: TracedExample) -> TracedExample:
        examples = self.examples[traced.example.flow_id]
        examples.append(assign_unique_name(traced, examples))
        return examples[-1]

    def restrict_plan(self) -> MigrationPlan:
        """Return the plan without the flows that have no example, and without their callers."""
        flow_ids = {flow_id for flow_id, examples in self.examples.items() if examples}
        return restrict_plan(self._plan, flow_ids, self._simulation_errors)

    def remove_invalid_examples(self) -> None:
        """Remove each example that is invalid only as part of the whole design, such as one with an unknown sink."""
        has_removed = True
        while has_removed:
            text, has_removed = self.format_draft(self.restrict_plan()), False
            findings = find_blocking_errors(text)
            examples = read_examples(text) if findings else []
            for finding in findings:
                if above := [item for item in examples if item.flow_id == finding.flow and item.line <= finding.line]:
                    self._remove_example(above[-1], f"the design cannot hold it: {finding.message}")
                    has_removed = True

    def _remove_example(self, example: Example, reason: str) -> None:
        examples = self.examples[example.flow_id]
        examples[:] = [item for item in examples if item.example.criterion != example.criterion]
        self._simulation_errors.setdefault(example.flow_id, reason)
        self._tests = [
            evolve(test, criterion="", reason=reason) if test.criterion == example.criterion else test
            for test in self._tests
        ]

    def build_provenance(self) -> Provenance:
        records = tuple(item.record for examples in self.examples.values() for item in examples)
        return Provenance(
            records, tuple(self._tests), self._has_engine, self._simulation_errors, self._is_engine_isolated
        )

    def list_needed_inputs(self, errors_by_flow: dict[str, list[str]]) -> tuple[Finding, ...]:
        """Return what to ask each flow's worker. `errors_by_flow` has the errors of each worker that has answered.

        A worker is asked again only if its flow has no example, or is unproven and its answer had a syntax error.
        """
        unproven_elements, findings = list_unproven_elements(self._plan, self.build_provenance()), []
        for flow in self._plan.flows.values():
            goals = self._list_goals(flow, unproven_elements[flow.id], is_first=not errors_by_flow)
            errors = errors_by_flow.get(flow.id)
            if goals and (not errors_by_flow or errors or not self.examples[flow.id]):
                findings += [Finding("design", "suggestion", goal, flow=flow.id) for goal in goals]
                findings += [Finding("design", "important", text, INPUT_ERROR_RULE, flow.id) for text in errors or ()]
        return tuple(findings)

    def _list_goals(self, flow: FlowPlan, unproven_elements: Sequence[Element], *, is_first: bool) -> list[str]:
        goals = [f"Not proven yet: {_describe_position(flow, element)}" for element in unproven_elements]
        if not self.examples[flow.id]:
            goals.append("The flow has no example yet.")
        if is_first and has_mapping_logic(self._plan, flow):
            goals.append("Each branch, function, default and limit of its DataWeave.")
        return goals

    def format_draft(self, plan: MigrationPlan, provenance: Provenance | None = None) -> str:
        """Return the design of the flows in `plan`. With `provenance`, it also lists what is left out or unproven."""
        examples = {flow_id: [item.example for item in self.examples[flow_id]] for flow_id in plan.flows}
        criteria = {record.criterion for record in self.build_provenance().examples if record.origin != "worker"}
        name = get_project_name(plan)
        return format_design(plan, name, examples, criteria, list_limitations(plan, provenance) if provenance else ())


def _describe_position(flow: FlowPlan, element: Element) -> str:
    """Return the name of `element` and its index among the elements of that name in `flow`, counted from 1."""
    namesakes = [item for item in flow.walk() if item.name == element.name]
    return f"{element.name} number {namesakes.index(element) + 1}" if len(namesakes) > 1 else element.name
