"""A project that the release published passes `verify`, and a second `ship` extends it."""

import hashlib
import json

import pytest

from camel_kit_core.testing import ScriptedAgent
from camel_kit_design.loader import parse_design
from tests.compatibility.support import ROUTE_FILE, read_files
from tests.support import run_cli, write_files

SECOND_DESIGN = """\
# Audit

```yaml project
name: order-forwarding
```

## Flow: audit-copy

```yaml flow
id: audit-copy
description: Copy each audit event
from: kafka:audit-events
to:
  archive: kafka:audit-archive
steps:
  - to: {uri: "kafka:audit-archive"}
examples:
  - name: an event is copied
    given: {body: E-1}
    expect: {archive: {body: E-1}}
```
"""


@pytest.mark.jvm
def test_verify_passes_and_changes_no_file(copy_project):
    project = copy_project("published")
    files = read_files(project)

    result = run_cli("verify", cwd=project)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "3 of 3 criteria" in result.stdout
    assert read_files(project) == files


@pytest.mark.jvm
@pytest.mark.extended
def test_verify_runs_the_scenarios_and_changes_no_file(copy_project):
    project = copy_project("published")
    files = read_files(project)

    report = json.loads(run_cli("verify", "--resilience", "--json", cwd=project).stdout)

    statuses = {scenario["kind"]: scenario["status"] for scenario in report["scenarios"]}
    # The release's route has no consumer group, so it misses the records that arrive while it is down.
    assert (statuses["downtime"], statuses["stop"], statuses["poison"]) == ("FAIL", "PASS", "PASS"), report["scenarios"]
    assert read_files(project) == files


@pytest.mark.jvm
@pytest.mark.extended
def test_second_ship_confirms_the_kafka_replay_and_adds_a_flow(copy_project):
    project = write_files(copy_project("completed"), {"audit.md": SECOND_DESIGN})
    agent = ScriptedAgent(project, "builtin", {})

    question = agent.ship("audit.md", "--ask", "never").handoff["question"]
    assert question["blocker"]
    assert "order-forward" in question["text"]
    assert "replay" in question["text"]
    outcome = agent.resume("--answer", "approve")

    assert (outcome.status, outcome.handoff["run"]["skipped"]) == ("COMPLETED", []), outcome
    assert "4 of 4 criteria" in (project / "docs/verification-report.md").read_text(encoding="utf-8")
    assert "${headerAs(items,Integer)} >= 10" in (project / ROUTE_FILE).read_text(encoding="utf-8")
    assert (project / "src/main/resources/camel/audit-copy.camel.yaml").is_file()


def compute_flow_digests(design_file):
    return {
        flow.id: {
            "digest": flow.digest,
            "section": hashlib.sha256(flow.section.encode()).hexdigest(),
            "examples": {example.criterion: example.digest for example in flow.examples},
        }
        for flow in parse_design(design_file.read_text(encoding="utf-8")).flows.values()
    }


def test_designs_keep_their_digests(release_directory):
    directory = release_directory / "designs"

    actual = {design_file.name: compute_flow_digests(design_file) for design_file in directory.glob("*.md")}

    assert actual == json.loads((directory / "digests.json").read_bytes())
