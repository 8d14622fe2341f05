"""The arguments and results of the hooks. They are immutable: only the controller changes a run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

from camel_kit_core.context import Context
from camel_kit_core.evidence import Evidence
from camel_kit_core.settings import Settings

Stage = Literal["brainstorm", "plan", "execute", "verify", "stamp"]
STAGES: tuple[Stage, ...] = ("brainstorm", "plan", "execute", "verify", "stamp")
Status = Literal["RUNNING", "PAUSED", "FAILED", "COMPLETED", "ABORTED"]
Oversight = Literal["always", "smart", "never"]
Role = Literal["designer", "planner", "implementer", "reviewer", "fixer", "verifier"]


@frozen
class Backend:
    """What executes a run's tasks.

    `kind` is native if the agent that called the CLI dispatches them, headless if Camel-Kit starts the workers, and
    none if there is no model.
    """

    name: str
    kind: Literal["native", "headless", "none"]
    host: str = ""
    program: str = ""  # the executable that the backend needs on the PATH


@frozen
class Call:
    """A tool call for the parent agent to make, exactly as given."""

    tool: str
    arguments: Mapping[str, Any]


@frozen
class Usage:
    """The tokens and the cost of model calls. `a + b` sums two."""

    input_tokens: int = 0  # cache reads included
    output_tokens: int = 0
    cost: float = 0.0  # US dollars, if the backend reports them

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, self.cost + other.cost
        )


@frozen
class WorkerResult:
    """A headless worker's unparsed output `text`, or the `error` that prevented it."""

    text: str = ""
    usage: Usage = Usage()
    error: str = ""


Worker = Callable[[], WorkerResult]
"""Executes one task and returns by the task's deadline. The controller calls it in a separate thread."""


@frozen
class Task:
    """One unit of work for a model, which reads the file `brief`. Its result is saved as `result_path`."""

    id: str
    stage: Stage
    role: Role
    flow: str
    attempt: int
    status: Literal["pending", "accepted", "failed"]
    backend: str
    brief: Path
    result_path: Path
    working_directory: Path
    files: tuple[str, ...]  # the files that the result may contain, relative to the project
    input_digest: str
    deadline: float  # seconds since the epoch
    model: str = ""
    effort: str = ""
    max_steps: int = 0  # from `schedule`; 0 for the host's own limit
    summary: str = ""
    usage: Usage = Usage()

    @property
    def prompt(self) -> str:
        """The complete prompt for a new worker that can read files."""
        return f"Read {self.brief} and do the task in it. Reply with the answer in its format, and nothing else."


@frozen
class ReadyTask:
    """A task that can be issued."""

    stage: Stage
    role: Role
    flow: str


@frozen
class Schedule:
    """The limits for the ready tasks. The user's `workers.parallel` and `--stage-timeout` take precedence."""

    parallel: int | None = None  # tasks pending at one time, unless the user set `workers.parallel`
    timeout: float | None = None  # seconds for each task
    max_steps: int = 0
    advice: str = ""  # on pacing, for the parent agent; it goes into the handoff's `next`


@frozen
class Option:
    """One possible answer to a `Question`. `--answer` takes its `id`."""

    id: str
    label: str


@frozen
class Question:
    """A question on which a run is paused. A `blocker` is asked at every oversight level."""

    id: str  # unique within the run
    topic: str  # such as design, question, approval, tests, report, exhausted
    text: str
    options: tuple[Option, ...]
    blocker: bool = False


@frozen
class Reply:
    """The user's answer to a question: an option's id, free text, or both."""

    option: str = ""
    text: str = ""


@frozen
class Isolation:
    """Creates (`open`) and removes (`close`) a workspace. After `open`, the controller copies the project into it."""

    kind: str
    open: Callable[[Path], None]
    close: Callable[[Path], None]


@frozen
class FlowProgress:
    """The state of one flow. `wave` is its position in the dependency order; `calls` are the flows that it calls."""

    id: str
    phase: str
    done: bool
    wave: int
    calls: tuple[str, ...]
    files: tuple[str, ...]


@frozen
class Run:
    """A read-only view of a run's last saved state. `candidate` is its workspace."""

    id: str
    status: Status
    stage: Stage
    backend: str
    ask: Oversight
    project: Path  # holds `.camel-kit/`
    tree: Path  # the directory that the run reads and publishes to: `project`, unless `prepare_run` returned another
    directory: Path  # `.camel-kit/runs/<id>/`; a plugin may store its files there
    candidate: Path
    settings: Settings
    title: str = ""
    message: str = ""
    started: float = 0.0
    updated: float = 0.0
    native: bool = False  # the agent that calls the CLI does the tasks
    waiting: bool = False  # for an execution slot
    flows: tuple[FlowProgress, ...] = ()
    tasks: tuple[Task, ...] = ()  # every task so far, oldest first
    question: Question | None = None
    evidence: Evidence = field(factory=Evidence)  # of the latest verification
    defaults_taken: tuple[str, ...] = ()
    report: Path | None = None
    published: tuple[str, ...] = ()  # relative to `tree`; a path that the run removed is listed too
    skipped: tuple[str, ...] = ()
    notes: Mapping[str, str] = field(factory=dict)  # from `prepare_run`
    error_code: str = ""  # of the error that made the status FAILED; empty for any other cause

    @property
    def usage(self) -> Usage:
        """The total usage of all tasks."""
        return sum((task.usage for task in self.tasks), Usage())


@frozen
class ModuleRequest:
    """The inputs of a command that may identify one module of a multi-module build."""

    command: str  # its name, such as "ship"
    text: str = ""  # the requirements or the design
    input_path: Path | None = None
    route_ids: tuple[str, ...] = ()


@frozen
class RunRequest:
    """A run that is about to start. No model has been called, and nothing is stored yet."""

    run_id: str
    directory: Path
    context: Context
    issue: int | None = None
    create_pr: bool = False
    text: str = ""  # the requirements or the design from the command line


@frozen
class Preparation:
    """A plugin's additions to a new run. Those of several plugins are merged."""

    requirements: str = ""  # stored unchanged
    title: str = ""
    settings: Mapping[str, str] = field(factory=dict)  # the "issue" layer
    must_cover: tuple[str, ...] = ()  # names for which the design must have an example, and the report an answer
    tree: Path | None = None  # a directory under `RunRequest.directory` to work on instead of the project
    notes: Mapping[str, str] = field(factory=dict)


@frozen
class ExtraCheck:
    """An additional check at the verify stage. `run` receives the workspace, and reports a `CheckResult` for `id`."""

    id: str
    run: Callable[[Path, Context], Evidence]
