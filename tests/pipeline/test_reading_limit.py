"""The characters that the agent and its workers read in a one-flow run that needs a planner and a mutation task."""

import json
from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, answer
from tests.support import write_files
from tests.support.applications import read_mutants
from tests.support.hosts import run_init
from tests.support.jvm import NEEDS_MAVEN
from tests.support.sample_design import DESIGN_FILE, list_task_roles

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

MAX_CHARACTERS = 35_000
SKILL_FILE = ".claude/skills/camel-ship/SKILL.md"
ROUTE_FILE = "src/main/resources/camel/claim-triage.camel.yaml"
DOCUMENT = """\
# Expense claims

The finance team sorts expense claims by hand today, and wants that automated.

The portal passes each claim to `direct:claims`. The body is the claim's text. The header `amount` has the amount in
euros, and the header `receipt` is `yes` if the employee attached a receipt.

- A claim without a receipt is returned to the employee, in the directory `returned`, whatever its amount.
- A claim of 500 euros or more needs a manager's approval, and goes to the directory `approval`.
- Any other claim goes to the directory `payment`.
- The text of a claim is never changed.
"""
DESIGN = """\
# Expense claims

```yaml project
name: expense-claims
requirements:
  R1: A claim without a receipt is returned
  R2: A claim of 500 euros or more needs approval
  R3: Any other claim is paid
statements: {context: S1-S4, R1: S5, R2: S6, R3: S7}
```

## Flow: claim-triage

The header `receipt` is checked first: unless it is `yes`, the claim is returned. Otherwise, an `amount` of 500 or more
needs approval, and a lower one is paid. The body is not changed.

```yaml flow
id: claim-triage
description: Sort expense claims by receipt and amount
from: direct:claims
to:
  returned: file:returned
  approval: file:approval
  payment: file:payment
examples:
  - name: a claim without a receipt is returned
    covers: [R1]
    given: {body: Taxi to the airport, headers: {amount: 48, receipt: "no"}}
    expect: {returned: [{body: Taxi to the airport}]}
  - name: a large claim without a receipt is returned
    covers: [R1]
    given: {body: Conference fee, headers: {amount: 900, receipt: "no"}}
    expect: {returned: [{body: Conference fee}]}
  - name: a large claim needs approval
    covers: [R2]
    given: {body: Flight to Lisbon, headers: {amount: 740, receipt: "yes"}}
    expect: {approval: [{body: Flight to Lisbon}]}
  - name: a small claim is paid
    covers: [R3]
    given: {body: Team lunch, headers: {amount: 120, receipt: "yes"}}
    expect: {payment: [{body: Team lunch}]}
```
"""
TRACED_DESIGN = DESIGN.replace("R3: S7", "R3: S7-S8")
BOUNDARY_EXAMPLE = """\
```yaml flow
id: claim-triage
examples:
  - name: a claim of exactly 500 needs approval
    given: {body: Hotel, headers: {amount: 500, receipt: "yes"}}
    expect: {approval: [{body: Hotel}]}
```
"""
ROUTE = """\
- route:
    id: claim-triage
    description: Sort expense claims by receipt and amount
    from:
      uri: "direct:claims"
      steps:
        - choice:
            when:
              - expression: {simple: {expression: "${header.receipt} != 'yes'"}}
                steps:
                  - to: {uri: "file:returned"}
              - expression: {simple: {expression: "${header.amount} >= 500"}}
                steps:
                  - to: {uri: "file:approval"}
            otherwise:
              steps:
                - to: {uri: "file:payment"}
"""


def test_one_flow_run_with_planner_and_mutation_task_stays_under_the_limit(tmp_path):
    run_init(tmp_path, "claude")
    write_files(tmp_path, {"requirements.md": DOCUMENT})
    designs = iter([DESIGN, TRACED_DESIGN, BOUNDARY_EXAMPLE])

    def build_result(task):
        if task["role"] == "reviewer":
            return answer(task, findings=[])
        return answer(task, {ROUTE_FILE: ROUTE} if task["role"] == "implementer" else {DESIGN_FILE: next(designs)})

    agent = ScriptedAgent(tmp_path, "claude-native", build_result)

    # With a long `handoff.wait`, the number of handoffs does not depend on the machine's speed.
    outcome = agent.ship("requirements.md", "--ask", "never", "-p", "mutation.enabled=true", "-p", "handoff.wait=10m")

    assert outcome.status == "COMPLETED", outcome
    assert list_task_roles(agent) == ["designer", "planner", "implementer", "reviewer", "designer"]
    assert {mutant.status for mutant in read_mutants(tmp_path)} == {"killed"}
    paths = [tmp_path / SKILL_FILE, *(Path(task["brief"]) for task in agent.tasks)]
    character_counts = {path.name: len(path.read_text(encoding="utf-8")) for path in paths}
    outputs = (json.dumps(call.handoff, separators=(",", ":")) + call.stderr for call in agent.outcomes)
    character_counts["controller output"] = sum(map(len, outputs))
    assert sum(character_counts.values()) < MAX_CHARACTERS, character_counts
