"""An issue in prose, through every role of a headless run."""

import re

import pytest

from camel_kit_core import api
from camel_kit_core.run_queries import load_run
from camel_kit_core.testing import answer
from tests.support import run_cli, write_files
from tests.support.github import format_relay_design
from tests.support.model import INPUT_TOKENS, ScriptedModel
from tests.support.sample_design import add_tracing

ISSUE = """Pass each order on.

## QA State
```json
{"criticalFlows": [{"name": "an order is passed on", "steps": ["send one"], "successCriteria": "it arrives"}]}
```
"""
UNCOVERED = re.sub(r"steps:\n.*\n", "", add_tracing(format_relay_design("orders")))
COVERED = UNCOVERED.replace("a message is", "an order is")
REVISED = COVERED.replace("hello", "order 7")
ROUTE = """\
- route:
    id: orders-relay
    description: Pass each message on
    from:
      uri: "direct:orders-in"
      steps:
        - to: {uri: "file:orders-out"}
"""
CRITIQUE = {"review": "spec", "severity": "important", "file": "docs/design-spec.md", "message": "hello is no order"}
# Each turn: the model that is asked, a text that its brief must contain, and its result.
TURNS = [
    ("from-issue", "Pass each order on", {"files": {"docs/design-spec.md": UNCOVERED}}),
    ("from-issue", "no example covers the required criterion", {"files": {"docs/design-spec.md": COVERED}}),
    ("from-project", "Compare each example with the requirements", {"findings": [CRITIQUE]}),
    ("from-user", "hello is no order", {"files": {"docs/design-spec.md": REVISED}}),
    ("usual", "order 7", {"files": {"src/main/resources/camel/orders-relay.camel.yaml": ROUTE}}),
    ("from-project", "Review the Camel route", {}),
    ("usual", "PASS orders-relay/an order is passed on", {}),
]


@pytest.mark.jvm
def test_issue_run_uses_model_of_each_role_and_pauses_at_budget(github, tmp_path):
    by_user = "agent.planner.model=from-user\nagent.reviewer.model=from-user\njvm.idle=3s\nmutation.enabled=false\n"
    by_project = "agent.reviewer.model=from-project\nagent.designer.model=from-project\nopenai.model=usual\n"
    write_files(tmp_path, {"user/camel-kit/config.properties": by_user})
    write_files(github.project, {".camel-kit/config.properties": f"{by_project}budget.tokens={INPUT_TOKENS}\n"})
    label_settings = ("designer=from-issue", "designer.effort=high", "plan.review.rounds=1", "verifier.enabled=true")
    number = github.open_issue(
        "Relay", ISSUE, ["camel-kit", *(f"camel-kit:agent:{setting}" for setting in label_settings)]
    )
    turns = iter(TURNS)

    def get_response(request):
        name, expected_text, reply = next(turns)
        assert (request.model, expected_text in request.user) == (name, True), request.user
        return answer({"taskId": re.findall(r"=== camel-kit result (\S+)", request.user)[-1]}, **reply)

    with ScriptedModel(get_response) as model:
        env = {"XDG_CONFIG_HOME": str(tmp_path / "user"), "OPENAI_BASE_URL": model.url}

        def run_ship(*arguments):
            return run_cli("ship", *arguments, cwd=github.project, env=env).stdout

        assert "budget is spent" in run_ship("--issue", number, "--create-pr", "--ask=never", "--backend=openai")
        assert (len(model.requests), github.list_labels(number)[-1]) == (1, "camel-kit:phase:failed")
        assert "Created PR #2" in run_ship("--resume", "-p", "budget.tokens=1000000")
        status = run_ship("--status")

    for role, origin in (("designer", "issue"), ("reviewer", "project"), ("planner", "user")):
        assert f"agent.{role}.model = from-{origin} (from {origin})" in status
    assert [request.body.get("reasoning_effort") for request in model.requests] == ["high"] * 2 + [None] * 5
    run = load_run(github.project, *api.list_run_ids(github.project))
    assert [task.usage.input_tokens for task in run.tasks] == [INPUT_TOKENS] * len(TURNS)
    assert "| an order is passed on | PASS |" in github.pulls[0]["body"]
    assert "| verifier | PASS |" in github.pulls[0]["body"]
