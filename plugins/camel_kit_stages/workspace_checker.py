"""Generates the project in a run's workspace, and runs the static rules and the spec review on it."""

import filecmp
from functools import cached_property
lazy from collections.abc import Collection, Iterable, Iterator, Mapping

from attrs import evolve

from camel_kit_catalog.catalog import open_catalog
from camel_kit_checks.api import run_static_check
from camel_kit_checks.rules import DESIGN_RULE_IDS
from camel_kit_checks.settings import ID_PATTERN
from camel_kit_core.api import REFUSED_PROPERTY, CheckResult, Evidence, Finding
from camel_kit_design.loader import parse_design
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.generator import FileProvenance, generate_project
from camel_kit_project.in_place import list_in_place_files
from camel_kit_project.layout import PROPERTIES_FILE
from camel_kit_project.manifest import ChecksumManifest
from camel_kit_project.target import resolve_project_target
from camel_kit_review.flow_review import review_flow
from camel_kit_review.safety import find_unsafe_code
from camel_kit_review.worker_properties import PropertyPolicy
from camel_kit_stages.delivery import check_published_group, get_blocking_harms, open_defaults
from camel_kit_stages.in_place.edits import check_edit_scope
from camel_kit_stages.in_place.static_findings import split_static_findings
from camel_kit_stages.overwrites import find_flow_file_overwrites, find_test_overwrites
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_checks.problems import Harm
lazy from camel_kit_core.api import Confirmation, Context, StageContext
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.defaults.project import ProjectDefaults
lazy from camel_kit_verify.repairs.model import apply_repairs
lazy from camel_kit_verify.resilience.selection import list_disabled_scenarios


class WorkspaceChecker:
    """Generates and checks the project in the workspace of `case`, and records the repairs that it applies."""

    def __init__(self, case: StageContext, context: Context) -> None:
        self.case = case
        self.context = context
        self.root = case.run.candidate
        self.repairs = list(case.repairs)

    @property
    def design(self) -> Design:
        """The run's design with the repairs so far applied."""
        design = parse_design(self.case.design)
        if not self.repairs:
            return design

        return apply_repairs(design, self.repairs)

    def generate_project(
        self, present: Collection[str] | None = None, tested: Collection[str] | None = None
    ) -> list[str]:
        """Generate the project for the flows `present`, with tests for the flows `tested`; None means all flows.

        Returns the generated paths. Generation is repeated if claiming them changes the workspace.
        """
        added = {key: value for key, (_, value) in self._added_properties.items()}
        generated_paths = generate_project(
            self.root,
            self.design,
            self.context,
            base=self.case.base,
            flows=present,
            properties=added,
            disabled=self.disabled_criteria,
            tested=tested,
            provenance=FileProvenance(
                user_files=self.case.user_files.keys(),
                design_parts=(self.case.outline and self.case.outline.generated_parts) or (),
                backed_up=self.case.declined,
            ),
        )
        return self.generate_project(present, tested) if self.case.claim(generated_paths) else generated_paths

    def find_overwrites(self) -> list[Confirmation]:
        """Return the changes to the user's files that publishing the workspace would make."""
        manifest = ChecksumManifest(self.case.base, self.context.project)
        tests = find_test_overwrites(manifest, self.design, self.context, self.case.declined)
        return [*find_flow_file_overwrites(self.case), *tests]

    def inspect_flows(self, flows: Collection[str], present: Collection[str]) -> dict[str, Evidence]:
        """Return the static and spec evidence for each of `flows`. `present` lists the flows that have their files."""
        self.generate_project(present, flows)
        design = self.design
        flow_by_path = self._map_files_to_flows(flows)
        absent = [
            self.root / path
            for flow_id in design.flows
            if flow_id not in present and not design.flows[flow_id].is_in_place
            for path in _list_flow_files(design, flow_id)
        ]
        target = resolve_project_target(self.root, design)
        harms = self._get_blocking_harms(flows)
        # A flow can be implemented before one that it calls. The verify stage checks that the call has a consumer.
        pending_uris = {
            path: _list_pending_callee_uris(design, flow_id, present) for path, flow_id in flow_by_path.items()
        }
        static = run_static_check(
            self.root,
            self.context,
            target=target,
            skip=absent,
            only=flow_by_path,
            existing_files=self._user_route_files,
            dependencies=False,
            blocking_harms=harms,
            is_ignored=lambda path, violation: violation.endpoint in pending_uris.get(path, ()),
        )
        findings_by_flow: dict[str, list[Finding]] = {
            flow_id: list(self._find_rejected_properties(flow_id)) for flow_id in flows
        }
        # The verify stage reports what the user's route files already had.
        new_findings, _ = self._split_static_findings(static.findings, harms, dependencies=False)
        for finding in new_findings:
            if finding.rule in DESIGN_RULE_IDS and not finding.blocks:
                continue  # a fixer cannot change the design; the verify stage reports it
            if finding.file in flow_by_path and not self._is_flow_id_suggestion(finding, flow_by_path[finding.file]):
                findings_by_flow[flow_by_path[finding.file]].append(finding)
        return {flow_id: self._review_flow(flow_id, findings) for flow_id, findings in findings_by_flow.items()}

    def _is_flow_id_suggestion(self, finding: Finding, flow_id: str) -> bool:
        """Return whether `finding` suggests another form of route id, which the design's `flow_id` does not have."""
        is_suggestion = finding.rule == "route-id-pattern" and not finding.blocks
        return is_suggestion and not self.context.settings[ID_PATTERN].fullmatch(flow_id)

    def _map_files_to_flows(self, flows: Iterable[str]) -> dict[str, str]:
        """Map each file of `flows` to its flow. A shared file belongs to the flow that is editing it, if any."""
        design = self.design
        ordered_ids = sorted(flows, key=lambda flow_id: flow_id in self.case.edit_baselines)
        return {path: flow_id for flow_id in ordered_ids for path in _list_flow_files(design, flow_id)}

    @cached_property
    def _user_route_files(self) -> list[str]:
        return list_in_place_files(self.design.flows.values())

    def _split_static_findings(
        self, findings: Iterable[Finding], harms: Mapping[str, Collection[Harm]], *, dependencies: bool
    ) -> tuple[list[Finding], list[Finding]]:
        """Return the `findings` that the run answers for, and as suggestions those of the user's route files."""

        def check_base(paths: Collection[str]) -> Iterable[Finding]:
            return run_static_check(
                self.case.base,
                self.context,
                target=resolve_project_target(self.root, self.design),
                only=paths,
                existing_files=paths,
                dependencies=dependencies,
                blocking_harms=harms,
            ).findings

        return split_static_findings(findings, self._user_route_files, self.case.base, self.root, check_base)

    def _get_blocking_harms(self, flows: Iterable[str]) -> dict[str, set[Harm]]:
        """Return the harms that block each file of `flows`, except for published files that stay unchanged."""
        design = self.design
        harms = get_blocking_harms(design, (design.flows[flow_id] for flow_id in flows))
        unchanged = self._select_unchanged_files(harms.keys())
        return {path: kinds for path, kinds in harms.items() if path not in unchanged}

    def is_flow_unchanged(self, flow_id: str) -> bool:
        """Return whether `flow_id` and the flows that it calls are published, and the run changes none of them."""
        design = self.design
        paths = {path for flow in design.get_reachable_flows(flow_id) for path in _list_flow_files(design, flow.id)}
        return self._select_unchanged_files(paths) == paths

    def _select_unchanged_files(self, paths: Iterable[str]) -> set[str]:
        """Return those of `paths` that belong to a published or in-place flow, and have their original content."""
        outlines = self.case.outline.flows if self.case.outline else {}
        existing = (outline for outline in outlines.values() if outline.shipped or outline.in_place_file)
        shipped = {path for outline in existing for path in outline.files}
        return set(filecmp.cmpfiles(self.case.base, self.root, shipped.intersection(paths), shallow=False)[0])

    def _review_flow(self, flow_id: str, static: list[Finding]) -> Evidence:
        """Return the evidence of the spec review of `flow_id`, together with its `static` findings."""
        design = self.design
        spec = find_unsafe_code(self.root, design, flow_id, self.context, base=self.case.base)
        if not any(finding.severity == "critical" for finding in static):  # otherwise the route may not parse
            position = self._defaults.create_scope(design.flows[flow_id]).position
            spec += review_flow(self.root, design, flow_id, self.context, position, base=self.case.base)
            spec += check_published_group(self._defaults, design.flows[flow_id], self.root)
            spec += check_edit_scope(self.case, design, design.flows[flow_id], self.catalog)
        findings = tuple(evolve(finding, flow=flow_id) for finding in (*spec, *static))
        return Evidence((_create_check_result("static", static), _create_check_result("spec", spec)), findings=findings)

    def check_rules(self) -> Evidence:
        """Run the static rules and the spec review on the run's files. The user's other files never block a run."""
        design = self.design
        flow_by_path = self._map_files_to_flows(design.flows)
        generated = self.generate_project()
        harms = self._get_blocking_harms(design.flows)
        static = run_static_check(
            self.root,
            self.context,
            target=resolve_project_target(self.root, design),
            only={*flow_by_path, *generated},
            existing_files=self._user_route_files,
            blocking_harms=harms,
        )
        new_findings, user_findings = self._split_static_findings(static.findings, harms, dependencies=True)
        preexisting = self._find_preexisting_findings(static.findings, flow_by_path)
        findings = [
            evolve(finding, flow=flow_by_path.get(finding.file, ""))
            for finding in (*new_findings, *user_findings)
            if (finding.file, finding.message) not in preexisting
        ]
        spec = [finding for flow_id in design.flows for finding in self._review_flow(flow_id, []).findings]
        return Evidence(
            (_create_check_result("static", findings), _create_check_result("spec", spec)), findings=(*findings, *spec)
        )

    def _find_preexisting_findings(
        self, findings: Iterable[Finding], flow_by_path: Collection[str]
    ) -> set[tuple[str, str]]:
        """Return (file, message) of the findings that the unchanged project has in files that generation extends."""
        shared = {finding.file for finding in findings if (self.case.base / finding.file).is_file()} - set(flow_by_path)
        target = resolve_project_target(self.root, self.design)
        base_findings = (
            run_static_check(self.case.base, self.context, target=target, only=shared).findings if shared else ()
        )
        return {(finding.file, finding.message) for finding in base_findings}

    @cached_property
    def disabled_criteria(self) -> list[str]:
        """The criteria and the scenarios that the user chose to skip."""
        design, skipped = self.design, self.case.run.skipped
        examples = (example for flow in design.flows.values() for example in flow.examples)
        criteria = [example.criterion for example in examples if example.criterion in skipped]
        return criteria + list_disabled_scenarios(design, skipped) if skipped else []

    @cached_property
    def catalog(self) -> Catalog:
        return open_catalog(resolve_project_target(self.case.base, self.design), self.context)

    @cached_property
    def _defaults(self) -> ProjectDefaults:
        return open_defaults(self.case, self.design, self.context)

    @cached_property
    def _property_policy(self) -> PropertyPolicy:
        return PropertyPolicy(self.case.base, self.design)

    @cached_property
    def _added_properties(self) -> dict[str, tuple[str, str]]:
        """Maps each accepted property key to the first flow that added it and its value."""
        if not self.case.properties:
            return {}
        design = self.design
        existing_keys = {*design.properties, *read_project_properties(self.case.base)}
        added: dict[str, tuple[str, str]] = {}
        for flow_id, properties in self.case.properties.items():
            for key, value in properties.items():
                if key not in existing_keys and not self._property_policy.check_property(flow_id, key, value):
                    added.setdefault(key, (flow_id, value))
        return added

    def _find_rejected_properties(self, flow_id: str) -> Iterator[Finding]:
        """Yield a finding for each property of `flow_id` that the policy forbids or that is already set."""
        design = self.design
        for key, value in self.case.properties.get(flow_id, {}).items():
            if finding := self._property_policy.check_property(flow_id, key, value):
                yield evolve(finding, rule=REFUSED_PROPERTY)
            elif value != (self._added_properties.get(key) or ("", design.properties.get(key)))[1]:
                message = f"`properties` changes {key}, which is already set; all of this flow's additions were dropped"
                fix = "use the value that is there, and give again only the new keys that the route needs"
                yield Finding(
                    "spec", "important", message, rule=REFUSED_PROPERTY, flow=flow_id, file=PROPERTIES_FILE, fix=fix
                )


def _list_flow_files(design: Design, flow_id: str) -> tuple[str, ...]:
    return (design.flows[flow_id].route_file, *design.flows[flow_id].files)


def _list_pending_callee_uris(design: Design, flow_id: str, present: Collection[str]) -> set[str]:
    """Return the sources, without options, of the flows that `flow_id` reaches and that are not `present` yet."""
    return {flow.source.partition("?")[0] for flow in design.get_reachable_flows(flow_id) if flow.id not in present}


def _create_check_result(check: str, findings: Iterable[Finding]) -> CheckResult:
    return CheckResult(check, "FAIL" if any(finding.blocks for finding in findings) else "PASS")
