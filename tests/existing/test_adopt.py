"""Whole runs of `camel-kit adopt`."""

import json
import re
from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, ShipOutcome, answer
from camel_kit_design.loader import load_design
from tests.support import run_cli, write_files
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

ROUTE_FILE = "src/main/java/com/acme/orders/OrderRoutes.java"
STAMP_FILE = "src/main/java/com/acme/orders/StampRoute.java"
STAMP_ROUTE = """\
package com.acme.orders;

import java.util.UUID;
import org.apache.camel.builder.RouteBuilder;

public class StampRoute extends RouteBuilder {
    @Override
    public void configure() {
        onException(java.io.IOException.class).maximumRedeliveries(2).handled(true).to("mock:dead");
        from("file:data/in?move=.done")
                .routeId("stamp")
                .setHeader("reference", () -> "r-" + UUID.randomUUID())
                .setBody(simple("${body} on ${date:now:EEE yyyy-MM-dd} with {{partner.token}}"))
                .filter(exchange -> exchange.getMessage().getBody(String.class).startsWith("urgent"))
                .to("mock:urgent")
                .end()
                .to("mock:stamped");
    }
}
"""
STAMP_FILES = {
    STAMP_FILE: STAMP_ROUTE,
    "src/main/resources/application.properties": "orders.bulk-quantity=10\npartner.token=Zx81kQ93mmPw77aa\n",
}


def read_main_sources(root):
    return {path: path.read_bytes() for path in root.glob("src/main/**/*") if path.is_file()}


def list_failed_criteria(root):
    report = json.loads(run_cli("verify", "--json", cwd=root).stdout)
    return [criterion["id"] for criterion in report["criteria"] if criterion["status"] != "PASS"]


def test_adopt_records_java_routes_without_model_and_verify_shows_refactoring(tmp_path):
    root = copy_project("main-java", tmp_path, STAMP_FILES | {"order.txt": " nails "})
    sources = read_main_sources(root)

    result = run_cli("adopt", "--sample", "order.txt", cwd=root)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "shows what the route does, not what it should do" in result.stdout
    assert f"Steps that no input reached:\n- {STAMP_FILE}:15 to mock:urgent\n" in result.stdout
    assert read_main_sources(root) == sources
    design = load_design(root)
    assert design.flows.keys() == {"order-intake", "order-price", "heartbeat-route-timer-heartbeat", "stamp"}
    assert "Zx81kQ93mmPw77aa" not in design.text
    assert any("mock-dead" in example.expect for example in design.flows["stamp"].examples)
    report = (root / "docs/verification-report.md").read_text()
    assert re.search(r"\| resilience \| SKIPPED \|.* failed.*; the routes had these faults before this run", report)

    refactored = (root / ROUTE_FILE).read_text().replace(">= {{", "> {{")
    write_files(root, {ROUTE_FILE: refactored})
    assert list_failed_criteria(root) == ["order-intake/sample order.txt, quantity 10"]


@pytest.mark.extended
def test_adopt_asks_worker_only_for_unreached_steps_and_keeps_earlier_examples(tmp_path):
    unscanned_route = re.sub(r"orders|stamp|data/in", "old", STAMP_ROUTE).replace("StampRoute", "OldRoute")
    root = copy_project(
        "main-java", tmp_path, STAMP_FILES | {"src/main/java/com/acme/old/OldRoute.java": unscanned_route}
    )
    assert run_cli("adopt", "order-intake", cwd=root).returncode == 0
    earlier_examples, briefs = load_design(root).flows["order-intake"].examples, []

    def give_input(task):
        briefs.append(Path(task["brief"]).read_text())
        inputs = "```yaml flow\nid: stamp\nexamples: [{name: urgent, given: {file: a.txt, body: urgent call}}]\n```"
        return answer(task, {"docs/design-spec.md": inputs})

    agent = ScriptedAgent(root, "claude-native", give_input)
    started = run_cli("adopt", "--backend", "claude-native", "--json", cwd=root)
    outcome = agent.drive_run(ShipOutcome(started.returncode, json.loads(started.stdout), started.stderr))

    assert "not what it should do" in outcome.handoff["question"]["text"]
    assert "Routes that got no examples:\n- old: " in outcome.handoff["question"]["text"]
    (brief,) = briefs
    assert "to mock:urgent" in brief
    assert "order-intake" not in brief.partition("## Format")[0]
    assert "Zx81kQ93mmPw77aa" not in brief
    while outcome.status == "PAUSED" and not outcome.handoff["question"]["blocker"]:
        outcome = agent.resume("--answer", "approve")
    assert outcome.status == "COMPLETED", outcome
    flows = load_design(root).flows
    assert [example.digest for example in flows["order-intake"].examples] == [item.digest for item in earlier_examples]
    assert flows["order-intake"].calls == ("order-price",)
    assert not any(example.error for example in flows["order-price"].examples)
    assert any("mock-urgent" in example.expect for example in flows["stamp"].examples)
    mutants = json.loads(run_cli("verify", "--mutate", "--json", cwd=root).stdout)["mutations"]
    statuses = [mutant["status"] for mutant in mutants if mutant["status"] != "invalid"]
    assert statuses.count("noticed") >= 0.8 * len(statuses) > 0, mutants


@pytest.mark.extended
def test_adopt_reaches_every_step_on_spring_boot(tmp_path):
    root = copy_project("spring-xml", tmp_path)

    result = run_cli("adopt", cwd=root, timeout=2400)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "no input reached" not in result.stdout
    assert len(load_design(root).flows["ticket-triage"].examples) == 2


@pytest.mark.extended
def test_adopt_passes_probe_on_quarkus_and_mutants_run_in_daemon(tmp_path):
    """Quarkus's offline resolver must accept artifacts whose origin Maven 3.10 recorded in a form that it lacks."""
    root = copy_project("quarkus-java", tmp_path)
    sources = read_main_sources(root)

    result = run_cli("adopt", cwd=root, timeout=2400)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "no input reached" not in result.stdout
    assert read_main_sources(root) == sources
    assert len(load_design(root).flows["greeting"].examples) == 2
    report = (root / "docs/verification-report.md").read_text()
    assert "| probe | PASS |" in report

    result = run_cli("verify", "--mutate", "--json", "--verbose", cwd=root, timeout=2400)

    assert "running the tests through Maven" not in result.stderr
    assert {mutant["status"] for mutant in json.loads(result.stdout)["mutations"]} == {"noticed"}
