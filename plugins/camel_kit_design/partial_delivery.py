"""Partial delivery: with JavaMail's `sendpartial`, a mail goes to the recipients that the server does not reject."""

import re

from camel_kit_catalog.schemes import MAIL_SCHEMES
from camel_kit_design.endpoints import resolve_with_defaults
lazy from camel_kit_design.model import Design, ExampleMessage, Flow

_RECIPIENT_HEADERS = frozenset({"to", "cc", "bcc"})


def allows_partial_delivery(design: Design, uri: str) -> bool:
    """Return whether `uri` is a mail sink that enables the `sendpartial` property of its own protocol."""
    resolved_uri = resolve_with_defaults(uri, design)
    scheme = resolved_uri.partition(":")[0]
    return scheme in MAIL_SCHEMES and bool(re.search(rf"[?&]mail\.{scheme}\.sendpartial=(?i:true)(&|$)", resolved_uri))


def list_partial_delivery_sinks(design: Design, flow: Flow) -> list[str]:
    """Return the sinks of `flow` that allow partial delivery, except dead letters, to which no handler applies."""
    dead_letters = {policy.dead_letter for policy in flow.on_error}
    return [
        name for name, uri in flow.sinks.items() if name not in dead_letters and allows_partial_delivery(design, uri)
    ]


def is_partial_rejection(design: Design, uri: str, reply: ExampleMessage) -> bool:
    """Return whether `reply` permanently rejects only the recipients that it names, and `uri` sends to the others."""
    names_recipients = any(name.lower() in _RECIPIENT_HEADERS for name in reply.headers)
    return (reply.status or 0) >= 500 and names_recipients and allows_partial_delivery(design, uri)
