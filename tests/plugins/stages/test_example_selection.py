import pytest
from attrs import evolve

from camel_kit_core.api import BriefRequest, create_context
from camel_kit_core.run_records import Decision
from camel_kit_core.testing import sample_run, sample_task
from camel_kit_design.loader import parse_design
from camel_kit_stages.brief_excerpts import abridge_examples, split_examples
from camel_kit_stages.briefs import render_brief
from camel_kit_stages.example_selection import (
    MAX_UNABRIDGED_EXAMPLE_CHARACTERS,
    select_format_criteria,
    select_informative_criteria,
)
from tests.support.stages import build_stage_context

PROSE = "A claim of 500 or more needs approval. Any other claim is paid. " * 10


def format_example(name, body, expected_body=None, sink="payment", extra_line=""):
    return (
        f"  - name: {name}\n    covers: [R1, R2]\n    given: {{body: {body}}}\n{extra_line}"
        f"    expect: {{{sink}: [{{body: {expected_body or body}}}]}}\n"
    )


def format_design(last_example="", prose=PROSE, example_count=20):
    examples = "".join(format_example(f"claim {index}", f"{{amount: {index}}}") for index in range(example_count))
    return f"""\
# Claims
```yaml project
name: claims
```
## Flow: claim-triage
{prose}
```yaml flow
id: claim-triage
description: Sort claims
from: direct:claims
to: {{approval: "file:approval", payment: "http://localhost/payments"}}
examples:
{examples}{last_example}```
"""


def parse_flow(last_example="", **options):
    return parse_design(format_design(last_example, **options)).flows["claim-triage"]


def test_redundant_examples_have_only_their_names():
    flow = parse_flow()
    section = abridge_examples(flow, select_informative_criteria(flow))
    assert "examples:\n  - name: claim 0\n    given: {body: {amount: 0}}\n" in section
    assert "  # Further examples, not shown: claim 1; claim 2;" in section
    assert section.count("given:") == 1


@pytest.mark.parametrize(
    "example",
    [
        format_example("last", "{amount: 500}", sink="approval"),
        format_example("last", "{amount: 7, currency: EUR}"),
        format_example("last", "{amount: 7}", "{amount: 700}"),
        format_example("last", "{amount: -1}", "Rejected"),
        format_example("last", "{amount: 7}", extra_line="    replies: {payment: [{status: 503}]}\n"),
    ],
    ids=["sink", "field", "computed value", "literal", "stubbed reply"],
)
def test_example_with_new_information_is_selected(example):
    assert select_informative_criteria(parse_flow(example)) == {"claim-triage/claim 0", "claim-triage/last"}


def test_length_limit_omits_computed_values_but_no_literal():
    computed = "".join(
        format_example(f"fee {index}", f"{{amount: {index}}}", f"{index}.5{index}") for index in range(40)
    )
    flow = parse_flow(computed + format_example("last", "{amount: -1}", "Rejected"))
    criteria, texts = select_informative_criteria(flow), split_examples(flow)
    assert {"claim-triage/claim 0", "claim-triage/fee 0", "claim-triage/last"} <= criteria
    assert sum(len(texts[criterion]) for criterion in criteria) <= MAX_UNABRIDGED_EXAMPLE_CHARACTERS


def test_designer_gets_first_example_and_short_ones_with_another_sink():
    short_flow, long_flow = (
        parse_flow(format_example("last", "{amount: 500}", body, sink="approval")) for body in ("ok", "x" * 1000)
    )
    assert select_format_criteria(short_flow) == {"claim-triage/claim 0", "claim-triage/last"}
    assert select_format_criteria(long_flow) == {"claim-triage/claim 0"}


@pytest.mark.parametrize("options", [{"prose": "Sort claims."}, {"example_count": 4}])
def test_short_prose_or_few_examples_select_every_example(options):
    flow = parse_flow(**options)
    assert len(select_informative_criteria(flow)) == len(flow.examples)


@pytest.mark.parametrize(("kind", "expected_example_count"), [("ship", 1), ("migrate", 20)])
def test_implementer_gets_redundant_examples_only_in_migration(tmp_path, kind, expected_example_count):
    run = sample_run(tmp_path, "builtin")
    case = evolve(build_stage_context(run=run, base=tmp_path, design=format_design(), outline=None), kind=kind)
    request = BriefRequest(sample_task(run, "implementer", flow="claim-triage"))
    assert render_brief(case, request, create_context(tmp_path)).count("given: {body:") == expected_example_count


@pytest.mark.parametrize("is_in_design", [True, False])
def test_implementer_is_not_told_a_decision_that_the_design_states(tmp_path, is_in_design):
    run = sample_run(tmp_path, "builtin")
    case = build_stage_context(run=run, base=tmp_path, design=format_design(), outline=None)
    case = evolve(case, decisions=(Decision("Is 500 high?", "yes", by_default=True, is_in_design=is_in_design),))
    request = BriefRequest(sample_task(run, "implementer", flow="claim-triage"))
    assert ("Is 500 high? yes" in render_brief(case, request, create_context(tmp_path))) is not is_in_design
