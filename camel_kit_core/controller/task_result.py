"""A worker's parsed result. `protocol.task_result` has the parser."""

from typing import Literal

from attrs import field, frozen

from camel_kit_core.evidence import Finding
from camel_kit_core.util.files import compute_digest


@frozen
class WorkerQuestion:
    text: str
    options: tuple[str, ...] = ()
    default: str = ""


@frozen
class TaskResult:
    task_id: str
    text: str  # from the start marker to the end marker
    status: Literal["done", "blocked", "replan", "failed"]
    summary: str = ""
    strategy: str = ""
    properties: dict[str, str] = field(factory=dict)
    questions: tuple[WorkerQuestion, ...] = ()
    findings: tuple[Finding, ...] = ()
    files: dict[str, str] = field(factory=dict)  # text by path
    completed_files: dict[str, str | bytes] = field(factory=dict)  # those of `files` that code has completed

    @property
    def contents(self) -> dict[str, str | bytes]:
        """The content to store for each file, by path."""
        return {**self.files, **self.completed_files}

    @property
    def digest(self) -> str:
        return compute_digest(self.text)

    @property
    def file_digests(self) -> dict[str, str]:
        return {path: compute_digest(content) for path, content in self.contents.items()}
