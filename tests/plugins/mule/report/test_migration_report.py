import pytest
from attrs import evolve

from camel_kit_core.api import CriterionResult, Evidence
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.munit.conversion import convert_tests
from camel_kit_mule.provenance import ExampleRecord, MunitTestRecord, Provenance
from camel_kit_mule.report.outcomes import Proof, list_outcomes
from camel_kit_mule.report.section import format_migration_details, format_migration_section
from tests.support.mule import write_application

CRITERION = "quote/sample"
QUOTE = """
<http:request-config name="rates"><http:request-connection host="rates.example"/></http:request-config>
<sub-flow name="quote">
  <logger/>
  <http:request config-ref="rates" path="/rate" method="POST"><http:body>#[payload.id]</http:body></http:request>
  <ee:transform><ee:message><ee:set-payload>payload.rate</ee:set-payload></ee:message></ee:transform>
</sub-flow>
"""
OBSERVED_NAMES = ("sub-flow", "http:request", "http:body", "ee:transform", "ee:set-payload")
SUITE = """
<munit:test name="calls">
  <munit:behavior>
    <munit-tools:mock-when processor="http:request"><munit-tools:then-return>
      <munit-tools:payload value="#[{rate: 2}]" mediaType="application/json"/>
    </munit-tools:then-return></munit-tools:mock-when>
  </munit:behavior>
  <munit:execution><flow-ref name="quote"/></munit:execution>
  <munit:validation><munit-tools:verify-call processor="http:request" times="1"/></munit:validation>
</munit:test>
"""


def create_provenance(plan, names=OBSERVED_NAMES, origin="oracle"):
    ids = tuple(element.id for element in plan.application.documents[0].walk() if element.name in names)
    return Provenance(examples=(ExampleRecord(CRITERION, "", origin, ids),), has_engine=True)


def create_evidence(verdict="PASS"):
    return Evidence(criteria=(CriterionResult(CRITERION, verdict),))


def list_names(outcomes, proof):
    return {outcome.element.name for outcome in outcomes if outcome.proof is proof}


@pytest.fixture
def plan(tmp_path):
    return build_plan(write_application(tmp_path, QUOTE, SUITE))


def test_passing_oracle_example_proves_elements_parts_and_configuration(plan):
    provenance = create_provenance(plan)

    assert list_names(list_outcomes(plan, provenance, {CRITERION}), Proof.UNPROVEN) == {"logger"}
    assert "**Fully migrated and proven.**" in format_migration_section(plan, provenance, create_evidence())


@pytest.mark.parametrize(("origin", "verdict"), [("oracle", "FAIL"), ("oracle", "SKIPPED"), ("worker", "PASS")])
def test_other_example_proves_nothing(plan, origin, verdict):
    section = format_migration_section(plan, create_provenance(plan, origin=origin), create_evidence(verdict))

    assert "Elements: 0 proven, 8 migrated but unproven" in section
    assert "**Not fully" in section


def test_failed_example_outweighs_passed_one(plan):
    provenance = create_provenance(plan)
    provenance = evolve(
        provenance, examples=(*provenance.examples, evolve(provenance.examples[0], criterion="quote/b"))
    )
    evidence = create_evidence() + Evidence(criteria=(CriterionResult("quote/b", "FAIL"),))

    assert "Elements: 0 proven" in format_migration_section(plan, provenance, evidence)


def test_authentication_does_not_inherit_proof_of_its_request(tmp_path):
    authentication = '<http:authentication><http:basic-authentication username="a" password="b"/></http:authentication>'
    xml = QUOTE.replace('example"/>', f'example">{authentication}</http:request-connection>')
    plan = build_plan(write_application(tmp_path, xml))
    outcomes = list_outcomes(plan, create_provenance(plan), {CRITERION})

    assert list_names(outcomes, Proof.UNPROVEN) == {"logger", "http:authentication", "http:basic-authentication"}


def test_script_does_not_inherit_proof_of_its_transform(plan):
    outcomes = list_outcomes(plan, create_provenance(plan, ["ee:transform"]), {CRITERION})

    assert list_names(outcomes, Proof.PROVEN) == {"ee:transform", "ee:message"}


def test_munit_example_proves_asserted_call_but_no_mapping(plan):
    [test] = convert_tests(plan)
    provenance = Provenance(tests=(MunitTestRecord(test.name, test.file, test.line, CRITERION),))

    assert list_names(list_outcomes(plan, provenance, {CRITERION}), Proof.PROVEN) == {
        "http:request",
        "http:request-config",
        "http:request-connection",
    }
    assert list_names(list_outcomes(plan, provenance, ()), Proof.PROVEN) == set()
    assert "No mapping is proven" in format_migration_section(plan, provenance, create_evidence())


def test_omitted_setting_and_flow_are_not_migrated(tmp_path):
    xml = QUOTE.replace(
        '"rates.example"/>', '"a"><tls:context><tls:trust-store/></tls:context></http:request-connection>'
    )
    plan = build_plan(write_application(tmp_path, xml + '<flow name="leads"><logger/><salesforce:query/></flow>'))
    outcomes = list_outcomes(plan, create_provenance(plan, [*OBSERVED_NAMES, "tls:context"]), {CRITERION})
    section = format_migration_section(plan, create_provenance(plan), create_evidence())

    assert list_names(outcomes, Proof.NOT_MIGRATED) == {
        *("tls:context", "tls:trust-store", "flow", "logger", "salesforce:query")
    }
    assert "Flows: 1 of 2 migrated" in section
    assert "salesforce:query (main.xml:8)" in section
    assert "Closest in Camel: salesforce." in section


def test_test_that_is_not_converted_prevents_clean_result(plan):
    test = MunitTestRecord("<b>a|b", "src/test/munit/suite.xml", 7, reason="uses `matches`\n## title")
    section = format_migration_section(plan, evolve(create_provenance(plan), tests=(test,)), create_evidence())

    assert "**Not fully" in section
    assert r"- \<b\>a\|b (suite.xml:7): not converted: uses \`matches\` ## title" in section


def test_section_stays_short_and_details_list_everything_for_100_flows(tmp_path):
    xml = "\n".join(f'<flow name="flow-{index}"><flow-ref name="missing-{index}"/></flow>' for index in range(100))
    arguments = (build_plan(write_application(tmp_path, xml)), Provenance(), Evidence())
    details = format_migration_details(*arguments)

    assert len(format_migration_section(*arguments).splitlines()) < 30
    assert details.count("| not migrated |") == 200
    assert "| flow-99 | main.xml:101 | none | 0 | 0 | 2 |" in details


@pytest.mark.parametrize("is_isolated", [True, False])
def test_summary_says_if_scripts_ran_without_isolation(plan, is_isolated):
    provenance = evolve(create_provenance(plan), is_engine_isolated=is_isolated)

    assert ("without isolation" in format_migration_section(plan, provenance, create_evidence())) != is_isolated
