"""Builds the example for a test that was executed symbolically."""

import re
from http import HTTPStatus
lazy from collections.abc import Mapping, Sequence

from attrs import evolve

from camel_kit_design.model import Example, ExampleMessage, ExpectedError
from camel_kit_mule.connectors.errors import HTTP_STATUSES, TYPED_EXCEPTION, qualify_error_type
from camel_kit_mule.connectors.messages import convert_error
from camel_kit_mule.connectors.object_store import WRITING_OPERATIONS, build_rows
from camel_kit_mule.connectors.properties import convert_key
from camel_kit_mule.connectors.values import get_parameter
from camel_kit_mule.events import ConversionError, MuleError
from camel_kit_mule.munit.evaluator import Evaluator
from camel_kit_mule.munit.execution import expects_error
from camel_kit_mule.munit.matchers import Matcher, Relation, format_text_matcher
from camel_kit_mule.munit.requests import has_response_validator
from camel_kit_mule.munit.tracing import Certainty, is_local_operation
from camel_kit_mule.munit.values import StaticEvent, convert_to_text, parse_value
lazy from camel_kit_design.model import TableRows
lazy from camel_kit_mule.events import Value
lazy from camel_kit_mule.munit.call_graph import CallGraph
lazy from camel_kit_mule.munit.execution import SymbolicExecution
lazy from camel_kit_mule.munit.invocation import Invocation
lazy from camel_kit_mule.munit.observations import StoreKey
lazy from camel_kit_mule.munit.tracing import Call
lazy from camel_kit_mule.source.model import Element


def build_example(graph: CallGraph, test: Element, execution: SymbolicExecution, invocation: Invocation) -> Example:
    """Return the example for `test`. Its `slug`, `line` and `digest` are set when the design is parsed."""
    name, messages = test.attributes.get("name", ""), execution.expectations.build_messages()
    reply, expected_error = messages.pop("", None), None
    if invocation.flow.resource:
        reply = _complete_response(test, execution, invocation, reply or ExampleMessage())
    elif expects_error(test):
        expected_error = _convert_expected_error(graph, test, execution, invocation)
    is_failure = expects_error(test) or bool(reply and (reply.status or 0) >= HTTPStatus.BAD_REQUEST)
    if invocation.trace.has_missing_file and not is_failure:
        raise ConversionError("the flow reads, without a mock, a file that is not in the application")
    if invocation.trace.result is None and not is_failure and not invocation.request:
        raise ConversionError("the flow always fails for its input, and the test expects no error")
    expect: dict[str, tuple[ExampleMessage, ...]] = {name: (message,) for name, message in messages.items()}
    for target, count in execution.call_counts.items():
        expect[target] = (evolve(messages.get(target, ExampleMessage()), times=count),) if count else ()
    replies = _collect_replies(invocation.trace.calls)
    sink_names = {
        step.target
        for step in graph.list_steps(invocation.flow)
        if step.element.id in step.flow.sinks and (step.target in replies or is_local_operation(step.element))
    }
    rows_before, rows_after = _build_store_rows(execution, invocation)
    return Example(
        name=name,
        criterion=f"{invocation.flow.id}/{name}",
        slug="",
        line=0,
        digest="",
        given=(invocation.message,),
        replies=replies,
        expect=expect,
        reply=reply,
        error=expected_error is not None,
        expected_error=expected_error,
        unchecked=tuple(sorted(sink_names - expect.keys())),
        properties=_collect_properties(graph, execution, invocation),
        rows_before=rows_before,
        rows_after=rows_after,
    )


def _build_store_rows(execution: SymbolicExecution, invocation: Invocation) -> tuple[TableRows, TableRows]:
    """Return the rows of the object stores before the call, and after it if they are known."""

    def convert_entries(entries: Mapping[StoreKey, Value]) -> TableRows:
        stores: dict[str, dict[str, Value]] = {}
        for (store_name, key), value in entries.items():
            stores.setdefault(store_name, {})[key] = value
        return build_rows(stores)

    entries = execution.initial_entries
    if entries and not execution.environment.plan.schema:
        raise ConversionError("it fills an object store that no migrated flow uses")
    rows_before = convert_entries(entries) if entries else {}
    if execution.expected_entry:
        key, value = execution.expected_entry
        if value is None:
            raise ConversionError("it retrieves an entry of an object store, and does not assert its value")
        return rows_before, convert_entries({**entries, key: value})
    names = {call.step.element.name for call in invocation.trace.calls if call.step.element.prefix == "os"}
    return rows_before, convert_entries(entries) if names and names.isdisjoint(WRITING_OPERATIONS) else {}


def _complete_response(
    test: Element, execution: SymbolicExecution, invocation: Invocation, reply: ExampleMessage
) -> ExampleMessage | None:
    """Return `reply` with the status that the test implies, as Mule's request fails for a status from 400."""
    if expects_error(test):
        status = HTTP_STATUSES.get(qualify_error_type(test.attributes.get("expectedErrorType", "")))
        if not (invocation.request and status) or test.attributes.keys() & {
            "expectedErrorDescription",
            "expectedException",
        }:
            raise ConversionError("a listener answers every error with a response, in which its type is not visible")
        return evolve(reply, status=status)
    if reply.status is not None:
        return reply
    if execution.is_failure_caught:
        raise ConversionError("it catches the failure of its request, and does not assert the status")
    if invocation.request and has_response_validator(execution.environment.plan.application, invocation.request):
        return reply
    response = invocation.flow.source.find("http:response") if invocation.flow.source else None
    evaluator = Evaluator(execution.environment, invocation.trace.result or StaticEvent())
    try:
        status_text = convert_to_text(parse_value(evaluator.evaluate_raw(get_parameter(response, "statusCode"))) or 200)
    except ConversionError:
        status_text = ""
    if status_text.isdecimal():
        return evolve(reply, status=int(status_text))
    if reply.body_parts or (reply.body and not reply.body.text.startswith("@")):
        return reply  # an error response does not have this body
    raise ConversionError("it needs a successful response, and the exact status is not known until the flow runs")


def _convert_expected_error(
    graph: CallGraph, test: Element, execution: SymbolicExecution, invocation: Invocation
) -> ExpectedError:
    if "expectedException" in test.attributes:
        raise ConversionError("`expectedException` names a Java class of Mule")
    evaluator = Evaluator(execution.environment, StaticEvent())
    error_type, description = (
        convert_to_text(evaluator.evaluate_raw(test.attributes.get(name, "")))
        for name in ("expectedErrorType", "expectedErrorDescription")
    )
    error_type = qualify_error_type(error_type or "ANY")
    expected = _convert_error_type(error_type)
    if not description:
        return expected
    elements = (step.element for step in graph.list_steps(invocation.flow))
    is_own_text = any(
        (element.name == "raise-error" and "description" in element.attributes)
        or (element.prefix == "validation" and "message" in element.attributes)
        for element in elements
    )
    if expected.type not in {"", TYPED_EXCEPTION} or not is_own_text:
        raise ConversionError("its `expectedErrorDescription` is a text of Mule or a connector, not of the application")
    matchers = [Matcher(Relation.STARTS_WITH, f"{error_type}:")] if expected.type else []
    return evolve(expected, message=format_text_matcher(*matchers, Matcher(Relation.CONTAINS_TEXT, description)))


def _convert_error_type(error_type: str) -> ExpectedError:
    """Return an expectation that an error of another type does not meet."""
    if error_type == "MULE:ANY":
        return ExpectedError()
    if error_type == "HTTP:CONNECTIVITY":
        return ExpectedError(type="java.io.IOException")
    expected = convert_error(MuleError(error_type))
    if status := HTTP_STATUSES.get(error_type):
        return evolve(expected, message=format_text_matcher(Matcher(Relation.CONTAINS_TEXT, f"statusCode: {status}")))
    if expected.type == "java.lang.Exception":
        raise ConversionError(f"in Camel, no class or message distinguishes {error_type} from other errors")
    return expected


def _collect_replies(calls: Sequence[Call]) -> dict[str, tuple[ExampleMessage, ...]]:
    """Return the replies of each stub. They can differ only if the order of its calls is known."""
    replies = {}
    for target in dict.fromkeys(call.step.target for call in calls if call.reply is not None):
        own_calls = [call for call in calls if call.step.target == target]
        own_calls = [call for call in own_calls if call.certainty is not Certainty.UNEXPECTED] or own_calls
        if call := next((call for call in own_calls if call.reply is None), None):
            raise ConversionError(f"{call.step.describe_location()} is not mocked, but another call of `{target}` is")
        messages = tuple(call.reply for call in own_calls if call.reply is not None)
        if all(message == messages[0] for message in messages):
            messages = messages[:1]
        elif any(call.certainty is not Certainty.ONCE for call in own_calls):
            raise ConversionError(f"its mocks give different replies for `{target}`, in an order that is not known")
        replies[target] = messages
    return replies


def _collect_properties(graph: CallGraph, execution: SymbolicExecution, invocation: Invocation) -> dict[str, str]:
    """Return the test suites' values for the properties that the flow's scripts use."""
    plan, environment = graph.plan, execution.environment
    keys = [
        key for key in plan.application.test_properties if key in plan.script_properties and key not in plan.secret_keys
    ]
    text = graph.get_script_text(invocation.flow) if keys else ""
    values = {
        key: environment.get_property(key) for key in keys if re.search(rf"""[{{"']{re.escape(key)}[}}"']""", text)
    }
    return {convert_key(key): value for key, value in values.items() if value != plan.script_properties[key]}
