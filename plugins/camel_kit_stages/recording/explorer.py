"""Tries inputs on the project's routes, and records those that show something new."""

from collections import Counter
from http import HTTPStatus
lazy from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from camel_kit_core.api import format_count
from camel_kit_design.revision.example_writer import format_example
from camel_kit_stages.recording.inputs import Candidate, InputGenerator
from camel_kit_verify.recording.expectations import keep_inputs
lazy from camel_kit_citrus.harness_result import StepLocation
lazy from camel_kit_design.model import Example
lazy from camel_kit_stages.recording.flow_drafter import DesignDraft
lazy from camel_kit_stages.recording.project_routes import ProjectRoute
lazy from camel_kit_stages.recording.recorder import Recorder
lazy from camel_kit_verify.recording.observation import Observation

MAX_VARIATION_ROUNDS = 2
MAX_VARIATIONS_PER_FLOW = 30  # in one round
MAX_EXAMPLES_PER_FLOW = 30
_OPAQUE_STEPS = frozenset({"bean", "process", "method"})  # their branches are not steps, so coverage misses them
_THROWING_STEPS = frozenset({"throwException", "rollback"})


class Explorer:
    """Adds recorded examples to `draft`. It keeps no input that reaches one of `excluded_routes`."""

    def __init__(self, recorder: Recorder, draft: DesignDraft) -> None:
        self._recorder = recorder
        self._draft = draft
        self.excluded_routes: set[ProjectRoute] = set()
        self._tried_inputs: set[str] = set()
        self._outcomes: set[object] = set()
        self._selected: list[tuple[Example, Observation]] = []
        self._default_inputs: list[Example] = []
        self._generators: dict[str, InputGenerator] = {}
        self.steps: set[StepLocation] = set()  # all that the runs have reported
        self.reached_steps: set[StepLocation] = set()  # by the examples in `draft`
        self.completed_steps: set[StepLocation] = set()  # those of `reached_steps` that did not always fail
        self.causes: dict[str, str] = {}  # why an input was not recorded, by its criterion

    def get_generator(self, flow_id: str) -> InputGenerator:
        if flow_id not in self._generators:
            self._generators[flow_id] = InputGenerator(flow_id, self._draft.routes[flow_id], self._draft.project_routes)
        return self._generators[flow_id]

    def observe_existing_examples(self, flow_ids: Iterable[str]) -> None:
        """Learn what the examples that the flows `flow_ids` already have reach, so that no new one repeats them."""
        examples = [example for flow_id in flow_ids for example in self._draft.flows[flow_id].examples]
        observations = self._recorder.observe_examples(self._draft.design, examples)
        for example, observation in zip(examples, observations, strict=True):
            self._tried_inputs.add(_format_input(example))
            self._outcomes.add(_describe_outcome(example, observation))
            self._add_coverage(observation)

    def record_inputs(self, examples: Sequence[Example]) -> None:
        """Record all of `examples`, whatever they reach."""
        examples = list(map(self._add_random_value, examples))
        self._record_examples(list(zip(examples, self._observe_inputs(examples), strict=True)))

    def explore_candidates(self, seeds: Sequence[Candidate]) -> None:
        """Try `seeds` and variations of them, and record those that show something new."""
        seeds = [seed._replace(example=self._add_random_value(seed.example)) for seed in seeds]
        candidates, reached_steps = self._drop_tried_inputs(seeds), set(self.reached_steps)
        fallbacks: dict[str, tuple[Example, Observation]] = {}
        for _ in range(MAX_VARIATION_ROUNDS + 1):
            if not candidates:
                break
            self._recorder.context.progress(f"Trying {format_count(len(candidates), 'input')}...")
            results = zip(candidates, self._observe_inputs([item.example for item in candidates]), strict=True)
            variations: list[Candidate] = []
            for candidate, observation in sorted(results, key=lambda result: _rank_result(*result)):
                flow_id = candidate.example.flow_id
                if cause := observation.cause or self._describe_exclusion(flow_id, observation):
                    self.causes[candidate.example.criterion] = cause
                    continue
                fallbacks.setdefault(flow_id, (candidate.example, observation))
                if self._select_candidate(candidate, observation, reached_steps):
                    variations += self._generate_variations(candidate.example, observation)
            candidates = self._drop_tried_inputs(variations, MAX_VARIATIONS_PER_FLOW)
        self._drop_redundant_failures()
        selected_ids = {example.flow_id for example, _ in self._selected}
        self._selected += (
            result
            for flow_id, result in fallbacks.items()
            if flow_id not in selected_ids and not self._draft.flows[flow_id].examples
        )
        self._record_examples(self._selected)
        self._selected = []

    def _add_random_value(self, example: Example) -> Example:
        flow_id = example.flow_id
        return self.get_generator(flow_id).add_random_value(example) if flow_id in self._draft.routes else example

    def _generate_variations(self, example: Example, observation: Observation) -> Iterator[Candidate]:
        """Yield changed copies of `example`, which gave `observation`, also for the flows that it calls."""
        flow_id = example.flow_id
        sinks, is_default = (
            self._get_reachable_sinks(flow_id),
            observation.has_error and example in self._default_inputs,
        )
        for variation in self.get_generator(flow_id).generate_variations(example, observation, sinks):
            yield variation._replace(is_default=is_default)
        if not observation.has_error:
            yield from self.forward_input(example)

    def forward_input(self, example: Example) -> Iterator[Candidate]:
        """Yield the input of `example` for each flow that its flow calls, and that has no successful input yet."""
        successful_ids = {selected.flow_id for selected, result in self._selected if not result.has_error}
        for callee in self._draft.design.get_reachable_flows(example.flow_id)[1:]:
            if callee.id in self._generators and callee.id not in successful_ids and not callee.examples:
                yield from self._generators[callee.id].generate_forwarded_input(example)

    def _drop_redundant_failures(self) -> None:
        """Deselect each default input that ends in an error, and whose steps later inputs reach without one."""
        successes = (observation.reached_steps for _, observation in self._selected if not observation.has_error)
        reached_steps = self.reached_steps.union(*successes)
        self._selected = [
            (example, observation)
            for example, observation in self._selected
            if not observation.has_error
            or example not in self._default_inputs
            or not observation.reached_steps <= reached_steps
        ]

    def _get_reachable_sinks(self, flow_id: str) -> dict[str, str]:
        flows = self._draft.design.get_reachable_flows(flow_id)
        return {name: uri for flow in flows for name, uri in flow.sinks.items()}

    def _drop_tried_inputs(self, candidates: Iterable[Candidate], limit: int | None = None) -> list[Candidate]:
        """Return the `candidates` whose input is new, at most `limit` for each flow."""
        new_candidates, counts = [], Counter[str]()
        for candidate in candidates:
            flow_id, key = candidate.example.flow_id, _format_input(candidate.example)
            if key not in self._tried_inputs and (limit is None or counts[flow_id] < limit):
                self._tried_inputs.add(key)
                counts[flow_id] += 1
                new_candidates.append(candidate)
        return new_candidates

    def _observe_inputs(self, examples: Sequence[Example]) -> list[Observation]:
        """Observe `examples`. One that reveals a sink, a call or a table that the design lacks runs again with it."""
        observations = self._recorder.observe_examples(self._draft.design, examples)
        repeated: dict[int, Example] = {}
        sinks_by_flow = {
            flow_id: self._get_reachable_sinks(flow_id) for flow_id in {example.flow_id for example in examples}
        }
        for index, (example, observation) in enumerate(zip(examples, observations, strict=True)):
            self.steps |= observation.reached_steps | observation.unreached_steps
            addresses = sorted(observation.messages.keys() - sinks_by_flow[example.flow_id].keys())
            owners = map(self._draft.project_routes.list_step_owners, observation.reached_steps)
            self._draft.add_observed_calls(example.flow_id, {routes[0] for routes in owners if len(routes) == 1})
            has_new_sink = self._get_reachable_sinks(example.flow_id).keys() > sinks_by_flow[example.flow_id].keys()
            if addresses or has_new_sink or observation.changed_tables:
                self._draft.add_observed_sinks(example.flow_id, addresses)
                repeated[index] = evolve(example, rows_after=dict.fromkeys(observation.changed_tables, ()))
        new_observations = self._recorder.observe_examples(self._draft.design, list(repeated.values()))
        for (index, example), observation in zip(repeated.items(), new_observations, strict=True):
            is_declared = observation.messages.keys() <= self._get_reachable_sinks(example.flow_id).keys()
            cause = observation.cause or ("" if is_declared else "the URI of one of its sinks differs in each run")
            observations[index] = evolve(observation, cause=cause)
        return observations

    def _describe_exclusion(self, flow_id: str, observation: Observation) -> str:
        """Return why `observation`, of an input to the flow `flow_id`, must not be recorded, or ""."""
        route, steps = self._draft.routes[flow_id], observation.reached_steps | observation.unreached_steps
        is_loaded = any(step.file == route.path for step in steps)
        if _is_request_unrouted(observation):
            return f"the application answers {HTTPStatus.NOT_FOUND} to this path, and runs no route"
        if not is_loaded and any(self._has_same_source(route, step) for step in observation.reached_steps):
            return f"the application does not load {route.path}, and another route has the same source"
        for step in sorted(observation.reached_steps) if self.excluded_routes else ():
            owners = self._draft.project_routes.list_step_owners(step)
            if len(owners) == 1 and owners[0] in self.excluded_routes:
                return f"it reaches {owners[0].name}, which the design changes"
        return ""

    def _has_same_source(self, route: ProjectRoute, step: StepLocation) -> bool:
        """Return whether `step` belongs to a route that consumes from the source of `route`."""
        routes = self._draft.project_routes
        return routes.format_source_uri(route) in map(routes.format_source_uri, routes.list_step_owners(step))

    def _select_candidate(
        self, candidate: Candidate, observation: Observation, reached_steps: set[StepLocation]
    ) -> bool:
        """Select `candidate` if it shows something new, and extend `reached_steps`. Return whether its path is new."""
        example, flow_id = candidate.example, candidate.example.flow_id
        outcome = _describe_outcome(example, observation)
        is_retried = any(len(observation.messages.get(name, ())) > 1 for name in example.replies)
        is_induced_error = observation.has_error and (candidate.is_default or bool(example.replies)) and not is_retried
        is_significant = not is_induced_error or not observation.reached_steps <= reached_steps
        is_new_path = is_significant and outcome not in self._outcomes
        is_new_limit = is_significant and candidate.boundary and (outcome, candidate.boundary) not in self._outcomes
        has_opaque_step = candidate.is_given and (
            self._draft.routes[flow_id].route.is_rest_operation  # Camel does not locate its step
            or any(step.name in _OPAQUE_STEPS for step in observation.reached_steps)
        )
        example_count = len(self._draft.flows[flow_id].examples) + sum(
            selected.flow_id == flow_id for selected, _ in self._selected
        )
        is_useful = is_new_path or is_new_limit or (has_opaque_step and not observation.has_error)
        if not is_useful or example_count >= MAX_EXAMPLES_PER_FLOW:
            return False
        self._outcomes |= {outcome, (outcome, candidate.boundary)}
        self._selected.append((example, observation))
        self._default_inputs += [example] if candidate.is_default else []
        reached_steps |= observation.reached_steps
        return is_new_path

    def _record_examples(self, results: Sequence[tuple[Example, Observation]]) -> None:
        if not results:
            return
        self._recorder.context.progress(f"Recording {format_count(len(results), 'example')}...")
        examples = [evolve(example, rows_after=dict.fromkeys(observation.rows, ())) for example, observation in results]
        first_observations = [observation for _, observation in results]
        recordings = self._recorder.record_examples(self._draft.design, examples, first_observations)
        for example, recording in zip(examples, recordings, strict=True):
            if recording.example:
                self._draft.add_examples(example.flow_id, [recording.example])
                self._add_coverage(recording.observation)
            else:
                self.causes[example.criterion] = recording.cause

    def _add_coverage(self, observation: Observation) -> None:
        self.reached_steps |= observation.reached_steps
        failed_steps = {step for step in observation.failed_steps if step.name not in _THROWING_STEPS}
        self.completed_steps |= observation.reached_steps - failed_steps
        self.steps |= observation.reached_steps | observation.unreached_steps


def _format_input(example: Example) -> str:
    return format_example(evolve(keep_inputs(example), name=example.flow_id))


def _is_request_unrouted(observation: Observation) -> bool:
    """Return whether the HTTP server of the application had no route for the request that gave `observation`."""
    status = observation.reply.metadata.get("status") if observation.reply else None
    return str(status) == str(HTTPStatus.NOT_FOUND) and not observation.has_run_step


def _describe_outcome(example: Example, observation: Observation) -> object:
    """Return what distinguishes two inputs for coverage: the steps, the sinks that got messages, and the failures."""
    counts = frozenset((name, min(len(messages), 2)) for name, messages in observation.messages.items())
    return example.flow_id, observation.reached_steps, counts, observation.failed_steps, observation.has_error


def _rank_result(candidate: Candidate, observation: Observation) -> tuple[bool, bool, bool]:
    """Order the inputs so that, of two with one path, the one that succeeds, was given, or has a limit is kept."""
    return observation.has_error, not candidate.is_given, candidate.boundary is None
