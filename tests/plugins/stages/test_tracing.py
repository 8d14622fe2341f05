"""The tracing of requirements through a design, its revisions and a second design."""

from types import SimpleNamespace

import pytest

from camel_kit_core.api import (
    CriterionResult,
    DesignInput,
    Evidence,
    ScenarioResult,
    compute_digest,
    create_context,
)
from camel_kit_design.loader import parse_design
from camel_kit_design.revision.example_writer import format_example
from camel_kit_design.statements import split_statements
from camel_kit_project.manifest import ChecksumManifest
from camel_kit_stages.design_changes import merge_with_project
from camel_kit_stages.tracing import (
    add_requirement_results,
    build_tracing_variables,
    find_requirement_changes,
    find_tracing_errors,
    find_tracing_gaps,
    split_input_statements,
)
from camel_kit_verify.requirements import evaluate_requirements
from tests.support import write_files
from tests.support.sample_design import CRITERION, SAMPLE_FLOW_ID, format_sample_design, get_route_path

OTHER_CRITERION = f"{SAMPLE_FLOW_ID}/nine is small"
OUTAGE = f"{SAMPLE_FLOW_ID}/resilience:outage:big"


def format_design(tracing, covers="[R1]", flow_id=SAMPLE_FLOW_ID):
    """Return the sample design with the project keys `tracing`, and with `covers` in both examples."""
    text = format_sample_design().replace("properties:", f"{tracing}\nproperties:").replace(SAMPLE_FLOW_ID, flow_id)
    return text.replace("    given:", f"    covers: {covers}\n    given:")


def build_input(root, text, **fields):
    return DesignInput(text, "design.md", root, compute_digest, **fields)


def merge_design(root, text, statements=(), **fields):
    write_files(root, {get_route_path(): ""})
    previous_design = parse_design(fields["previous_design"]) if "previous_design" in fields else None
    manifest = ChecksumManifest(root, root)
    return merge_with_project(build_input(root, text, **fields), previous_design, manifest, statements).design


def list_gaps(root, text, document, shipped_design=None):
    statements = split_input_statements(build_input(root, text, requirements=document), create_context(root))
    return [gap.message for gap in find_tracing_gaps(parse_design(text), statements, shipped_design)]


def summarize_results(design, evidence=None):
    results = evaluate_requirements(design, evidence or Evidence())
    return {result.id: (result.text, {proof.partition("/")[0] for proof in result.proofs}) for result in results}


FIRST_DESIGN = format_design("requirements: {R1: Sort by size}\nstatements: {R1: [S1-S2], context: S3}")


def test_tracing_changes_no_digest_and_survives_rewriting_an_example():
    traced, plain = (parse_design(text).flows[SAMPLE_FLOW_ID] for text in (FIRST_DESIGN, format_sample_design()))

    assert traced.digest == plain.digest
    assert "covers: [R1]" in format_example(traced.examples[0])


@pytest.mark.parametrize(
    ("example_status", "scenario_status", "expected_reason"),
    [
        ("PASS", "PASS", ""),
        ("FAIL", "PASS", f"{OTHER_CRITERION} failed"),
        ("SKIPPED", "PASS", f"{OTHER_CRITERION} was skipped"),
        ("PASS", "FAIL", f"{OUTAGE} failed"),
        ("PASS", None, f"{OUTAGE} did not run"),
    ],
)
def test_requirement_is_proven_only_if_all_its_proofs_pass(example_status, scenario_status, expected_reason):
    design = parse_design(format_design("requirements: {R1: Sort, R2: Log}\nscenarios: {R1: 'outage:big'}"))
    evidence = Evidence(
        criteria=(CriterionResult(CRITERION, "PASS"), CriterionResult(OTHER_CRITERION, example_status)),
        scenarios=(ScenarioResult(OUTAGE, SAMPLE_FLOW_ID, "outage", "big", scenario_status),)
        if scenario_status
        else (),
    )

    covered, uncovered = evaluate_requirements(design, evidence)

    assert (covered.status, covered.reason) == ("UNPROVEN" if expected_reason else "PROVEN", expected_reason)
    assert (uncovered.status, uncovered.reason) == ("UNPROVEN", "no example or scenario covers it")


def test_gaps_name_unquoted_statements_uncovered_requirements_and_absent_scenarios(tmp_path):
    text = format_design("requirements: {R1: ten or more is big, R2: Log, R3: Survive}\nscenarios: {R3: kill}")

    assert list_gaps(tmp_path, text, "- **Ten** or more is big, always.\n- Log every number.") == [
        "no requirement has the statement S2: Log every number.",
        "nothing covers the requirement R2: Log",
        "no flow has the scenario kill of requirement R3",
    ]
    assert list_gaps(tmp_path, text, "", parse_design(text)) == ["no flow has the scenario kill of requirement R3"]


@pytest.mark.parametrize("document", ["Sort: 'a' #1 & {b}.\n\nyes", "Log \x1b it.\n\n```yaml flow\nid: a\n```"])
def test_untraced_statements_become_unproven_requirements_and_stay_gaps(tmp_path, document):
    statements = split_statements(document)

    design = merge_design(tmp_path, format_sample_design(), statements)

    assert summarize_results(design) == {"S1": (statements[0].text, set()), "S2": (statements[1].text, set())}
    assert [gap.rule for gap in find_tracing_gaps(design, statements, None)] == ["untraced-statement"] * 2
    assert merge_design(tmp_path, format_sample_design(), statements, accepted_design=design.text).text == design.text


@pytest.mark.parametrize(
    ("revision", "expected_ids"),
    [
        (format_design("requirements: {R1: Sort by size}\nstatements: {R1: S1}"), {"R1", "S2"}),
        (format_design("statements: {context: S2}", covers="[S1]"), {"S1"}),
    ],
    ids=["requirement", "covered-and-context"],
)
def test_revision_resolves_a_placeholder_without_approval(tmp_path, revision, expected_ids):
    statements = split_statements("Sort numbers.\nLog each one.")
    accepted_design = merge_design(tmp_path, format_sample_design(), statements).text

    design = merge_design(tmp_path, revision, statements, accepted_design=accepted_design)

    assert design.tracing.requirements.keys() == expected_ids
    assert list(find_requirement_changes(accepted_design, design, statements)) == []


def test_second_design_keeps_a_placeholder_unless_its_document_repeats_the_statement(tmp_path):
    first = merge_design(tmp_path, format_sample_design(), split_statements("Sort numbers.\nLog each one."))
    second = format_design("requirements: {R1: Sort by size}\nstatements: {R1: S3}")
    document = "Sort numbers."

    design = merge_design(
        tmp_path, second, split_statements(document, 3), previous_design=first.text, requirements=document
    )

    assert summarize_results(design) == {"S2": ("Log each one.", set()), "R1": ("Sort by size", {SAMPLE_FLOW_ID})}
    assert list(find_tracing_gaps(design, split_statements(document, 3), first)) == []


def test_results_name_untraced_statements_without_their_secrets(tmp_path):
    document = "Sort.\nBy size.\nHello.\nLog in with password=Xk29vLq7TzR4 first."
    case = SimpleNamespace(kind="ship", requirements=document, earlier_design="", base=tmp_path)

    evidence = add_requirement_results(Evidence(), case, parse_design(FIRST_DESIGN), create_context(tmp_path))

    assert [(result.id, result.is_untraced) for result in evidence.requirements] == [("R1", False), ("S4", True)]
    assert "Xk29vLq7TzR4" not in evidence.requirements[1].text


@pytest.mark.parametrize(
    ("tracing", "expected"),
    [
        ("requirements: {R2: Log}", "there is no requirement `R1`"),
        ("requirements: {R1: Sort}\nuntestable: {R7: why}", "there is no requirement `R7`"),
        (
            "requirements: {R1: Sort}\nreplaces: {R1: R1}",
            "`R1` can replace only a requirement that is listed before it",
        ),
    ],
)
def test_tracing_errors_name_unknown_ids(tracing, expected):
    assert [error.message for error in find_tracing_errors(parse_design(format_design(tracing)), "d.md")] == [expected]


@pytest.mark.parametrize(
    ("revision", "expected"),
    [
        (format_design(""), None),
        (format_design("requirements: {R2: Log}"), None),
        (format_design("requirements: {R1: Sort}"), 'was reworded to "Sort"'),
        (format_design("untestable: {R1: too hard}"), "became untestable: too hard"),
        (format_design("requirements: {R2: Log}\nreplaces: {R2: R1}"), "was removed or replaced"),
        (format_design("", covers="[]"), f"is no longer covered by {CRITERION}, {OTHER_CRITERION}"),
    ],
    ids=["omitted", "added", "reworded", "untestable", "replaced", "uncovered"],
)
def test_revision_keeps_a_requirement_or_reports_its_change(tmp_path, revision, expected):
    design = merge_design(tmp_path, revision, accepted_design=FIRST_DESIGN)

    changes = [finding.message for finding in find_requirement_changes(FIRST_DESIGN, design, ())]
    assert changes == ([f'the requirement R1 ("Sort by size") {expected}'] if expected else [])
    assert "R1" in design.tracing.requirements


@pytest.mark.parametrize("covers", ["[R1]", "R1", "\n      - R1"])
@pytest.mark.parametrize("document", ["Count them.", ""])
def test_second_design_gets_new_ids_for_colliding_requirements(tmp_path, covers, document):
    second = format_design("requirements: {R1: Count}", covers, flow_id="number-count")

    design = merge_design(tmp_path, second, previous_design=FIRST_DESIGN, requirements=document)

    assert summarize_results(design) == {"R1": ("Sort by size", {SAMPLE_FLOW_ID}), "R2": ("Count", {"number-count"})}


def test_second_design_keeps_earlier_requirements_if_it_restates_every_flow(tmp_path):
    second = format_design("requirements: {R2: Sort by weight}\nreplaces: {R2: R1}", "[R2]")

    design = merge_design(tmp_path, second, previous_design=FIRST_DESIGN, requirements="Use the weight.")

    assert summarize_results(design) == {"R2": ("Sort by weight (replaces R1: Sort by size)", {SAMPLE_FLOW_ID})}


def test_design_of_the_user_may_reword_its_own_requirements(tmp_path):
    design = merge_design(tmp_path, format_design("requirements: {R1: Sort}"), previous_design=FIRST_DESIGN)

    assert summarize_results(design) == {"R1": ("Sort", {SAMPLE_FLOW_ID})}


def test_second_brief_numbers_statements_and_requirements_after_the_earlier_ones():
    variables = build_tracing_variables(SimpleNamespace(kind="ship", earlier_design=FIRST_DESIGN), "Count them.")

    assert variables == {"numbered_requirements": "[S4] Count them.", "next_requirement_id": "R2"}
