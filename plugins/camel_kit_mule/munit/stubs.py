"""Gives the reply for a mocked processor, and for a read of one of the application's own files."""

import posixpath
lazy from collections.abc import Mapping
lazy from pathlib import Path

from attrs import evolve, frozen

from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.context import find_connection
from camel_kit_mule.connectors.messages import align_call, build_stub_reply, has_result, read_reply
from camel_kit_mule.connectors.values import get_parameter
from camel_kit_mule.events import NULL, ConversionError, Event, MuleError, Value
from camel_kit_mule.media_types import TEXT_TYPE
from camel_kit_mule.munit.environment import read_file
from camel_kit_mule.munit.processors import require_value
from camel_kit_mule.munit.requests import remove_transport_headers
from camel_kit_mule.munit.values import Unknown, convert_to_data, convert_to_text
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_mule.munit.call_graph import Step
lazy from camel_kit_mule.munit.evaluator import Evaluator
lazy from camel_kit_mule.munit.mocks import Mock
lazy from camel_kit_mule.munit.values import StaticEvent
lazy from camel_kit_mule.plan import MigrationPlan

_HOME_PROPERTIES = frozendict({"app.home": "src/main/resources"})


@frozen
class Divergent(Unknown):
    """A payload or attributes that differ between the test and its example, so nothing may read them."""

    mock_line: int = 0


@frozen
class Stub:
    reply: ExampleMessage
    event: StaticEvent | None  # after the call; None if it fails
    is_file_missing: bool = False


def convert_mock(plan: MigrationPlan, step: Step, mock: Mock, event: StaticEvent) -> Stub:
    """Return the stub for `mock`, which replaces the operation or the `flow-ref` of `step`."""
    element, result = step.element, mock.result
    if mock.error:
        return Stub(_build_reply(plan, step, mock.error), None)
    divergent = Divergent(mock_line=mock.line)
    if not has_result(element) and not result.variables:
        payload = event.payload if result.payload is None else divergent
        attributes = event.attributes if result.attributes is None else divergent
        return Stub(ExampleMessage(), evolve(event, payload=payload, attributes=attributes))
    if target := element.attributes.get("target"):
        # A mock replaces the whole processor, so only its `variables` can set the target.
        if result.variables.keys() != {target} or get_parameter(element, "targetValue") not in {"", "#[payload]"}:
            raise ConversionError(f"it must return exactly the variable `{target}`, the processor's `target`")
        reply = _build_reply(plan, step, Event(require_value(result.variables[target])))
        payload = event.payload if result.payload is None else divergent
        return Stub(reply, evolve(event, payload=payload, variables={**event.variables, **result.variables}))
    return _convert_result(plan, step, mock, event)


def _convert_result(plan: MigrationPlan, step: Step, mock: Mock, event: StaticEvent) -> Stub:
    result, divergent = mock.result, Divergent(mock_line=mock.line)
    attributes = convert_to_data(result.attributes) or {}
    if not isinstance(attributes, dict):
        raise ConversionError("its attributes are not an object")
    variables = {name: require_value(value) for name, value in result.variables.items()}
    reply = _build_reply(plan, step, Event(require_value(result.payload or NULL), attributes, variables))
    try:
        actual = read_reply(plan, step.flow, step.element, reply)
    except MuleError as error:
        raise ConversionError(f"it returns as a result what the real operation reports as {error.type}") from error
    if step.element.name == "flow-ref":
        # The stub of a flow leaves a part that it does not list as it was.
        payload = event.payload if result.payload is None else result.payload if reply.body else divergent
        if result.attributes is None:
            return Stub(reply, evolve(event, payload=payload, variables={**event.variables, **variables}))
    else:
        payload = divergent if result.payload is None else result.payload
    is_faithful = bool(attributes) and _is_subset(attributes, actual.attributes)
    return Stub(
        reply,
        evolve(
            event,
            payload=payload,
            attributes=actual.attributes if is_faithful else divergent,
            variables={**event.variables, **variables},
        ),
    )


def _is_subset(attributes: Mapping[str, object], actual: Mapping[str, object]) -> bool:
    return all(name in actual and (name == "headers" or actual[name] == value) for name, value in attributes.items())


def read_own_file(step: Step, evaluator: Evaluator) -> Stub:
    """Return the stub for the unmocked `file:read` of `step`, which must name a file in the application."""
    plan, element, event = evaluator.environment.plan, step.element, evaluator.event
    name = convert_to_text(evaluator.evaluate_raw(get_parameter(element, "path")))
    path = _find_own_file(plan, step, name)
    if path is None:
        return Stub(_build_reply(plan, step, MuleError("FILE:ILLEGAL_PATH")), None, is_file_missing=True)
    reply = _build_reply(plan, step, Event(Value(read_file(path), TEXT_TYPE)))
    if "#[" in get_parameter(element, "path"):
        reply = evolve(reply, file=name)
    payload = read_reply(plan, step.flow, element, reply).payload
    if target := element.attributes.get("target"):
        value = Unknown() if "targetValue" in element.attributes else payload
        return Stub(reply, evolve(event, variables={**event.variables, target: value}))
    return Stub(reply, evolve(event, payload=payload, attributes=Unknown()))


def _find_own_file(plan: MigrationPlan, step: Step, name: str) -> Path | None:
    """Return the application's file `name`, or None if it has none. A test runs in the application's directory."""
    application = plan.application
    properties = {**_HOME_PROPERTIES, **application.properties, **application.test_properties}
    connection = find_connection(application, step.element)
    directory = resolve_placeholders(connection.attributes.get("workingDir", "") if connection else "", properties)
    relative_path = posixpath.join(directory, name)
    root = application.root.resolve()
    if "${" in relative_path or "\0" in relative_path or not (root / relative_path).resolve().is_relative_to(root):
        raise ConversionError("the file is outside the application")
    if any(part.startswith(".") for part in (root / relative_path).resolve().relative_to(root).parts):
        raise ConversionError("the file is hidden, as those of version control and of credentials are")
    return root / relative_path if (root / relative_path).is_file() else None


def _build_reply(plan: MigrationPlan, step: Step, result: Event | MuleError) -> ExampleMessage:
    _, reply = align_call(step.element, ExampleMessage(), build_stub_reply(plan, step.flow, step.element, result))
    return remove_transport_headers(reply) if step.element.name == "http:request" else reply
