"""The records of a run's history that a `Workshop` receives. These classes are part of the stored state."""

from enum import StrEnum
from typing import Literal

from attrs import Factory, define, frozen

from camel_kit_core.design_summary import DesignSummary
from camel_kit_core.evidence import Finding

RunKind = Literal["ship", "adopt", "debug", "migrate"]


class RevisionPurpose(StrEnum):
    """The reason for a `DesignRevision`."""

    DESIGN = "design"  # write the whole design from the requirements
    GAPS = "gaps"  # fill the gaps that the plan found
    CRITIQUE = "critique"  # address the findings of the plan review
    REPLAN = "replan"  # change a design that failed in execution


@frozen
class FixAttempt:
    """One attempt of a fixer: the findings that it received, and the strategy that it reported."""

    findings: tuple[Finding, ...]
    strategy: str


@frozen
class ReviewRecord:
    """A reviewer's findings, with the inputs of the review."""

    file_digests: dict[str, str]  # by path
    section_digest: str  # of the flow's section in the design
    decision_count: int
    findings: tuple[Finding, ...]


@frozen
class Adoption:
    """The arguments of `camel-kit adopt`."""

    route_ids: tuple[str, ...]  # empty for all routes
    sample_digests: dict[str, str]  # by file name


@define
class RecordingProgress:
    """The recording of a draft's examples on the unchanged project."""

    design_digest: str  # of the whole design, with the examples recorded so far
    round_count: int = 0
    needed_inputs: tuple[Finding, ...] = ()  # what a worker is asked to reach; empty once recording has ended
    inputs_digest: str = ""  # of the worker's answer
    notes: tuple[str, ...] = ()
    has_task_per_flow: bool = False
    flow_input_digests: dict[str, str] = Factory(dict)  # each flow's answer, or "" if its task failed


@define
class DesignRevision:
    """A design that a worker is writing or changing."""

    purpose: RevisionPurpose
    findings: tuple[Finding, ...] = ()  # to address
    flows: tuple[str, ...] = ()  # the only flows that may change; empty for any
    draft_digest: str = ""  # of the latest draft
    errors: tuple[Finding, ...] = ()  # of that draft
    attempts: int = 0
    proposal: DesignSummary | None = None  # a valid draft that waits for the user's approval
    is_complete: bool = False  # the draft is the whole design, so no earlier flow is merged into it
    recording: RecordingProgress | None = None

    @property
    def recording_digests(self) -> tuple[str, ...]:
        if not (recording := self.recording):
            return ()
        return (recording.design_digest, recording.inputs_digest, *recording.flow_input_digests.values())


@frozen
class Replan:
    """One re-plan: the error classes that caused it, and the message of its first finding."""

    classes: tuple[str, ...]
    cause: str


@frozen
class Decision:
    """The answer to a question. `by_default` means that the user was not asked."""

    question: str
    answer: str
    by_default: bool
    is_in_design: bool = False  # the designer asked, and wrote the design for this answer
