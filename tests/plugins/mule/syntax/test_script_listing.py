from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_mule.dataweave.scripts import list_scripts, split_template
from tests.support.mule import write_application

MAIN = """
<sub-flow name="price" doc:name="#[not a script]">
  <logger level="INFO"
          message="First #[payload[0]], then #['a]b']"/>
  <ee:transform>
    <ee:message><ee:set-payload>payload.total</ee:set-payload></ee:message>
    <ee:variables>
      <ee:set-variable variableName="tax" resource="dw/tax.dwl"/>
      <ee:set-variable variableName="rate" resource="dw/missing.dwl"/>
    </ee:variables>
  </ee:transform>
  <http:request><http:body>
    #[output application/json --- 1]
  </http:body></http:request>
</sub-flow>
"""


def test_listing_gives_location_of_each_script(tmp_path):
    application = write_application(tmp_path, MAIN, files={"src/main/resources/dw/tax.dwl": "0.19"})

    scripts = list_scripts(application, application.flows["price"])

    assert [(item.text, item.file.rpartition("/")[2], item.line, item.is_whole_script) for item in scripts] == [
        ("payload[0]", "main.xml", 4, False),
        ("'a]b'", "main.xml", 4, False),
        ("payload.total", "main.xml", 6, True),
        ("0.19", "tax.dwl", 1, True),
        ("", "main.xml", 9, True),
        ("output application/json --- 1", "main.xml", 13, True),
    ]
    assert scripts[4].problem == "the script dw/missing.dwl does not exist"


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["#[", "[", "]", "'", '"', "\\", "a", " "]), max_size=12).map("".join))
def test_template_parts_restore_template(template):
    parts = split_template(template)

    assert "".join(f"#[{part.text}]" if part.is_expression else part.text for part in parts).strip() == template.strip()


def test_listing_includes_condition_without_delimiters(tmp_path):
    flow = """
    <flow name="route">
      <choice><when expression="vars.urgent"><logger message="vars.urgent"/></when></choice>
      <error-handler><on-error-continue when="isEmpty(payload)"/></error-handler>
    </flow>
    """
    application = write_application(tmp_path, flow)
    scripts = list_scripts(application, application.flows["route"])
    assert [script.text for script in scripts] == ["vars.urgent", "isEmpty(payload)"]
