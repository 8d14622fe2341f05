"""The `resilience` check in whole runs and in `verify`, on real Camel."""

import json
from pathlib import Path

import pytest

from camel_kit_core.api import DESIGN_FILE
from camel_kit_core.testing import ScriptedAgent, answer
from tests.support import run_cli, write_files
from tests.support.sample_design import get_question, list_task_roles, read_user_files

pytestmark = pytest.mark.jvm

ROUTE_FILE = "src/main/resources/camel/note-post.camel.yaml"
BEAN_FILE = "src/main/java/com/example/NoteFormatter.java"
DESIGN = """\
```yaml project
name: notes
```

## Flow: note-post

```yaml flow
id: note-post
description: Post each note as JSON
from: SOURCE
to:
  partner: file:outbox
files: [src/main/java/com/example/NoteFormatter.java]
examples:
  - name: a note is posted
    given: {file: a.txt, body: hello}
    expect: {partner: [{body: {note: hello}}]}
```
"""
ROUTE = """\
- route:
    id: note-post
    description: Post each note as JSON
    from:
      uri: "SOURCE"
      steps:
        - convertBodyTo: {type: String}
        - bean: {beanType: com.example.NoteFormatter}
        - to: {uri: "file:outbox"}
"""
ESCAPING_BEAN = """\
package com.example;

public class NoteFormatter {
    public String format(String note) {
        return "{\\"note\\": \\"" + org.apache.camel.util.json.Jsoner.escape(note) + "\\"}";
    }
}
"""
CONCATENATING_BEAN = ESCAPING_BEAN.replace("org.apache.camel.util.json.Jsoner.escape(note)", "note")
SAFE_SOURCE = "file:inbox?delete=true&moveFailed=.failed"
# After a crash, no consumer takes a file back from the directory of `preMove`.
LOSING_SOURCE = f"{SAFE_SOURCE}&preMove=.taken"
HOSTILE_TEXT = "note-post/resilience:hostile-text"
KILL = "note-post/resilience:kill:partner"


def format_design(source):
    return DESIGN.replace("SOURCE", source)


def format_flow_files(source, bean):
    return {ROUTE_FILE: ROUTE.replace("SOURCE", source), BEAN_FILE: bean}


def read_brief(task):
    return Path(task["brief"]).read_text(encoding="utf-8")


def read_report(project):
    return (project / "docs/verification-report.md").read_text(encoding="utf-8")


def count_maven_builds(project):
    return sum(b"--- surefire:" in log.read_bytes() for log in project.glob(".camel-kit/runs/*/logs/maven-*.log"))


def test_failed_scenarios_reach_the_fixer_and_the_planner_and_the_correction_ships(tmp_path):
    write_files(tmp_path, {"design.md": format_design(LOSING_SOURCE)})
    results = iter(
        [
            {"files": format_flow_files(LOSING_SOURCE, CONCATENATING_BEAN)},
            {"files": {BEAN_FILE: ESCAPING_BEAN}},
            {"status": "replan", "summary": "preMove strands a file in a crash"},
            {"files": {DESIGN_FILE: format_design(SAFE_SOURCE)}},
            {"files": format_flow_files(SAFE_SOURCE, ESCAPING_BEAN)},
        ]
    )
    agent = ScriptedAgent(tmp_path, "claude-native", lambda task: answer(task, **next(results)))

    outcome = agent.ship("design.md", "--ask", "never", "-p", "review.model=false")

    assert outcome.handoff["run"]["message"] == "Pipeline complete. All checks passed.", outcome
    assert list_task_roles(agent) == ["implementer", "fixer", "fixer", "planner", "implementer"]
    text_fixer, crash_fixer, planner = map(read_brief, agent.tasks[1:4])
    assert f"scenario: {HOSTILE_TEXT}" in text_fixer
    assert all(text in crash_fixer for text in (f"scenario: {KILL}", "timeline: ", "lost 1", "status: replan"))
    assert all(text in planner for text in ("preMove strands a file", f"scenario: {KILL}", "timeline: "))
    assert "| note-post | " in read_report(tmp_path).partition("## Resilience")[2]
    assert count_maven_builds(tmp_path) <= 2, "one build for each version that was packaged, and none for the stamp"

    files = read_user_files(tmp_path)
    verified = json.loads(run_cli("verify", "--resilience", "--json", cwd=tmp_path).stdout)
    scenarios = {scenario["id"]: scenario for scenario in verified["scenarios"]}
    assert (verified["status"], scenarios[KILL]["delivered"], scenarios[KILL]["lost"]) == ("PASS", 1, 0)
    assert json.loads(run_cli("verify", "--json", cwd=tmp_path).stdout)["scenarios"] == []
    assert read_user_files(tmp_path) == files


@pytest.mark.extended
def test_skipped_scenario_is_never_a_pass_and_does_not_block_the_next_run(tmp_path):
    source = "direct:notes"
    design = format_design(source).replace("file: a.txt, ", "")
    write_files(tmp_path, {"design.md": design})
    agent = ScriptedAgent(tmp_path, "claude-native", format_flow_files(source, CONCATENATING_BEAN))

    assert HOSTILE_TEXT in get_question(agent.ship("design.md"))["text"]
    outcome = agent.resume("--answer", "skip")
    while outcome.status == "PAUSED":
        outcome = agent.resume("--answer", "approve")

    assert (outcome.status, outcome.handoff["run"]["skipped"]) == ("COMPLETED", [HOSTILE_TEXT]), outcome
    assert "**INCOMPLETE**" in read_report(tmp_path)
    assert f"SKIPPED {HOSTILE_TEXT}: skipped by the user" in read_report(tmp_path)

    verified = run_cli("verify", "--resilience", cwd=tmp_path)
    assert (verified.returncode, f"FAIL    {HOSTILE_TEXT}" in verified.stdout) == (1, True), verified.stdout

    outcome = agent.ship("design.md", "--ask", "never")

    assert (outcome.status, outcome.handoff["run"]["skipped"]) == ("COMPLETED", ["resilience"]), outcome
    assert "**INCOMPLETE**" in read_report(tmp_path)
    assert f"FAIL {HOSTILE_TEXT}: " in read_report(tmp_path)
