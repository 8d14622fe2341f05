"""The creation of a run. All validation happens before anything is stored."""

import os
import shutil
import time
from datetime import UTC, datetime
from typing import NamedTuple
lazy from collections.abc import Mapping
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core import hookspecs
from camel_kit_core.controller.state import INPUT_FILE_PREFIX, RunState
from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS, GENERATED_DOCUMENT_MARKER
from camel_kit_core.engine.backends import select_backend, validate_role_backends
from camel_kit_core.engine.inputs import parse_user_design
from camel_kit_core.engine.session import get_workshop
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.input_documents.model import MAX_REQUIREMENTS_CHARACTERS, InputDocument
from camel_kit_core.input_documents.reader import is_rereadable, read_input
from camel_kit_core.models import RunRequest
from camel_kit_core.run_records import Adoption, Decision, DesignRevision, RevisionPurpose
from camel_kit_core.settings import PROJECT_SETTINGS_FILE, SettingValue, hide_secret_values
from camel_kit_core.storage.run_store import RUNS_DIRECTORY, RunStore
from camel_kit_core.util.files import compute_digest, read_text, write_atomically
from camel_kit_core.workshop import DesignInput
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.design_summary import DesignSummary
lazy from camel_kit_core.models import Oversight, Preparation, Stage
lazy from camel_kit_core.run_records import RunKind
lazy from camel_kit_core.workshop import Workshop


class StartOptions(NamedTuple):
    input: Path | None
    text: str
    ask: Oversight
    backend: str | None = None
    start_from: Stage | None = None
    stop_after: Stage | None = None
    host_version: str = ""
    issue: int | None = None
    create_pr: bool = False
    kind: RunKind = "ship"
    route_ids: tuple[str, ...] = ()  # of `adopt`
    samples: Mapping[str, bytes] = frozendict()  # of `adopt`, by file name
    migration_source: Path | None = None  # of `migrate`; an absolute path without links


class PreparedRun(NamedTuple):
    """A run that has passed validation and is not stored yet."""

    store: RunStore
    state: RunState
    contents: list[str | bytes]  # to store as blobs

    def save_run(self) -> None:
        """Create the run's directory, and store its blobs and state."""
        project = self.store.project
        write_atomically(project / RUNS_DIRECTORY / ".gitignore", "/*\n")  # `*` would hide the workspace from searches
        if not self.state.source_subdirectory and not (project / PROJECT_SETTINGS_FILE).exists():
            write_atomically(
                project / PROJECT_SETTINGS_FILE, "# Camel-Kit settings for this project, as Java properties.\n"
            )
        self.store.logs.mkdir(parents=True, exist_ok=True)
        for content in self.contents:
            self.store.save_blob(content)
        self.store.save_state(self.state)


def prepare_new_run(context: Context, options: StartOptions) -> PreparedRun:
    """Return a new run for `options`, with the additions of the `prepare_run` hook. Raises `Refusal` if invalid."""
    if (source := options.migration_source) and context.project.is_relative_to(source):
        cause = f"the project would be written into {source}, which a migration never changes"
        raise Refusal(ErrorCode.INVALID_INPUT, f"{cause}; name a directory outside it with --project-dir")
    backend = select_backend(context, options.backend)
    now = datetime.now(UTC)
    store = RunStore(context.project, f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{os.urandom(2).hex()[:3]}")
    state = RunState(
        id=store.id,
        backend=backend.name,
        backend_kind=backend.kind,
        ask=options.ask,
        started=time.time(),
        updated=time.time(),
        start_from="verify" if options.start_from == "stamp" else options.start_from or "brainstorm",
        stop_after=None if options.stop_after == "stamp" else options.stop_after,
        host_version=options.host_version,
        values=hide_secret_values(context.settings.values),
        kind=options.kind,
    )
    input_text, omissions = _read_input(options)
    state.decisions += [Decision(omission, "left out of the requirements", by_default=True) for omission in omissions]
    try:
        given_text = "\n\n".join(filter(None, (input_text, options.text)))
        request = RunRequest(store.id, store.directory, context, options.issue, options.create_pr, given_text)
        texts = [
            input_text,
            *(
                _apply_preparation(store, state, preparation)
                for preparation in context.plugins.call_all(hookspecs.prepare_run, request=request)
            ),
        ]
        validate_role_backends(context, state)
        workshop = get_workshop(context)
        if options.kind == "adopt":
            return PreparedRun(store, state, _set_adoption(workshop, store, state, options))
        if options.migration_source:
            return PreparedRun(store, state, [_set_migration(workshop, store, state, options.migration_source)])
        return PreparedRun(store, state, [*_set_inputs(workshop, store, state, options, [*filter(None, texts)])])
    except Refusal:
        shutil.rmtree(store.directory, ignore_errors=True)
        raise


def _read_input(options: StartOptions) -> InputDocument:
    document = read_input(options.input) if options.input else InputDocument("")
    if options.input and not document.text.strip():
        raise Refusal(ErrorCode.INVALID_INPUT, f"{options.input} is empty; write the requirements or a design in it")
    return document


def _apply_preparation(store: RunStore, state: RunState, preparation: Preparation) -> str:
    """Merge a plugin's `preparation` into `state`, and return its requirements text."""
    layer = {key: SettingValue(text, "issue") for key, text in preparation.settings.items()}
    state.values = dict(state.settings.merge_layer(layer).values)
    state.title = state.title or preparation.title
    state.required_criteria += preparation.must_cover
    state.notes |= preparation.notes
    if preparation.tree:
        state.source_subdirectory = preparation.tree.relative_to(store.directory).as_posix()
    return preparation.requirements


def _set_inputs(
    workshop: Workshop, store: RunStore, state: RunState, options: StartOptions, texts: list[str]
) -> list[str]:
    """Record in `state` the design or requirements in `texts` and `options`. Return the texts to store as blobs."""
    source_directory, input_path = store.get_source_directory(state), options.input
    if (
        not texts
        and not options.text
        and options.start_from != "brainstorm"
        and (store.project / DESIGN_FILE).is_file()
    ):
        input_path = store.project / DESIGN_FILE
        texts = [_read_input(options._replace(input=input_path)).text]
    elif options.text:
        texts.append(options.text)
    is_in_place = input_path is not None and input_path.resolve() == (source_directory / DESIGN_FILE).resolve()
    previous_design = _set_previous_design(workshop, state, source_directory)
    if input_path and not is_in_place and is_rereadable(input_path):
        is_in_project = input_path.resolve().is_relative_to(store.project)
        path = input_path.resolve().relative_to(store.project) if is_in_project else input_path.resolve()
        state.input_digests[INPUT_FILE_PREFIX + path.as_posix()] = compute_digest(texts[0])
    main_text, state.extra_text = (texts[0] if texts else ""), "\n\n".join(texts[1:])
    state.revision = DesignRevision(RevisionPurpose.DESIGN)
    design_input = DesignInput(
        text=main_text,
        file=str(input_path or "the input"),
        source_directory=source_directory,
        save_blob=compute_digest,  # nothing is stored before the run is valid
        previous_design=previous_design,
        must_cover=state.required_criteria,
    )
    if state.kind != "debug" and workshop.is_design(main_text):  # a log is evidence, whatever it contains
        _validate_design(workshop, state, design_input)
        state.design_was_given, state.revision.draft_digest = True, compute_digest(main_text)
    elif state.start_from != "brainstorm":
        if not previous_design.strip():
            raise _create_prerequisite_error(state, DESIGN_FILE, "brainstorm")
        _validate_design(workshop, state, evolve(design_input, text=previous_design, file=DESIGN_FILE))
        state.design_was_given, state.revision.draft_digest = True, compute_digest(previous_design)
        state.input_digests = {DESIGN_FILE: compute_digest(previous_design)}
        state.requirements_digest = compute_digest(main_text) if main_text else ""
    else:
        _validate_requirements(state, main_text)
        state.requirements_digest = compute_digest(main_text) if main_text else ""
    return [*filter(None, (main_text, previous_design))]


def _set_adoption(workshop: Workshop, store: RunStore, state: RunState, options: StartOptions) -> list[str | bytes]:
    """Record in `state` the routes and the samples in `options`. Return the contents to store as blobs."""
    source_directory = store.get_source_directory(state)
    previous_design = _set_previous_design(workshop, state, source_directory)
    workshop.check_adoption(source_directory, options.route_ids)
    sample_digests = {name: compute_digest(content) for name, content in options.samples.items()}
    state.adoption, state.revision = Adoption(options.route_ids, sample_digests), DesignRevision(RevisionPurpose.DESIGN)
    return [previous_design, *options.samples.values()]


def _set_migration(workshop: Workshop, store: RunStore, state: RunState, source: Path) -> str:
    """Record in `state` that it migrates the application in `source`. Return the project's design, or ""."""
    is_in_project = source.is_relative_to(store.project)
    state.migration_source = (source.relative_to(store.project) if is_in_project else source).as_posix()
    state.revision = DesignRevision(RevisionPurpose.DESIGN)
    return _set_previous_design(workshop, state, store.get_source_directory(state))


def _set_previous_design(workshop: Workshop, state: RunState, source_directory: Path) -> str:
    """Record in `state` the design that `source_directory` has, and return its text."""
    previous_design = _read_previous_design(workshop, source_directory)
    _validate_no_user_documents(state, source_directory)
    state.input_digests[DESIGN_FILE] = state.previous_design_digest = (
        compute_digest(previous_design) if previous_design else ""
    )
    return previous_design


def _read_previous_design(workshop: Workshop, source_directory: Path) -> str:
    """Return the design in `source_directory`, or "". Raises `Refusal` if that file holds other text."""
    text = read_text(source_directory / DESIGN_FILE) if (source_directory / DESIGN_FILE).exists() else ""
    if text.strip() and not workshop.is_design(text):
        cause = "has no `yaml project` or `yaml flow` block, and a run would write its design over it"
        raise Refusal(ErrorCode.INVALID_INPUT, f"{DESIGN_FILE}:1: the file {cause}; move it")
    return text


def _validate_no_user_documents(state: RunState, source_directory: Path) -> None:
    """Raise `Refusal` if the run would overwrite a plan or report that Camel-Kit did not write."""
    for path in (DOCUMENTS["report"],) if state.starts_from_plan else (DOCUMENTS["plan"], DOCUMENTS["report"]):
        if (
            (source_directory / path).is_file()
            and (text := read_text(source_directory / path)).strip()
            and GENERATED_DOCUMENT_MARKER not in text
        ):
            raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is not Camel-Kit's, and a run would write over it; move it")


def _parse_unless_tool_missing(workshop: Workshop, design_input: DesignInput) -> DesignSummary | None:
    """Parse `design_input`, or return None if a tool is missing: the run then fails later, and can be resumed."""
    try:
        return parse_user_design(workshop, design_input)
    except Refusal as refusal:
        if refusal.code != ErrorCode.MISSING_TOOL:
            raise
        return None


def _validate_design(workshop: Workshop, state: RunState, design_input: DesignInput) -> None:
    """Raise `Refusal` if `design_input` has errors, or if a file that `state.start_from` needs is missing."""
    _validate_prerequisites(state, design_input.source_directory, _parse_unless_tool_missing(workshop, design_input))


def _validate_prerequisites(state: RunState, source_directory: Path, summary: DesignSummary | None) -> None:
    """Raise `Refusal` if `state.start_from` needs a plan or a flow file that `source_directory` lacks."""
    if state.starts_from_plan and not (source_directory / DOCUMENTS["plan"]).is_file():
        raise _create_prerequisite_error(state, DOCUMENTS["plan"], "plan")
    if state.start_from == "verify" and summary:
        for path in (path for flow in summary.flows.values() for path in flow.files):
            if not (source_directory / path).is_file():
                raise _create_prerequisite_error(state, path, "execute")


def _create_prerequisite_error(state: RunState, path: str, stage: Stage) -> Refusal:
    return Refusal(ErrorCode.MISSING_PREREQUISITE, f"--start-from {state.start_from} needs {path}; start from {stage}")


def _validate_requirements(state: RunState, text: str) -> None:
    if len(text) + len(state.extra_text) > MAX_REQUIREMENTS_CHARACTERS:
        limit = f"{MAX_REQUIREMENTS_CHARACTERS:,} characters"
        raise Refusal(ErrorCode.INVALID_INPUT, f"the requirements are over the limit of {limit}; ship them in parts")
    if not text.strip() and state.ask == "never":
        raise Refusal(
            ErrorCode.INVALID_INPUT, "with no input the designer has to ask; give INPUT or --text, or use --ask smart"
        )
