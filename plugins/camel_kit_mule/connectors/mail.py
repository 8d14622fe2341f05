"""`email:send` as `smtp` or `smtps`."""

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.protocol import Endpoint, Operation, format_uri
from camel_kit_mule.connectors.values import convert_value, evaluate_content, evaluate_text, get_parameter, read_data
from camel_kit_mule.events import ConversionError
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate, Event
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Element

_ADDRESS_HEADERS = frozendict({"to": "To", "cc": "Cc", "bcc": "Bcc", "reply-to": "Reply-To"})
_ADDRESS_ATTRIBUTES = frozendict(toAddresses="To", ccAddresses="Cc", bccAddresses="Bcc", replyToAddresses="Reply-To")
_NOTE = (
    "For `email:send`, remove all headers, and set `Subject`, `From`, `To`, `Cc` and `Bcc`, with commas between "
    "addresses. The payload stays as it was."
)


class MailSend(Operation):
    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        connection = context.get_connection(operation)
        scheme, default_port = ("smtps", "465") if connection.name == "email:smtps-connection" else ("smtp", "25")
        for address in operation.find_all("*/*"):
            context.properties.add_defaults(address.attributes.get("value", ""), "recipient@example.com")
        context.properties.add_defaults(get_parameter(operation, "fromAddress"), "sender@example.com")
        context.properties.add_defaults(get_parameter(operation, "subject"))
        body = operation.find("email:body")
        content_type = context.resolve_attribute(body, "contentType", "text/plain") if body else "text/plain"
        options = {
            "username": context.convert_attribute(connection, "user"),
            "password": context.convert_secret_option(connection, "password"),
            "from": context.convert_attribute(connection.parent or connection, "from"),
            "contentType": "text/html;charset=UTF-8" if content_type.startswith("text/html") else "",
        }
        for entry in connection.find_all("email:properties/*"):
            if (key := get_parameter(entry, "key")).startswith("mail."):
                options[key] = context.convert_attribute(entry, "value")
        host = context.convert_host(connection)
        port = context.convert_attribute(connection, "port", default_port)
        return Endpoint(format_uri(f"{scheme}://{host}:{port}", options), "mail", (_NOTE,))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        if get_parameter(operation, "attachments") or get_parameter(operation, "headers"):
            raise ConversionError("the attachments and the further headers of a mail are not computed")
        addresses = {
            header: [
                evaluate_text(get_parameter(address, "value"), event, evaluate)
                for address in operation.find_all(f"email:{kind}-addresses/*")
            ]
            for kind, header in _ADDRESS_HEADERS.items()
        }
        for name, header in _ADDRESS_ATTRIBUTES.items():
            if name in operation.attributes:
                data = read_data(evaluate(operation.attributes[name], event))
                addresses[header] += map(str, data if isinstance(data, list) else filter(None, [data]))
        headers = {
            "Subject": evaluate_text(get_parameter(operation, "subject"), event, evaluate),
            "From": evaluate_text(get_parameter(operation, "fromAddress"), event, evaluate),
            **{header: ", ".join(values) for header, values in addresses.items()},
        }
        content = evaluate_content(get_parameter(operation.find("email:body"), "content"), event, evaluate)
        return ExampleMessage(convert_value(content), {name: value for name, value in headers.items() if value})
