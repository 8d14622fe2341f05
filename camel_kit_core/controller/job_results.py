"""The results that a job can return in a `JobCompleted` event."""

from typing import NamedTuple

lazy from camel_kit_core.design_summary import Confirmation, DesignSummary
lazy from camel_kit_core.evidence import Evidence, Finding
lazy from camel_kit_core.mutants import MutationRecord


class WorkspacePrepared(NamedTuple):
    """The project has been copied into the workspace."""


class DraftParsed(NamedTuple):
    summary: DesignSummary


class DraftRejected(NamedTuple):
    errors: tuple[Finding, ...]


class ExamplesRecorded(NamedTuple):
    """A `RecordingResult`, with the digest of its design."""

    design_digest: str
    notes: tuple[str, ...] = ()
    needed_inputs: tuple[Finding, ...] = ()
    errors: tuple[Finding, ...] = ()
    stop_reason: str = ""
    has_task_per_flow: bool = False


class DocumentWritten(NamedTuple):
    digest: str


class ConfirmationRequired(NamedTuple):
    """The job stopped before it changed the user's files, because nobody has approved `confirmations`."""

    confirmations: tuple[Confirmation, ...]


class EditsImported(NamedTuple):
    file_digests: dict[str, str]  # of the flow files that the user edited, by path


class ProbeCompleted(NamedTuple):
    evidence: Evidence


class FlowsChecked(NamedTuple):
    """The result of the static checks or of the tests."""

    evidence_by_flow: dict[str, Evidence]


class MutantsTested(NamedTuple):
    records: dict[str, MutationRecord]  # by flow id


class DesignExtended(NamedTuple):
    summary: DesignSummary | None  # with the designer's further examples; None if the answer has no usable one


class VerificationCompleted(NamedTuple):
    evidence: Evidence


class ReleaseGateCompleted(NamedTuple):
    evidence: Evidence
    file_digests: dict[str, str]  # of the files to publish, by path; "" for a file to remove


class FilesPublished(NamedTuple):
    """All files have been written to the source directory."""


class PublicationFailed(NamedTuple):
    findings: tuple[Finding, ...]


class RunDelivered(NamedTuple):
    message_lines: tuple[str, ...]  # from the `deliver` hook


type JobResult = (
    WorkspacePrepared
    | DraftParsed
    | DraftRejected
    | ExamplesRecorded
    | DocumentWritten
    | ConfirmationRequired
    | EditsImported
    | ProbeCompleted
    | FlowsChecked
    | MutantsTested
    | DesignExtended
    | VerificationCompleted
    | ReleaseGateCompleted
    | FilesPublished
    | PublicationFailed
    | RunDelivered
)
