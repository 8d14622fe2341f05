"""Defaults of JMS endpoints."""

import re
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import JMS_SCHEMES
from camel_kit_design.delivery import accepts_loss
from camel_kit_design.prose import get_prose
from camel_kit_project.defaults.model import DefaultOption
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointUri

_MODE_OPTIONS = ("acknowledgementModeName", "acknowledgementMode")
# A migrated flow's section quotes its Mule source, and Mule's `jms:listener` answers every message with `JMSReplyTo`.
_REPLY_TERM = re.compile(r"(?i)JMSReplyTo|\breply-to\b|\brequest[-/](reply|response)\b|<[\w.-]+:listener\b")
_NEGATED_REPLY = re.compile(
    r"(?i)\b(?:no|not|never|without|ignor(?:e|es|ing))\s(?:[\w`]+\s){0,2}`?(?:JMSReplyTo|reply-to|request[-/]re\w+)"
)


def list_source_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the options with which a failed message stays on the broker, and a one-way flow awaits no reply."""
    if scope.is_supported(uri, "disableReplyTo") and _is_one_way(uri, scope) and _has_jms_sink(scope):
        yield DefaultOption("disableReplyTo", "true", "a message with JMSReplyTo does not make a send wait for a reply")
    if accepts_loss(scope.design, scope.flow) or scope.has_value(uri, "transacted", "true"):
        return
    if get_acknowledgement_mode(uri, scope) is None:
        name = "acknowledgementModeName" if scope.is_supported(uri, "acknowledgementModeName") else _MODE_OPTIONS[1]
        yield DefaultOption(name, "CLIENT_ACKNOWLEDGE", "a message is acknowledged only after it is processed")


def _is_one_way(uri: EndpointUri, scope: FlowScope) -> bool:
    """Return whether nothing in the design can depend on a reply from the consumer `uri`. Explicit `steps` can."""
    flow = scope.flow
    return not (
        flow.steps is not None
        or scope.has_option(uri, "replyTo", "exchangePattern")
        or any(example.reply for example in flow.examples)
        or any(flow.id in other.calls for other in scope.design.flows.values())
        or _REPLY_TERM.search(_NEGATED_REPLY.sub("", get_prose(scope.design, flow)))
    )


def _has_jms_sink(scope: FlowScope) -> bool:
    """Return whether the flow of `scope`, or one that it calls, sends to a JMS endpoint."""
    flows = scope.design.get_reachable_flows(scope.flow.id)
    return any(scope.parse_uri(text).scheme in JMS_SCHEMES for flow in flows for text in flow.sinks.values())


def get_acknowledgement_mode(uri: EndpointUri, scope: FlowScope) -> str | None:
    """Return the mode that `uri` or its component's properties state, in upper case."""
    return next((mode.upper() for name in _MODE_OPTIONS if (mode := scope.get_option(uri, name))), None)
