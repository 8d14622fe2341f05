"""The `Workshop` protocol, through which a plugin implements the stages that the controller schedules."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from attrs import field, frozen

from camel_kit_core.design_summary import Confirmation, DesignSummary
from camel_kit_core.evidence import Evidence, Finding, RepairRecord
from camel_kit_core.models import Run, Task
from camel_kit_core.mutants import MutantResult
from camel_kit_core.run_records import Decision, DesignRevision, FixAttempt, Replan, RunKind


@frozen
class DesignInput:
    """The text of a design to parse, with its context."""

    text: str
    file: str  # the file name to use in findings
    source_directory: Path
    save_blob: Callable[[str | bytes], str]  # stores content, and returns its digest
    previous_design: str = ""  # the design that the project had before this run; its shipped flows stay
    accepted_design: str = ""  # the accepted design, when the draft holds only changes to it
    must_cover: tuple[str, ...] = ()
    declined: tuple[str, ...] = ()  # keys of the confirmations whose alternative applies
    is_complete: bool = False  # `text` is the whole design, so no flow of `previous_design` is merged into it
    requirements: str = ""  # the document whose statements the design must trace; empty for the user's own design
    kind: RunKind = "ship"
    traced_design: str = ""  # the accepted design, if it traces a document and `text` is the user's edit of it


@frozen
class StageContext:
    """The data of a run that a `Workshop` needs."""

    run: Run
    base: Path  # the source directory as the run found it
    # Receives every path that the generators own. True means that `base` has gained a file: generate again.
    claim: Callable[[Iterable[str]], bool]
    design: str
    outline: DesignSummary | None
    requirements: str
    earlier_design: str
    must_cover: tuple[str, ...]
    decisions: tuple[Decision, ...]
    properties: Mapping[str, Mapping[str, str]]  # that workers have added, by flow
    repairs: tuple[RepairRecord, ...]
    replans: tuple[Replan, ...]
    suggestions: tuple[Finding, ...]
    probe: Evidence
    declined: tuple[str, ...] = ()  # keys of the confirmations whose alternative applies
    user_files: Mapping[str, tuple[bytes, ...]] = field(factory=dict)  # the user's versions, oldest first
    # For each in-place flow whose worker's edit has not passed yet, its route file before that edit.
    edit_baselines: Mapping[str, bytes] = field(factory=dict)
    kind: RunKind = "ship"
    migration_source: Path | None = None  # of `migrate`: the directory of the application, which no copy contains
    ignored_files: tuple[str, ...] = ()  # the git-ignored files in `base`


@frozen
class RecordingRequest:
    """A round of recording on the unchanged project."""

    design: str  # empty at the start of `migrate`, and of `adopt` in a project with no design
    can_ask_worker: bool
    route_ids: tuple[str, ...] = ()  # of `adopt`; empty for all routes
    samples: Mapping[str, bytes] = field(factory=dict)  # of `adopt`, by file name
    can_ask_designer: bool = False  # `design` is a worker's draft, and none of its drafts has been rejected yet
    is_user_edit: bool = False  # `design` is the project's design file, as the user edited it
    # The rest is from the previous round.
    needed_inputs: tuple[Finding, ...] = ()  # empty in the first round
    inputs: str = ""  # the worker's answer to `needed_inputs`
    notes: tuple[str, ...] = ()
    flow_inputs: Mapping[str, str] = field(factory=dict)  # with `has_task_per_flow`: the answers by flow


@frozen
class RecordingResult:
    """The design with its recorded examples, or why the run cannot use it."""

    design: str
    notes: tuple[str, ...] = ()  # the lines for the approval of the design
    needed_inputs: tuple[Finding, ...] = ()  # the steps that a worker should reach, and the errors in its last answer
    errors: tuple[Finding, ...] = ()  # they return the draft to the designer
    stop_reason: str = ""  # it ends the run, which then has changed nothing
    report: str = ""  # with `stop_reason`, the text of a verification report to write all the same
    has_task_per_flow: bool = False  # each flow of `needed_inputs` gets its own task, instead of one task for all


@frozen
class BriefRequest:
    """A task that needs a brief, with the findings and earlier attempts to include."""

    task: Task
    findings: tuple[Finding, ...] = ()
    rounds: tuple[FixAttempt, ...] = ()
    revision: DesignRevision | None = None
    draft: str = ""  # the text that `revision.errors` are about, or the design that needs further inputs
    survivors: tuple[MutantResult, ...] = ()  # the mutants that the designer's further examples should kill
    # For a reviewer after a fix: the text of each file that the previous reviewer read, and that reviewer's findings.
    reviewed_files: Mapping[str, str] = field(factory=dict)
    review_findings: tuple[Finding, ...] = ()


class Workshop(Protocol):
    """The implementation of the stages. The `register_workshop` hook returns it."""

    build_folders: Collection[str]  # names of directories that hold only build output

    def is_edited_in_place(self, path: str) -> bool:
        """Return whether generation preserves the user's text in the file `path`."""

    def prepare(self, case: StageContext) -> None:
        """Raise `Refusal` if `case` needs a tool that is missing. Called before any model."""

    def run_baseline(self, case: StageContext) -> str:
        """Run the project's own tests on `case.base`, beside the designer. Return a notice of any that fail, or ""."""

    def needs_prefetch(self, case: StageContext) -> bool:
        """Return whether `prefetch_dependencies` has anything to download. It must be fast, and start no process."""

    def prefetch_dependencies(self, case: StageContext) -> None:
        """Download what any design for `case` needs, beside the designer. It may fail, or be killed at any time."""

    def is_design(self, text: str) -> bool:
        """Return whether `text` is a design, as opposed to requirements."""

    def read_design(self, draft: DesignInput) -> DesignSummary | tuple[Finding, ...]:
        """Parse `draft`, and return its summary or its errors."""

    def check_adoption(self, project: Path, route_ids: Collection[str]) -> None:
        """Raise `Refusal` if `project` has no route, or lacks one of `route_ids`. Called before a run of `adopt`."""

    def record(self, case: StageContext, request: RecordingRequest) -> RecordingResult:
        """Run inputs on the unchanged project in the workspace, and add what they show to the design."""

    def brief(self, case: StageContext, order: BriefRequest) -> str:
        """Return the text of the brief for `order.task`."""

    def complete_files(
        self, case: StageContext, flow: str, files: Mapping[str, str], properties: Mapping[str, str]
    ) -> Mapping[str, str | bytes]:
        """Return the `files` of a worker's answer for `flow`, with what code adds to them. Text is stored as UTF-8."""

    def document(self, case: StageContext, name: str) -> str:
        """Return the text of the document `name`: "plan" or "report". An aborted migration also has a report."""

    def probe(self, case: StageContext) -> Evidence:
        """Check that the design's dependencies and services work, before any flow is implemented."""

    def inspect(self, case: StageContext, flows: Collection[str], present: Collection[str]) -> dict[str, Evidence]:
        """Run the checks that need no build on each of `flows`, ignoring the files of flows not in `present`."""

    def test(self, case: StageContext, flows: Collection[str], present: Collection[str]) -> dict[str, Evidence]:
        """Run the examples of each of `flows`, ignoring the files of flows not in `present`."""

    def test_mutants(
        self, case: StageContext, earlier_results: Mapping[str, Sequence[MutantResult]]
    ) -> Sequence[MutantResult]:
        """Test the mutants of each flow in `earlier_results`. Of a flow's earlier results, only survivors run again."""

    def add_examples(self, case: StageContext, answer: str, survivors: Sequence[MutantResult]) -> str:
        """Return `case.design` with the usable examples of `answer`, the designer's file for `survivors`."""

    def generate(self, case: StageContext) -> Iterable[Confirmation] | None:
        """Write the generated files into the workspace. Return a confirmation for each user edit that they replace."""

    def verify(self, case: StageContext) -> Evidence:
        """Build and check the whole project in the workspace."""

    def stamp(self, case: StageContext) -> Evidence:
        """Run the release gate: the final checks of the workspace before publication."""
