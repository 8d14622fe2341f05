"""The core's hooks. A plugin is a module in the entry-point group `camel_kit` whose functions have `@hookimpl`.

Every plugin is called for every run, so a trait returns None for a run that uses another trait's backend.
"""

lazy from collections.abc import Iterable, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core import hookspec
lazy from camel_kit_core.commands import Command
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.installer.models import Diagnosis, Host, InitRequest, Part
lazy from camel_kit_core.issue_tracking import Backlog, RunLinks
lazy from camel_kit_core.models import (
    Backend,
    Call,
    ExtraCheck,
    Isolation,
    ModuleRequest,
    Preparation,
    Question,
    ReadyTask,
    Reply,
    Run,
    RunRequest,
    Schedule,
    Task,
    Worker,
)
lazy from camel_kit_core.settings import Setting
lazy from camel_kit_core.workshop import Workshop


@hookspec(firstresult=True)
def dispatch(run: Run, task: Task) -> Call | Worker | None:
    """Return how `task` is sent to its worker, or None unless `task.backend` is this plugin's. Called once per task.

    A native backend returns the `Call` that the parent agent makes. A headless backend returns a function that executes
    the task.
    """


@hookspec(firstresult=True)
def schedule(run: Run, ready: Sequence[ReadyTask]) -> Schedule | None:
    """Return the parallelism, the limits and the pacing advice for the tasks `ready` of `run`.

    Called before tasks are issued. Also called for its `advice` whenever a running run is handed to the parent agent:
    `ready` then holds the tasks that are being issued, and is empty if the parent only has to wait.
    """


@hookspec
def ask(run: Run, question: Question) -> Call | Reply | None:
    """Present `question` to the user. Called each time an open question is shown, so possibly more than once.

    Return the `Call` that makes the host ask it, the user's `Reply` if it is already known, or None.
    """


@hookspec
def persist(run: Run) -> Call | None:
    """Copy the state of `run` to another location, such as a host's todo list.

    Called after a change of the run's status, stage or progress is saved, and before each handoff. Return a `Call` if
    the parent agent has to make the update. An exception is reported as a warning, and never stops the run.
    """


@hookspec(firstresult=True)
def isolate(run: Run) -> Isolation | None:
    """Return how the workspace `run.candidate` is created and removed, or None for a plain directory.

    Called on creating the workspace, and again on removing it.
    """


@hookspec(firstresult=True)
def select_module(context: Context, request: ModuleRequest) -> Path | None:
    """Return the module in which a run for `request` works, if `context.project` only aggregates modules.

    Raise `Refusal` if `request` does not identify one.
    """


@hookspec
def list_modules(context: Context) -> Iterable[Path] | None:
    """Return the directories that `select_module` can return for `context.project`, in which runs are looked up."""


@hookspec
def prepare_run(request: RunRequest) -> Preparation | None:
    """Return additions to the run that `request` is about to start, or raise `Refusal` to prevent the start."""


@hookspec
def deliver(run: Run) -> str | None:
    """Deliver the published result of `run`, for example as a pull request, and return a line for the user.

    A `Refusal` fails the run, and `--resume` calls the hook again, so it must be idempotent.
    """


@hookspec
def release_run(run: Run) -> None:
    """Remove the plugin's resources for the ended `run`, such as a git worktree or a cache entry.

    Called when the run ends and again before its directory is removed, so it must be idempotent.
    """


@hookspec
def list_stale_caches(context: Context) -> Iterable[Path] | None:
    """Return the files and directories of the plugin's caches that `clean` removes. Other runs may be active."""


@hookspec
def register_hosts() -> Iterable[Host] | None:
    """Return hosts for `init --ai`."""


@hookspec
def register_backends() -> Iterable[Backend] | None:
    """Return backends for `ship --backend`."""


@hookspec
def register_checks(run: Run) -> Iterable[ExtraCheck] | None:
    """Return additional checks for the verify stage of `run`."""


@hookspec
def register_commands() -> Iterable[Command] | None:
    """Return subcommands of `camel-kit`. The core adds `--verbose` to each."""


@hookspec
def register_settings() -> Iterable[Setting[object]] | None:
    """Return the plugin's settings, so that their values are validated and documented.

    Set `is_privileged` on a setting that names a program or disables the sandbox, so that `-p` cannot set it.
    """


@hookspec
def register_hookspecs() -> object:
    """Return a module with further `@hookspec` functions, which other plugins may then implement."""


@hookspec(firstresult=True)
def register_workshop(context: Context) -> Workshop | None:
    """Return the implementation of the stages: parsing a design, rendering briefs, building and testing."""


@hookspec
def scaffold(request: InitRequest) -> Iterable[Part] | None:
    """Return files for `init` that belong to no host, such as the workflow for `request.ci`."""


@hookspec
def describe_project(context: Context) -> Mapping[str, str] | None:
    """Return facts about `context.project`, by label, for `init` to print. It must work offline."""


@hookspec
def diagnose(context: Context) -> Iterable[Diagnosis] | None:
    """Return diagnoses for `doctor` to print. An exception becomes an error diagnosis."""


@hookspec(firstresult=True)
def fetch_backlog(context: Context) -> Backlog | None:
    """Return the issues of the project in `context` that wait for a run.

    The board calls it periodically in a background thread, so it may use the network.
    """


@hookspec(firstresult=True)
def get_run_links(run: Run) -> RunLinks | None:
    """Return the issue and the pull request of `run`.

    The board calls it for each run that has changed, so it must not use the network.
    """
