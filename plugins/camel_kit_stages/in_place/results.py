"""Judges the results of the examples of in-place flows."""

lazy from collections.abc import Callable

from attrs import evolve

from camel_kit_core.api import CheckResult, Evidence
from camel_kit_project.configuration.properties import read_effective_properties
from camel_kit_project.in_place import is_file_changed, parse_changed_files
from camel_kit_routes.route_names import find_route, name_routes
from camel_kit_stages.in_place.coverage import CHECK_ID, find_unproven_removals, find_unreached_changes
from camel_kit_stages.in_place.edits import parse_edit
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Finding, StageContext
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode


class InPlaceResults:
    """Interprets test evidence for the in-place flows of `design` in the run `case`."""

    def __init__(self, case: StageContext, design: Design, catalog: Catalog) -> None:
        self._case, self._design, self._catalog = case, design, catalog
        self._root = case.run.candidate

    def check_flow(self, flow: Flow, evidence: Evidence, run_before_edit: Callable[[], Evidence]) -> Evidence:
        """Return `evidence` of the examples of `flow`, with the steps of its pending edit that they do not reach.

        `run_before_edit` runs them without that edit.
        """
        if any(finding.blocks for finding in evidence.findings):
            return self._explain_recorded_failures(flow, evidence)
        if flow.id not in self._case.edit_baselines:
            return evidence
        versions = parse_edit(self._case, flow, self._catalog)
        old_names, own_root = dict(name_routes(versions.before)), self._find_root(versions.after, flow)
        new_roots = {route.element.get_root() for name, route in name_routes(versions.after) if name not in old_names}
        # The examples of other flows may reach a shared definition, so the verify stage checks those.
        exempt_roots = {node for node in versions.after.elements if not node.parent} - new_roots - {own_root}
        changes = find_unreached_changes(versions, flow.route_file, evidence, exempt_roots)
        findings = [finding for _, finding in changes] or find_unproven_removals(
            versions, flow.route_file, run_before_edit
        )
        return evidence + Evidence(findings=tuple(evolve(finding, flow=flow.id) for finding in findings))

    def check_project(self, evidence: Evidence) -> Evidence:
        """Return `evidence` of all examples, with the check of any changed steps if none has failed."""
        if any(criterion.status == "FAIL" for criterion in evidence.criteria) or not any(
            criterion.status == "PASS" for criterion in evidence.criteria
        ):
            return evidence
        changed_files = list(parse_changed_files(self._case.base, self._root, self._design, self._catalog))
        findings = []
        for versions in changed_files:
            file = versions.after.path.relative_to(self._root).as_posix()
            flows = [flow for flow in self._design.flows.values() if flow.route_file == file]
            flow_ids = {self._find_root(versions.after, flow): flow.id for flow in flows}
            findings += [
                evolve(finding, flow=flow_ids.get(step.get_root(), ""))
                for step, finding in find_unreached_changes(versions, file, evidence)
            ]
        check = (
            CheckResult(CHECK_ID, "FAIL")
            if findings
            else CheckResult(CHECK_ID, "PASS", "examples reach each changed step")
        )
        return evidence + Evidence((check,), findings=tuple(findings)) if changed_files else evidence

    def _explain_recorded_failures(self, flow: Flow, evidence: Evidence) -> Evidence:
        """Send the failures of `flow` to the planner if a change to a called flow breaks only its recorded examples."""
        recorded = {example.criterion for example in flow.examples if example.recorded}
        failures = [finding for finding in evidence.findings if finding.blocks]
        changed_ids = [
            called.id
            for called in self._design.get_reachable_flows(flow.id)[1:]
            if any(is_file_changed(self._case.base, self._root, name) for name in (called.route_file, *called.files))
        ]
        if (
            flow.id in self._case.edit_baselines
            or not changed_ids
            or any(item.criterion not in recorded for item in failures)
        ):
            return evidence
        fix = (
            f"the change to {', '.join(changed_ids)} alters this recorded behaviour; "
            "if that is intended, state the new result in this example, without `recorded`"
        )
        findings: list[Finding] = [
            evolve(finding, fix=fix, remedy="replan") if finding.blocks else finding for finding in evidence.findings
        ]
        return evolve(evidence, findings=tuple(findings))

    def _find_root(self, route_file: RouteFile, flow: Flow) -> RouteNode | None:
        properties = read_effective_properties(self._case.base, self._design)
        route = find_route(route_file, flow.id, flow.source, self._catalog, properties)
        return route.element.get_root() if route else None
