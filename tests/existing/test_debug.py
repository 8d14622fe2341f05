"""Whole runs of `camel-kit debug`."""

import json
from pathlib import Path

from camel_kit_core.testing import ScriptedAgent
from camel_kit_core.testing.scripted_agent import ShipOutcome
from tests.support import run_cli
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

JAVA_FILE = "src/main/java/com/acme/orders/OrderRoutes.java"
DESIGN = f"""\
```yaml project
name: orders
```
An order of exactly the bulk quantity is a bulk order.
```yaml flow
id: order-intake
description: Sort orders by quantity
routeFile: {JAVA_FILE}
from: direct:orders
to: {{bulk: "mock:bulk", standard: "mock:standard"}}
examples:
  - name: ten is bulk
    given: {{body: nails, headers: {{quantity: 10}}}}
    expect: {{bulk: {{headers: {{lane: bulk}}}}}}
  - name: nine is standard
    record: true
    given: {{body: nails, headers: {{quantity: 9}}}}
```
"""
# A design in a log is evidence, so a designer still gets the task.
LOG = f"INFO order of 10 nails sent to mock:standard\n{DESIGN}"


def read_visible_files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".camel-kit" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def run_debug(root, answers):
    """Run `debug` until it pauses or ends, and return the agent, the outcome and the designer's brief."""
    agent = ScriptedAgent(root, "claude-native", {"docs/design-spec.md": DESIGN, **answers})
    arguments = ["app.log", "--text", "Ten is not bulk", "--backend", "claude-native", "--json"]
    result = run_cli("debug", *arguments, cwd=root)
    started = ShipOutcome(result.returncode, json.loads(result.stdout), result.stderr)
    brief = Path(started.handoff["tasks"][0]["brief"]).read_text("utf-8")
    return agent, agent.drive_run(started), brief


def test_debug_fixes_fault_that_an_example_reproduces(tmp_path):
    root = copy_project("main-java", tmp_path, {"app.log": LOG})
    correct_source = (root / JAVA_FILE).read_text()
    (root / JAVA_FILE).write_text(correct_source.replace(">= {{", "> {{"))
    agent, outcome, brief = run_debug(root, {JAVA_FILE: correct_source})
    assert "The fault is reproduced by 1 example" in outcome.handoff["question"]["text"]
    while outcome.status == "PAUSED" and not outcome.handoff["question"]["blocker"]:
        outcome = agent.resume("--answer", "approve")
    assert outcome.status == "COMPLETED", outcome
    assert brief.startswith("# Reproduce a fault")
    assert "${header.quantity} > {{orders.bulk-quantity}}" in brief
    assert (root / JAVA_FILE).read_text() == correct_source
    report = (root / "docs/verification-report.md").read_text("utf-8")
    name, _, before, after = report.partition("## Reproduction of the fault\n\n")[2].splitlines()[:4]
    assert name == "- order-intake/ten is bulk"
    assert before == "  - Before (FAIL): bulk: nothing; standard: nails costs 30"
    assert after.startswith("  - After (PASS): bulk: ")


def test_debug_changes_nothing_if_fault_is_not_reproduced(tmp_path):
    root = copy_project("main-java", tmp_path, {"app.log": LOG})
    files = read_visible_files(root)
    ineffective = DESIGN.replace("name: orders", "name: orders\nproperties: {orders.bulk-quantity: 5}")
    ineffective = ineffective.replace("quantity: 10", "quantity: 5")
    agent, outcome, _ = run_debug(root, {"docs/design-spec.md": [ineffective, DESIGN]})
    assert outcome.status == "ABORTED", outcome
    assert "could not be reproduced" in outcome.handoff["run"]["message"]
    assert (read_visible_files(root), [task["role"] for task in agent.tasks]) == (files, ["designer"])
