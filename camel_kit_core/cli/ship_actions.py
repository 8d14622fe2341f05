"""The modes of `ship` that change a run: start, resume, submit and abort."""

import os
import signal
import sys
from typing import Any, NamedTuple
lazy from collections.abc import Callable
lazy from pathlib import Path

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import load_installed_plugins, load_settings
from camel_kit_core.cli.ship_output import show_run, show_stored_run
from camel_kit_core.cli.terminal import TerminalPrompter
from camel_kit_core.context import Context, show_progress
from camel_kit_core.controller.events import QuestionShown, RunFailed, RunReconfigured
from camel_kit_core.core_settings import HANDOFF_WAIT, MAVEN_REPOSITORY, STAGE_TIMEOUT
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.engine import commands
from camel_kit_core.engine.activity import read_activity
from camel_kit_core.engine.background import drive_in_background
from camel_kit_core.engine.baseline import take_baseline_notice
from camel_kit_core.engine.driver import RunDriver, has_work, release_run_resources
from camel_kit_core.engine.run_factory import StartOptions
from camel_kit_core.engine.samples import read_samples
from camel_kit_core.engine.session import RunSession
from camel_kit_core.engine.slots import create_driver_lock
from camel_kit_core.engine.tasks import TaskDispatch, issue_tasks, submit_result
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.input_documents.model import InputDocument
from camel_kit_core.input_documents.reader import is_rereadable, read_input
from camel_kit_core.models import Call, ModuleRequest, Oversight, ReadyTask, Reply, Stage
from camel_kit_core.module_selection import enter_module
from camel_kit_core.plugin_manager import PluginManager
from camel_kit_core.protocol.handoff import MAX_TASK_CHARACTERS, build_handoff, build_task_entry, dump_compact_json
from camel_kit_core.protocol.short_handoff import shorten_handoff
from camel_kit_core.protocol.views import format_resume_line
from camel_kit_core.settings import Settings, SettingValue, build_option_layer, hide_secret_values
from camel_kit_core.storage.run_store import open_store
from camel_kit_core.util.files import read_text
lazy from camel_kit_core.engine.fault_report import build_fault_report
lazy from camel_kit_core.run_records import RunKind
lazy from camel_kit_core.util.redaction import replace_secrets_with_variables

MAX_MASKED_LINES = 30


class ShipOptions(NamedTuple):
    """The values of the options of a command that starts or continues a run, under their click names."""

    project_dir: Path
    json: bool
    short: bool
    ask: Oversight
    stop_after: Stage | None
    create_pr: bool
    backend: str | None
    host_version: str
    stage_timeout: str | None
    maven_repository: Path | None
    config: tuple[Path, ...]
    property: tuple[str, ...]
    input: Path | None = None
    text: tuple[str, ...] = ()
    issue: int | None = None
    start_from: Stage | None = None
    answer: str = ""
    question: str | None = None
    record_only: bool = False
    result: Path | None = None
    kind: RunKind = "ship"
    route_ids: tuple[str, ...] = ()
    sample: tuple[Path, ...] = ()
    evidence: tuple[Path, ...] = ()
    migration_source: Path | None = None


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def start_with_default_oversight(**options: Any) -> int:
    """Start and drive a run for `options`, and return the exit code. By default it asks only if someone can answer."""
    options["ask"] = options["ask"] or ("smart" if options["json"] or options["short"] or has_terminal() else "never")
    return execute_ship_mode("start", None, ShipOptions(**options))


def start_migration(source: Path, **options: Any) -> int:
    """Start and drive a run of the kind "migrate" on the application in `source`, and return the exit code.

    `options` are the values of `ask_option` and of `add_run_options`. A plugin's `Workshop.record` drafts the design.
    """
    return start_with_default_oversight(kind="migrate", migration_source=source.resolve(), **options)


def execute_ship_mode(mode: str, run_id: str | None, options: ShipOptions) -> int:
    """Apply `mode` to the run `run_id` (None for the latest), drive and print the run, and return the exit code."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinds, which kills the child processes
    plugins, as_json = load_installed_plugins(), options.json or options.short
    if not as_json and has_terminal():
        plugins.register_plugin("terminal", TerminalPrompter)
    progress: Callable[[str], None] = show_progress if not as_json or sys.stderr.isatty() else lambda _: None
    if mode == "start":
        session, preface = _start_run(options, plugins, progress)
    else:
        session = RunSession(open_store(options.project_dir, run_id), plugins, progress)
        preface = _continue_run(mode, session, options)
    if preface and not as_json:
        sys.stdout.write(f"{preface}\n")
    if mode == "abort" or options.record_only:
        session.sync_plugins()
        return show_stored_run(session.run, as_json, options.short)
    exit_code, state = _drive_and_show(session, as_json, options.short, preface), session.state
    has_migrated_nothing = state.kind == "migrate" and state.status == "ABORTED" and not state.design_summary
    return 1 if has_migrated_nothing else exit_code


def _start_run(options: ShipOptions, plugins: PluginManager, progress: Callable[[str], None]) -> tuple[RunSession, str]:
    """Create a run from `options`. Return its session, and the notices to print before its output."""
    project = options.project_dir
    settings = _validate_settings(load_settings(project).merge_layer(_build_settings_layer(options)), plugins)
    text = "\n\n".join(options.text)
    evidence_paths = [_resolve_path(path, project) for path in options.evidence]
    start_options = StartOptions(
        input=options.input and _resolve_path(options.input, project),
        text=build_fault_report(text, evidence_paths) if evidence_paths else text,
        ask=options.ask,
        backend=options.backend,
        start_from=options.start_from,
        stop_after=options.stop_after,
        host_version=options.host_version,
        issue=options.issue,
        create_pr=options.create_pr,
        kind=options.kind,
        route_ids=options.route_ids,
        migration_source=options.migration_source,
        samples=read_samples([_resolve_path(path, project) for path in options.sample]),
    )
    input_path = start_options.input
    document = read_input(input_path) if input_path and is_rereadable(input_path) else InputDocument("")
    context = _enter_module(Context(project, settings, plugins, progress), start_options, document.text)
    has_design = (context.project / DESIGN_FILE).is_file()
    session = commands.start_run(context, start_options)
    notices = (
        "" if context.project == project else f"Module: {os.path.relpath(context.project, project)}",
        f"{DESIGN_FILE}: found" if has_design else "",
        *(f"{omission}." for omission in document.omissions),
        _describe_masked_secrets(session),
    )
    return session, "\n".join(filter(None, notices))


def _enter_module(context: Context, options: StartOptions, input_text: str) -> Context:
    """Return the context of the module in which the run for `options` and `input_text` works."""
    text = "\n\n".join(filter(None, (input_text, options.text)))
    request = ModuleRequest(options.kind, text=text, input_path=options.input, route_ids=options.route_ids)
    return enter_module(context, request)


def _describe_masked_secrets(session: RunSession) -> str:
    """Return a notice of the secrets in the run's requirements that workers do not see, or "" if there is none."""
    requirements = session.read_requirements(session.state)
    _, secrets = replace_secrets_with_variables(requirements)
    lines = [str(line) for line in dict.fromkeys(secret.line for secret in secrets)]
    if not lines:
        return ""
    line_list = ", ".join(lines[:MAX_MASKED_LINES]) + (" and more" if len(lines) > MAX_MASKED_LINES else "")
    return (
        f"Secrets in the requirements were masked for the workers, on line{'s' if len(lines) > 1 else ''} {line_list}."
    )


def _continue_run(mode: str, session: RunSession, options: ShipOptions) -> str:
    """Abort, resume or submit to the run of `session`, as `mode` says. Return a notice to print first, or ""."""
    if mode == "abort":
        commands.abort_run(session)
        return ""
    layer = _build_settings_layer(options)
    _validate_settings(Settings(layer), session.plugins)
    change = RunReconfigured(hide_secret_values(layer), options.stop_after, options.host_version)
    commands.validate_resume(session.state, options.backend, change)
    shows_progress = mode == "resume" and not session.state.has_ended and not options.short
    preface = format_resume_line(session.state) if shows_progress else ""
    if options.result:  # only --submit takes --result
        result_path = _resolve_result_path(session, options.result, options.project_dir)
        result_text = read_text(result_path, ErrorCode.MALFORMED_RESULT)
        submit_result(session, result_text, change=change)
    else:
        commands.resume_run(session, Reply(options.answer, "\n".join(options.text)), options.question, change)
    return preface


def _resolve_path(path: Path, project: Path) -> Path:
    """Return `path`, or the same path relative to `project` if only that exists."""
    return project / path if not path.exists() and (project / path).exists() else path


def _resolve_result_path(session: RunSession, path: Path, project: Path) -> Path:
    """Return the file that `--result` gives as `path`, which may be the name of a file in the run's `results`."""
    given_path, stored_path = _resolve_path(path, project), session.store.get_result_path(path.stem)
    return stored_path if str(path) == stored_path.name and not given_path.exists() else given_path


def _build_settings_layer(options: ShipOptions) -> dict[str, SettingValue]:
    """Return the settings that `-c`, `-p`, `--stage-timeout` and `--maven-repository` give."""
    layer = build_option_layer(options.config, options.property)
    if options.stage_timeout is not None:
        layer[STAGE_TIMEOUT.key] = SettingValue(options.stage_timeout, "command line", "--stage-timeout")
    if options.maven_repository:
        layer[MAVEN_REPOSITORY.key] = SettingValue(str(options.maven_repository.absolute()), "command line")
    return layer


def _validate_settings(settings: Settings, plugins: PluginManager) -> Settings:
    """Return `settings` after validating them, and warn of each key that none of `plugins` declares."""
    if settings.values:
        for key in settings.validate_values(plugins.collect_items(hookspecs.register_settings)):
            show_progress(f"warning: no plugin declares the setting {key}")
    return settings


def _drive_and_show(session: RunSession, as_json: bool, is_short: bool, preface: str) -> int:
    """Drive the run until it needs the parent agent or the user, print it, and return the exit code."""
    question_call = None
    while True:
        _drive_run(session, as_json)
        question = session.run.question
        if question is None:
            break
        session.commit_events(QuestionShown(question.id))
        session.sync_plugins()
        reply, question_call = commands.ask_question(session)
        if reply is None:
            break
        commands.resume_run(session, reply, question.id)
        if session.run.question == question:
            break
    dispatches = _issue_native_tasks(session)
    if session.state.status != "RUNNING" and not session.state.pending_tasks:
        release_run_resources(session)
    sync_calls, run = session.sync_plugins(always=True), session.run
    calls = {task.id: dispatch for task, dispatch in dispatches if isinstance(dispatch, Call)}
    ready = [ReadyTask(task.stage, task.role, task.flow) for task, _ in dispatches]
    schedule = session.plugins.call_first(hookspecs.schedule, run=run, ready=ready) if run.status == "RUNNING" else None
    advice = schedule.advice if schedule else ""
    if as_json and (notice := take_baseline_notice(session.store)):
        preface, advice = f"{notice} {preface}".strip(), f"Show `run.message` to the user. {advice}".strip()
    if as_json and not is_short and has_work(session.state):
        preface = f"{preface} {read_activity(session.store)}".strip()
    handoff = build_handoff(
        run, calls, question_call, sync_calls, advice=advice, preface=preface if as_json else "", is_short=is_short
    )
    return show_run(run, shorten_handoff(run, handoff) if is_short else handoff, as_json)


def _drive_run(session: RunSession, as_json: bool) -> None:
    """Execute the run's jobs: with `as_json` in a background process, for up to `handoff.wait`; otherwise here."""
    if as_json:
        drive_in_background(session, session.state.get_setting(HANDOFF_WAIT))
    elif has_work(session.state):
        with create_driver_lock(session.store):
            RunDriver(session).drive_run(after_step=lambda: _show_baseline_notice(session))


def _show_baseline_notice(session: RunSession) -> None:
    if notice := take_baseline_notice(session.store):
        show_progress(notice)


def _issue_native_tasks(session: RunSession) -> list[TaskDispatch]:
    """Issue as many ready tasks to the parent agent as fit in one handoff. A `Refusal` fails the run."""
    if session.state.backend_kind != "native":
        return []
    run = session.run
    pending_characters = sum(
        len(dump_compact_json(build_task_entry(run.id, task, None))) for task in run.tasks if task.status == "pending"
    )

    def fits_in_handoff(dispatches: list[TaskDispatch]) -> bool:
        entries = [
            build_task_entry(run.id, task, dispatch if isinstance(dispatch, Call) else None)
            for task, dispatch in dispatches
        ]
        return pending_characters + len(dump_compact_json(entries)) <= MAX_TASK_CHARACTERS

    try:
        return issue_tasks(session, fits_in_handoff)
    except Refusal as refusal:
        session.commit_events(RunFailed.from_refusal(refusal))
        return []
