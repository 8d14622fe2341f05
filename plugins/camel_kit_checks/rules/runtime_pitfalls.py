"""Steps that run without an error and give a wrong result. Each is reported only if the route shows its cause."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

from camel_kit_checks import snippets
from camel_kit_routes.problems import Problem
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, HTTP_SERVER_SCHEMES, SCHEDULER_SCHEMES
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_TEXT_SINK_SCHEMES = frozenset({"kafka", "paho", "paho-mqtt5", "aws2-sqs", "aws2-sns", "nats"})

_BODY_PRESERVING_STEPS = frozenset(
    {"log", "setHeader", "setHeaders", "setProperty", "setVariable", "setVariables", "filter", "choice", "wireTap"}
    | {"removeHeader", "removeHeaders", "removeProperty", "removeVariable", "validate", "delay", "throttle", "doTry"}
    | {"step", "when", "otherwise", "idempotentConsumer"}
)
_RETRIES_DISABLED_KEY = "camel.component.{}.automatic-retries-disabled"


class _MessageState(NamedTuple):
    """What is known of the message at a step. `body` is text, parsed, response, or "" where it is not known."""

    body: str
    has_caller_headers: bool
    was_parsed: bool = False


def check_runtime_pitfalls(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the HTTP calls and the sends of unmarshalled bodies in `route_file` that give a wrong result."""
    senders = {id(endpoint.element): endpoint for endpoint in route_file.endpoints if endpoint.role == "producer"}
    calls = [endpoint for endpoint in senders.values() if endpoint.scheme in APACHE_HTTP_SCHEMES]
    if calls:
        yield from _check_double_retries(calls, route_file, project)
    elif not route_file.dataformats or _TEXT_SINK_SCHEMES.isdisjoint(sender.scheme for sender in senders.values()):
        return
    tracer = _PitfallTracer(senders, route_file)
    for route in route_file.routes:
        scheme = route.source.scheme if route.source else ""
        tracer.trace_steps(
            route.element, _MessageState("" if scheme in SCHEDULER_SCHEMES else "text", scheme in HTTP_SERVER_SCHEMES)
        )
    yield from tracer.problems


def _check_double_retries(calls: list[RouteEndpoint], route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the first of the HTTP `calls` that both a redelivery policy and the HTTP client retry."""
    policies = (policy for policy in route_file.elements if policy.name == "redeliveryPolicy")
    retrying = [policy for policy in policies if policy.get_text("maximumRedeliveries") not in {"", "0"}]
    roots = [policy.get_root() for policy in retrying]
    is_global, retrying_routes = any(root.name not in {"route", "from"} for root in roots), set(map(id, roots))
    for call in (call for call in calls if "httpClient.retryStrategy" not in call.options):
        key, call_root = _RETRIES_DISABLED_KEY.format(call.scheme), call.element.get_root()
        if (is_global or id(call_root) in retrying_routes) and normalize_option_name(key) not in map(
            normalize_option_name, project.property_keys
        ):
            message = "the HTTP client itself repeats a call that gets 503, which doubles the route's retries"
            yield Problem("http-double-retry", call.line, message, f"add {key}=true to application.properties")
            return


class _PitfallTracer:
    """Follows the message through a route, and collects `problems`. `senders` maps a node's `id()` to its endpoint."""

    def __init__(self, senders: dict[int, RouteEndpoint], route_file: RouteFile) -> None:
        self.senders = senders
        self.dsl = route_file.dsl
        self.sets_method = "CamelHttpMethod" in route_file.text or any(
            node.name == "setHeader" and node.get_text("name") in {"", "CamelHttpMethod"}
            for node in route_file.elements
        )
        self.problems: list[Problem] = []

    def trace_steps(self, parent: RouteNode, message: _MessageState) -> _MessageState:
        """Return the state of `message` after the steps of `parent`."""
        for step in parent.children:
            if step.is_step:
                message = self._trace_step(step, message)
        return message

    def _trace_step(self, step: RouteNode, message: _MessageState) -> _MessageState:
        """Check `step`, and return the state of `message` after it."""
        if message.body == "response" and message.was_parsed and _reads_fields(step):
            text = "the body is now the HTTP answer, and no longer the parsed message"
            fix = f"unmarshal the answer first; or keep the body, with {snippets.RECEIVE_VARIABLE.format_for(self.dsl)}"
            self.problems.append(Problem("http-replaces-body", step.line, text, fix))
            message = message._replace(body="")
        if endpoint := self.senders.get(id(step)):
            return self._trace_send(endpoint, message)
        if step.name == "unmarshal":
            parsed = bool(
                step.find_child("json")
                or step.find_child("csv")
                or step.find_child("jacksonXml")
                or step.find_child("yaml")
            )
            return message._replace(
                body="parsed" if parsed and not step.get_text("variableReceive") else "", was_parsed=parsed
            )
        if step.name == "process" and self.dsl != "yaml":
            return _MessageState("", has_caller_headers=False)  # the project's code may remove them
        if step.name.startswith("removeHeader"):
            return message._replace(has_caller_headers=False)
        preserves_body = step.name in _BODY_PRESERVING_STEPS or (
            step.name == "split" and _get_simple_text(step) == "${body}"
        )
        inner_state = message if preserves_body else message._replace(body="")
        branches = [step, *(child for child in step.children if child.name in {"when", "otherwise"})]
        outcomes = {self.trace_steps(branch, inner_state) for branch in branches}
        return (
            inner_state
            if outcomes == {inner_state}
            else _MessageState("", all(outcome.has_caller_headers for outcome in outcomes))
        )

    def _trace_send(self, endpoint: RouteEndpoint, message: _MessageState) -> _MessageState:
        """Check the send to `endpoint`, and return the state of `message` after it."""
        step, options, line = endpoint.element, endpoint.options, endpoint.line
        sends_body = not step.get_text("variableSend")
        if endpoint.scheme in _TEXT_SINK_SCHEMES:
            if message.body == "parsed" and sends_body and "valueSerializer" not in options:
                text = f"the body was unmarshalled, and reaches {endpoint.scheme} as text such as {{id=A-1}}"
                fix = f"add {snippets.MARSHAL_JSON.format_for(self.dsl)} before it"
                self.problems.append(Problem("unmarshalled-body", line, text, fix))
            return message
        if endpoint.scheme not in APACHE_HTTP_SCHEMES:
            return message if endpoint.scheme == "log" or step.name == "wireTap" else _MessageState("", False)
        is_lookup = (
            re.search(r"/\$\{[^}]*\}$", endpoint.path) and not options.get("httpMethod") and not self.sets_method
        )
        if is_lookup and sends_body and message.body in {"text", "parsed"} and "?" not in endpoint.uri_text:
            text = "there is a body and no httpMethod, so this call is a POST"
            fix = f"add {'httpMethod: GET' if self.dsl == 'yaml' else 'httpMethod=GET'}, or POST if that is intended"
            self.problems.append(Problem("http-method", line, text, fix))
        is_filtered = not options.keys().isdisjoint({"skipRequestHeaders", "headerFilterStrategy", "bridgeEndpoint"})
        if message.has_caller_headers and sends_body and not is_filtered:
            text = "the caller's headers, Authorization and Cookie among them, are forwarded to this service"
            fix = f"add {snippets.REMOVE_HEADERS.format_for(self.dsl)} before it"
            self.problems.append(Problem("http-header-leak", line, text, fix))
        if step.get_text("variableReceive") or step.name == "wireTap":
            return message
        return message._replace(body="" if step.get_text("aggregationStrategy") else "response")


def _get_simple_text(step: RouteNode) -> str:
    holder = step.find_child("expression") or step
    return next((child.get_text("expression") for child in holder.children if child.name == "simple"), "")


def _reads_fields(step: RouteNode) -> bool:
    parts = [step, *(child for child in step.children if child.name == "when")]
    return "${body[" in " ".join((step.get_text("message"), step.get_text("uri"), *map(_get_simple_text, parts)))
