"""What a connector provides for each source and each operation. Each method may raise `ConversionError`."""

import re
from abc import ABC, abstractmethod
lazy from collections.abc import Mapping

from attrs import frozen

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.errors import build_stubbed_error, read_stubbed_error
from camel_kit_mule.events import ConversionError, Event
lazy from camel_kit_design.model import StubbedError
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate, MuleError
lazy from camel_kit_mule.plan import FlowPlan, HttpResource, MigrationPlan
lazy from camel_kit_mule.source.model import Element


@frozen
class Endpoint:
    uri: str
    name: str = ""  # the suggested name in `to`
    notes: tuple[str, ...] = ()
    resource: HttpResource | None = None
    copied_file: str = ""  # a file of the application that it reads, which the project gets at the same path


def format_uri(base: str, options: Mapping[str, str]) -> str:
    """Return `base` with those `options` that have a value. Raises `ConversionError` if a URI cannot hold them."""
    if "?" in base:
        raise ConversionError("its destination has `?`, which starts the options of a URI")
    query = "&".join(f"{name}={_quote_option(name, value)}" for name, value in options.items() if value)
    return f"{base}?{query}" if query else base


def _quote_option(name: str, value: str) -> str:
    """Return `value` in a form in which Camel neither splits nor decodes it."""
    if value.startswith("RAW(") or not re.search(r"[&%]", value):
        return value
    if ")&" in value:
        raise ConversionError(f"its value for the option `{name}` has `)&`, which a URI cannot hold")
    return f"RAW({value})"


class Source(ABC):
    """The first element of a flow, such as a listener."""

    @abstractmethod
    def plan_endpoint(self, context: PlanContext, source: Element, flow_id: str) -> Endpoint: ...

    @abstractmethod
    def read_given(self, plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event: ...

    @abstractmethod
    def build_given(self, plan: MigrationPlan, flow: FlowPlan, event: Event) -> ExampleMessage: ...

    def build_reply(
        self, flow: FlowPlan, event: Event, error: MuleError | None, evaluate: Evaluate
    ) -> ExampleMessage | None:
        """Return what the sender receives. By default, a source does not reply."""
        return None


class Operation(ABC):
    """A processor that talks to another system. By default, it leaves the event unchanged."""

    has_result = False

    @abstractmethod
    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint: ...

    @abstractmethod
    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage: ...

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        """Return the payload and the attributes for the reply `message`, or raise its `MuleError`."""
        return Event()

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        return ExampleMessage()

    def read_error(self, operation: Element, error: StubbedError) -> MuleError:
        return read_stubbed_error(error, operation.prefix.upper())

    def build_error(self, error: MuleError) -> ExampleMessage:
        return ExampleMessage(error=build_stubbed_error(error))

    def align_call(self, request: ExampleMessage, reply: ExampleMessage) -> tuple[ExampleMessage, ExampleMessage]:
        """Return `request` and `reply` with the parts of each that depend on the other."""
        return request, reply
