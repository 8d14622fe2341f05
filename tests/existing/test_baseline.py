"""A test or a scenario that already failed does not block a run; one that the run breaks does."""

from pathlib import Path

import pytest

from camel_kit_core.testing import ScriptedAgent, answer
from camel_kit_verify.example_runner import run_verification
from tests.support import wait_until
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN, create_quiet_context, replace_in_file, write_generated_project
from tests.support.sample_design import add_tracing

pytestmark = NEEDS_MAVEN

PRICING = "src/main/java/com/acme/orders/Pricing.java"
FAILING_TEST = {
    "src/test/java/com/acme/orders/DiscountTest.java": """package com.acme.orders;
class DiscountTest {
    @org.junit.jupiter.api.Test void appliesDiscount() { throw new AssertionError("not implemented"); }
    @org.junit.jupiter.api.Test void keepsItem() { assert new Pricing(1).addPrice("nut", 1).startsWith("nut"); }
}"""
}
KNOWN_FAILURE = "com.acme.orders.DiscountTest appliesDiscount already failed before this run: not implemented"
DESIGN = """\
```yaml project
name: orders
```
```yaml flow
id: order-price
description: Add the price
routeFile: src/main/java/com/acme/orders/OrderRoutes.java
from: direct:price
examples:
  - name: priced
    given: {body: nut, headers: {quantity: 2}}
    expect: {reply: {body: "@matches('.* 6')@"}}
```
"""


def test_verification_blocks_only_on_tests_that_passed_before(tmp_path):
    run_directory = tmp_path / ".camel-kit/runs/first"
    copy_project("main-java", run_directory / "base", FAILING_TEST)
    candidate = copy_project("main-java", run_directory / "candidate", FAILING_TEST)
    replace_in_file(candidate / PRICING, "return item", "return item.toUpperCase()")

    evidence = run_verification(candidate, write_generated_project(candidate, DESIGN), create_quiet_context(tmp_path))

    findings = [finding for finding in evidence.findings if finding.rule == "own-test"]
    assert [finding.message for finding in findings if not finding.blocks] == [KNOWN_FAILURE]
    assert [finding.message.split()[1] for finding in findings if finding.blocks] == [
        "keepsItem",
        "multipliesQuantityByUnitPrice",
    ]
    assert evidence.status == "FAIL"


@pytest.mark.extended
def test_ship_reports_test_that_already_failed_while_designer_works(tmp_path):
    root = copy_project("main-java", tmp_path, FAILING_TEST)
    agent = ScriptedAgent(root, "claude-native", {"docs/design-spec.md": add_tracing(DESIGN)})
    options = ("--backend", "claude-native", "--ask", "never", "-p", "baseline.early=true")

    (design_task,) = agent.call("--text", "Keep order-price", *options).handoff["tasks"]
    run_directory = root / ".camel-kit/runs" / design_task["runId"]
    wait_until((run_directory / "baseline-notice.txt").exists)
    outcome = agent.drive_run(agent.submit_result(design_task))

    notice = "1 test of the project already failed before this run: DiscountTest appliesDiscount"
    assert [notice in item.handoff["run"]["message"] for item in agent.outcomes[:2]] == [False, True]
    assert outcome.status == "COMPLETED", outcome
    assert KNOWN_FAILURE in (root / "docs/verification-report.md").read_text()
    assert "without this run's changes" not in (run_directory / "logs/background.log").read_text()


ARCHIVE_FILE = "src/main/java/com/acme/orders/ArchiveRoute.java"
ARCHIVE_ROUTE = """\
package com.acme.orders;

public class ArchiveRoute extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        from("direct:archive").routeId("archive")
                .to("file:ledger")
                .doTry().to("file:copies").doCatch(Exception.class).end();
    }
}
"""
ARCHIVE_DESIGN = f"""\
```yaml project
name: orders
```
```yaml flow
id: archive
description: Archive an order with a prefix
routeFile: {ARCHIVE_FILE}
from: direct:archive
to: {{ledger: "file:ledger", copies: "file:copies"}}
examples:
  - name: prefixed
    given: {{body: nut}}
    expect: {{ledger: {{body: "order nut"}}, copies: {{body: "order nut"}}}}
```
"""


@pytest.mark.extended
def test_ship_blocks_only_on_resilience_fault_that_edit_introduces(tmp_path):
    root = copy_project("main-java", tmp_path, {ARCHIVE_FILE: ARCHIVE_ROUTE, "design.md": ARCHIVE_DESIGN})
    changed = ARCHIVE_ROUTE.replace('.to("file:ledger")', '.setBody(simple("order ${body}")).to("file:ledger")')
    # The static rules cannot tell that the lambda discards the message.
    lossy_send = '.doTry().to("file:ledger").doCatch(Exception.class).process(exchange -> {}).end()'
    attempts = [changed.replace('.to("file:ledger")', lossy_send), changed]
    fixer_briefs = []

    def answer_task(task):
        if task["role"] != "fixer":
            return answer(task, {})
        fixer_briefs.append(Path(task["brief"]).read_text())
        return answer(task, {ARCHIVE_FILE: attempts.pop(0)})

    outcome = ScriptedAgent(root, "claude-native", answer_task).ship("design.md", "--ask", "never")

    assert outcome.status == "COMPLETED", outcome
    assert "The send to `ledger` was refused" in fixer_briefs[1]
    assert "The send to `copies`" not in fixer_briefs[1]
    assert (root / ARCHIVE_FILE).read_text() == changed
    assert "the routes had these faults before this run" in (root / "docs/verification-report.md").read_text()
