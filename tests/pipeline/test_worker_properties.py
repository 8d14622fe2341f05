"""Which of the workers' properties a run publishes."""

from pathlib import Path

from camel_kit_core.testing import answer
from tests.support.jvm import NEEDS_MAVEN
from tests.support.sample_design import (
    MISSPELLED_ROUTE,
    VERBOSE_ROUTE,
    create_scripted_agent,
    get_route_path,
    start_ship,
)

pytestmark = NEEDS_MAVEN


def test_run_publishes_and_reports_only_accepted_properties(tmp_path):
    agent = create_scripted_agent(tmp_path)
    route = {get_route_path(): VERBOSE_ROUTE.replace(">= 10", ">= {{limit}}")}
    [task] = start_ship(agent, "--ask", "never", "-p", "review.model=false").handoff["tasks"]
    refused = {"limit": 10, "camel.component.kafka.request-required-acks": "0"}
    [fixer] = agent.submit_result(task, answer(task, route, properties=refused)).handoff["tasks"]
    assert "request-required-acks can change where messages go" in Path(fixer["brief"]).read_text()

    outcome = agent.submit_result(fixer, answer(fixer, route, properties={"limit": 10}))
    while not outcome.handoff["tasks"]:
        assert outcome.status == "RUNNING"
        outcome = agent.resume()
    [suggestion_fixer] = outcome.handoff["tasks"]
    undone = answer(
        suggestion_fixer, {get_route_path(): MISSPELLED_ROUTE}, properties={"limit": 11, "undone.timeout": 5}
    )
    outcome = agent.drive_run(agent.submit_result(suggestion_fixer, undone))

    assert outcome.status == "COMPLETED"
    published = (tmp_path / "src/main/resources/application.properties").read_text()
    assert "limit=10" in published.splitlines()
    assert "undone.timeout" not in published
    assert "required-acks" not in published
    listed = Path(outcome.handoff["run"]["report"]).read_text().partition("Properties that workers added")[2]
    assert "limit" in listed
    assert "undone.timeout" not in listed
