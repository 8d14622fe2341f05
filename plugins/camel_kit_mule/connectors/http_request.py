"""`http:request` as `http` or `https`."""

import base64
import re
from http import HTTPStatus
lazy from urllib.parse import urlsplit

from camel_kit_core.api import find_literal_secret, is_secret_name
from camel_kit_design.model import ExampleMessage
from camel_kit_mule.connectors.context import create_slug, find_connection, is_expression
from camel_kit_mule.connectors.errors import HTTP_STATUSES, UNKNOWN_TYPE, qualify_error_type
from camel_kit_mule.connectors.http_paths import PARAMETER_PATTERN, append_query, expand_path, join_paths
from camel_kit_mule.connectors.protocol import Endpoint, Operation, format_uri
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
)
from camel_kit_mule.events import ConversionError, Event, MuleError
from camel_kit_mule.source.model import PLACEHOLDER_PATTERN, resolve_placeholders
lazy from camel_kit_mule.connectors.context import PlanContext
lazy from camel_kit_mule.events import Evaluate
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

_BODILESS_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_STATUSES = range(200, 600)
_REASON_PHRASES = frozendict({status.value: status.phrase for status in HTTPStatus})
_DEFAULT_HEADERS = "http:default-headers/*"
_DEFAULT_QUERY_PARAMETERS = "http:default-query-params/*"
_STRING_EXPRESSION = re.compile(r"""#\[\s*(?:'[^'$]*'|"[^"$]*")\s*\]""")
# The start of a computed URL, up to the end of its host: a string, or a property.
_URL_PREFIX = re.compile(
    r"""#\[\s*(?:["'](?P<literal>(?:https?://[\w.:-]+|\$\{[^{}]+\}))(?=/|["']\s*\+\+\s*["']/)"""
    r"""|(?:Mule::)?p\(["'](?P<key>[^"']+)["']\)\s*\+\+)"""
)
_NOTE = (
    "Before an HTTP call, save the headers that you still need in variables, and `removeHeaders: {pattern: '*'}`. "
    "Then set `CamelHttpMethod` (GET by default), `CamelHttpQuery`, the `http:headers` and the payload's "
    "`Content-Type`; GET sends no body. A `*` needs `toD`. Convert the response to a string. "
    "`attributes.statusCode` is `CamelHttpResponseCode`."
)


class HttpRequest(Operation):
    has_result = True

    def plan_endpoint(self, context: PlanContext, operation: Element) -> Endpoint:
        configuration = context.application.find_configuration(operation)
        connection = configuration.find("http:request-connection") if configuration else None
        address = _plan_url(context, operation) if "url" in operation.attributes else _plan_address(context, operation)
        options = _plan_authentication(context, connection)
        if (statuses := _list_success_statuses(context.application, operation)) is not None:
            options["okStatusCodeRange"] = _format_ranges(statuses)
        for element in filter(None, (operation, configuration)):
            if "responseTimeout" in element.attributes:
                context.add_deviation(element, "`responseTimeout` is replaced by the run's default timeouts")
        words = [word for word in re.sub(r"\{\{.*?\}\}|\*", "", address).split("/")[3:] if create_slug(word)]
        name = "-".join(words[-2:]) or operation.attributes.get("config-ref", "")
        notes = (_NOTE, *(_describe_defaults(context, configuration) if configuration else ()))
        return Endpoint(format_uri(address, options), create_slug(name) or "http", notes)

    def build_request(
        self, plan: MigrationPlan, operation: Element, event: Event, evaluate: Evaluate
    ) -> ExampleMessage:
        configuration = plan.application.find_configuration(operation)

        def evaluate_entries(name: str, defaults_path: str = "") -> dict[str, str]:
            defaults = configuration.find_all(defaults_path) if configuration and defaults_path else []
            entries = {
                get_parameter(entry, "key"): evaluate_text(get_parameter(entry, "value"), event, evaluate)
                for entry in defaults
                if not _has_literal_secret(entry)
            }
            return entries | convert_entries(evaluate_mapping(get_parameter(operation, name), event, evaluate))

        if url := evaluate_text(get_parameter(operation, "url"), event, evaluate):
            template = urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"
        else:
            base_path = evaluate_text(get_parameter(configuration, "basePath"), event, evaluate)
            template = join_paths(base_path, evaluate_text(get_parameter(operation, "path"), event, evaluate))
        path = expand_path(template, evaluate_entries("uri-params"))
        method = evaluate_text(get_parameter(operation, "method"), event, evaluate).upper() or "GET"
        mode = get_parameter(operation, "sendBodyMode", get_parameter(configuration, "sendBodyMode", "AUTO"))
        headers = evaluate_entries("headers", _DEFAULT_HEADERS)
        if credentials := _find_computed_credentials(find_connection(plan.application, operation)):
            token = ":".join(evaluate_text(text, event, evaluate) for text in credentials)
            headers["Authorization"] = f"Basic {base64.b64encode(token.encode()).decode()}"
        has_body = mode == "ALWAYS" or (mode != "NEVER" and method not in _BODILESS_METHODS)
        return ExampleMessage(
            convert_value(evaluate_content(get_parameter(operation, "body"), event, evaluate)) if has_body else None,
            headers,
            method=method,
            path=append_query(path, evaluate_entries("query-params", _DEFAULT_QUERY_PARAMETERS)),
        )

    def read_result(self, plan: MigrationPlan, operation: Element, message: ExampleMessage) -> Event:
        status = message.status or HTTPStatus.OK.value
        statuses = _list_success_statuses(plan.application, operation)
        if statuses is None and 300 <= status < 400:
            raise ConversionError(f"Mule follows or accepts the status {status}, for which Camel fails")
        phrase = _REASON_PHRASES.get(status, "")
        if status not in (range(200, 300) if statuses is None else statuses):
            error_type = next((name for name, value in HTTP_STATUSES.items() if value == status), UNKNOWN_TYPE)
            raise MuleError(error_type, f"HTTP request failed: {phrase.lower()} ({status}).")
        headers = {name.lower(): text for name, text in convert_entries(message.headers).items()}
        media_type = get_parameter(operation, "outputMimeType") or find_header(headers, CONTENT_TYPE)
        attributes = {"statusCode": status, "reasonPhrase": phrase, "headers": headers}
        return Event(read_transferred_body(message.body, media_type), attributes)

    def build_result(self, operation: Element, event: Event) -> ExampleMessage:
        body = convert_value(event.payload)
        headers = convert_entries(event.attributes.get("headers") or {})
        if body.text and not find_header(headers, CONTENT_TYPE):
            headers[CONTENT_TYPE] = get_content_type(event.payload)
        status = str(event.attributes.get("statusCode") or HTTPStatus.OK.value)
        if not status.isdecimal() or int(status) not in _STATUSES:
            raise ConversionError(f"the response's status `{status}` is not from 200 to 599")
        return ExampleMessage(body if body.text else None, headers, status=int(status))

    def build_error(self, error: MuleError) -> ExampleMessage:
        status = HTTP_STATUSES.get(qualify_error_type(error.type))
        return ExampleMessage(status=status) if status else super().build_error(error)


def _inline_properties(context: PlanContext, text: str, default: str) -> str:
    """Return `text` with the value of each property that decides the URI's form, as one with a `{parameter}` does."""
    context.properties.add_defaults(text, default)

    def inline_property(match: re.Match[str]) -> str:
        value = context.properties.resolve_text(match[0])
        return value if re.search(r"[{?#]|^/|/$", value) else match[0]

    return PLACEHOLDER_PATTERN.sub(inline_property, text)


def _convert_template(context: PlanContext, template: str) -> str:
    return context.properties.convert_text(PARAMETER_PATTERN.sub("*", template.partition("?")[0]))


def _plan_url(context: PlanContext, operation: Element) -> str:
    url = _inline_properties(context, operation.attributes["url"], "http://localhost:8080")
    if is_expression(url):
        if not (prefix := _URL_PREFIX.match(url)):
            raise ConversionError("its `url` is an expression, and a design must name the host")
        start = prefix["literal"] or f"${{{prefix['key']}}}"
        url = f"{_inline_properties(context, start, 'http://localhost:8080').rstrip('/')}*"
    address = _convert_template(context, url)
    if "@" in "".join(address.split("/")[2:3]) or find_literal_secret("", address):
        raise ConversionError("its `url` has credentials; move them to `http:basic-authentication`")
    if not context.properties.resolve_text(url).startswith(("http://", "https://")):
        raise ConversionError("its `url` is a secret or has no HTTP scheme, so a test cannot redirect it")
    return context.replace_literal_host(address)


def _plan_address(context: PlanContext, operation: Element) -> str:
    connection = context.get_connection(operation)
    scheme = "https" if context.resolve_attribute(connection, "protocol", "HTTP").upper() == "HTTPS" else "http"
    host = context.convert_host(connection)
    default_port = "443" if scheme == "https" else "80"
    port = f":{context.convert_attribute(connection, 'port', default_port)}" if "port" in connection.attributes else ""
    base_path = _inline_properties(context, get_parameter(connection.parent, "basePath"), "/")
    path = _inline_properties(context, get_parameter(operation, "path"), "/")
    template = "/*" if is_expression(base_path) else join_paths(base_path, "*" if is_expression(path) else path)
    return f"{scheme}://{host}{port}{_convert_template(context, template)}"


def _plan_authentication(context: PlanContext, connection: Element | None) -> dict[str, str]:
    authentication = connection.find("http:authentication/*") if connection else None
    if authentication is None or _find_computed_credentials(connection):
        return {}
    if authentication.name == "http:basic-authentication":
        return {
            "authMethod": "Basic",
            "authUsername": context.convert_attribute(authentication, "username"),
            "authPassword": context.convert_secret_option(authentication, "password"),
            "authenticationPreemptive": "" if authentication.attributes.get("preemptive") == "false" else "true",
        }
    if authentication.name == "oauth:client-credentials-grant-type":
        return {
            "oauth2ClientId": context.convert_attribute(authentication, "clientId"),
            "oauth2ClientSecret": context.convert_secret_option(authentication, "clientSecret"),
            "oauth2TokenEndpoint": context.replace_literal_host(
                context.convert_attribute(authentication, "tokenUrl", "http://localhost:8080/token")
            ),
            "oauth2Scope": context.convert_attribute(authentication, "scopes"),
        }
    raise ConversionError(f"its configuration uses {authentication.name}, which is not migrated")


def _find_computed_credentials(connection: Element | None) -> tuple[str, str] | None:
    """Return the user name and the password of Basic authentication, if the password is an expression."""
    authentication = connection.find("http:authentication/http:basic-authentication") if connection else None
    username, password = get_parameter(authentication, "username"), get_parameter(authentication, "password")
    return (username, password) if is_expression(password) and not re.search(r"""['"]""", password) else None


def _has_literal_secret(entry: Element) -> bool:
    key, value = get_parameter(entry, "key"), get_parameter(entry, "value")
    is_literal = "${" not in value and (not is_expression(value) or bool(_STRING_EXPRESSION.fullmatch(value)))
    return (is_literal and is_secret_name(key)) or bool(find_literal_secret("", value))


def _describe_defaults(context: PlanContext, configuration: Element) -> list[str]:
    """Return the notes on what `configuration` adds to each request, which a worker does not see."""
    name = get_parameter(configuration, "name")
    notes = []
    for subject, path in (("header", _DEFAULT_HEADERS), ("query parameter", _DEFAULT_QUERY_PARAMETERS)):
        for entry in configuration.find_all(path):
            key, value = get_parameter(entry, "key"), get_parameter(entry, "value")
            if _has_literal_secret(entry):
                value = context.properties.convert_secret(value, f"{create_slug(name)}.{create_slug(key)}")
            notes.append(
                f"Each request with `{name}` has the {subject} `{key}`: `{context.properties.convert_text(value)}`."
            )
    if credentials := _find_computed_credentials(configuration.find("http:request-connection")):
        username, password = map(context.properties.convert_text, credentials)
        notes.append(f"Each request with `{name}` has a Basic `Authorization` header for `{username}`, `{password}`.")
    if is_expression(base_path := get_parameter(configuration, "basePath")):
        notes.append(f"The base path of `{name}` is `{base_path}`.")
    return notes


def _list_success_statuses(application: Application, operation: Element) -> list[int] | None:
    """Return the statuses that the response validator of `operation` accepts, or None if it has the default one."""
    owners = filter(None, (operation, application.find_configuration(operation)))
    validator = next(filter(None, (owner.find("http:response-validator/*") for owner in owners)), None)
    if validator is None:
        return None
    text = resolve_placeholders(get_parameter(validator, "values"), application.properties)
    ranges = [re.fullmatch(r"\s*([0-9]{1,3})\s*(?:\.\.\s*([0-9]{1,3})\s*)?", item) for item in text.split(",")]
    listed = {status for match in ranges if match for status in range(int(match[1]), int(match[2] or match[1]) + 1)}
    is_success_list = validator.name == "http:success-status-code-validator"
    statuses = [status for status in _STATUSES if (status in listed) == is_success_list]
    if not (all(ranges) and statuses):
        raise ConversionError("its response validator is not a fixed list of statuses")
    return statuses


def _format_ranges(statuses: list[int]) -> str:
    members = set(statuses)
    starts = [status for status in statuses if status - 1 not in members]
    ends = [status for status in statuses if status + 1 not in members]
    return ",".join(f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
