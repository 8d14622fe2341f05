"""The mutation check of a whole run, on real Camel."""

import pytest

from tests.support import write_files
from tests.support.applications import read_mutants
from tests.support.jvm import NEEDS_MAVEN
from tests.support.sample_design import (
    DESIGN_FILE,
    create_scripted_agent,
    format_sample_design,
    list_task_roles,
)

pytestmark = NEEDS_MAVEN

# No example is on the limit of 10. The prose states it, so the design has no gap.
WEAK_DESIGN = (
    format_sample_design()
    .replace("ten is big", "twelve is big\n    covers: [R1]")
    .replace('"10"', '"12"')
    .replace("properties:", "requirements: {R1: Ten or more is big}\nstatements: {R1: [S1]}\nproperties:")
)
ANSWER = """\
```yaml flow
id: number-sort
examples:
  - {name: nine is small, given: {body: "9"}, expect: {big: [{body: "9"}]}}
  - {name: an unknown sink, given: {body: "10"}, expect: {huge: [{body: "10"}]}}
  - {name: exactly ten is big, given: {body: "10"}, expect: {big: [{body: "10"}]}}
```
"""


def ship_requirements(project, designs):
    """Return the agent, the last outcome and the mutants of a run whose designer answers with `designs`."""
    agent = create_scripted_agent(project, designs=designs)
    write_files(project, {"requirements.md": "Ten or more is big.\n"})
    outcome = agent.ship("requirements.md", "--ask", "never", "-p", "mutation.enabled=true")
    assert outcome.status == "COMPLETED", outcome
    return agent, outcome, read_mutants(project)


def test_ship_adds_the_example_that_kills_a_survivor(tmp_path):
    agent, outcome, mutants = ship_requirements(tmp_path, [WEAK_DESIGN, ANSWER])
    assert list_task_roles(agent) == ["designer", "implementer", "reviewer", "designer"]
    assert {mutant.status for mutant in mutants} == {"killed"}
    assert [mutant.criterion for mutant in mutants if mutant.kind == "move-boundary"] == [
        "number-sort/exactly ten is big"
    ]
    new_example = "  - name: exactly ten is big\n"
    design = (tmp_path / DESIGN_FILE).read_text(encoding="utf-8")
    assert design.partition(new_example)[:2] == (WEAK_DESIGN.removesuffix("```\n"), new_example)
    assert len(list((tmp_path / "src/test/resources/number-sort").glob("*.yaml"))) == 3
    assert "Mutation check" not in outcome.handoff["run"]["message"]


@pytest.mark.extended
def test_ship_reports_a_survivor_if_the_designer_repeats_the_design(tmp_path):
    _, outcome, mutants = ship_requirements(tmp_path, [WEAK_DESIGN, WEAK_DESIGN])
    assert [mutant.change for mutant in mutants if mutant.status == "survived"] == ["${body} >= 10 -> ${body} > 10"]
    assert f"Mutation check: 1 of {len(mutants)} mutants survived" in outcome.handoff["run"]["message"]
    assert (tmp_path / DESIGN_FILE).read_text(encoding="utf-8") == WEAK_DESIGN
