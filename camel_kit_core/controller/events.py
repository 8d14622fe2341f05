"""The events that the reducer applies to a run."""

from typing import NamedTuple

lazy from camel_kit_core.controller.effects import Job
lazy from camel_kit_core.controller.job_results import JobResult
lazy from camel_kit_core.controller.state import TaskRecord
lazy from camel_kit_core.controller.task_result import TaskResult
lazy from camel_kit_core.design_summary import DesignSummary
lazy from camel_kit_core.errors import Refusal
lazy from camel_kit_core.models import Reply, Stage, Usage
lazy from camel_kit_core.settings import SettingValue


class TasksIssued(NamedTuple):
    tasks: tuple[TaskRecord, ...]


class ResultSubmitted(NamedTuple):
    result: TaskResult
    now: float
    usage: Usage | None = None


class WorkerFailed(NamedTuple):
    task_id: str
    reason: str
    usage: Usage


class WorkersLost(NamedTuple):
    """The process that ran the pending headless tasks has died."""


class QuestionAnswered(NamedTuple):
    question_id: str
    reply: Reply


class QuestionShown(NamedTuple):
    question_id: str


class RunResumed(NamedTuple):
    now: float
    damaged_digests: frozenset[str] = frozenset()  # of stored files whose content no longer matches


class RunReconfigured(NamedTuple):
    values: dict[str, SettingValue]
    stop_after: Stage | None = None
    host_version: str = ""


class RequirementsEdited(NamedTuple):
    file: str
    file_digest: str
    requirements_digest: str


class DesignEdited(NamedTuple):
    file: str
    file_digest: str
    summary: DesignSummary


class PreviousDesignEdited(NamedTuple):
    """The user edited the project's design while a question about replacing it was open."""

    file_digest: str


class FlowFilesEdited(NamedTuple):
    """The user edited a flow's file while a question was open."""


class RunAborted(NamedTuple):
    reason: str = "Aborted."


class RunFailed(NamedTuple):
    reason: str
    error_code: str = ""

    @classmethod
    def from_refusal(cls, refusal: Refusal) -> RunFailed:
        return cls(str(refusal), str(refusal.code))


class SlotWaitChanged(NamedTuple):
    waiting: bool


class JobCompleted(NamedTuple):
    job: Job
    result: JobResult


type Event = (
    TasksIssued
    | ResultSubmitted
    | WorkerFailed
    | WorkersLost
    | QuestionAnswered
    | QuestionShown
    | RunResumed
    | RunReconfigured
    | RequirementsEdited
    | DesignEdited
    | PreviousDesignEdited
    | FlowFilesEdited
    | RunAborted
    | RunFailed
    | SlotWaitChanged
    | JobCompleted
)
