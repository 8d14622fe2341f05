import json
from xml.etree import ElementTree as ET

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_core.api import create_context
from camel_kit_mule.assessment.assessor import assess_application
from camel_kit_mule.assessment.call_graph import sort_callees_first
from camel_kit_mule.assessment.classification import classify_elements
from camel_kit_mule.assessment.known_elements import COMPONENT_BY_PREFIX
from camel_kit_mule.assessment.printing import print_assessment
from camel_kit_mule.connectors.planner import build_plan
from tests.support import write_files
from tests.support.board import launch_chromium
from tests.support.mule import format_document, write_application

ORDERS = """
<http:listener-config name="server"><http:listener-connection host="0.0.0.0" port="8081"/></http:listener-config>
<flow name="orders">
  <http:listener config-ref="server" path="/orders"/>
  <choice><when expression="#[payload.id?]"><try>
    <flow-ref name="price"/>
  </try></when></choice>
</flow>
<sub-flow name="price">
  <ee:transform><ee:message><ee:set-payload>output application/json
  --- {total: 1}</ee:set-payload></ee:message></ee:transform>
</sub-flow>
"""
SUITE = """
<munit:test name="prices">
  <munit:execution><flow-ref name="price"/></munit:execution>
  <munit:validation>
    <munit-tools:assert-that expression="#[payload.total]" is="#[MunitTools::equalTo(1)]"/>
  </munit:validation>
</munit:test>
<munit:test name="custom">
  <munit:execution><flow-ref name="price"/></munit:execution>
  <munit:validation><acme:check/></munit:validation>
</munit:test>
"""
LEADS = """
<flow name="leads">
  <logger/>
  <salesforce:query><salesforce:salesforce-query>SELECT Id FROM Lead</salesforce:salesforce-query></salesforce:query>
</flow>
"""


def get_statuses(application):
    return {element.name: element.classification.status for element in assess_application(application).elements}


def print_json(path, capsys):
    is_complete = print_assessment(path, "json")
    return is_complete, json.loads(capsys.readouterr().out)


def test_json_lists_every_element_with_its_line(tmp_path, capsys):
    write_application(tmp_path, ORDERS, SUITE)
    is_complete, document = print_json(tmp_path, capsys)
    [application] = document["applications"]
    elements = {(item["name"], item["line"], item["status"]) for item in application["elements"]}

    assert is_complete
    assert len(application["elements"]) == len(list(ET.fromstring(format_document(ORDERS)).iter()))
    assert {("flow-ref", 6, "supported"), ("sub-flow", 9, "supported"), ("ee:message", 10, "supported")} <= elements
    assert [(test["name"], test["status"]) for test in application["tests"]] == [
        ("prices", "converted"),
        ("custom", "not-converted"),
    ]
    assert "acme:check" in application["tests"][1]["reason"]
    assert [(flow["name"], flow["calls"], flow["tests"], flow["reachedByTests"]) for flow in application["flows"]] == [
        ("price", [], ["prices", "custom"], True),
        ("orders", ["price"], [], False),
    ]
    assert [(item["line"], item["lines"], item["output"]) for item in application["scripts"]] == [
        (10, 2, "application/json")
    ]
    assert application["connectors"] == [
        {"name": "http", "status": "supported", "counterparts": ["platform-http"], "uses": 2}
    ]


@pytest.mark.parametrize(
    ("xml", "name", "expected"),
    [
        ('<flow name="a"><try><acme:send/></try></flow>', "acme:send", "unsupported"),
        ('<flow name="a"><try><acme:send/></try></flow>', "flow", "unsupported"),
        ('<flow name="a"><logger><colour/></logger></flow>', "colour", "unsupported"),
        ('<flow name="a"><http:ping/></flow>', "http:ping", "needs-decision"),
        ('<flow name="a"><http:body/></flow>', "http:body", "needs-decision"),
        ('<acme:config name="a"/>', "acme:config", "unsupported"),
        ('<flow name="a"><http:inbound-endpoint/></flow>', "http:inbound-endpoint", "unsupported"),
        ('<flow name="a"><flow-ref name="missing"/></flow>', "flow-ref", "needs-decision"),
        ('<flow name="a"><batch:job><logger/></batch:job></flow>', "logger", "needs-decision"),
        ('<flow name="a"><set-payload value="#[java!a::B::c()]"/></flow>', "set-payload", "needs-decision"),
        ('<flow name="a"><ee:cache><logger/></ee:cache></flow>', "ee:cache", "needs-decision"),
        ('<flow name="a"><ee:cache><logger/></ee:cache></flow>', "logger", "supported"),
        ('<import file="library.xml"/>', "import", "needs-decision"),
        (LEADS, "salesforce:salesforce-query", "needs-decision"),
        (LEADS, "logger", "supported"),
    ],
)
def test_element_has_status(tmp_path, xml, name, expected):
    assert get_statuses(write_application(tmp_path, xml))[name] == expected


def test_classification_gives_counterpart_of_connector_that_is_not_migrated(tmp_path):
    application = write_application(tmp_path, LEADS)
    result = classify_elements(build_plan(application))[application.flows["leads"].children[1].id]

    assert (result.status, result.counterpart, result.is_omitted) == ("needs-decision", "salesforce", True)


def test_domain_needs_decision_with_its_configurations(tmp_path):
    xml = format_document('<domain:marker/><http:listener-config name="shared"/>').replace("<domain:marker/>", "")
    xml = xml.replace("<mule ", "<domain:mule-domain ").replace("</mule>", "</domain:mule-domain>")
    application = write_application(tmp_path, "", files={"src/main/mule/main.xml": xml})

    assert get_statuses(application) == dict.fromkeys(["domain:mule-domain", "http:listener-config"], "needs-decision")
    assert application.problems == ()


def test_counterparts_are_components_of_camel(tmp_path):
    catalog = open_catalog(get_default_target("main"), create_context(tmp_path))

    assert [scheme for scheme in COMPONENT_BY_PREFIX.values() if not catalog.get_component(scheme)] == []


def test_call_graph_includes_flows_that_are_not_migrated(tmp_path):
    xml = r"""
    <error-handler name="shared"><on-error-continue><flow-ref name="alert"/></on-error-continue></error-handler>
    <flow name="main"><acme:listener/><apikit:router config-ref="api"/><error-handler ref="shared"/></flow>
    <flow name="get:\items:api"><vm:publish queueName="q"/><set-payload value="#[lookup('alert', 1)]"/></flow>
    <flow name="consume"><vm:listener queueName="q"/></flow>
    <sub-flow name="alert"><logger/></sub-flow>
    """
    flows = assess_application(write_application(tmp_path, xml)).flows

    assert [(flow.name, flow.calls) for flow in flows] == [
        ("consume", ()),
        ("alert", ()),
        (r"get:\items:api", ("consume", "alert")),
        ("main", (r"get:\items:api", "alert")),
    ]


def test_sort_callees_first_handles_cycle_and_long_chain():
    graph = {str(index): [str((index + 1) % 3000)] for index in range(3000)}

    assert sort_callees_first(graph, graph) == list(reversed(graph))


def test_directory_lists_easiest_application_first_and_skips_mule_3(tmp_path, capsys):
    write_application(tmp_path / "a-leads", LEADS)
    write_application(tmp_path / "team/orders", ORDERS)
    write_files(tmp_path, {"old/mule-project.xml": ""})
    _, document = print_json(tmp_path, capsys)
    print_assessment(tmp_path, "text")
    text = capsys.readouterr().out

    assert [item["name"] for item in document["applications"]] == ["team/orders", "a-leads"]
    assert [item["kind"] for item in document["skipped"]] == ["mule-3"]
    assert text.index("team/orders") < text.index("a-leads") < text.index("old is a Mule 3 application")


@pytest.mark.parametrize(
    ("output_format", "marker"), [("text", "INCOMPLETE"), ("html", "INCOMPLETE"), ("json", '"complete": false')]
)
def test_malformed_file_makes_assessment_incomplete(tmp_path, capsys, output_format, marker):
    write_application(tmp_path, ORDERS, files={"src/main/mule/broken.xml": "<mule>\n<flow>\n</mule>"})

    assert not print_assessment(tmp_path, output_format)
    output, errors = capsys.readouterr()
    assert marker in output
    assert "broken.xml:3: not well-formed XML" in errors


@pytest.mark.parametrize("output_format", ["text", "json", "html"])
def test_output_has_no_secret_and_no_control_character(tmp_path, capsys, output_format):
    xml = """<global-property name="db.password" value="tulip-garden"/>
    <flow name="a&#x9b;2J"><flow-ref name="${db.password}"/></flow>"""
    write_application(tmp_path, xml)
    print_assessment(tmp_path, output_format)
    output = capsys.readouterr().out

    assert "calls the flow ***" in output
    assert "tulip" not in output
    assert output_format == "html" or "\x9b" not in output


@pytest.mark.browser
def test_page_shows_markup_as_text_and_fits_narrow_window(tmp_path, capsys):
    name = "<img src=picture.png>" + "x" * 80
    write_application(tmp_path / "app", ORDERS + LEADS.replace('"leads"', f'"{name.replace("<", "&lt;")}"'), SUITE)
    print_assessment(tmp_path, "html")
    path, urls, messages = tmp_path / "page.html", [], []
    path.write_text(capsys.readouterr().out, encoding="utf-8")
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 420, "height": 800})
        page.on("request", lambda request: urls.append(request.url))
        page.on("console", messages.append)
        page.goto(path.as_uri())
        page.get_by_text("Elements of").click()

        assert page.get_by_text(name).first.is_visible()
        assert page.evaluate("[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= 420)")
        assert (urls, messages) == ([path.as_uri()], [])
