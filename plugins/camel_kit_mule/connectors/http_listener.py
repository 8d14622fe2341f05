"""`http:listener` as `platform-http`."""

import re
lazy from urllib.parse import parse_qsl

lazy from attrs import evolve

from camel_kit_design.model import ExampleMessage, MessageBody
from camel_kit_mule.connectors.context import find_connection
from camel_kit_mule.connectors.http_paths import append_query, expand_path, join_paths, match_path
from camel_kit_mule.connectors.protocol import Endpoint, Source, format_uri
from camel_kit_mule.connectors.values import (
    CONTENT_TYPE,
    convert_entries,
    convert_value,
    evaluate_content,
    evaluate_mapping,
    evaluate_text,
    find_header,
    get_content_type,
    get_parameter,
    read_transferred_body,
    validate_charset,
)
from camel_kit_mule.events import ConversionError, Event
from camel_kit_mule.plan import HttpResource
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate, MuleError
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element

_BODILESS_STATUSES = frozenset({204, 205, 304})
_NOTES = (
    (
        "The response has the status in `CamelHttpResponseCode` (200 by default, and if `statusCode` is null) and the "
        "payload's `Content-Type`. First remove the request's headers, which Camel would send back."
    ),
    (
        "A failure never leaves this route. An outer `doCatch` answers an error that still propagates after the Mule "
        "error handler, as `http:error-response` says: by default with status 500 and the description as text."
    ),
)


class HttpListener(Source):
    def plan_endpoint(self, context: PlanContext, source: Element, flow_id: str) -> Endpoint:
        configuration = context.application.find_configuration(source)
        base_path = context.resolve_attribute(configuration, "basePath", "/") if configuration else ""
        path = join_paths(base_path, context.resolve_attribute(source, "path", "/"))
        prefix = path.removesuffix("/*")
        if not re.fullmatch(r"(?:/(?:\{[\w.-]+\}|[^/*?{}#\s]*))*", prefix):
            raise ConversionError("its path has a wildcard or a pattern that `platform-http` cannot match")
        methods = tuple(re.findall(r"[A-Z]+", context.resolve_attribute(source, "allowedMethods").upper()))
        _plan_server(context, source)
        options = {"matchOnUriPrefix": "true" if prefix != path else "", "httpMethodRestrict": ",".join(methods)}
        return Endpoint(
            format_uri(f"platform-http:{prefix or '/'}", options), notes=_NOTES, resource=HttpResource(path, methods)
        )

    def read_given(self, plan: MigrationPlan, flow: FlowPlan, message: ExampleMessage) -> Event:
        resource = _get_resource(flow)
        uri = message.path or resource.path.removesuffix("*")
        path, _, query = uri.partition("?")
        method = message.method or _get_default_method(resource, has_body=message.body is not None)
        uri_parameters = match_path(resource.path, path)
        if uri_parameters is None or (resource.methods and method not in resource.methods):
            raise ConversionError(f"{method} {path} does not reach the listener")
        pairs = parse_qsl(query, keep_blank_values=True)
        if len(pairs) != len(dict(pairs)):
            raise ConversionError("a query parameter is repeated, which an event's attributes cannot state")
        segment_count = resource.path.count("/")
        attributes = {
            "method": method,
            "scheme": "http",
            "listenerPath": resource.path,
            "requestPath": path,
            "rawRequestPath": path,
            "maskedRequestPath": f"/{'/'.join(path.split('/')[segment_count:])}"
            if resource.path.endswith("*")
            else None,
            "requestUri": uri,
            "queryString": query,
            "queryParams": dict(pairs),
            "uriParams": uri_parameters,
            "headers": {name.lower(): text for name, text in convert_entries(message.headers).items()},
        }
        content_type = find_header(message.headers, CONTENT_TYPE)
        validate_charset(message.body, content_type)
        media_type = get_parameter(flow.source, "outputMimeType") or content_type
        return Event(read_transferred_body(message.body, media_type), attributes)

    def build_given(self, plan: MigrationPlan, flow: FlowPlan, event: Event) -> ExampleMessage:
        resource, attributes = _get_resource(flow), event.attributes
        body = convert_value(event.payload)
        headers = convert_entries(attributes.get("headers") or {})
        if body.text and not find_header(headers, CONTENT_TYPE):
            headers[CONTENT_TYPE] = get_content_type(event.payload)
        path = attributes.get("requestPath") or expand_path(
            resource.path.removesuffix("*"), convert_entries(attributes.get("uriParams") or {})
        )
        return ExampleMessage(
            body if body.text else None,
            headers,
            method=str(attributes.get("method") or _get_default_method(resource, has_body=bool(body.text))).upper(),
            path=append_query(path, convert_entries(attributes.get("queryParams") or {})),
        )

    def build_reply(self, flow: FlowPlan, event: Event, error: MuleError | None, evaluate: Evaluate) -> ExampleMessage:
        response = flow.source.find("http:error-response" if error else "http:response") if flow.source else None
        event = evolve(event, error=error)
        status = evaluate_text(get_parameter(response, "statusCode"), event, evaluate) or ("500" if error else "200")
        if not re.fullmatch(r"[2-5][0-9]{2}", status):
            raise ConversionError(f"the response's status `{status}` is not from 200 to 599")
        headers = convert_entries(evaluate_mapping(get_parameter(response, "headers"), event, evaluate))
        body_text = get_parameter(response, "body")
        body: MessageBody | None
        if int(status) in _BODILESS_STATUSES:
            body = None
        elif error and not body_text:
            body = MessageBody("text", error.description) if error.is_description_exact else None
        else:
            body = convert_value(evaluate_content(body_text, event, evaluate))
        return ExampleMessage(body, headers, status=int(status))


def _get_resource(flow: FlowPlan) -> HttpResource:
    if flow.resource is None:
        raise ConversionError(f"the flow {flow.id} has no HTTP listener")
    return flow.resource


def _get_default_method(resource: HttpResource, *, has_body: bool) -> str:
    method = "POST" if has_body else "GET"
    return resource.methods[0] if resource.methods and method not in resource.methods else method


def _plan_server(context: PlanContext, source: Element) -> None:
    """Set the address of Camel's one HTTP server from the first listener, and report a listener with another."""
    connection = find_connection(context.application, source)
    if connection is None:
        context.add_deviation(source, "its configuration is not in the application, so it has no base path or port")
        return
    address = {
        "camel.server.host": context.convert_attribute(connection, "host", "0.0.0.0"),
        "camel.server.port": context.convert_attribute(connection, "port", "8081"),
    }
    for key, value in address.items():
        if context.properties.add_property(key, value) != value:
            context.add_deviation(connection, f"all listeners share one server, whose address has `{key}`")
    if context.resolve_attribute(connection, "protocol", "HTTP").upper() == "HTTPS":
        context.add_deviation(connection, "the server uses HTTP until TLS is configured for it")
