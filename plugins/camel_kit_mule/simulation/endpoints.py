"""Calls sinks, stubbed flows and object stores: records each request, and returns the example's reply."""

lazy from collections.abc import Callable

from camel_kit_design.model import ExampleMessage, MessageBody
from camel_kit_mule.connectors import object_store
from camel_kit_mule.connectors.messages import align_call, build_request, convert_value, has_result, read_reply
from camel_kit_mule.connectors.values import get_parameter
from camel_kit_mule.events import ConversionError
from camel_kit_mule.simulation.errors import SimulationError
from camel_kit_mule.simulation.state import PAYLOAD
from camel_kit_mule.simulation.values import OPAQUE_TEXT, omit_unknown_parts
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.simulation.expressions import Evaluator
lazy from camel_kit_mule.simulation.observation import Observation
lazy from camel_kit_mule.simulation.state import Origins, State
lazy from camel_kit_mule.source.model import Element

# The reply to an operation with a result, if the example has none.
_DEFAULT_REPLIES = frozendict(
    {
        "http:request": ExampleMessage(MessageBody("json", "{}"), status=200),
        "db:select": ExampleMessage(MessageBody("json", "[]")),
    }
)


class Endpoints:
    """`collect_origins` is as for `EventProcessors`. Each `branch` is the number of a concurrent branch."""

    def __init__(
        self,
        plan: MigrationPlan,
        evaluator: Evaluator,
        observation: Observation,
        collect_origins: Callable[[Element, State], Origins],
    ) -> None:
        self._plan = plan
        self._evaluator = evaluator
        self._observation = observation
        self._collect_origins = collect_origins

    def run_operation(self, flow: FlowPlan, operation: Element, state: State, branch: int) -> State | None:
        """Return the state with the result of `operation`, or None if it has no result."""
        if operation.id not in flow.sinks:
            raise SimulationError("it is not simulated")
        if object_store.is_store_operation(operation):
            return self._access_store(operation, state)
        name = flow.sinks[operation.id].name
        request = build_request(self._plan, flow, operation, state.event, self._evaluator.bind_parameters(operation))
        origins = self._collect_origins(operation, state) | get_body_origins(request, state)
        self._observation.proven_elements |= origins
        if name not in self._observation.replies and operation.name in _DEFAULT_REPLIES:
            self._observation.replies[name] = (_DEFAULT_REPLIES[operation.name],)
        reply = self._record_call(name, operation, request, branch)
        result = read_reply(self._plan, flow, operation, reply)
        if not has_result(operation):
            return None
        return state.replace_payload(result.payload, origins).replace_attributes(result.attributes, origins)

    def call_stub(self, flow: FlowPlan, caller: Element, called_flow: FlowPlan, state: State, branch: int) -> State:
        """Return the state after the stub of `called_flow`. It changes only the parts that its reply has."""
        request = omit_unknown_parts(ExampleMessage(convert_value(state.event.payload)))
        origins = self._collect_origins(caller, state)
        self._observation.proven_elements |= origins | get_body_origins(request, state)
        reply = self._record_call(called_flow.id, caller, request, branch)
        result = read_reply(self._plan, flow, caller, reply)
        if reply.body:
            state = state.replace_payload(result.payload, origins)
        if result.attributes:
            state = state.replace_attributes({**state.event.attributes, **result.attributes}, origins)
        for name, value in result.variables.items():
            state = state.replace_variable(name, value, origins)
        return state

    def _record_call(self, name: str, operation: Element, request: ExampleMessage, branch: int) -> ExampleMessage:
        """Record that the sink `name` got `request`, and return its reply. The last reply repeats."""
        observation = self._observation
        messages, replies = observation.messages.setdefault(name, []), observation.replies.get(name, ())
        reply = replies[min(len(messages), len(replies) - 1)] if replies else ExampleMessage()
        if reply.delay_millis:
            raise SimulationError("a delayed reply is not simulated")
        request, reply = align_call(operation, request, reply)
        messages.append(request)
        observation.used_replies.setdefault(name, []).append(reply)
        observation.branches[name].add(branch)
        return reply

    def _access_store(self, operation: Element, state: State) -> State | None:
        observation, evaluate = self._observation, self._evaluator.bind_parameters(operation)
        observation.uses_stores = True
        result, observation.rows = object_store.run_operation(operation, state.event, observation.rows, evaluate)
        origins = self._collect_origins(operation, state)
        if result:
            return state.replace_payload(result.payload, origins).replace_attributes({}, origins)
        stores_payload = operation.name == "os:store" and get_parameter(operation, "value") in {"", "#[payload]"}
        observation.proven_elements |= origins | state.get_origins([PAYLOAD] if stores_payload else [])
        return None


def get_body_origins(message: ExampleMessage, state: State) -> Origins:
    """Return the origins of the payload of `state` if it is the body of `message`, unless any text matches it."""
    try:
        is_payload = message.body == (body := convert_value(state.event.payload)) and body.text != OPAQUE_TEXT
    except ConversionError:
        is_payload = False
    return state.get_origins([PAYLOAD] if is_payload else [])
