import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_design.model import ExampleMessage, ExpectedError, MessageBody
from camel_kit_mule.connectors import messages
from camel_kit_mule.connectors.object_store import read_rows, run_operation
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.connectors.values import convert_variables, read_data, read_variables
from camel_kit_mule.events import ConversionError, Event, MuleError, Value
from camel_kit_mule.source.literal_secrets import mask_literal_secrets, replace_literal_secrets
from tests.support.mule import write_application

CONFIGURATIONS = """
<http:request-config name="rates" basePath="/v1"><http:request-connection host="rates.invalid"/>
  <http:default-headers><http:default-header key="Accept" value="text/csv"/></http:default-headers>
</http:request-config>
<http:request-config name="partner"><http:request-connection host="partner.invalid"><http:authentication>
  <http:basic-authentication username="shop" password="#[vars.absent]"/>
</http:authentication></http:request-connection></http:request-config>
<jms:config name="broker"><jms:active-mq-connection/></jms:config>
<kafka:producer-config name="topics"><kafka:producer-plaintext-connection/></kafka:producer-config>
<email:smtp-config name="mail"><email:smtp-connection host="mail.invalid"/></email:smtp-config>
<wsc:config name="prices"><wsc:connection address="http://prices.invalid/soap" wsdlLocation="a.wsdl"/></wsc:config>
"""
DATABASE = '<db:config name="db"><db:generic-connection url="jdbc:h2:mem:shop"/></db:config>'
LISTENER = """<http:listener path="/orders/{id}/*" allowedMethods="PUT">
  <http:response statusCode="#[vars.status]"><http:headers>#[vars.entries]</http:headers></http:response>
</http:listener>"""
REQUEST = '<http:request config-ref="rates" path="/rate"/>'
SELECT = """<db:select config-ref="db"><db:sql>SELECT a FROM t WHERE id = :id</db:sql>
  <db:input-parameters>#[vars.entries]</db:input-parameters></db:select>"""
CONSUME = '<wsc:consume config-ref="prices" operation="get"/>'
ORDER = Value(b'{"total": 9.50}', "application/json")
ORDER_BODY = MessageBody("json", '{"total":9.50}')
EVENT = Event(ORDER, variables={"entries": Value.from_data({"id": "a b", "note": None})})


def evaluate_text(text, event):
    """Evaluate a literal or `#[vars.NAME]`."""
    if text.startswith("#[vars."):
        return event.variables.get(text[7:-1], Value.from_data(None))
    return Value.from_data(text)


def plan_flow(root, steps, configurations=DATABASE):
    """Return the plan, the flow with `steps`, and its first processor."""
    plan = build_plan(write_application(root, f'{CONFIGURATIONS}{configurations}<flow name="main">{steps}</flow>'))
    return plan, plan.flows["main"], next(iter(plan.flows["main"].processors), None)


@pytest.mark.parametrize(
    ("value", "expected_body"),
    [
        (Value.from_data("é"), MessageBody("text", "é")),
        (Value.from_data(None), MessageBody("text", "")),
        (Value.from_data(False), MessageBody("text", "false")),
        (Value(b'"a"', "application/json"), MessageBody("text", '"a"')),
        (ORDER, ORDER_BODY),
        (Value(b"<a/>", "application/xml"), MessageBody("xml", "<a/>")),
        (Value(b"\xff", "application/octet-stream"), MessageBody("binary", "/w==")),
    ],
)
def test_value_as_body(value, expected_body):
    assert messages.convert_value(value) == expected_body


def test_duplicate_json_key_is_refused():
    with pytest.raises(ConversionError, match="duplicate key"):
        messages.convert_value(Value(b'{"a": 1, "a": 2}', "application/json"))


@settings(max_examples=50)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda items: st.lists(items, max_size=3) | st.dictionaries(st.text(), items, max_size=3),
        max_leaves=5,
    )
)
def test_variable_keeps_its_data(data):
    assert read_data(read_variables(convert_variables({"a": Value.from_data(data)}))["a"]) == data


@pytest.mark.parametrize("charset", ["ISO-8859-1", "UTF-16", "unknown"])
def test_text_that_declared_charset_would_misread_is_rejected(tmp_path, charset):
    plan, flow, _ = plan_flow(tmp_path, '<http:listener path="/a" outputMimeType="application/xml"/>')

    def read_request(declared_charset):
        headers = {"Content-Type": f"text/xml; charset={declared_charset}"}
        message = ExampleMessage(MessageBody("xml", "<a>é</a>"), headers, method="POST", path="/a")
        return messages.read_given_message(plan, flow, message)

    assert read_request("utf-8").payload.content == "<a>é</a>".encode()
    with pytest.raises(ConversionError, match="bodyBase64"):
        read_request(charset)


def test_http_request_and_event_are_inverses(tmp_path):
    plan, flow, _ = plan_flow(tmp_path, LISTENER)
    message = ExampleMessage(
        ORDER_BODY, {"content-type": "application/json"}, method="PUT", path="/orders/a%2F1/x?q=1%202"
    )
    event = messages.read_given_message(plan, flow, message)
    expected = {"uriParams": {"id": "a/1"}, "queryParams": {"q": "1 2"}, "maskedRequestPath": "/x"}
    assert expected.items() <= event.attributes.items()
    assert messages.build_given_message(plan, flow, event) == message
    with pytest.raises(ConversionError, match="does not reach the listener"):
        messages.read_given_message(plan, flow, ExampleMessage(method="GET", path="/orders/1/x"))


def test_listener_replies_with_response_or_error_response(tmp_path):
    plan, flow, _ = plan_flow(tmp_path, LISTENER)

    def build_reply(error):
        return messages.build_reply(plan, flow, EVENT, error, evaluate_text)

    assert build_reply(None) == ExampleMessage(ORDER_BODY, {"id": "a b"}, status=200)
    assert build_reply(MuleError("APP:LATE", "late", True)) == ExampleMessage(MessageBody("text", "late"), status=500)
    assert build_reply(MuleError("MULE:EXPRESSION", "Mule's text")) == ExampleMessage(status=500)


def test_called_flow_reads_each_header_as_its_scripts_do(tmp_path):
    plan, flow, _ = plan_flow(
        tmp_path, """<logger message="#[attributes.uriParams.id, attributes.queryParams['a-b']]"/>"""
    )
    attributes = {"uriParams": {"id": "1"}, "queryParams": {"a-b": "2"}, "headers": {"accept": "3"}, "statusCode": 201}
    event = Event(Value(b"a,b", "text/csv"), attributes, {"count": Value.from_data(2)})
    restored = messages.read_given_message(plan, flow, messages.build_given_message(plan, flow, event))
    assert restored.attributes == attributes | {"headers": {"accept": "3", "content-type": "text/csv"}}
    assert (restored.payload, restored.variables) == (event.payload, event.variables)
    with pytest.raises(ConversionError, match="one header"):
        messages.build_given_message(plan, flow, Event(attributes=attributes | {"headers": {"id": "2"}}))


@pytest.mark.parametrize(
    ("operation", "expected_request"),
    [
        (
            """<http:request config-ref="rates" path="/rate/{id}"><http:uri-params>#[vars.entries]</http:uri-params>
              <http:query-params>#[vars.entries]</http:query-params></http:request>""",
            ExampleMessage(None, {"Accept": "text/csv"}, method="GET", path="/v1/rate/a%20b?id=a%20b"),
        ),
        (
            '<http:request method="POST" url="http://a.invalid/b?c=1"/>',
            ExampleMessage(ORDER_BODY, method="POST", path="/b?c=1"),
        ),
        (
            '<file:write path="out/a.txt"><file:content>b</file:content></file:write>',
            ExampleMessage(MessageBody("text", "b"), file="a.txt"),
        ),
        (
            '<http:request config-ref="partner"/>',
            ExampleMessage(None, {"Authorization": "Basic c2hvcDo="}, method="GET", path="/"),
        ),
        (SELECT, ExampleMessage(headers={"id": "a b"})),
        (
            """<jms:publish config-ref="broker" destination="a"><jms:message correlationId="7">
              <jms:properties>#[vars.entries]</jms:properties></jms:message></jms:publish>""",
            ExampleMessage(ORDER_BODY, {"id": "a b", "JMSCorrelationID": "7"}),
        ),
        ('<kafka:publish config-ref="topics" topic="a" key="7"/>', ExampleMessage(ORDER_BODY, key="7")),
        (
            """<email:send config-ref="mail" subject="Order"><email:to-addresses><email:to-address value="a@b.invalid"/>
              <email:to-address value="c@b.invalid"/></email:to-addresses></email:send>""",
            ExampleMessage(ORDER_BODY, {"Subject": "Order", "To": "a@b.invalid, c@b.invalid"}),
        ),
    ],
)
def test_request_of_operation(tmp_path, operation, expected_request):
    assert messages.build_request(*plan_flow(tmp_path, operation), EVENT, evaluate_text) == expected_request


@pytest.mark.parametrize(
    ("operation", "payload"),
    [
        (REQUEST, Value(b"a,b", "text/csv")),
        ('<file:read path="a.dat" outputMimeType="text/csv"/>', Value(b"a,b", "text/csv")),
        (SELECT, Value(b'[{"a":1}]', "application/java")),
        (SELECT.replace("db:select", "db:update"), Value.from_data({"affectedRows": 2, "generatedKeys": {}})),
        ('<vm:publish-consume queueName="a"/>', Value.from_data("b")),
        (CONSUME, Value(b"<body><price>9</price></body>", "application/xml")),
    ],
)
def test_stub_reply_gives_its_payload(tmp_path, operation, payload):
    arguments = plan_flow(tmp_path, operation)
    assert messages.read_reply(*arguments, messages.build_stub_reply(*arguments, Event(payload))).payload == payload


@pytest.mark.parametrize(
    ("operation", "error_type"),
    [
        *((REQUEST, f"HTTP:{name}") for name in ("NOT_FOUND", "TIMEOUT", "CONNECTIVITY", "PARSING")),
        *(('<file:read path="a"/>', f"FILE:{name}") for name in ("ILLEGAL_PATH", "ACCESS_DENIED")),
        (SELECT, "DB:CONNECTIVITY"),
        (CONSUME, "WSC:SOAP_FAULT"),
        ('<flow-ref name="main"/>', "APP:LATE"),
    ],
)
def test_stub_reply_raises_its_error(tmp_path, operation, error_type):
    arguments = plan_flow(tmp_path, operation)
    reply = messages.build_stub_reply(*arguments, MuleError(error_type))
    with pytest.raises(MuleError) as raised:
        messages.read_reply(*arguments, reply)
    assert raised.value.type == error_type


def test_only_file_that_was_read_has_name_in_example(tmp_path):
    *_, operation = plan_flow(tmp_path, '<file:read path="#[vars.name]"/>')
    request, reply = ExampleMessage(file="a.json"), ExampleMessage(ORDER_BODY)
    assert messages.align_call(operation, request, reply) == (request, ExampleMessage(ORDER_BODY, file="a.json"))
    assert messages.align_call(operation, request, ExampleMessage()) == (ExampleMessage(), ExampleMessage())


def test_computed_path_of_read_has_no_directory(tmp_path):
    event = Event(variables={"name": Value.from_data("in/a.csv")})
    with pytest.raises(ConversionError, match="not a plain name"):
        messages.build_request(*plan_flow(tmp_path, '<file:read path="#[vars.name]"/>'), event, evaluate_text)


def test_raised_error_is_expected_by_type_and_description():
    expected = ExpectedError("java.lang.IllegalStateException", "APP:LATE: too late")
    assert messages.convert_error(MuleError("app:late", "too late", True)) == expected


def test_object_store_operations_change_rows(tmp_path):
    steps = """<os:store key="a" failIfPresent="true"/><os:retrieve key="a"/><os:retrieve-all/>
      <os:contains key="a" objectStore="other"/><os:remove key="a"/>"""
    _, flow, _ = plan_flow(tmp_path, steps, "")
    store, retrieve, retrieve_all, contains, remove = flow.processors
    result, rows = run_operation(store, EVENT, {}, evaluate_text)
    assert result is None
    assert rows == {"object_store": ({"store_name": "default", "entry_key": "a", "entry_value": '{"total":9.50}'},)}
    results = [
        run_operation(operation, EVENT, rows, evaluate_text)[0] for operation in (retrieve, retrieve_all, contains)
    ]
    assert [json.loads(result.payload.content) for result in results] == [{"total": 9.5}, {"a": {"total": 9.5}}, False]
    assert read_rows(run_operation(remove, EVENT, rows, evaluate_text)[1]) == {}
    for operation, operation_rows, error_type in [(store, rows, "KEY_ALREADY_EXISTS"), (retrieve, {}, "KEY_NOT_FOUND")]:
        with pytest.raises(MuleError) as raised:
            run_operation(operation, EVENT, operation_rows, evaluate_text)
        assert raised.value.type == f"OS:{error_type}"


def test_secret_in_flow_becomes_dummy_value(tmp_path):
    script = """#[{client_secret: 'Zq81x-Lm55', id: 'shop', apiKey: "Hn62p-Wd03"}]"""
    steps = f'<set-variable variableName="password" value="Vb27k-Qa91"/><http:body><![CDATA[{script}]]></http:body>'
    application = write_application(tmp_path, f'<flow name="main">{steps}</flow>')
    expected_script = """#[{client_secret: 'dummy-client-secret', id: 'shop', apiKey: "dummy-api-key"}]"""
    assert replace_literal_secrets(application, script) == expected_script
    assert replace_literal_secrets(application, "Vb27k-Qa91") == "dummy-password"


@pytest.mark.parametrize(
    "script",
    [
        '#[{"Authorization": attributes.headers.authorization, client_secret: vars.clientSecret}]',
        'var password = attributes.headers."x-password"',
        "payload map (account) -> {password: account.login2.hash}",
        '<flow-ref name="login" target="token" targetValue="#[payload]"/>',
        "fun buildLogin(phrase) = {password: phrase}",
        """<set-variable variableName="password" value="#[payload.code1]"/>""",
    ],
)
def test_code_that_reads_secret_is_not_masked(script):
    assert mask_literal_secrets(script) == script
