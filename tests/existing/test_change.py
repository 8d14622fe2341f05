"""Whole runs that change an existing route in its own file."""

from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, answer
from tests.support.applications import read_mutants
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

JAVA_FILE = "src/main/java/com/acme/orders/OrderRoutes.java"
XML_FILE = "src/main/resources/camel/tickets.xml"
YAML_FILE = "src/main/resources/camel/service.camel.yaml"
ORDERS_DESIGN = f"""\
```yaml project
name: orders
```
A bulk order also goes to the audit endpoint.
```yaml flow
id: order-intake
description: Sort orders by quantity
routeFile: {JAVA_FILE}
from: direct:orders
to: {{bulk: "mock:bulk", standard: "mock:standard", audit: "mock:audit"}}
examples:
  - name: a bulk order is audited
    given: {{body: nails, headers: {{quantity: 10}}}}
    expect: {{bulk: {{body: "@matches('nails costs .*')@"}}, audit: {{headers: {{lane: bulk}}}}}}
  - name: a small order is not
    record: true
    given: {{body: nails, headers: {{quantity: 1}}}}
```
"""
TICKETS_DESIGN = f"""\
```yaml project
name: tickets
properties: {{camel.component.kafka.brokers: "localhost:9092", topic.audit: audit}}
```
An urgent ticket also goes to Kafka.
```yaml flow
id: ticket-triage
description: Sort tickets by severity
routeFile: {XML_FILE}
from: direct:tickets
to: {{urgent: "mock:urgent", backlog: "mock:backlog", audit: "kafka:{{{{topic.audit}}}}"}}
examples:
  - name: an urgent ticket is audited
    given: {{body: disk full, headers: {{severity: high}}}}
    expect: {{urgent: {{headers: {{team: on-call}}}}, audit: {{body: "@matches('.*: disk full')@"}}}}
  - name: any other ticket is not
    record: true
    given: {{body: typo, headers: {{severity: low}}}}
```
"""


def read_main_sources(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("src/main/**/*") if path.is_file()
    }


def read_briefs(agent, role):
    return [agent.briefs[task["taskId"]] for task in agent.tasks if task["role"] == role]


class BriefKeepingAgent(ScriptedAgent):
    """Keeps each brief, which the end of the run deletes."""

    def __init__(self, project, script):
        super().__init__(project, "claude-native", script)
        self.briefs = {}

    def submit_result(self, task, text=None):
        self.briefs[task["taskId"]] = Path(task["brief"]).read_text()
        return super().submit_result(task, text)


def test_ship_publishes_only_proven_change_to_java_route(tmp_path):
    root = copy_project("main-java", tmp_path, {"change.md": ORDERS_DESIGN})
    original = (root / JAVA_FILE).read_text()
    (root / JAVA_FILE).write_bytes(original.replace("\n", "\r\n").encode())
    sources = read_main_sources(root)
    audit_step = '.to("mock:bulk")\n                .to("mock:audit")'
    changed = original.replace('.to("mock:bulk")', audit_step)
    attempts = [
        changed.replace("Priced: ", "Price: "),
        changed.replace(".otherwise()", '.when(header("rush"))\n.to("mock:audit")\n                .otherwise()'),
        changed,
    ]
    agent = BriefKeepingAgent(root, {JAVA_FILE: attempts})

    outcome = agent.ship("change.md", "--ask", "never", "-p", "mutation.enabled=true")

    assert outcome.status == "COMPLETED", outcome
    assert read_main_sources(root) == sources | {JAVA_FILE: changed.replace("\n", "\r\n").encode()}
    assert [(mutant.kind, mutant.status) for mutant in read_mutants(root)] == [
        ("drop-step", "killed"),
        ("swap-sink", "killed"),
    ]
    first, second, third = read_briefs(agent, "fixer")
    assert "audit has 0 messages instead of 1" in first
    assert "changes the route order-price" in second
    assert "no example reaches the step `to`" in third
    assert '+                .to("mock:audit")' in read_briefs(agent, "reviewer")[-1]
    report = (root / "docs/verification-report.md").read_text()
    assert "| coverage | PASS |" in report
    assert "| order-price/" in report


@pytest.mark.extended
def test_ship_adds_component_to_xml_route_after_approval_of_diff(tmp_path):
    root = copy_project("spring-xml", tmp_path, {"change.md": TICKETS_DESIGN})
    sources = read_main_sources(root)
    old_step, new_step = '        <to uri="mock:urgent"/>\n', '        <to uri="kafka:{{topic.audit}}"/>\n'
    agent = BriefKeepingAgent(root, {XML_FILE: f"<<<<<<< old\n{old_step}=======\n{old_step}{new_step}>>>>>>> new\n"})

    outcome = agent.ship("change.md", "--ask", "smart")
    assert "- urgent: " in outcome.handoff["question"]["text"]
    assert "audit: nothing" in outcome.handoff["question"]["text"]
    while outcome.status == "PAUSED" and not outcome.handoff["question"]["blocker"]:
        outcome = agent.resume("--answer", "approve")

    assert outcome.status == "COMPLETED", outcome
    published = read_main_sources(root)
    assert published.keys() == sources.keys()
    assert published[XML_FILE].decode() == sources[XML_FILE].decode().replace(old_step, old_step + new_step)
    assert "camel-kafka-starter" in (root / "pom.xml").read_text()


@pytest.mark.extended
def test_ship_changes_route_to_call_new_flow(tmp_path):
    new_flow = (
        "```yaml flow\nid: order-audit\ndescription: Audit an order\nfrom: direct:order-audit\n"
        'to: {audit: "mock:audit"}\nsteps: [{to: {uri: "mock:audit"}}]\n'
        "examples: [{name: an order is audited, given: {body: a}, expect: {audit: {body: a}}}]\n```\n"
    )
    design = ORDERS_DESIGN.replace(', audit: "mock:audit"}', "}\ncalls: [order-audit]") + new_flow
    root = copy_project("main-java", tmp_path, {"change.md": design})
    original = (root / JAVA_FILE).read_text()
    changed = original.replace('.to("mock:bulk")', '.to("mock:bulk")\n                .to("direct:order-audit")')
    misplaced = original.replace(".to(PRICE)", '.to(PRICE)\n                .to("direct:order-audit")')
    agent = BriefKeepingAgent(root, {JAVA_FILE: [misplaced, changed]})

    outcome = agent.ship("change.md", "--ask", "never")

    assert outcome.status == "COMPLETED", outcome
    assert (root / JAVA_FILE).read_text() == changed
    assert "order-intake/a small order is not" in read_briefs(agent, "fixer")[1]


@pytest.mark.extended
def test_ship_lets_two_flows_edit_one_yaml_file(tmp_path):
    flows = "".join(
        f"```yaml flow\nid: {name}\ndescription: Forward {name}\nrouteFile: {YAML_FILE}\nfrom: direct:{name}\n"
        f'to: {{{name}: "mock:{name}"}}\n'
        f"examples: [{{name: tagged, given: {{body: a}}, expect: {{{name}: {{headers: {{kind: {name}}}}}}}}}]\n```\n"
        for name in ("refunds", "returns")
    )
    routes = "# Maintained by the service desk\n" + "".join(
        f"- route:\n    id: {name}\n    from:\n      uri: direct:{name}\n      steps:\n        - to: mock:{name}\n"
        for name in ("refunds", "returns", "repairs")
    )
    design = f"```yaml project\nname: orders\n```\n{flows}"
    root = copy_project("main-java", tmp_path, {"change.md": design, YAML_FILE: routes})
    dependency = "<dependency><groupId>org.apache.camel</groupId><artifactId>camel-yaml-dsl</artifactId></dependency>"
    pom = (root / "pom.xml").read_text()
    (root / "pom.xml").write_text(pom.replace("\n  </dependencies>", f"\n    {dependency}\n  </dependencies>"))
    sources = read_main_sources(root)

    def build_edit(name):
        old_step = f"        - to: mock:{name}\n"
        # Camel reports a step in flow style on the line before it.
        new_steps = f"        - setHeader: {{name: kind, constant: {name}}}\n{old_step}        - to: {{uri: 'log:a'}}\n"
        return old_step, new_steps

    def edit_route(task):
        old_step, new_steps = build_edit(task["flow"])
        edit = f"<<<<<<< old\n{old_step}=======\n{new_steps}>>>>>>> new\n"
        return answer(task, {YAML_FILE: edit} if task["files"] else {})

    agent = BriefKeepingAgent(root, edit_route)

    outcome = agent.ship("change.md", "--ask", "never")

    assert outcome.status == "COMPLETED", outcome
    expected = routes.replace(*build_edit("refunds")).replace(*build_edit("returns"))
    assert read_main_sources(root) == sources | {YAML_FILE: expected.encode()}
    assert sorted(task["flow"] for task in agent.tasks if task["files"]) == ["refunds", "returns"]
    assert "| repairs/" in (root / "docs/verification-report.md").read_text()
