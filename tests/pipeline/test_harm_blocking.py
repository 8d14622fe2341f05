"""Which findings of the static check block a run, and which reach a worker."""

import attrs
import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.testing.samples import sample_run
from camel_kit_core.util.files import compute_digest
from camel_kit_core.workshop import DesignInput
from camel_kit_stages.design_reader import read_design
from camel_kit_stages.workspace_checker import WorkspaceChecker
from tests.support import write_files
from tests.support.defaults import FLOW_ID, format_design, format_flow, format_route
from tests.support.stages import build_stage_context

ROUTE_FILE = f"src/main/resources/camel/{FLOW_ID}.camel.yaml"
SOURCE = "sftp:{{host}}/in"
UNSAFE_ROUTE = format_route(SOURCE, """setBody: {simple: '{"note": "${body}"}'}""", "to: log:out")
LOSSES = {"file-incomplete": True, "file-repeated": True}


def inspect_route(root, published_route=None, **flow_keys):
    """Return whether each static finding on UNSAFE_ROUTE blocks, by rule. `published_route` is the user's copy."""
    design = format_design(format_flow(SOURCE, **flow_keys), properties={"host": "localhost"})
    base, run, context = root / "base", sample_run(root, "builtin"), create_context(root)
    base.mkdir()
    summary = read_design(DesignInput(design, DESIGN_FILE, base, compute_digest), context)
    if published_route:
        write_files(base, {ROUTE_FILE: published_route})
        summary = attrs.evolve(summary, flows={FLOW_ID: attrs.evolve(summary.flows[FLOW_ID], shipped=True)})
    write_files(run.candidate, {ROUTE_FILE: UNSAFE_ROUTE})
    case = build_stage_context(run=run, base=base, design=design, outline=summary)
    findings = WorkspaceChecker(case, context).inspect_flows([FLOW_ID], [FLOW_ID])[FLOW_ID].findings
    return {finding.rule: finding.blocks for finding in findings if finding.check == "static"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, LOSSES | {"json-injection": True}),
        ({"delivery": "at-most-once"}, {"json-injection": True}),
        ({"published_route": format_route(SOURCE, "to: log:out")}, LOSSES | {"json-injection": True}),
        ({"published_route": UNSAFE_ROUTE}, {"json-injection": False}),
    ],
)
def test_inspect_blocks_harm_only_in_route_that_run_writes(arguments, expected, tmp_path):
    assert inspect_route(tmp_path, **arguments) == expected
