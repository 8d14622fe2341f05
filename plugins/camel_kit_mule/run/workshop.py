"""The `Workshop` that adds migrations to another one. Every run loads it, so its imports are lazy."""

lazy from collections.abc import Mapping, Sequence

lazy from attrs import evolve

lazy from camel_kit_core.api import (
    BriefRequest,
    Context,
    DesignInput,
    DesignSummary,
    Finding,
    MutantResult,
    RecordingRequest,
    RecordingResult,
    StageContext,
    Workshop,
)
lazy from camel_kit_mule.run.briefs import render_brief
lazy from camel_kit_mule.run.gaps import accept_unreached_sinks
lazy from camel_kit_mule.run.recording import record_design
lazy from camel_kit_mule.run.report import add_migration_section, format_abort_report
lazy from camel_kit_mule.run.revision import compute_added_examples, revise_design
lazy from camel_kit_mule.run.source import read_copied_files, validate_source


class MigrationWorkshop:
    """Delegates to `workshop`, except for the design, the briefs and the report of a migration."""

    def __init__(self, workshop: Workshop, context: Context) -> None:
        self._workshop = workshop
        self._context = context

    def __getattr__(self, name: str) -> object:
        return getattr(self._workshop, name)

    def read_design(self, draft: DesignInput) -> DesignSummary | tuple[Finding, ...]:
        result = self._workshop.read_design(draft)
        if draft.kind != "migrate" or isinstance(result, tuple):
            return result
        # The simulation replaces the expectations in every draft, except in the user's own edit.
        needs_recording = result.needs_recording or not draft.is_complete
        return evolve(accept_unreached_sinks(result), needs_recording=needs_recording)

    def record(self, case: StageContext, request: RecordingRequest) -> RecordingResult:
        if case.kind != "migrate":
            return self._workshop.record(case, request)
        if request.design and not request.needed_inputs:
            return revise_design(case, request)
        return record_design(case, request, self._context)

    def brief(self, case: StageContext, order: BriefRequest) -> str:
        if case.kind != "migrate":
            return self._workshop.brief(case, order)
        return render_brief(case, order, self._workshop, self._context)

    def complete_files(
        self, case: StageContext, flow: str, files: Mapping[str, str], properties: Mapping[str, str]
    ) -> Mapping[str, str | bytes]:
        completed_files = self._workshop.complete_files(case, flow, files, properties)
        return {**completed_files, **read_copied_files(case, flow)} if case.kind == "migrate" else completed_files

    def add_examples(self, case: StageContext, answer: str, survivors: Sequence[MutantResult]) -> str:
        if case.kind == "migrate":
            answer = compute_added_examples(case, answer)
        return self._workshop.add_examples(case, answer, survivors)

    def document(self, case: StageContext, name: str) -> str:
        if case.kind == "migrate" and case.run.status == "ABORTED":
            return format_abort_report(case)
        text = self._workshop.document(case, name)
        if case.kind != "migrate":
            return text
        if name == "report":
            return add_migration_section(case, text)  # it validates the source when it loads the plan
        validate_source(case)
        return text
