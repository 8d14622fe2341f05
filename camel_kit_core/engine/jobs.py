"""The implementation of each kind of job. Only the process that drives the run calls these."""

import shutil
from itertools import chain
lazy from collections.abc import Callable

from attrs import evolve

from camel_kit_core import hookspecs
from camel_kit_core.controller import job_results, mutation
from camel_kit_core.controller.confirmations import find_unconfirmed
from camel_kit_core.controller.effects import JobKind
from camel_kit_core.controller.events import JobCompleted
from camel_kit_core.controller.recording import can_ask_worker
from camel_kit_core.controller.state import FlowPhase
from camel_kit_core.design_summary import DesignSummary
from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS
from camel_kit_core.engine.baseline import start_baseline
from camel_kit_core.engine.mutation_job import run_mutation_check
from camel_kit_core.engine.prefetch import start_prefetch, stop_prefetch
from camel_kit_core.engine.stop_reports import write_stop_report
from camel_kit_core.engine.user_files import find_document_overwrites, is_plan_given
from camel_kit_core.evidence import CheckResult, Evidence
from camel_kit_core.run_records import RevisionPurpose
from camel_kit_core.storage import publisher
from camel_kit_core.storage.document_footer import add_footer, is_user_modified
from camel_kit_core.util.files import compute_digest, compute_file_digest, find_backup_name, read_text, write_atomically
from camel_kit_core.util.log import log_debug
from camel_kit_core.workshop import DesignInput, RecordingRequest
lazy from camel_kit_core.controller.effects import Job
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.engine.session import RunSession
lazy from camel_kit_core.models import ExtraCheck


def run_job(session: RunSession, state: RunState, job: Job) -> None:
    """Run `job`, which was computed from `state`, and commit its result."""
    log_debug(__name__, "run %s: starting job %s", state.id, job)
    stop_prefetch(session.store)  # the job may run Maven on the same local repository
    if job.kind == JobKind.PUBLISH:
        with session.lock:  # an abort must not interleave with publication
            if session.state == state:
                session.commit_events(JobCompleted(job, _publish_files(session, state, job)))
    else:
        session.commit_events(JobCompleted(job, RUNNER_BY_JOB_KIND[job.kind](session, state, job)))
        start_prefetch(session)


def _prepare_workspace(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Check the required tools, open the plugins' isolation, and copy the project into the workspace."""
    stage_context = session.build_stage_context(state)
    session.workshop.prepare(stage_context)
    if isolation := session.plugins.call_first(hookspecs.isolate, run=stage_context.run):
        if session.store.workspace_directory.exists():  # left by a killed process
            isolation.close(session.store.workspace_directory)
        isolation.open(session.store.workspace_directory)
    session.workspace.copy_project()
    start_baseline(session.store, state)
    return job_results.WorkspacePrepared()


def _parse_draft(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Parse the draft of `state.revision`, and add a confirmation for each edited document that the run replaces."""
    assert state.revision is not None
    accepted_digest = "" if state.revision.purpose == RevisionPurpose.DESIGN else state.design.digest
    text, accepted_design = map(session.read_blob_text, (state.revision.draft_digest, accepted_digest))
    design_input = _build_design_input(session, state, text, accepted_design)
    result = session.workshop.read_design(evolve(design_input, is_complete=state.revision.is_complete))
    if not isinstance(result, DesignSummary):
        return job_results.DraftRejected(result)
    overwrites = find_document_overwrites(session.store, state, ("plan", "report"))
    return job_results.DraftParsed(evolve(result, confirmations=result.confirmations + overwrites))


def _build_design_input(session: RunSession, state: RunState, text: str, accepted_design: str) -> DesignInput:
    return DesignInput(
        text=text,
        file=DESIGN_FILE,
        source_directory=session.store.get_source_directory(state),
        save_blob=session.store.save_blob,
        previous_design=session.read_blob_text(state.previous_design_digest),
        accepted_design=accepted_design,
        must_cover=state.required_criteria,
        declined=state.declined,
        requirements=session.read_requirements(state) if state.must_trace_statements else "",
        kind=state.kind,
    )


def _record_examples(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Run one round of `state.revision.recording` on the project as the user has it."""
    assert state.revision is not None
    progress, adoption = state.revision.recording, state.adoption
    assert progress is not None
    session.workspace.write_flow_files({})
    session.workspace.import_source_changes(also=session.workshop.is_edited_in_place)
    sample_digests = adoption.sample_digests if adoption else {}
    request = RecordingRequest(
        design=session.read_blob_text(progress.design_digest),
        can_ask_worker=can_ask_worker(state),
        can_ask_designer=state.has_model
        and not state.design_was_given
        and not (state.revision.attempts or state.revision.is_complete or state.design_summary),
        route_ids=adoption.route_ids if adoption else (),
        samples={name: session.store.read_blob(digest) for name, digest in sample_digests.items()},
        is_user_edit=state.revision.is_complete,
        needed_inputs=progress.needed_inputs,
        inputs=session.read_blob_text(progress.inputs_digest),
        notes=progress.notes,
        flow_inputs={flow: session.read_blob_text(digest) for flow, digest in progress.flow_input_digests.items()},
    )
    stage_context = session.build_stage_context(state)
    if state.kind == "adopt" and state.revision.draft_digest:  # a person or a worker has revised the adopted design
        stage_context = evolve(stage_context, kind="ship")
    result = session.workshop.record(stage_context, request)
    if result.report:
        write_stop_report(session.store, result.report)
    return job_results.ExamplesRecorded(
        session.store.save_blob(result.design),
        result.notes,
        result.needed_inputs,
        result.errors,
        result.stop_reason,
        result.has_task_per_flow,
    )


def _write_document(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Write `job.document` to the source directory, the workspace and the run, unless that needs a confirmation."""
    stage_context, path = session.build_stage_context(state), DOCUMENTS[job.document]
    store, target = session.store, stage_context.run.tree / path
    if job.document == "design":
        text = stage_context.design
        is_unchanged = target.is_file() and read_text(target) == text  # ignoring encoding and line ends
    else:
        text = add_footer(session.workshop.document(stage_context, job.document))
        if unconfirmed := find_unconfirmed(state, find_document_overwrites(store, state, [job.document])):
            return job_results.ConfirmationRequired(tuple(unconfirmed))
        is_unchanged = job.document == "plan" and is_plan_given(store, state)
        if not is_unchanged and path in state.declined and is_user_modified(target):
            target.rename(stage_context.run.tree / find_backup_name(stage_context.run.tree, path))
    if not is_unchanged:
        write_atomically(target, text, temporary_directory=store.directory)
    write_atomically(store.workspace_directory / path, text)
    if job.document != "design":  # the design is a blob
        write_atomically(store.documents / f"{job.document}.md", text)
    return job_results.DocumentWritten(compute_digest(text))


def _import_manual_edits(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Store the flow files that the user edited, and copy the user's other changes into the workspace."""
    assert state.edit_import is not None
    workspace, is_manual = session.workspace, state.edit_import.from_workspace
    flow_files = {path for flow in state.design.flows.values() for path in flow.files}
    edits = workspace.read_user_edits(flow_files, in_workspace=is_manual)
    files = {path: session.store.save_blob(content) for path, content in edits.items()}
    if is_manual:
        source_edits = {
            path for path, digest in files.items() if compute_file_digest(workspace.source_directory / path) == digest
        }
        workspace.import_source_changes(
            also=lambda path: path in source_edits or session.workshop.is_edited_in_place(path)
        )
    else:
        workspace.import_source_changes(also=lambda path: path not in flow_files)
        workspace.reset_to_base()
    return job_results.EditsImported(files)


def _run_probe(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    session.workspace.write_flow_files(state.flow_file_digests)
    session.workspace.import_source_changes(also=lambda _: False)
    return job_results.ProbeCompleted(session.workshop.probe(session.build_stage_context(state)))


def _check_flows(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Run the static checks or the tests of `job.flows`, with only those and the tested flows present."""
    session.workspace.write_flow_files(state.flow_file_digests)
    present_flow_ids = [
        flow_id
        for flow_id, flow in state.flows.items()
        if flow_id in job.flows or flow.phase in {FlowPhase.REVIEW, FlowPhase.DONE}
    ]
    if job.kind == JobKind.INSPECT:
        return job_results.FlowsChecked(
            session.workshop.inspect(session.build_stage_context(state), job.flows, present_flow_ids)
        )
    session.progress(f"Testing {', '.join(job.flows) if len(job.flows) < 5 else f'{len(job.flows)} flows'}...")
    return job_results.FlowsChecked(
        session.workshop.test(session.build_stage_context(state), job.flows, present_flow_ids)
    )


def _add_examples(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Parse the accepted design with the further examples that the designer gave for the surviving mutants."""
    stage_context = session.build_stage_context(state)
    answer = session.store.read_blob_if_intact(state.mutation.answer_digest).decode()
    text = session.workshop.add_examples(stage_context, answer, mutation.list_survivors(state))
    if text == stage_context.design:
        return job_results.DesignExtended(None)
    result = session.workshop.read_design(_build_design_input(session, state, text, stage_context.design))
    return job_results.DesignExtended(result if isinstance(result, DesignSummary) else None)


def _run_verification(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Verify the whole project, then run the checks that plugins register."""
    session.progress("Verifying the whole project...")
    session.workspace.write_flow_files(state.flow_file_digests)
    stage_context = session.build_stage_context(state)
    session.workspace.import_source_changes(also=lambda _: False)
    evidence = session.workshop.verify(stage_context)
    extra_checks: list[ExtraCheck] = session.plugins.collect_items(hookspecs.register_checks, run=stage_context.run)
    for check in extra_checks:
        if check.id in state.skipped:
            evidence += Evidence((CheckResult(check.id, "SKIPPED", "skipped by the user"),))
        elif any(finding.blocks and finding.check != "tests" for finding in evidence.findings) and not state.skipped:
            evidence += Evidence((CheckResult(check.id, "SKIPPED", "an earlier check failed"),))
        else:
            default_evidence = Evidence((CheckResult(check.id, "SKIPPED", "it gave no result"),))
            evidence += default_evidence + check.run(session.store.workspace_directory, session.context)
    return job_results.VerificationCompleted(evidence)


def _run_release_gate(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Generate the project, check its changes for conflicts, copy them for publication, and run the final build."""
    session.progress("Stamping...")
    store, workspace, stage_context = session.store, session.workspace, session.build_stage_context(state)
    session.workspace.write_flow_files(state.flow_file_digests)
    overwrites = session.workshop.generate(stage_context) or ()
    files, managed_files = workspace.compute_changes(), workspace.list_managed_files()
    unexpected_files = [path for path in files if path not in managed_files]
    findings = [
        publisher.create_unexpected_file_finding(path, "no task or generator owns it", "remove it")
        for path in unexpected_files
    ]
    findings += publisher.find_conflicts(store, stage_context.run.tree, files)
    if findings:
        return job_results.ReleaseGateCompleted(Evidence((CheckResult("files", "FAIL"),), findings=tuple(findings)), {})
    if unconfirmed := find_unconfirmed(state, overwrites):
        for content in chain.from_iterable(stage_context.user_files.values()):
            store.save_blob(content)
        return job_results.ConfirmationRequired(tuple(unconfirmed))
    # Copy the files before the build runs model-written code, which could modify the workspace.
    shutil.rmtree(store.published, ignore_errors=True)
    for path in (path for path, digest in files.items() if digest):
        write_atomically(store.published / path, (workspace.root / path).read_bytes())
    evidence = session.workshop.stamp(stage_context) + Evidence((CheckResult("files", "PASS"),))
    return job_results.ReleaseGateCompleted(evidence, files)


def _publish_files(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    """Copy the documents into the run's directory, and publish the files that passed the release gate."""
    store, source_directory = session.store, session.store.get_source_directory(state)
    for document, path in DOCUMENTS.items():
        if not (source_directory / path).is_file():  # the user has deleted it
            _write_document(session, state, evolve(job, document=document))
        write_atomically(store.published / path, (source_directory / path).read_bytes())
    findings = publisher.publish_files(store, source_directory, state.release_digests)
    return job_results.PublicationFailed(tuple(findings)) if findings else job_results.FilesPublished()


def _deliver_run(session: RunSession, state: RunState, job: Job) -> job_results.JobResult:
    return job_results.RunDelivered(tuple(session.plugins.call_all(hookspecs.deliver, run=session.run)))


RUNNER_BY_JOB_KIND: dict[JobKind, Callable[[RunSession, RunState, Job], job_results.JobResult]] = {
    JobKind.PREPARE: _prepare_workspace,
    JobKind.PARSE_DRAFT: _parse_draft,
    JobKind.RECORD: _record_examples,
    JobKind.WRITE_DOCUMENT: _write_document,
    JobKind.IMPORT_EDITS: _import_manual_edits,
    JobKind.PROBE: _run_probe,
    JobKind.INSPECT: _check_flows,
    JobKind.TEST: _check_flows,
    JobKind.MUTATE: run_mutation_check,
    JobKind.ADD_EXAMPLES: _add_examples,
    JobKind.VERIFY: _run_verification,
    JobKind.RELEASE_GATE: _run_release_gate,
    JobKind.DELIVER: _deliver_run,
}
