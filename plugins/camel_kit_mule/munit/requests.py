"""Converts a test's `http:request` to a message for one of the application's own listeners."""

lazy from collections.abc import Sequence

from attrs import evolve

from camel_kit_mule.connectors.context import find_connection
from camel_kit_mule.connectors.http_paths import match_path
from camel_kit_mule.connectors.messages import build_request
from camel_kit_mule.connectors.values import (
    CONTENT_TYPE,
    evaluate_content,
    find_header,
    get_content_type,
    get_parameter,
)
from camel_kit_mule.events import ConversionError, Event, Value
from camel_kit_mule.munit.processors import require_value
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_design.model import ExampleMessage
lazy from camel_kit_mule.munit.evaluator import Evaluator
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

_TRANSPORT_HEADERS = frozenset(
    {"host", "connection", "content-length", "transfer-encoding", "content-encoding", "accept-encoding"}
)
_LOCAL_HOSTS = frozenset({"localhost", "127.0.0.1", "0.0.0.0"})


def include_test_elements(application: Application, suite: Element) -> Application:
    """Return `application` with the global elements of its test suites. Those of `suite` override the others."""
    elements = [
        child for root in (*application.test_suites, suite) for child in root.children if child.prefix != "munit"
    ]
    named_elements = {element.attributes["name"]: element for element in elements if "name" in element.attributes}
    return evolve(application, global_elements={**application.global_elements, **named_elements})


def convert_request(
    plan: MigrationPlan, request: Element, evaluator: Evaluator, flows: Sequence[FlowPlan]
) -> tuple[FlowPlan, ExampleMessage]:
    """Return the one of `flows` that receives `request`, and the message. `plan` has the suites' global elements."""

    def evaluate_parameter(text: str, _event: Event) -> Value:
        return require_value(evaluator.evaluate_template(text))

    port = _get_local_port(plan.application, request, evaluator)
    listeners = [flow for flow in flows if flow.source and flow.resource and _get_port(plan, flow.source) == port]
    if not listeners:
        raise ConversionError("no listener of a migrated flow has the port of its request")
    event = Event(require_value(evaluator.event.payload))
    message = build_request(plan, listeners[0], request, event, evaluate_parameter)
    if message.body and not message.body.text:
        message = evolve(message, body=None)
    if message.body and not find_header(message.headers, CONTENT_TYPE):
        content = evaluate_content(get_parameter(request, "body"), event, evaluate_parameter)
        message = evolve(message, headers={**message.headers, CONTENT_TYPE: get_content_type(content)})
    path = (message.path or "/").partition("?")[0]
    # As in Mule, a literal segment is preferred to a parameter, and a parameter to a wildcard.
    candidates = {
        (resource.path.endswith("*"), resource.path.count("{"), -len(resource.path)): flow
        for flow in listeners
        if (resource := flow.resource)
        and match_path(resource.path, path) is not None
        and message.method in (resource.methods or [message.method])
    }
    if not candidates:
        raise ConversionError(f"no listener of a migrated flow accepts {message.method} {path}")
    return candidates[min(candidates)], message


def has_response_validator(application: Application, request: Element) -> bool:
    owners = filter(None, (request, application.find_configuration(request)))
    return any(owner.find("http:response-validator/*") for owner in owners)


def remove_transport_headers(message: ExampleMessage) -> ExampleMessage:
    """Return `message` without the headers of a recorded connection, which the real client or server sets."""
    headers = {name: value for name, value in message.headers.items() if name.lower() not in _TRANSPORT_HEADERS}
    return evolve(message, headers=headers)


def _get_local_port(application: Application, request: Element, evaluator: Evaluator) -> str:
    properties = {**application.properties, **evaluator.environment.plan.script_properties}
    if url := request.attributes.get("url"):
        authority = resolve_placeholders(url, properties).partition("://")[2].partition("/")[0]
        host, _, port = authority.partition(":")
    else:
        connection = find_connection(application, request)
        if connection and connection.find("http:authentication/*"):
            raise ConversionError("its request has credentials")
        host, port = (resolve_placeholders(get_parameter(connection, key), properties) for key in ("host", "port"))
    if resolve_placeholders(host, application.test_properties) not in _LOCAL_HOSTS:
        raise ConversionError("it calls a real system, as its request does not go to the application's own listener")
    return resolve_placeholders(port, application.test_properties) or "80"


def _get_port(plan: MigrationPlan, listener: Element) -> str:
    text = get_parameter(find_connection(plan.application, listener), "port")
    return resolve_placeholders(resolve_placeholders(text, plan.script_properties), plan.application.test_properties)
