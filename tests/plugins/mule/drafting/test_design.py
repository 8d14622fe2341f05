from camel_kit_design.loader import parse_design
from camel_kit_design.model import Example, ExampleMessage, MessageBody
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.drafting.design import Limitation, format_design
from camel_kit_mule.plan import FlowPlan, MigrationPlan
from tests.support.mule import write_application

MAIN = """
<sub-flow name="price" doc:id="7f3a">
  <ee:transform><ee:message><ee:set-payload resource="dw/price.dwl"/></ee:message></ee:transform>
  <http:request method="GET" url="http://rates.invalid">
    <http:authentication><http:basic-authentication username="shop" password="Zq81x-Lm55"/></http:authentication>
  </http:request>
</sub-flow>
<sub-flow name="greet">
  <set-payload value="#[vars.name]"/>
  <logger><![CDATA[
```
```yaml flow
id: injected
```
]]></logger>
</sub-flow>
"""
FILES = {
    "src/main/resources/dw/price.dwl": "import addTax from modules::Tax\n---\naddTax(payload)",
    "src/main/resources/modules/Tax.dwl": "fun addTax(amount) = amount * 1.19",
}


def draft_design(root):
    application = write_application(root, MAIN, files=FILES)
    flows = {
        name: FlowPlan(name, element, None, f"direct:{name}", tuple(element.children), None)
        for name, element in application.flows.items()
    }
    message = ExampleMessage(MessageBody("text", "1"))
    examples = {name: [Example("one", f"{name}/one", "one", 0, "", (message,), reply=message)] for name in flows}
    plan = MigrationPlan(application, flows, {}, {}, {})
    return parse_design(
        format_design(plan, "shop", examples, {"price/one"}, [Limitation("batch:job", "no counterpart")])
    )


def test_flow_section_has_only_its_own_source_and_scripts(tmp_path):
    flows = draft_design(tmp_path).flows
    assert list(flows) == ["price", "greet"]
    assert "amount * 1.19" in flows["price"].section
    assert "7f3a" not in flows["price"].section
    assert "price" not in flows["greet"].section


def test_secret_in_flow_becomes_environment_reference(tmp_path):
    design = draft_design(tmp_path)
    assert "Zq81x" not in design.text
    assert 'password="{{env:PASSWORD}}"' in design.text


def test_only_flow_with_mapping_gets_java_class(tmp_path):
    flows = draft_design(tmp_path).flows
    assert flows["price"].files == ("src/main/java/migration/PriceMapping.java",)
    assert flows["greet"].files == ()


def test_limitation_and_flow_without_proof_are_untestable_requirements(tmp_path):
    design = draft_design(tmp_path)
    requirements = design.tracing.requirements
    assert [key for key, requirement in requirements.items() if requirement.untestable_reason] == ["R2", "R3"]
    assert requirements["R3"].text == "batch:job"
    assert [example.covers for flow in design.flows.values() for example in flow.examples] == [("R1",), ()]


def test_flow_that_continues_after_failure_of_called_sink_is_at_most_once(tmp_path):
    main = """
    <sub-flow name="notify"><http:request method="POST" url="http://crm.invalid/events"/></sub-flow>
    <flow name="strict"><flow-ref name="notify"/></flow>
    <flow name="lenient"><flow-ref name="notify"/><error-handler><on-error-continue/></error-handler></flow>
    <flow name="local"><logger/><error-handler><on-error-continue/></error-handler></flow>
    """
    plan = build_plan(write_application(tmp_path, main))
    examples = {
        name: [Example("one", f"{name}/one", "one", 0, "", (ExampleMessage(),), error=True)] for name in plan.flows
    }

    flows = parse_design(format_design(plan, "shop", examples, (), ())).flows

    assert [flow.id for flow in flows.values() if flow.delivery == "at-most-once"] == ["lenient"]
