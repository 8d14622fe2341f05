"""`wsc:consume` as `cxf`. Mule's result has the response under `body`, so the payload is `<body>RESPONSE</body>`."""

import re
from html import escape

from camel_kit_core.api import Refusal
from camel_kit_design.model import ExampleMessage, MessageBody
from camel_kit_design.soap import is_envelope
from camel_kit_mule.connectors.context import create_slug
from camel_kit_mule.connectors.errors import qualify_error_type
from camel_kit_mule.connectors.protocol import Endpoint, Operation
from camel_kit_mule.connectors.values import convert_value, evaluate_content, get_parameter
from camel_kit_mule.events import ConversionError, Event, MuleError, Value
from camel_kit_mule.media_types import XML_TYPE
from camel_kit_mule.source.documents import parse_document
from camel_kit_mule.source.reader import find_resource
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Element

_FAULT_TYPE = "WSC:SOAP_FAULT"
_FAULT = (
    '<s:Fault xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">'
    "<faultcode>s:Server</faultcode><faultstring>{}</faultstring></s:Fault>"
)
_DECLARATION = re.compile(r"\A\s*(?:<\?xml[^>]*>\s*)?")
_NOTE = (
    "For `wsc:consume`, remove all headers and send the XML without an envelope. Convert the response to a string; "
    "the payload is then `<body>RESPONSE</body>`."
)


class WebServiceConsume(Operation):
    has_result = True

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        connection = context.get_connection(operation)
        if connection.attributes.get("soapVersion") == "SOAP12" or any(
            child.name.startswith("wsc:") for child in connection.children
        ):
            raise ConversionError("SOAP 1.2, WS-Security and custom transports are not migrated")
        if operation.find("wsc:message/wsc:headers") or operation.find("wsc:message/wsc:attachments"):
            raise ConversionError("SOAP headers and attachments are not migrated")
        if "address" not in connection.attributes:
            raise ConversionError("its connection has no `address`")
        name = get_parameter(operation, "operation")
        notes = [_NOTE]
        action = _find_soap_action(context, connection, name)
        if action is None:
            context.add_deviation(operation, "its `SOAPAction` is not in a WSDL of the application, so none is sent")
        elif action:
            notes.append(f"For the operation `{name}`, set the header `SOAPAction` to `{action}`.")
        address = context.convert_attribute(connection, "address", "http://localhost:8080/service")
        sink_name = create_slug(get_parameter(connection, "service")) or "soap"
        return Endpoint(f"cxf://{context.replace_literal_host(address)}?dataFormat=PAYLOAD", sink_name, tuple(notes))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        body = convert_value(evaluate_content(get_parameter(operation.find("wsc:message"), "body"), event, evaluate))
        if body.kind != "xml":
            raise ConversionError("the body of a SOAP request is not XML")
        return ExampleMessage(body)

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        if message.body is None or message.body.kind != "xml" or is_envelope(message.body.text):
            raise ConversionError("the reply to `wsc:consume` must be XML without an envelope")
        text = _DECLARATION.sub("", message.body.text)
        if re.match(r"<(?:[\w.-]+:)?Fault\b", text):
            raise MuleError(_FAULT_TYPE, "the service replied with a fault")
        return Event(Value(f"<body>{text}</body>".encode(), XML_TYPE))

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        text = _DECLARATION.sub("", convert_value(event.payload).text)
        if not (match := re.fullmatch(r"(?s)<body>\s*(<.*>)\s*</body>\s*", text)):
            raise ConversionError("the result of `wsc:consume` is not XML with the root `body`")
        return ExampleMessage(MessageBody("xml", match[1]))

    def build_error(self, error: MuleError) -> ExampleMessage:
        if qualify_error_type(error.type) == _FAULT_TYPE:
            return ExampleMessage(MessageBody("xml", _FAULT.format(escape(error.description))))
        return super().build_error(error)


def _find_soap_action(context: PlanContext, connection: Element, operation_name: str) -> str | None:
    """Return the action of the operation in the WSDL of `connection`, or None if the application does not have it."""
    path = find_resource(context.application.root, context.resolve_attribute(connection, "wsdlLocation"))
    try:
        elements = parse_document(path.read_bytes(), path.name).walk() if path else iter(())
    except Refusal, OSError:
        return None
    actions = (
        element.attributes["soapAction"]
        for element in elements
        if "soapAction" in element.attributes and get_parameter(element.parent, "name") == operation_name
    )
    return next(actions, None)
