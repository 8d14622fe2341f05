"""Read-only queries for the review of a stored run: its documents, its inputs and its latest test results."""

from attrs import evolve

from camel_kit_core.controller.state import INPUT_FILE_PREFIX, FlowPhase
from camel_kit_core.document_paths import DESIGN_FILE, DOCUMENTS
from camel_kit_core.evidence import Evidence
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.util.files import compute_file_digest
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.models import Run

_VERDICTS_BY_SEVERITY = ("PASS", "SKIPPED", "FAIL")


def read_run_documents(run: Run) -> dict[str, str]:
    """Return the text of each document that `run` has so far, by key of `DOCUMENTS`.

    These are the run's own copies, which neither pruning nor a later run changes.
    """
    store = RunStore(run.project, run.id)
    state = store.load_state()
    contents = {"design": store.read_blob_if_intact(digest)} if (digest := _get_design_digest(state)) else {}
    # A run of an earlier release has no copies in `store.documents`.
    paths = {"plan": [store.documents / "plan.md", store.published / DOCUMENTS["plan"]]}
    if state.evidence:  # otherwise a report describes an earlier design
        directories = (store.published, store.workspace_directory)
        paths["report"] = [store.documents / "report.md", *(path / DOCUMENTS["report"] for path in directories)]
    for name, candidates in paths.items():
        contents[name] = next((path.read_bytes() for path in candidates if path.is_file()), b"")
    return {name: content.decode("utf-8-sig", errors="replace") for name, content in contents.items() if content}


def _get_design_digest(state: RunState) -> str:
    """Return the digest of the design that awaits approval, else of the accepted design, else of the latest draft."""
    if state.revision and state.revision.proposal:
        return state.revision.proposal.digest
    if state.design_summary:
        return state.design_summary.digest
    return state.revision.draft_digest if state.revision else ""


def list_modified_inputs(run: Run) -> list[str]:
    """Return the input files of `run`, the design included, that were modified after `run` was last saved."""
    modified_names = []
    for key, digest in RunStore(run.project, run.id).load_state().input_digests.items():
        name = key.removeprefix(INPUT_FILE_PREFIX)
        path = (run.tree if key == DESIGN_FILE else run.project) / name
        # `digest` is of the decoded text, so it can differ for an unchanged file, such as a PDF.
        if path.is_file() and path.stat().st_mtime > run.updated and compute_file_digest(path) != digest:
            modified_names.append(name)
    return modified_names


def load_latest_evidence(run: Run) -> Evidence:
    """Return the evidence of the probe and the latest verification of `run`, updated by the flows' later tests."""
    state = RunStore(run.project, run.id).load_state()
    tested_flows = {flow_id: flow.evidence for flow_id, flow in state.flows.items() if flow.evidence}
    verification = state.probe_evidence + (state.evidence or Evidence())
    current_findings = tuple(finding for finding in verification.findings if finding.flow not in tested_flows)
    # A check that several flows share gets the worst of their verdicts, since the last result replaces the others.
    checks = sorted(
        (check for evidence in tested_flows.values() for check in evidence.checks),
        key=lambda check: _VERDICTS_BY_SEVERITY.index(check.status),
    )
    failed_flows = (flow for flow in state.flows.values() if flow.phase in {FlowPhase.FIX, FlowPhase.BLOCKED})
    open_findings = tuple(finding for flow in failed_flows for finding in flow.findings)
    merged = sum(tested_flows.values(), evolve(verification, findings=current_findings))
    return merged + Evidence(tuple(checks), findings=open_findings)
