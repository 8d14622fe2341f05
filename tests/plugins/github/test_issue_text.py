import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from camel_kit_core.errors import Refusal
from camel_kit_core.models import Option, Question, Reply
from camel_kit_core.settings import Settings, SettingValue
from camel_kit_github.delivery.pull_request_body import build_pull_request_body
from camel_kit_github.issue_tracker.comments import parse_reply
from camel_kit_github.issue_tracker.issues import GitHubIssue
from camel_kit_github.issue_tracker.label_settings import SETTING_LABEL_PREFIX, build_issue_layer
from camel_kit_github.issue_tracker.qa_state import parse_qa_state
from camel_kit_github.text import create_slug, format_truncated_code_block

MARKDOWN = MarkdownIt().enable("table")
FRAGMENTS = [
    "@",
    "\\@",
    "&#64;",
    "&commat;",
    "#",
    "&#35;",
    "GH-",
    "/issues/",
    "12",
    "&#49;",
    "team",
    "fixes ",
    " ",
    "\n",
]
FRAGMENTS += ["\r", "```", "~~~", "`", "<!--", "<img src=x>", "![a](b)", "_", "*", "\\", "> ", "- ", "    ", "<div>"]
HOSTILE = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
QA_STATE = {
    "featureId": "orders",
    "routes": ["/orders"],
    "criticalFlows": [{"name": "a large order\nis held", "steps": ["send it"], "successCriteria": "it is held"}],
    "expectedStates": ["held"],
    "testDataAssumptions": [],
}


@given(HOSTILE)
@example("\\&#64;team")
@example("&#12 ")
def test_pull_request_body_escapes_references_and_markup(report):
    tokens = MARKDOWN.parse(build_pull_request_body(report))
    tokens += [child for token in tokens for child in token.children or ()]
    assert not {"html_block", "html_inline", "image"} & {token.type for token in tokens}
    for token in tokens:
        if token.type == "text":
            assert not re.search(r"(?<![a-z0-9])@\w|(#|gh-|/issues/)\d", token.content, re.IGNORECASE)


@given(HOSTILE)
def test_code_block_and_slug_are_valid_for_any_text(text):
    assert [token.type for token in MARKDOWN.parse(format_truncated_code_block(text, 30))] == ["fence"]
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", create_slug(text))


def test_pull_request_body_retains_sections_and_diagram_when_truncated():
    diagram = '```mermaid\nflowchart LR\n  a["#35;1"] --> b\n```\n'
    rows = "| a criterion | PASS | @someone |\n" * 9000
    body = build_pull_request_body(
        f"# Report\nPassed.\n## Criteria\n{rows}## Flows\n{diagram}## Defaults taken\n- ten\n", "7"
    )
    assert 55_000 < len(body) < 65_536
    assert body.startswith("Closes #7\n")
    assert all(part in body for part in ("Passed.", "Cut short", diagram, "- ten"))


def test_pull_request_body_retains_unproven_list_that_is_longest():
    unproven = "".join(f"- Requirement R{number}: {'text ' * 40}\n" for number in range(240))
    rows = "| a criterion | PASS |\n" * 2000
    body = build_pull_request_body(f"# Report\n{unproven}## Requirements\n{rows}## Criteria\n{rows}")
    assert len(body) < 65_536
    assert all(part in body for part in (unproven, "## Requirements", "## Criteria"))


@pytest.mark.parametrize(
    ("body", "visible"),
    [
        (None, ""),
        ("\ufeffa <!-- hidden\r\nwords --> b", "a \n b"),
        ("a\n\n<!-- never closed\nhidden", "a\n\n\n"),
        ("a <!-- never closed\n\nshown", "a <!-- never closed\n\nshown"),
        ("`<!-- a -->`\n```xml\n<!-- b -->\n```\n", "`<!-- a -->`\n```xml\n<!-- b -->\n```\n"),
        ("a\U000e0068\U000e0069", "a"),
    ],
)
def test_visible_body_omits_hidden_text(body, visible):
    assert GitHubIssue(None, {"number": 1, "title": "", "labels": [], "body": body}).visible_body == visible


@pytest.mark.parametrize("heading", ["## QA State", "### qa state:", "## **QA State**", "QA State\n---"])
@pytest.mark.parametrize("fence", ["```json", "``` JSON", "```"])
def test_parse_qa_state_accepts_heading_and_fence_variants(heading, fence):
    body = f"Intro\n\n```json\n[]\n```\n\n{heading}\n\nSome words.\n\n{fence}\n{json.dumps(QA_STATE)}\n```\n\n# Notes\n"
    assert parse_qa_state(body, "issue #1").critical_flows == ("a large order is held",)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ('```json\n{\n"a": 1,\n}\n```', "line 4: the QA State is not JSON"),  # the line of the comma
        ('```json\n{\n"a": 1\n"b": 2\n}\n```', "line 5: the QA State is not JSON"),
        ("Words alone\n## Next\n```json\n{}\n```", "line 1: the QA State has no fenced JSON block"),
        ('```json\n{"criticalflows": []}\n```', "write criticalFlows"),
        ('```json\n{"criticalFlows": [{"steps": []}]}\n```', "needs a name"),
        ('```json\n{"criticalFlows": [{"name": "a"}, {"name": "A"}]}\n```', "two critical flows"),
        ("```json\n" + "[" * 60_000 + "\n```", "nested too deeply"),
    ],
    ids=range(7),
)
def test_parse_qa_state_reports_line_of_invalid_block(section, cause):
    with pytest.raises(Refusal, match=cause):
        parse_qa_state(f"## QA State\n{section}", "issue #1")


def build_layer(*labels, inherited=()):
    settings = Settings({key: SettingValue(text, "project") for key, text in inherited})
    return build_issue_layer([SETTING_LABEL_PREFIX + label for label in labels], settings, lambda _: None)


def test_issue_layer_prefers_role_label_to_general_label():
    values = build_layer("reviewer=vendor/Small:8b", "model=large", "claude", "Designer:effort:high", "approval")
    assert values["agent.reviewer.model"] == "vendor/Small:8b"
    assert (values["agent.designer.model"], values["agent.planner.backend"]) == ("large", "claude")
    assert (values["agent.designer.effort"], values["approval.required"]) == ("high", "true")


def test_issue_layer_ignores_lowered_safeguard_and_other_settings():
    inherited = [("approval.required", "true"), ("verifier.enabled", "true"), ("plan.review.rounds", "2")]
    lowering = ("approval=FALSE", "verifier.enabled=false", "plan.review.rounds=1")
    assert build_layer(*lowering, "checks.verify.x=evil", "budget.cost=0", inherited=inherited) == {}
    assert build_layer("plan.review.rounds=3", inherited=inherited) == {"plan.review.rounds": "3"}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["model=--unsafe"], "plain word"),
        (["model=a b"], "plain word"),
        (["aproval=true"], "write camel-kit:agent:approval=true"),
        (["plan.review.rounds=9"], "from 0 to 5"),
        (["designer=a", "designer.model=b"], "both set"),
    ],
)
def test_issue_layer_rejects_invalid_label(labels, cause):
    with pytest.raises(Refusal, match=cause):
        build_layer(*labels)


@pytest.mark.parametrize(
    ("comment", "reply"),
    [
        (" Approve\r\n", Reply("approve")),
        ("/approve", Reply("approve")),
        ("`/camel-kit approve`", Reply("approve")),
        ("/Camel-Kit revise: use 30\r\nand 40", Reply("revise", "use 30\nand 40")),
        ("/camel-kit answer --abort the topic", Reply(text="--abort the topic")),
        ("/camel-kit answer", None),
        ("/camel-kit skip", None),
        ("approve is what I will not do", None),
        ("> /camel-kit approve\n\nNo.", None),
    ],
)
def test_parse_reply_accepts_only_command_or_option_id(comment, reply):
    question = Question("q1", "approval", "Go on?", (Option("approve", ""), Option("revise", "")))
    assert parse_reply(comment, question) == reply
