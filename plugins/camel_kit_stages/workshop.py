"""The `Workshop` for Camel. Imports are lazy, because submitting a result needs few of them."""

import re
lazy from collections.abc import Collection, Mapping, Sequence
lazy from pathlib import Path

from attrs import evolve

lazy from camel_kit_core.api import (
    RESILIENCE_CHECK,
    BriefRequest,
    CheckResult,
    Confirmation,
    Context,
    DesignInput,
    DesignSummary,
    Evidence,
    Finding,
    MutantResult,
    RecordingRequest,
    RecordingResult,
    StageContext,
    get_skip_id,
)
lazy from camel_kit_design.loader import is_design
lazy from camel_kit_maven.tools import find_java, find_maven
lazy from camel_kit_project.support import require_supported_project
lazy from camel_kit_stages.added_examples import add_examples
lazy from camel_kit_stages.briefs import render_brief
lazy from camel_kit_stages.delivery import complete_files
lazy from camel_kit_stages.design_reader import read_design
lazy from camel_kit_stages.documents import render_document
lazy from camel_kit_stages.example_tests import run_examples, run_flow_tests, run_with_self_repair
lazy from camel_kit_stages.mutation_check import check_mutants
lazy from camel_kit_stages.recording.job import check_adoption, record_design
lazy from camel_kit_stages.result_masking import mask_confirmations, mask_flow_evidence, mask_run_evidence
lazy from camel_kit_stages.tracing import add_requirement_results
lazy from camel_kit_stages.workspace_checker import WorkspaceChecker
lazy from camel_kit_verify.baseline import report_failing_tests
lazy from camel_kit_verify.camel_run import run_camel_cli
lazy from camel_kit_verify.evidence import add_skipped_resilience
lazy from camel_kit_verify.execution.build_tools import get_build_tool
lazy from camel_kit_verify.masking.maskers import create_output_masker, mask_finding
lazy from camel_kit_verify.maven_verify import run_maven_verify
lazy from camel_kit_verify.prefetch import has_missing_downloads, prefetch_dependencies
lazy from camel_kit_verify.probe.runner import run_probe

_EDITED_IN_PLACE = re.compile(r"pom\.xml|[^/]+\.gradle(\.kts)?|(src/main/resources/)?application\.(properties|ya?ml)")


class CamelWorkshop:
    """Defines which checks each stage runs and in what order, and masks their results."""

    build_folders: Collection[str] = ("target",)

    def __init__(self, context: Context) -> None:
        self._context = context

    def is_edited_in_place(self, path: str) -> bool:
        return _EDITED_IN_PLACE.fullmatch(path) is not None

    def prepare(self, case: StageContext) -> None:
        if case.run.tree != case.run.project:  # the hook `prepare_run` checks the project, before a worktree exists
            require_supported_project(case.run.tree)
        find_java()
        find_maven(case.run.tree)  # it downloads the catalog for every build
        get_build_tool(case.run.tree).find_executable(case.run.tree)

    def run_baseline(self, case: StageContext) -> str:
        return report_failing_tests(case.run.candidate, self._context)

    def needs_prefetch(self, case: StageContext) -> bool:
        return has_missing_downloads(case.base, case.requirements, self._context)

    def prefetch_dependencies(self, case: StageContext) -> None:
        prefetch_dependencies(case.base, case.requirements, self._context)

    def is_design(self, text: str) -> bool:
        return is_design(text)

    def read_design(self, draft: DesignInput) -> DesignSummary | tuple[Finding, ...]:
        result = read_design(draft, self._context)
        if not isinstance(result, tuple):
            designs = f"{draft.previous_design}\n{draft.text}"
            confirmations = mask_confirmations(result.confirmations, draft.source_directory, designs, self._context)
            return evolve(result, confirmations=confirmations)
        mask = create_output_masker(draft.source_directory, self._context, draft.text)
        return tuple(mask_finding(finding, mask) for finding in result)

    def check_adoption(self, project: Path, route_ids: Collection[str]) -> None:
        check_adoption(project, route_ids, self._context)

    def record(self, case: StageContext, request: RecordingRequest) -> RecordingResult:
        return record_design(case, request, self._context)

    def brief(self, case: StageContext, order: BriefRequest) -> str:
        return render_brief(case, order, self._context)

    def complete_files(
        self, case: StageContext, flow: str, files: Mapping[str, str], properties: Mapping[str, str]
    ) -> dict[str, str | bytes]:
        return complete_files(case, flow, files, properties, self._context)

    def document(self, case: StageContext, name: str) -> str:
        return render_document(case, name, self._context)

    def probe(self, case: StageContext) -> Evidence:
        """Check that the design's dependencies resolve and that Camel starts with them, repairing what it can."""
        checker = WorkspaceChecker(case, self._context)
        evidence = run_with_self_repair(checker, lambda: run_probe(checker.root, checker.design, self._context))
        return mask_run_evidence(evidence, case, self._context)

    def inspect(self, case: StageContext, flows: Collection[str], present: Collection[str]) -> dict[str, Evidence]:
        evidence_by_flow = WorkspaceChecker(case, self._context).inspect_flows(flows, present)
        return mask_flow_evidence(evidence_by_flow, case, self._context)

    def test(self, case: StageContext, flows: Collection[str], present: Collection[str]) -> dict[str, Evidence]:
        evidence_by_flow = run_flow_tests(WorkspaceChecker(case, self._context), flows, present)
        return mask_flow_evidence(evidence_by_flow, case, self._context)

    def test_mutants(
        self, case: StageContext, earlier_results: Mapping[str, Sequence[MutantResult]]
    ) -> list[MutantResult]:
        return check_mutants(WorkspaceChecker(case, self._context), earlier_results)

    def add_examples(self, case: StageContext, answer: str, survivors: Sequence[MutantResult]) -> str:
        return add_examples(case.design, answer, survivors)

    def generate(self, case: StageContext) -> tuple[Confirmation, ...]:
        """Generate the whole project, and return a confirmation for each of the user's files that it changes."""
        checker = WorkspaceChecker(case, self._context)
        checker.generate_project()
        return mask_confirmations(checker.find_overwrites(), case.base, case.design, self._context)

    def verify(self, case: StageContext) -> Evidence:
        """Check the rules and then, unless a finding that the user has not skipped blocks, run all tests."""
        checker = WorkspaceChecker(case, self._context)
        evidence = checker.check_rules()
        if any(finding.blocks and get_skip_id(finding) not in case.run.skipped for finding in evidence.findings):
            skipped = (CheckResult(check, "SKIPPED", "a rule is broken") for check in ("build", "startup", "tests"))
            evidence += Evidence(tuple(skipped))
        else:
            evidence += run_examples(checker, flows=None, present=None)
        evidence = add_requirement_results(evidence, case, checker.design, self._context)
        return mask_run_evidence(add_skipped_resilience(evidence), case, self._context)

    def stamp(self, case: StageContext) -> Evidence:
        """Run the release gate: the rules, then the project's build or the Camel CLI, on the files to publish."""
        checker = WorkspaceChecker(case, self._context)
        evidence = checker.check_rules()
        is_verified_by_earlier_release = all(check.id != RESILIENCE_CHECK for check in case.run.evidence.checks)
        if is_verified_by_earlier_release or checker.design.has_cli_layout:  # the Camel CLI runs no example
            evidence += run_examples(checker, flows=None, present=None)
        if checker.design.has_cli_layout:
            evidence += run_camel_cli(checker.root, self._context)
        else:
            disabled = checker.disabled_criteria
            evidence += run_maven_verify(checker.root, checker.design, self._context, disabled=disabled)
        return mask_run_evidence(evidence, case, self._context)
