"""The model-written applications in `tests/production/samples`, as a run completes them."""

import re
from pathlib import Path

from camel_kit_core.bootstrap import create_context
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.testing.samples import sample_run
from camel_kit_core.util.files import compute_digest
from camel_kit_core.workshop import DesignInput
from camel_kit_stages import register_workshop
from tests.support.stages import build_stage_context

SAMPLES = Path(__file__).parents[1] / "production" / "samples"


def read_sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def read_single_flow_design(name, flow_id):
    project, *flows = re.split(r"(?m)^(?=## Flow: )", read_sample(name))
    return project + next(flow for flow in flows if flow.startswith(f"## Flow: {flow_id}\n"))


def complete_sample_flow(root, design, flow_id):
    """Return the workshop, the stage context and the files of `flow_id` in the text `design`, with their defaults."""
    workshop, run, base = register_workshop(create_context(root)), sample_run(root, "builtin"), root / "base"
    base.mkdir()
    blobs = {}

    def save_blob(content):
        blobs[compute_digest(content)] = content
        return compute_digest(content)

    outline = workshop.read_design(DesignInput(design, DESIGN_FILE, base, save_blob))
    case = build_stage_context(run=run, base=base, design=design, outline=outline)
    flow = outline.flows[flow_id]
    files = {path: blobs[digest] for path, digest in flow.derived.items()}
    if not files:
        worker_files = {path: read_sample(Path(path).name) for path in flow.files}
        files = workshop.complete_files(case, flow_id, worker_files, {})
    return workshop, case, files
