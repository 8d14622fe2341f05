"""The `vm` connector as `seda`."""

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors import direct
from camel_kit_mule.connectors.context import create_slug
from camel_kit_mule.connectors.protocol import Endpoint, Operation, Source
from camel_kit_mule.connectors.values import (
    CONTENT_TYPE,
    convert_value,
    evaluate_content,
    find_header,
    get_parameter,
    read_body,
)
from camel_kit_mule.events import Event
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate, MuleError
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element


class VmListener(Source):
    def plan_endpoint(self, context: PlanContext, source: Element, flow_id: str) -> Endpoint:
        note = "Only the payload passes through a `vm` queue: use no variable or header of the sender."
        return Endpoint(_plan_queue(context, source), notes=(note,))

    def read_given(self, plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event:
        return _read_message(flow.source, message)

    def build_given(self, plan: MigrationPlan, flow: FlowPlan, event: Event) -> ExampleMessage:
        return direct.build_message(Event(event.payload))

    def build_reply(
        self, flow: FlowPlan, event: Event, error: MuleError | None, evaluate: Evaluate
    ) -> ExampleMessage | None:
        text = get_parameter(flow.source and flow.source.find("vm:response"), "content")
        return None if error else ExampleMessage(convert_value(evaluate_content(text, event, evaluate)))


class VmPublish(Operation):
    """`vm:publish`, or with `has_result` `vm:publish-consume`."""

    def __init__(self, *, has_result: bool) -> None:
        self.has_result = has_result

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        if "timeout" in operation.attributes:
            context.add_deviation(operation, "`timeout` is replaced by Camel's default of 30 seconds")
        note = f"Write `{operation.name}` as `to` with `pattern: {'InOut' if self.has_result else 'InOnly'}`."
        name = f"{create_slug(get_parameter(operation, 'queueName'))}-queue"
        return Endpoint(_plan_queue(context, operation), name, (note,))

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        return ExampleMessage(convert_value(evaluate_content(get_parameter(operation, "content"), event, evaluate)))

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        return _read_message(operation, message) if self.has_result else Event()

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        return direct.build_message(Event(event.payload)) if self.has_result else ExampleMessage()


def _read_message(element: Element | None, message: ExampleMessage) -> Event:
    media_type = get_parameter(element, "outputMimeType") or find_header(message.headers, CONTENT_TYPE)
    return Event(read_body(message.body, media_type))


def _plan_queue(context: PlanContext, element: Element) -> str:
    configuration = context.application.find_configuration(element)
    for queue in configuration.find_all("vm:queues/vm:queue") if configuration else ():
        if queue.attributes.get("queueType") == "PERSISTENT":
            context.add_deviation(queue, "the queue is in memory, so a restart loses its messages")
    return f"seda:{context.convert_destination(element, 'queueName')}"
