import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_design.loader import parse_design
from camel_kit_design.model import Example, ExampleMessage, MessageBody
from camel_kit_design.planner import find_gaps
from camel_kit_mule.connectors.http_paths import expand_path, have_common_request, match_path
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.drafting.design import format_design
from camel_kit_mule.plan import HttpResource, RouterOperation
from tests.support.mule import write_application

CONFIGURATIONS = """
<configuration-properties file="app.properties"/>
<http:listener-config name="server" basePath="shop/"><http:listener-connection host="0.0.0.0" port="${http.port}"/>
</http:listener-config>
<http:request-config name="rates" basePath="/v1">
  <http:request-connection host="${rates.host}" protocol="HTTPS"/>
</http:request-config>
<http:request-config name="partnerApi"><http:request-connection host="partner.invalid" port="81">
  <http:authentication><http:basic-authentication username="shop" password="Zq81x-Lm55"/></http:authentication>
</http:request-connection></http:request-config>
<file:config name="files"><file:connection workingDir="${work.dir}"/></file:config>
<sftp:config name="remote"><sftp:connection host="files.invalid" username="shop" password="${login}"/></sftp:config>
<jms:config name="broker"><jms:active-mq-connection/></jms:config>
<email:smtp-config name="mail"><email:smtp-connection host="mail.invalid"/></email:smtp-config>
<wsc:config name="prices"><wsc:connection address="http://prices.invalid/soap" wsdlLocation="a.wsdl"/></wsc:config>
<kafka:consumer-config name="topics"><kafka:consumer-plaintext-connection groupId="shop">
  <kafka:topic-patterns><kafka:topic-pattern value="orders"/></kafka:topic-patterns>
</kafka:consumer-plaintext-connection></kafka:consumer-config>
"""
DATABASE = """<db:config name="db">
  <db:my-sql-connection host="db.invalid" database="shop" password="${db.password}"/></db:config>"""
PROPERTIES = "http.port=\nrates.host=rates.invalid\nwork.dir=\nlogin=Vb27k-Qa91\ntenant=![Tt44mXr0]\n"


def plan_application(root, main, properties=""):
    files = {"src/main/resources/app.properties": PROPERTIES + properties}
    return build_plan(write_application(root, CONFIGURATIONS + main, files=files))


def parse_plan(plan):
    message = ExampleMessage(MessageBody("text", "1"))
    examples = {name: [Example("one", f"{name}/one", "one", 0, "", (message,), reply=message)] for name in plan.flows}
    design = parse_design(format_design(plan, "shop", examples, set(), []))
    assert {gap.rule for gap in find_gaps(design)} <= {"unreached-sink"}
    return design


@pytest.mark.parametrize(
    ("source", "expected_uri"),
    [
        ('<http:listener config-ref="server" path="/a/{id}"/>', "platform-http:/shop/a/{id}"),
        (
            '<http:listener config-ref="server" path="/*" allowedMethods="get, POST"/>',
            "platform-http:/shop?matchOnUriPrefix=true&httpMethodRestrict=GET,POST",
        ),
        (
            (
                '<scheduler><scheduling-strategy><fixed-frequency frequency="2" timeUnit="MINUTES"/>'
                "</scheduling-strategy></scheduler>"
            ),
            "timer:main?period=120000&delay=0",
        ),
        (
            '<scheduler><scheduling-strategy><cron expression="0 0 4 * * ?"/></scheduling-strategy></scheduler>',
            "quartz:main?cron=0+0+4+*+*+?",
        ),
        (
            '<file:listener config-ref="files" directory="in" autoDelete="true" recursive="false"/>',
            "file:{{work.dir}}/in?delete=true",
        ),
        (
            (
                '<jms:listener config-ref="broker" destination="news">'
                "<jms:consumer-type><jms:topic-consumer/></jms:consumer-type></jms:listener>"
            ),
            "activemq:topic:news",
        ),
        ('<vm:listener queueName="audit"/>', "seda:audit"),
        ('<kafka:message-listener config-ref="topics"/>', "kafka:orders?groupId=shop&autoOffsetReset=latest"),
    ],
)
def test_source_uri(tmp_path, source, expected_uri):
    plan = plan_application(tmp_path, f'<flow name="main">{source}<logger/></flow>')
    assert parse_plan(plan).flows["main"].source == expected_uri
    assert [element.name for element in plan.flows["main"].processors] == ["logger"]


@pytest.mark.parametrize(
    ("operation", "expected_uri"),
    [
        ('<http:request config-ref="rates" path="rate/{id}?a=1"/>', "https://{{rates.host}}/v1/rate/*"),
        ('<http:request config-ref="rates" path="#[vars.path]"/>', "https://{{rates.host}}/v1/*"),
        ("""<http:request url="#['http://a.invalid/b/' ++ vars.id]"/>""", "http://{{a-invalid.host}}*"),
        (
            (
                '<http:request url="http://a.invalid/b"><http:response-validator>'
                '<http:failure-status-code-validator values="300..403,405..599"/>'
                "</http:response-validator></http:request>"
            ),
            "http://{{a-invalid.host}}/b?okStatusCodeRange=200-299,404-404",
        ),
        (
            '<file:write config-ref="files" path="out\\a.txt" mode="APPEND"/>',
            "file:{{work.dir}}/out?fileName=a.txt&fileExist=Append",
        ),
        ('<file:read config-ref="files" path="/srv/a.csv"/>', "file:/srv?fileName=a.csv&noop=true&idempotent=false"),
        (
            '<sftp:write config-ref="remote" path="#[vars.name]"/>',
            "sftp://{{remote.host}}:22?username=shop&password=RAW({{login}})",
        ),
        (
            """<db:select config-ref="db"><db:sql>SELECT a::text -- the key
              FROM t WHERE b = :b AND c = ':c  d';</db:sql></db:select>""",
            "sql:SELECT a::text FROM t WHERE b = :#b AND c = ':c  d'",
        ),
        ('<jms:publish config-ref="broker" destination="out"/>', "activemq:queue:out"),
        ('<email:send config-ref="mail"/>', "smtp://{{mail.host}}:25"),
        (
            '<wsc:consume config-ref="prices" operation="get"/>',
            "cxf://http://{{prices-invalid.host}}/soap?dataFormat=PAYLOAD",
        ),
    ],
)
def test_sink_uri(tmp_path, operation, expected_uri):
    plan = plan_application(tmp_path, f'{DATABASE}<sub-flow name="main"><try>{operation}</try></sub-flow>')
    assert list(parse_plan(plan).sinks.values()) == [expected_uri]


def test_names_are_valid_and_unique_across_flows_and_sinks(tmp_path):
    request = '<http:request url="http://a.invalid/orders"/>'
    names = ["getOrders", "get_orders", "orders", "reply", "con", "订单"]
    plan = plan_application(tmp_path, "".join(f'<sub-flow name="{name}">{request}</sub-flow>' for name in names))
    design = parse_plan(plan)
    assert list(design.flows) == ["get-orders", "get-orders-2", "orders", "reply-2", "con-2", "flow"]
    assert design.sinks == {"orders-2": "http://{{a-invalid.host}}/orders"}
    assert design.properties["a-invalid.host"] == "a.invalid"


def test_empty_property_gets_reported_default(tmp_path):
    main = """<flow name="main"><http:listener config-ref="server" path="/"/>
      <file:write config-ref="files" path="${report.csv.name}"/><set-payload value="${suffix}"/></flow>"""
    plan = plan_application(tmp_path, main, "suffix=\n")
    defaults = {"http.port": "8081", "work.dir": "data", "report.csv.name": "report.csv"}
    for properties in (plan.properties, plan.script_properties):
        assert (defaults | {"suffix": ""}).items() <= properties.items()
    assert plan.properties["camel.server.port"] == "{{http.port}}"
    assert {deviation.subject for deviation in plan.deviations} == {f"The property {key}" for key in defaults}


def test_plan_has_no_secret(tmp_path):
    main = f"""{DATABASE}
    <http:request-config name="keyed"><http:request-connection host="${{secure::host}}" port="${{secure::port}}"/>
      <http:default-headers><http:default-header key="X-Api-Key" value="Hn62p-Wd03"/></http:default-headers>
    </http:request-config>
    <sub-flow name="main"><http:request config-ref="partnerApi"/><http:request config-ref="keyed"/>
      <db:delete config-ref="db"><db:sql>DELETE FROM t</db:sql></db:delete></sub-flow>"""
    plan = plan_application(tmp_path, main, "db.password=Kc93r-Ue18\nfeed=https://shop:Pw55t-Zo72@a.invalid/\n")
    text = f"{parse_plan(plan).text}{plan.script_properties}{plan.deviations}"
    assert not re.search(r"Zq81x|Vb27k|Tt44m|Hn62p|Kc93r|Pw55t", text)
    assert plan.properties["partner-api.password"] == "{{env:PARTNER_API_PASSWORD}}"
    assert plan.properties["db.password"] == "{{env:DB_PASSWORD}}"
    assert plan.properties["secure.port"] == "{{env:APP_PORT:80}}"
    assert plan.script_properties["login"] == "dummy-app-login"


def test_unsupported_element_excludes_flow_and_callers_but_not_router(tmp_path):
    main = """
    <flow name="api"><http:listener config-ref="server" path="/*"/><apikit:router config-ref="api"/></flow>
    <flow name="get:\\a\\(id):api"><logger/></flow>
    <flow name="put:\\a:application\\json:api"><logger/></flow>
    <flow name="get:\\b:other"><logger/></flow>
    <flow name="post:\\a:api"><flow-ref name="load"/></flow>
    <sub-flow name="load"><file:write path="${only.here}"/><foreach><batch:job/></foreach></sub-flow>"""
    plan = plan_application(tmp_path, main)
    assert set(plan.excluded_flows) == {"load", "post:\\a:api"}
    assert re.match(r"batch:job \(src/main/mule/main.xml:\d+\): Camel has no", plan.excluded_flows["load"])
    assert "load, which is not migrated" in plan.excluded_flows["post:\\a:api"]
    assert list(plan.flows["api"].operations.values()) == [
        (RouterOperation("get-a-id", "GET", "/a/{id}"), RouterOperation("put-a", "PUT", "/a", "application/json"))
    ]
    assert "only.here" not in plan.properties


@pytest.mark.parametrize(
    ("step", "expected_reason"),
    [
        ("<salesforce:query/>", "no counterpart"),
        ('<flow-ref name="absent"/>', "not in the application"),
        ('<http:request url="#[vars.url]"/>', "must name the host"),
        ('<http:request url="http://shop:Pw55t-Zo72@a.invalid"/>', "has credentials"),
        ('<http:request config-ref="absent"/>', "configuration is not in the application"),
        ('<http:listener path="/a/*/b"/>', "wildcard"),
        ('<db:select config-ref="db"><db:sql>#[vars.sql]</db:sql></db:select>', "SQL is computed"),
        ('<os:store key="a"/>', "one database"),
        ("""<set-payload value="#[lookup('other', 1)]"/>""", "lookup"),
        ('<apikit-soap:router config-ref="soap"/>', "none of its operations"),
        ('<vm:publish queueName="a?size=1"/>', "starts the options"),
        ('<vm:publish queueName="${queue}"/>', "starts the options"),
        ('<jms:publish config-ref="broker" destination="${queue}"/>', "starts the options"),
        ('<kafka:publish config-ref="topics" topic="${queue}"/>', "starts the options"),
    ],
)
def test_plan_without_flows_states_reason(tmp_path, step, expected_reason):
    plan = plan_application(tmp_path, f'{DATABASE}<flow name="main">{step}</flow>', "queue=a?size=1")
    assert not plan.flows
    assert expected_reason in plan.excluded_flows["main"]
    assert "Pw55t" not in plan.excluded_flows["main"]


def test_called_flow_with_source_is_split(tmp_path):
    main = """<flow name="price"><http:listener config-ref="server" path="/price"/><logger/></flow>
    <sub-flow name="order"><flow-ref name="price"/></sub-flow>"""
    plan = plan_application(tmp_path, main)
    flows = parse_plan(plan).flows
    assert {flow.id: (flow.source, flow.calls) for flow in flows.values()} == {
        "price": ("direct:price", ()),
        "price-source": ("platform-http:/shop/price", ("price",)),
        "order": ("direct:order", ("price",)),
    }
    assert plan.find_flow("price").id == "price"


@pytest.mark.parametrize(
    ("expression", "expected_calls"),
    [
        ("if (vars.isNew) 'load-a' else 'other'", ("load-a", "other")),
        ("'load-' ++ vars.kind", ("load-a", "load-b")),
        ("vars.name", ("load-a", "load-b", "other")),
    ],
)
def test_computed_flow_name_calls_candidates(tmp_path, expression, expected_calls):
    flows = "".join(f'<sub-flow name="{name}"/>' for name in ("load-a", "load-b", "other"))
    plan = plan_application(tmp_path, f'{flows}<flow name="main"><flow-ref name="#[{expression}]"/></flow>')
    assert list(plan.flows["main"].calls.values()) == [expected_calls]


def test_default_error_handler_applies_to_flows_only(tmp_path):
    main = """<configuration defaultErrorHandler-ref="shared"/>
    <error-handler name="shared"><on-error-continue type="HTTP:NOT_FOUND"><flow-ref name="b"/></on-error-continue>
    </error-handler><flow name="a"><logger/></flow><sub-flow name="b"><logger/></sub-flow>"""
    flows = plan_application(tmp_path, main).flows
    assert list(flows["a"].calls.values()) == [("b",)]
    assert any("HttpOperationFailedException` with status 404" in note for note in flows["a"].notes)
    assert (flows["b"].error_handler, flows["b"].notes) == (None, ())


def test_listener_that_overlaps_another_is_deviation(tmp_path):
    flows = "".join(
        f'<flow name="flow{index}"><http:listener config-ref="server" path="{path}"/></flow>'
        for index, path in enumerate(["/a/all", "/a/{id}", "/b"])
    )
    (deviation,) = plan_application(tmp_path, flows, "http.port=80\n").deviations
    assert deviation.element.attributes["path"] == "/a/all"
    assert "flow1" in deviation.reason


def test_settings_that_are_left_out_are_deviations(tmp_path):
    main = """<http:request-config name="strict"><http:request-connection host="a.invalid" tlsContext="trust">
      <reconnection/></http:request-connection></http:request-config>
    <http:request-config name="unused"><http:request-connection tlsContext="trust"/></http:request-config>
    <flow name="main"><try transactionalAction="ALWAYS_BEGIN"><http:request config-ref="strict"/></try></flow>"""
    deviations = plan_application(tmp_path, main).deviations
    assert [deviation.element.name for deviation in deviations] == ["try", "http:request-connection", "reconnection"]


@pytest.mark.parametrize(
    ("path", "methods", "is_expected"),
    [("/a/b", (), True), ("/*", (), True), ("/a/b", ("PUT",), False), ("/a", (), False), ("/b/{id}", (), False)],
)
def test_overlap_of_listeners(path, methods, is_expected):
    assert have_common_request(HttpResource("/a/{id}", ("GET",)), HttpResource(path, methods)) == is_expected


@settings(max_examples=50)
@given(st.fixed_dictionaries({"id": st.text(min_size=1), "item": st.text(min_size=1)}))
def test_expanded_path_matches_its_template(parameters):
    template = "/orders/{id}/items/{item}"
    assert match_path(template, expand_path(template, parameters)) == parameters


def test_flow_that_looks_up_computed_name_is_excluded(tmp_path):
    xml = '<flow name="main"><set-payload value="#[Mule::lookup(payload.name, 1)]"/></flow>'

    assert "`lookup`" in build_plan(write_application(tmp_path, xml)).excluded_flows["main"]
