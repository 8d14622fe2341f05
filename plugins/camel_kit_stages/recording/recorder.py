"""Runs examples on the unchanged project in a run's workspace."""

from typing import NamedTuple
lazy from collections.abc import Collection, Mapping, Sequence

from attrs import evolve

from camel_kit_citrus.coverage import list_unreached_steps
from camel_kit_citrus.harness_result import HarnessResult
from camel_kit_design.loader import DesignError
from camel_kit_design.revision.example_reader import reparse_example
from camel_kit_project.generator import generate_project
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_verify.evaluation import evaluate_outcomes
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.recording.expectations import RouteTraits, UnrecordableError, build_recorded_example
from camel_kit_verify.recording.observer import observe_examples, replay_examples
from camel_kit_verify.repairs.model import apply_repairs
lazy from camel_kit_citrus.harness_result import StepLocation
lazy from camel_kit_core.api import Context, Evidence, StageContext
lazy from camel_kit_design.model import Design, Example
lazy from camel_kit_verify.execution.requests import HarnessOutcome
lazy from camel_kit_verify.recording.observation import Observation

_FURTHER_RUNS = (False, True, False, True)  # for a route with random values, and after a failed replay


class Recording(NamedTuple):
    """The recorded example of one input, or None with the `cause`."""

    example: Example | None
    cause: str
    observation: Observation  # of its first run


def _get_key(example: Example) -> tuple[str, str]:
    return example.criterion, example.digest


class Recorder:
    """The workspace of `case` must have the project's own routes. Each method may raise `BuildError`.

    The methods leave out the flows of `design` that have no route yet, so `examples` must belong to other flows.
    """

    def __init__(self, case: StageContext, context: Context) -> None:
        self.case = case
        self.context = context
        self.project_routes = ProjectRoutes(case.base, context)
        self._root = case.run.candidate
        self._outcomes: dict[tuple[str, str], HarnessOutcome] = {}
        self._prefers_daemon = True  # until a replay shows that the daemon may differ from the project's build

    def has_route_file(self, design: Design, flow_id: str) -> bool:
        return (self.case.base / design.flows[flow_id].route_file).is_file()

    def observe_examples(self, design: Design, examples: Sequence[Example]) -> list[Observation]:
        """Run the inputs of each of `examples` once."""
        return [runs[0] for runs in self._observe_runs(design, examples, (False,))]

    def check_examples(self, design: Design, examples: Sequence[Example]) -> Evidence:
        """Run the tests of `examples`, and return a criterion for each, with a finding for each that fails."""
        results = zip(examples, self._run_tests(design, examples), strict=True)
        return evaluate_outcomes(design, [(design.flows[item.flow_id], item, outcome) for item, outcome in results])

    def list_unreached_steps(self, design: Design, examples: Sequence[Example]) -> list[StepLocation]:
        """Return the steps that the tests of `examples` do not reach."""
        outcomes = self._run_tests(design, examples)
        return list_unreached_steps([outcome for outcome in outcomes if isinstance(outcome, HarnessResult)])

    def _run_tests(self, design: Design, examples: Sequence[Example]) -> list[HarnessOutcome]:
        """Return the outcome of the test of each of `examples`. No test runs twice."""
        if new_examples := [example for example in examples if _get_key(example) not in self._outcomes]:
            outcomes = replay_examples(self._root, self.generate_workspace(design), new_examples, self.context)
            self._outcomes.update(zip(map(_get_key, new_examples), outcomes, strict=True))
        return [self._outcomes[_get_key(example)] for example in examples]

    def record_examples(
        self, design: Design, examples: Sequence[Example], first_observations: Sequence[Observation] = ()
    ) -> list[Recording]:
        """Return the inputs of each of `examples` with the expectations that the project has been shown to meet.

        Each runs twice, the second time with another date, and is then tested. `first_observations` replace the
        first run. An example whose test fails is recorded once more, from further runs.
        """
        observed_runs = self._observe_runs(design, examples, (True,) if first_observations else (False, True))
        runs = dict(enumerate(observed_runs))
        for index, observation in enumerate(first_observations):
            runs[index].insert(0, observation)
        traits = {
            flow_id: self._describe_traits(design, flow_id) for flow_id in {example.flow_id for example in examples}
        }
        recordings: dict[int, Recording] = {}
        uncertain_indexes = [index for index in runs if traits[examples[index].flow_id].is_random]
        for _ in range(2):
            further_runs = self._observe_runs(design, [examples[index] for index in uncertain_indexes], _FURTHER_RUNS)
            for index, observations in zip(uncertain_indexes, further_runs, strict=True):
                runs[index] += observations
            pending = {index: self._build_recording(examples[index], runs[index], traits) for index in runs}
            failures = self._find_failures(design, pending)
            recordings |= pending | failures
            runs, uncertain_indexes = {index: runs[index] for index in failures}, list(failures)
            if failures and self._prefers_daemon and get_build_tool(self._root).find_reason_against_daemon(self._root):
                self._prefers_daemon = False
                runs = {index: [] for index in failures}
        return [recordings[index] for index in range(len(examples))]

    def _describe_traits(self, design: Design, flow_id: str) -> RouteTraits:
        route = self.project_routes.find_flow_route(design.flows[flow_id])
        return self.project_routes.describe_traits(route) if route else RouteTraits(answers_caller=True)

    def _build_recording(
        self, example: Example, observations: Sequence[Observation], traits: Mapping[str, RouteTraits]
    ) -> Recording:
        flow_id, private_values = example.flow_id, self.project_routes.private_values
        try:
            recorded = build_recorded_example(example, observations, traits[flow_id], private_values)
            return Recording(reparse_example(recorded, flow_id), "", observations[0])
        except UnrecordableError as error:
            return Recording(None, str(error), observations[0])
        except DesignError as error:
            return Recording(None, f"a design cannot state the result: {error.findings[0].message}", observations[0])

    def _find_failures(self, design: Design, recordings: Mapping[int, Recording]) -> dict[int, Recording]:
        """Test `recordings`. Return those that fail by their keys, each with a cause in place of its example."""
        examples = {index: recording.example for index, recording in recordings.items() if recording.example}
        if not examples:
            return {}
        outcomes = replay_examples(self._root, self.generate_workspace(design), list(examples.values()), self.context)
        failures = {}
        for (index, example), outcome in zip(examples.items(), outcomes, strict=True):
            evidence = evaluate_outcomes(design, [(design.flows[example.flow_id], example, outcome)])
            if evidence.status != "PASS":
                detail = evidence.findings[0].message if evidence.findings else evidence.criteria[0].actual
                failures[index] = Recording(
                    None, f"its result does not repeat: {detail}", recordings[index].observation
                )
        return failures

    def _observe_runs(
        self, design: Design, examples: Sequence[Example], shifts_date: Sequence[bool]
    ) -> list[list[Observation]]:
        if not examples:
            return []
        design = self.generate_workspace(design)
        return observe_examples(
            self._root, design, examples, self.context, shifts_date=shifts_date, prefers_daemon=self._prefers_daemon
        )

    def generate_workspace(self, design: Design) -> Design:
        """Generate the build and the harness for the flows of `design` that have a route, and return that design."""
        flow_ids = [flow_id for flow_id in design.flows if self.has_route_file(design, flow_id)]
        flows = {
            flow.id: evolve(
                flow,
                calls=tuple(called for called in flow.calls if called in flow_ids),
                sinks={**_collect_pending_sinks(design, flow.id, flow_ids), **flow.sinks},
            )
            for flow in map(design.flows.__getitem__, flow_ids)
        }
        design = apply_repairs(evolve(design, flows=flows), self.case.repairs)
        while self.case.claim(generate_project(self._root, design, self.context, base=self.case.base, tested=())):
            pass  # claiming has added a git-ignored file to the workspace
        return design


def _collect_pending_sinks(design: Design, flow_id: str, existing_ids: Collection[str]) -> dict[str, str]:
    """Return the sinks of the flows with no route yet that `flow_id` calls. Its examples may name them."""
    pending_flows = (flow for flow in design.get_reachable_flows(flow_id) if flow.id not in existing_ids)
    return {name: uri for flow in pending_flows for name, uri in flow.sinks.items()}
