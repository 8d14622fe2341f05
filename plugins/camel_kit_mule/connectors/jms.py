"""The `jms` connector as `activemq` or `jms`."""

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.context import create_slug
from camel_kit_mule.connectors.protocol import Endpoint, Operation, Source, format_uri
from camel_kit_mule.connectors.values import (
    convert_entries,
    convert_value,
    evaluate_content,
    evaluate_mapping,
    evaluate_text,
    get_parameter,
    read_transferred_body,
)
from camel_kit_mule.events import Event
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element

_CORRELATION_ID = "JMSCorrelationID"
_PROPERTIES_NOTE = f"A JMS message's user properties are headers, and its correlation id is `{_CORRELATION_ID}`."
_UNMIGRATED_ATTRIBUTES = ("timeToLive", "priority", "deliveryDelay", "persistentDelivery", "maximumWait")


class JmsListener(Source):
    def plan_endpoint(self, context: PlanContext, source: Element, flow_id: str) -> Endpoint:
        consumers = [
            owner.find(path)
            for owner, path in (
                (source, "jms:consumer-type/*"),
                (context.application.find_configuration(source), "jms:consumer-config/jms:consumer-type/*"),
            )
            if owner
        ]
        consumer = next(filter(None, consumers), source)
        options = {"selector": context.convert_attribute(source, "selector")}
        if consumer.attributes.get("durable") == "true":
            options |= {"durableSubscriptionName": context.convert_attribute(consumer, "subscriptionName", flow_id)}
            options |= {"clientId": flow_id}
        if response := source.find("jms:response"):
            if response.attributes.get("ignoreReplyTo") == "true":
                options |= {"disableReplyTo": "true"}
            elif response.children:
                context.add_deviation(response, "it is not migrated; the reply is the flow's last message")
        uri = _plan_destination(context, source, is_topic=consumer.name == "jms:topic-consumer")
        return Endpoint(format_uri(uri, options), notes=(_PROPERTIES_NOTE,))

    def read_given(self, plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event:
        return _read_message(flow.source, message)

    def build_given(self, plan: MigrationPlan, flow: FlowPlan, event: Event) -> ExampleMessage:
        return _build_message(event)


class JmsPublish(Operation):
    """`jms:publish`, or with `has_result` `jms:publish-consume`."""

    def __init__(self, *, has_result: bool) -> None:
        self.has_result = has_result

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        uri = _plan_destination(context, operation, is_topic=operation.attributes.get("destinationType") == "TOPIC")
        for name in _UNMIGRATED_ATTRIBUTES:
            if name in operation.attributes:
                context.add_deviation(operation, f"`{name}` is not migrated")
        note = f"Write `{operation.name}` as `to` with `pattern: {'InOut' if self.has_result else 'InOnly'}`."
        if not self.has_result:
            note += " The payload stays as it was."
        name = create_slug(get_parameter(operation, "destination")) or "jms"
        options = {"requestTimeout": "10000" if self.has_result else ""}
        return Endpoint(format_uri(uri, options), name, (note, _PROPERTIES_NOTE))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        message = operation.find("jms:message")
        headers = convert_entries(evaluate_mapping(get_parameter(message, "properties"), event, evaluate))
        if correlation_id := evaluate_text(get_parameter(message, "correlationId"), event, evaluate):
            headers[_CORRELATION_ID] = correlation_id
        return ExampleMessage(convert_value(evaluate_content(get_parameter(message, "body"), event, evaluate)), headers)

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        return _read_message(operation, message) if self.has_result else Event()

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        return _build_message(event) if self.has_result else ExampleMessage()


def _read_message(element: Element | None, message: ExampleMessage) -> Event:
    properties = dict(message.headers)
    headers = {"correlationId": properties.pop(_CORRELATION_ID, None)}
    media_type = get_parameter(element, "outputMimeType") or get_parameter(element, "inboundContentType")
    attributes = {"headers": headers, "properties": {"userProperties": properties, "all": properties}}
    return Event(read_transferred_body(message.body, media_type), attributes)


def _build_message(event: Event) -> ExampleMessage:
    properties, headers = (event.attributes.get(name) or {} for name in ("properties", "headers"))
    entries = {**(properties.get("userProperties") or {}), _CORRELATION_ID: headers.get("correlationId")}
    return ExampleMessage(convert_value(event.payload), convert_entries(entries))


def _plan_destination(context: PlanContext, element: Element, *, is_topic: bool) -> str:
    connection = context.get_connection(element)
    is_active_mq = connection.name == "jms:active-mq-connection"
    factory = connection.find("jms:factory-configuration") or connection
    if not is_active_mq:
        context.add_deviation(connection, "its connection factory is not migrated; Camel uses Artemis's client")
    if "maxRedelivery" in factory.attributes:
        context.add_deviation(factory, "`maxRedelivery` is not migrated; the client's default applies")
    settings = {
        "jms.url": context.convert_attribute(factory, "brokerUrl", "tcp://localhost:61616"),
        "jms.username": context.convert_attribute(connection, "username"),
        "jms.password": context.convert_secret(connection, "password"),
    }
    context.add_connection_properties(settings, "broker")
    destination = context.convert_destination(element, "destination")
    return f"{'activemq' if is_active_mq else 'jms'}:{'topic' if is_topic else 'queue'}:{destination}"
