"""The design stage's recording job: adopts routes, records inputs, and reviews a design on the unchanged project."""

import re
lazy from collections.abc import Collection, Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_build.detection import detect_build
from camel_kit_core.api import ErrorCode, Finding, RecordingResult, Refusal, find_closest_match
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.model import DESIGN_FILE, get_criterion_flow_id
from camel_kit_design.revision.example_reader import read_inputs
from camel_kit_stages.in_place.beans import map_routes_to_bean_files
from camel_kit_stages.in_place.behaviour_diff import describe_changed_behaviour, find_dropped_examples
from camel_kit_stages.recording.brief import UNREACHED_RULE
from camel_kit_stages.recording.explorer import Explorer
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.initial_failures import save_initial_failures
from camel_kit_stages.recording.inputs import Candidate
from camel_kit_stages.recording.notes import MAX_LISTED_ITEMS, format_causes, limit_items, summarize_recordings
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_stages.recording.recorder import Recorder
from camel_kit_stages.recording.reproduction import review_reproduction
from camel_kit_verify.failures.build_error import BuildError
from camel_kit_verify.masking.maskers import create_output_masker, mask_evidence, mask_finding
lazy from camel_kit_core.api import Context, CriterionResult, RecordingRequest, StageContext
lazy from camel_kit_design.model import Design
lazy from camel_kit_stages.recording.project_routes import ProjectRoute

_FAILED_STEP_SUFFIX = " (it threw an exception for every input)"


def check_adoption(root: Path, route_ids: Collection[str], context: Context) -> None:
    """Raise `Refusal` if the project in `root` has no route, or lacks one of `route_ids`."""
    _select_routes(ProjectRoutes(root, context), route_ids)


def record_design(case: StageContext, request: RecordingRequest, context: Context) -> RecordingResult:
    """Run one round of recording for `request`, and return its result with the user's values masked."""
    mask = create_output_masker(case.base, context, request.design)
    try:
        result = _RecordingRound(Recorder(case, context), request).compute_result()
    except BuildError as error:
        if case.kind == "ship" and not _has_inputs(parse_design(request.design)):
            return RecordingResult(request.design)  # the probe reports the failure, and can repair it
        causes = "\n".join(f"- {mask_finding(finding, mask)}" for finding in error.findings[:MAX_LISTED_ITEMS])
        raise Refusal(ErrorCode.MISSING_PREREQUISITE, f"the unchanged project does not build:\n{causes}") from None
    return evolve(result, errors=tuple(mask_finding(finding, mask) for finding in result.errors))


class _RecordingRound:
    def __init__(self, recorder: Recorder, request: RecordingRequest) -> None:
        self._recorder = recorder
        self._request = request
        self._routes = recorder.project_routes
        self._draft = DesignDraft(request.design, self._routes, _get_project_name(recorder.context.project))
        self._explorer = Explorer(recorder, self._draft)
        self._notes = list(request.notes)

    def compute_result(self) -> RecordingResult:
        if self._request.needed_inputs:
            return self._record_worker_inputs()
        if self._recorder.case.kind == "adopt":
            return self._adopt_routes(_select_routes(self._routes, self._request.route_ids))
        if errors := self._record_stated_inputs():
            return RecordingResult(self._request.design, errors=tuple(errors))
        earlier_design = _parse_earlier_design(self._recorder.case)
        if self._request.can_ask_designer and (
            errors := list(find_dropped_examples(self._draft.design, earlier_design))
        ):
            return RecordingResult(self._request.design, errors=tuple(errors))
        failures: Sequence[CriterionResult] = ()
        if self._recorder.case.kind == "debug":
            review = review_reproduction(self._recorder, self._draft.design, earlier_design)
            if review.errors or review.stop_reason:
                return RecordingResult(self._request.design, errors=review.errors, stop_reason=review.stop_reason)
            self._notes += review.notes
            failures = review.failures
        save_initial_failures(self._recorder.case.run, dict.fromkeys([*failures, *self._list_stated_failures()]))
        changed_routes = self._find_changed_routes()
        self._explorer.excluded_routes.update(changed_routes)
        self._notes += self._describe_changes(changed_routes, earlier_design)
        paths = {route.path for route in changed_routes}
        affected_routes = dict.fromkeys(
            [*(route for route in self._routes.routes if route.path in paths), *self._list_bean_users(earlier_design)]
        )
        return self._adopt_routes([route for route in affected_routes if not self._draft.find_route_flow(route)])

    def _describe_changes(self, changed_routes: Collection[ProjectRoute], earlier_design: Design | None) -> list[str]:
        """Return the diff of the old behaviour against the new, and the steps of `changed_routes` with no example."""
        design = self._draft.design
        flows = [flow for flow in design.flows.values() if self._draft.routes.get(flow.id) in changed_routes]
        examples = [example for flow in flows for example in flow.examples]
        evidence = self._recorder.check_examples(design, examples)
        mask = create_output_masker(self._recorder.case.base, self._recorder.context, self._request.design)
        steps = [
            f"- {step}"
            for step in self._recorder.list_unreached_steps(design, examples)
            if any(owner in changed_routes for owner in self._routes.list_step_owners(step))
        ]
        heading = ["Steps of the changed routes that no example reaches today:"] if steps else []
        return [
            *describe_changed_behaviour(design, earlier_design, mask_evidence(evidence, mask).criteria),
            *heading,
            *limit_items(steps),
        ]

    def _list_bean_users(self, earlier_design: Design | None) -> list[ProjectRoute]:
        """Return the routes that use an existing Java file which a new or changed flow lists in `files`."""
        case, earlier_flows = self._recorder.case, earlier_design.flows if earlier_design else {}
        edited_files = {
            name
            for flow in self._draft.design.flows.values()
            if flow.id not in earlier_flows or earlier_flows[flow.id].digest != flow.digest
            for name in flow.files
            if name.endswith(".java") and (case.base / name).is_file()
        }
        bean_files = map_routes_to_bean_files(case.base, self._recorder.context) if edited_files else {}
        return [
            route
            for route in self._routes.routes
            if not edited_files.isdisjoint(bean_files.get((route.path, route.route.element.line), ()))
        ]

    def _record_stated_inputs(self) -> list[Finding]:
        """Replace the design's `record: true` examples. Return a finding for each that cannot be recorded."""
        design = self._draft.design
        inputs = [example for flow in design.flows.values() for example in flow.examples if example.record]
        causes = {
            example.criterion: "its flow has no route yet"
            for example in inputs
            if not self._recorder.has_route_file(design, example.flow_id)
        }
        if not causes:
            self._explorer.record_inputs(inputs)
        causes |= self._explorer.causes
        return [
            Finding(
                check="design",
                severity="important",
                message=f"the example `{example.name}` cannot be recorded: {causes[example.criterion]}",
                flow=example.flow_id,
                file=DESIGN_FILE,
                fix="state what it expects, give it another input, or remove it",
            )
            for example in inputs
            if example.criterion in causes
        ]

    def _find_changed_routes(self) -> list[ProjectRoute]:
        """Return the existing routes that a stated example shows to need a change."""
        flow_ids = dict.fromkeys(get_criterion_flow_id(failure.id) for failure in self._list_stated_failures())
        return [self._draft.routes[flow_id] for flow_id in flow_ids]

    def _list_stated_failures(self) -> list[CriterionResult]:
        """Return the results of the in-place flows' examples that are not recorded, and that fail."""
        design = self._draft.design
        flows = [flow for flow in design.flows.values() if flow.is_in_place and flow.id in self._draft.routes]
        examples = [example for flow in flows for example in flow.examples if not example.recorded]
        return [item for item in self._recorder.check_examples(design, examples).criteria if item.status == "FAIL"]

    def _adopt_routes(self, routes: Sequence[ProjectRoute]) -> RecordingResult:
        """Give each of `routes` a flow, unless it has one, and record inputs from the samples and from its source."""
        draft, explorer = self._draft, self._explorer
        flows = {route: draft.find_route_flow(route) for route in routes}
        explorer.observe_existing_examples(flow.id for flow in flows.values() if flow and flow.is_in_place)
        causes = draft.add_flows(route for route, flow in flows.items() if not flow)
        flow_ids = [flow.id for route in routes if (flow := draft.find_route_flow(route)) and flow.is_in_place]
        samples = {name: self._mask_sample(content) for name, content in self._request.samples.items()}
        seeds = [seed for flow_id in flow_ids for seed in explorer.get_generator(flow_id).generate_seeds(samples)]
        successes = (example for flow in draft.flows.values() for example in flow.examples if not example.error)
        explorer.explore_candidates([*seeds, *(seed for item in successes for seed in explorer.forward_input(item))])
        causes_by_flow = {
            get_criterion_flow_id(criterion): cause for criterion, cause in reversed(explorer.causes.items())
        }
        causes |= {flow_id: causes_by_flow.get(flow_id, "no input ran") for flow_id in draft.remove_empty_flows()}
        if self._recorder.case.kind == "adopt" and len(causes) == len(routes):
            raise Refusal(ErrorCode.INVALID_INPUT, " ".join(["no route can be adopted:", *format_causes(causes)[:3]]))
        self._notes += ["Routes that got no examples:", *format_causes(causes)] if causes else []
        if self._recorder.case.kind == "adopt" and (
            input_causes := {
                name: cause for name, cause in explorer.causes.items() if get_criterion_flow_id(name) not in causes
            }
        ):
            self._notes += ["Inputs that could not be recorded:", *format_causes(input_causes)]
        return self._finish_round(self._find_unreached_steps(set(flow_ids) - causes.keys()))

    def _record_worker_inputs(self) -> RecordingResult:
        """Record the inputs in the worker's answer, for the flows that it was shown."""
        draft, explorer = self._draft, self._explorer
        unreached = [finding for finding in self._request.needed_inputs if finding.rule == UNREACHED_RULE]
        if self._recorder.case.kind != "adopt":
            explorer.excluded_routes.update(self._find_changed_routes())
        examples, errors = read_inputs(self._request.inputs)
        errors += [
            Finding("design", "important", f"there is no flow `{flow_id}`")
            for flow_id in sorted({example.flow_id for example in examples} - draft.flows.keys())
        ]
        flow_ids = {example.flow_id for example in examples} & draft.routes.keys()
        flow_ids = {flow_id for flow_id in flow_ids if draft.flows[flow_id].is_in_place}
        explorer.observe_existing_examples(sorted(flow_ids))
        explorer.explore_candidates([Candidate(item, is_given=True) for item in examples if item.flow_id in flow_ids])
        errors += [Finding("design", "important", cause, criterion=name) for name, cause in explorer.causes.items()]
        completed = {(step.file, step.line, step.description) for step in explorer.completed_steps}
        remaining = [
            finding
            for finding in unreached
            if (finding.file, finding.line, finding.message.removesuffix(_FAILED_STEP_SUFFIX)) not in completed
        ]
        has_progress = bool(errors) or len(remaining) < len(unreached)
        return self._finish_round(remaining, errors[:MAX_LISTED_ITEMS], can_improve=has_progress)

    def _mask_sample(self, content: bytes) -> bytes:
        """Return `content` with a placeholder in place of each secret that the project's configuration has."""
        text = content.decode(errors="surrogateescape")
        return self._routes.private_values.mask_configured_secrets(text).encode(errors="surrogateescape")

    def _find_unreached_steps(self, flow_ids: Collection[str]) -> list[Finding]:
        """Return a finding for each step of the routes of `flow_ids` that no example reaches or completes."""
        flow_id_by_route = {self._draft.routes[flow_id]: flow_id for flow_id in flow_ids}
        findings = []
        for step in sorted(self._explorer.steps - self._explorer.completed_steps):
            owners = (route for route in self._routes.list_step_owners(step) if route in flow_id_by_route)
            if owner := next(owners, None):
                flow_id = flow_id_by_route[owner]
                label = step.description + (_FAILED_STEP_SUFFIX if step in self._explorer.reached_steps else "")
                findings.append(Finding("design", "suggestion", label, UNREACHED_RULE, flow_id, step.file, step.line))
        return findings

    def _finish_round(
        self, unreached: Sequence[Finding], errors: Sequence[Finding] = (), *, can_improve: bool = True
    ) -> RecordingResult:
        """Return a result that asks a worker for the `unreached` steps, or else the final one, which lists them."""
        text = self._draft.format_text()
        if unreached and self._request.can_ask_worker and can_improve:
            return RecordingResult(text, tuple(self._notes), needed_inputs=(*unreached, *errors))
        earlier_design = _parse_earlier_design(self._recorder.case)
        summary = summarize_recordings(self._draft.design, earlier_design)
        steps = limit_items([f"- {finding.file}:{finding.line} {finding.message}" for finding in unreached])
        return RecordingResult(
            text, (*summary, *self._notes, *(["Steps that no input reached:", *steps] if steps else ()))
        )


def _select_routes(project_routes: ProjectRoutes, route_ids: Collection[str]) -> list[ProjectRoute]:
    """Return the routes `route_ids`, or all routes if that is empty. Raises `Refusal` if one is missing."""
    routes = project_routes.routes
    if not routes:
        problems = [
            f"{path}:{item.line}: {item.message}"
            for path, file in project_routes.files.items()
            for item in file.problems
        ]
        cause = "; ".join(problems[:3]) or "run the command in the module that has them"
        raise Refusal(ErrorCode.INVALID_INPUT, f"the project has no Java, XML or YAML route that can be read; {cause}")
    names = [route.name for route in routes]
    for route_id in route_ids:
        if not any(route_id in {route.name, route.flow_id} for route in routes):
            suggestion = find_closest_match(route_id, names)
            advice = f"write {suggestion}" if suggestion else f"it has: {', '.join(names[:MAX_LISTED_ITEMS])}"
            raise Refusal(ErrorCode.INVALID_INPUT, f"the project has no route {route_id}; {advice}")
    return [route for route in routes if not route_ids or not {route.name, route.flow_id}.isdisjoint(route_ids)]


def _get_project_name(project: Path) -> str:
    declarations = detect_build(project).read_declarations()
    name = (declarations and declarations.artifact) or project.name
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-_.")[:100] or "application"


def _parse_earlier_design(case: StageContext) -> Design | None:
    try:
        return parse_design(case.earlier_design) if case.earlier_design.strip() else None
    except DesignError:  # the user's edit of it is this run's design
        return None


def _has_inputs(design: Design) -> bool:
    return any(example.record for flow in design.flows.values() for example in flow.examples)
