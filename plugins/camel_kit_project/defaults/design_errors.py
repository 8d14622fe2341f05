"""Finds what a design states that contradicts a flow's delivery guarantee, or that no default can make safe."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator, Sequence

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, FILE_SCHEMES, JMS_SCHEMES, MAIL_SCHEMES, SQL_SCHEMES
from camel_kit_design.called_flows import find_handling_caller
from camel_kit_design.delivery import accepts_loss, get_delivery
from camel_kit_design.partial_delivery import allows_partial_delivery, list_partial_delivery_sinks
from camel_kit_project.defaults.components import jms, kafka, mail
from camel_kit_project.defaults.examples import list_expected_messages
from camel_kit_project.defaults.secrets import find_user_info_password
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointUri

_ACCEPT_LOSS = "or accept the loss with `delivery: at-most-once`"
_EARLY_ACKNOWLEDGEMENTS = frozenset({"AUTO_ACKNOWLEDGE", "DUPS_OK_ACKNOWLEDGE", "1", "3"})
# Repeating a message at these changes nothing outside the application.
_WITHOUT_EFFECT = frozenset({"log", "direct", "xslt", "xslt-saxon", "validator", "json-validator"})
_SKIPS_EXISTING_ROW = re.compile(
    r"\bon\s+(conflict|duplicate\s+key)\b|\binsert\s+ignore\b|\bnot\s+exists\b", re.IGNORECASE
)
_INCREMENT = re.compile(r"(?:\bset|,)\s*(\w+)\s*=\s*(?:\w+\.)?\1\s*(?:[-+*]|\|\|)", re.IGNORECASE)


class DesignViolation(NamedTuple):
    flow: str
    uri: str  # as the design writes it, to find its line
    message: str
    fix: str


def find_violations(scopes: Sequence[FlowScope]) -> Iterator[DesignViolation]:
    """Yield the violations of a design; `scopes` has one entry for each of its flows."""
    by_id = {scope.flow.id: scope for scope in scopes}
    for scope in scopes:
        yield from _check_source(scope)
        yield from _check_sinks(scope)
        yield from _check_partial_delivery(scope)
        if scope.flow.delivery == "exactly-once":
            for reached in scope.design.get_reachable_flows(scope.flow.id):
                yield from _check_exactly_once(scope.flow.id, by_id[reached.id])
    yield from _check_shared_groups(scopes)


def _check_source(scope: FlowScope) -> Iterator[DesignViolation]:
    """Yield a violation if an option of the flow's source loses messages, and the flow does not accept that."""
    flow, source = scope.flow, scope.source
    if accepts_loss(scope.design, flow):
        return
    if source.scheme == "kafka" and scope.has_value(source, "breakOnFirstError", "false"):
        cause, fix = "with breakOnFirstError=false Kafka skips a failed record", "breakOnFirstError=true"
    elif (
        source.scheme in JMS_SCHEMES
        and jms.get_acknowledgement_mode(source, scope) in _EARLY_ACKNOWLEDGEMENTS
        and not scope.has_value(source, "transacted", "true")
    ):
        cause, fix = "its acknowledgement mode removes a message before it is delivered", "transacted=true"
    else:
        return
    message = f"`{flow.id}` is {get_delivery(scope.design, flow)}, but {cause}"
    yield DesignViolation(flow.id, flow.source, message, f"write `{fix}` in `from`, {_ACCEPT_LOSS}")


def _check_shared_groups(scopes: Sequence[FlowScope]) -> Iterator[DesignViolation]:
    """Yield a violation for a flow that a component-wide group would make compete with another for records."""
    readers: dict[tuple[str, str], str] = {}
    for scope in scopes:
        flow, source = scope.flow, scope.source
        if source.scheme != "kafka" or "groupId" in source.options or not scope.has_option(source, "groupId"):
            continue
        for topic in sorted(kafka.get_position(source, scope).topics):
            other = readers.setdefault((source.options.get("brokers", ""), topic), flow.id)
            if other != flow.id and not accepts_loss(scope.design, flow):
                message = (
                    f"`{flow.id}` and `{other}` read one topic in the group of camel.component.kafka.group-id, "
                    "so each would get only a part of its records"
                )
                yield DesignViolation(flow.id, flow.source, message, f"write `groupId={flow.id}` in `from`")


def _check_sinks(scope: FlowScope) -> Iterator[DesignViolation]:
    """Yield a violation for each sink whose password or recipient Camel would ignore."""
    for name, text in scope.flow.sinks.items():
        uri = scope.parse_uri(text)
        if uri.scheme in APACHE_HTTP_SCHEMES and find_user_info_password(text):
            message = f"`{name}` has a password before its host, which Camel's HTTP client does not send"
            fix = "write `?authenticationPreemptive=true&authUsername=NAME&authPassword={{PROPERTY}}`"
            yield DesignViolation(scope.flow.id, text, message, fix)
        elif uri.scheme in MAIL_SCHEMES and scope.has_option(uri, "to"):
            headers = mail.find_used_headers(uri, scope) & mail.RECIPIENT_HEADERS
            if headers and "to" not in headers:
                header = min(headers)
                message = f"with the header {header.title()}, Camel ignores the option `to` of `{name}`"
                fix = f"write `{header}=` in the URI instead of the header, or expect the header To as well"
                yield DesignViolation(scope.flow.id, text, message, fix)


def _check_partial_delivery(scope: FlowScope) -> Iterator[DesignViolation]:
    """Yield a violation for each `sendpartial` that JavaMail ignores, or whose handler would bypass a caller's."""
    design, flow = scope.design, scope.flow
    for name, text in flow.sinks.items():
        uri = scope.parse_uri(text)
        if (
            uri.scheme == "smtps"
            and "mail.smtp.sendpartial" in uri.options
            and not allows_partial_delivery(design, text)
        ):
            message = f"`{name}` uses smtps, for which JavaMail ignores `mail.smtp.sendpartial`"
            yield DesignViolation(flow.id, text, message, "write `mail.smtps.sendpartial=true`")
    if flow.on_error or not flow.source.startswith("direct:"):
        return
    for name in list_partial_delivery_sinks(design, flow):
        if caller := find_handling_caller(design, flow):
            message = f"`{name}` has `sendpartial`, so failures of `{flow.id}` bypass the `onError` of `{caller.id}`"
            fix = f"send the mail in `{caller.id}`, or give `{flow.id}` its own `onError`"
            yield DesignViolation(flow.id, flow.sinks[name], message, fix)


def _check_exactly_once(flow_id: str, scope: FlowScope) -> Iterator[DesignViolation]:
    """Yield a violation for each sink of `scope.flow` at which a repeated message shows. A dead letter may repeat."""
    dead_letters = {policy.dead_letter for policy in scope.flow.on_error}
    for name, text in scope.flow.sinks.items():
        if name not in dead_letters and (cause := _explain_repetition(scope.parse_uri(text), scope)):
            message = f"`{flow_id}` cannot be exactly-once: after a failure the sink `{name}` {cause}"
            fix = "write `delivery: at-least-once`, or send only to rows with a unique key and to whole files"
            yield DesignViolation(flow_id, text, message, fix)


def _explain_repetition(uri: EndpointUri, scope: FlowScope) -> str:
    """Return what a repeated message does at the sink `uri`, or "" if the result stays the same."""
    if uri.scheme in FILE_SCHEMES:
        return "appends a message twice" if scope.has_value(uri, "fileExist", "Append") else ""
    if uri.scheme in SQL_SCHEMES:
        return "" if _has_transactional_filter(scope.design) else _explain_repeated_statement(uri.path, scope.design)
    methods = {(message.method or "").upper() for message in list_expected_messages(uri, scope)}
    is_lookup = methods == {"GET"} or scope.has_value(uri, "httpMethod", "GET")
    return "" if is_lookup or uri.scheme in _WITHOUT_EFFECT else "can get a message twice"


def _explain_repeated_statement(statement: str, design: Design) -> str:
    if _INCREMENT.search(statement):
        return "changes a row twice"
    has_no_key = design.schema and not re.search(r"\b(primary\s+key|unique)\b", design.schema, re.IGNORECASE)
    return "inserts a row twice, as its table has no unique key" if is_plain_insert(statement) and has_no_key else ""


def is_plain_insert(statement: str) -> bool:
    """Return whether the SQL `statement` is an insert that does not skip an existing row."""
    return statement.lstrip().lower().startswith("insert") and not _SKIPS_EXISTING_ROW.search(statement)


def _has_transactional_filter(design: Design) -> bool:
    return any(re.search(r"Jdbc\w*(MessageId|Idempotent)Repository", str(bean.get("type"))) for bean in design.beans)
