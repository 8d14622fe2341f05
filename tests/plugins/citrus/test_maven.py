"""The published tests under plain Maven."""

import json
import re

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_maven.runner import run_maven
from camel_kit_project.generator import generate_project
from camel_kit_project.pom.resilience_plugin import RESILIENCE_GOAL
from camel_kit_project.route_builder import format_designed_route
from tests.support import EXAMPLES, write_files
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]


def test_maven_verify_fails_on_broken_route_or_empty_selection(tmp_path):
    design = parse_design((EXAMPLES / "alerts" / "design-spec.md").read_text(encoding="utf-8"))
    flow, context = design.flows["reading-check"], create_context(tmp_path)
    route = format_designed_route(design, flow)
    generate_project(
        write_files(tmp_path, {flow.route_file: route}), design, context, disabled=[flow.examples[1].criterion]
    )
    assert run_maven(tmp_path, ["verify"], context).exit_code == 0
    reports = sorted((tmp_path / "target" / "camel-kit" / flow.id).glob("*.json"))
    assert [json.loads(report.read_bytes())["status"] for report in reports] == ["PASS", "SKIPPED"]

    write_files(tmp_path, {flow.route_file: route.replace("} > {", "} >= {")})
    broken = run_maven(tmp_path, ["verify"], context)
    assert broken.exit_code != 0
    assert 'alerts, message 2: the body differs: $.room is "hall", not "attic"' in broken.stdout

    assert "There is no Citrus test to run" in run_maven(tmp_path, ["verify", "-Dcamelkit.only=none"], context).stdout


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_maven_runs_scenarios_against_packaged_jar(tmp_path, runtime):
    flow = """
from: file:in?readLock=changed
to: {out: "file:out"}
steps: [{convertBodyTo: {type: String}}, {wireTap: {uri: "file:out"}}]
examples: [{name: one, given: {file: a.txt, body: A}, expect: {out: {body: A}}}]
"""
    design, context = parse_design(build_design_text(flow, project=f"runtime: {runtime}")), create_context(tmp_path)
    routes = {each.route_file: format_designed_route(design, each) for each in design.flows.values()}
    generate_project(write_files(tmp_path, routes), design, context)
    build = run_maven(tmp_path, ["verify", RESILIENCE_GOAL], context)
    assert build.exit_code != 0
    assert "The application gets SIGKILL" in build.stdout
    report = json.loads((tmp_path / "target/camel-kit/resilience/trial-run.json").read_bytes())
    results = {result["kind"]: result for result in report["scenarios"]}
    assert [results[kind]["status"] for kind in ("outage", "kill", "downtime")] == ["FAIL", "FAIL", "PASS"]
    assert re.fullmatch(r"The application starts from target/\S+\.jar", results["kill"]["timeline"][0])
