"""The static check of a flow that is implemented before a flow that it calls."""

import pytest

from camel_kit_core.api import create_context
from camel_kit_core.testing import sample_run
from camel_kit_stages.workspace_checker import WorkspaceChecker
from tests.support import write_files
from tests.support.designs import format_design_text, format_flow_text
from tests.support.reviews import ROUTE_FILE, build_route, build_send
from tests.support.stages import build_stage_context

DESIGN = format_design_text(
    format_flow_text("order-intake", source="kafka:orders") + "calls: [order-audit]\n",
    format_flow_text("order-audit", source="direct:order-audit", to="kafka:audit"),
)


@pytest.mark.parametrize(
    ("uri", "present", "is_reported"),
    [
        ("direct:order-audit", ["order-intake"], False),
        ("direct:order-audit", ["order-intake", "order-audit"], True),
        ("direct:order-audit-copy", ["order-intake"], True),
    ],
)
def test_inspect_flows_ignores_missing_consumer_only_for_pending_callee(tmp_path, uri, present, is_reported):
    base, run = tmp_path / "base", sample_run(tmp_path, "builtin")
    base.mkdir()
    write_files(run.candidate, {ROUTE_FILE: build_route("kafka:orders", build_send(uri))})
    case = build_stage_context(run=run, base=base, design=DESIGN, outline=None)

    evidence = WorkspaceChecker(case, create_context(tmp_path)).inspect_flows(["order-intake"], present)

    assert ("no-consumer" in {finding.rule for finding in evidence["order-intake"].findings}) is is_reported


@pytest.mark.parametrize(("flow_id", "is_reported"), [("order-intake", True), ("intake", False)])
def test_inspect_flows_suggests_no_id_form_that_the_design_contradicts(tmp_path, flow_id, is_reported):
    base, run = tmp_path / "base", sample_run(tmp_path, "builtin")
    base.mkdir()
    route = build_route("kafka:orders", build_send("direct:inner"), route_id=flow_id)
    route += build_route("direct:inner", "log: done", route_id="inner")
    write_files(run.candidate, {ROUTE_FILE.replace("order-intake", flow_id): route})
    design = format_design_text(format_flow_text(flow_id, source="kafka:orders"))
    case = build_stage_context(run=run, base=base, design=design, outline=None)

    evidence = WorkspaceChecker(case, create_context(tmp_path)).inspect_flows([flow_id], [flow_id])

    assert ("route-id-pattern" in {finding.rule for finding in evidence[flow_id].findings}) is is_reported
