"""Takes a GitHub issue to a pull request."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Backlog, Command, Context, RunLinks, Setting
lazy from camel_kit_core.installer.models import Asset, Diagnosis, InitRequest
lazy from camel_kit_core.models import Preparation, Question, Reply, Run, RunRequest
lazy from camel_kit_github.backlog import fetch_issue_backlog, read_run_links
lazy from camel_kit_github.delivery.pull_requests import open_pull_request
lazy from camel_kit_github.diagnosis import diagnose_gh
lazy from camel_kit_github.issue_tracker.comments import post_question
lazy from camel_kit_github.issue_tracker.phase_labels import remove_worktree, sync_run
lazy from camel_kit_github.preparation import prepare_github_run
lazy from camel_kit_github.settings import ALL_SETTINGS
lazy from camel_kit_github.workflow import build_workflow_asset


@hookimpl
def register_commands() -> list[Command]:
    return [Command("watch", "Take labelled GitHub issues to pull requests.", "camel_kit_github.cli:watch")]


@hookimpl
def register_settings() -> tuple[Setting[object], ...]:
    return ALL_SETTINGS


@hookimpl
def prepare_run(request: RunRequest) -> Preparation | None:
    if request.issue is None and not request.create_pr and request.text and "visualAssertions" not in request.text:
        return None
    return prepare_github_run(request)


@hookimpl
def ask(run: Run, question: Question) -> Reply | None:
    if "github.issue" not in run.notes:
        return None
    return post_question(run, question)


@hookimpl
def persist(run: Run) -> None:
    if "github.repository" in run.notes:
        sync_run(run)


@hookimpl
def release_run(run: Run) -> None:
    if "github.commit" in run.notes:
        remove_worktree(run)


@hookimpl
def deliver(run: Run) -> str | None:
    if "github.commit" not in run.notes:
        return None
    return open_pull_request(run)


@hookimpl
def fetch_backlog(context: Context) -> Backlog:
    return fetch_issue_backlog(context)


@hookimpl
def get_run_links(run: Run) -> RunLinks | None:
    return read_run_links(run) if "github.repository" in run.notes or "github.issue" in run.notes else None


@hookimpl
def scaffold(request: InitRequest) -> list[Asset] | None:
    if request.ci != "github":
        return None
    return [build_workflow_asset(request)]


@hookimpl
def diagnose(context: Context) -> list[Diagnosis]:
    return [diagnose_gh(context)]
