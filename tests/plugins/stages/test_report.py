"""The report starts with the verdict and what is not proven."""

import re

from attrs import evolve
from markdown_it import MarkdownIt

from camel_kit_core.api import (
    BrowserCheckResult,
    CheckResult,
    CriterionResult,
    Evidence,
    Finding,
    MutantResult,
    RequirementResult,
    StandIn,
    compute_diff,
    create_context,
)
from camel_kit_core.testing import sample_run
from camel_kit_github.delivery.pull_request_body import build_pull_request_body
from camel_kit_stages.documents import render_document
from tests.support.sample_design import CRITERION, SAMPLE_FLOW_ID, format_sample_design
from tests.support.simulation import build_design_summary, build_flow_summary
from tests.support.stages import build_stage_context

MARKUP = "<img src=x> | @someone **b**"
PASSED = Evidence((CheckResult("tests", "PASS"),), (CriterionResult(CRITERION, "PASS"),))


def render_report(root, evidence):
    run = evolve(sample_run(root, "builtin"), evidence=evidence)
    outline = build_design_summary(evolve(build_flow_summary(SAMPLE_FLOW_ID), examples={CRITERION: "1"}))
    case = build_stage_context(run=run, base=root, design=format_sample_design(), outline=outline)
    return render_document(case, "report", create_context(root))


def test_report_lists_everything_unproven_before_first_section(tmp_path):
    evidence = Evidence(
        requirements=(
            RequirementResult("R1", "Ten is big", "PROVEN", (CRITERION,)),
            RequirementResult("R2", MARKUP, "UNPROVEN", reason="it needs a real disk"),
        ),
        stand_ins=(StandIn("nats:out", "nats", "sink", "credentials"),),
        mutants=(
            MutantResult(SAMPLE_FLOW_ID, "a.yaml", 7, "drop-step", "log", "survived"),
            MutantResult(SAMPLE_FLOW_ID, "a.yaml", 9, "drop-step", "to", "killed"),
        ),
        browser_checks=(
            BrowserCheckResult("total", "SKIPPED", "no browser"),
            BrowserCheckResult("title", "PASS", screenshot_path="browser/2-title.png"),
        ),
    )

    report = render_report(tmp_path, PASSED + evidence)

    for text in (report, build_pull_request_body(report)):
        summary = text.partition("\n## ")[0]
        assert "**PASS**, with **1 requirement unproven**: 1 of 1 criterion proven" in summary
        for part in ("Requirement R2", "real disk", "browser/total: no browser", "nats:out", "a.yaml:7: drop-step"):
            assert part in summary
        assert "1 of 2 browser checks passed" in text
    headings = re.findall(r"(?m)^## (.+)", report)
    assert headings[:2] == ["Requirements", "Flows"]
    assert headings.index("Defaults taken") < headings.index("Checks") < headings.index("Mutation check")
    html = MarkdownIt().enable("table").render(report)
    assert "<td>&lt;img src=x&gt; | @someone **b**</td>" in html
    assert "detect 1 of 2 mutants" in html


def test_report_of_proven_run_has_no_unproven_list(tmp_path):
    report = render_report(tmp_path, PASSED)
    assert "**PASS**: 1 of 1 criterion proven" in report
    assert "Not proven" not in report


def test_verdict_names_failed_check_when_all_criteria_pass(tmp_path):
    report = render_report(tmp_path, PASSED + Evidence((CheckResult("browser", "FAIL"),)))
    assert re.search(r"\*\*FAIL\*\*: 1 of 1 criterion proven.*\nFailed: browser\.", report)


def test_report_shows_diff_of_failure(tmp_path):
    expected, actual = (f"```\n{'a' * 3000}{price}" for price in ("3.50", "3.00"))
    finding = Finding(
        "tests", "important", "it differs", expected=expected, actual=actual, diff=compute_diff(expected, actual)
    )

    tokens = MarkdownIt().parse(render_report(tmp_path, PASSED + Evidence(findings=(finding,))))

    (diff,) = (token.content for token in tokens if token.info == "diff")
    assert [line[-5:] for line in diff.splitlines()[-2:]] == ["a3.50", "a3.00"]
