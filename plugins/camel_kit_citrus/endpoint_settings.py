"""Derives the harness's settings from a design's endpoint URIs."""

import re
from urllib.parse import parse_qs

from attrs import evolve

from camel_kit_design.model import Design, ExampleMessage, Flow
lazy from camel_kit_catalog.schemes import EMBEDDED_HTTP_SCHEMES, JMS_SCHEMES
lazy from camel_kit_design.endpoints import get_effective_scheme, resolve_with_defaults

_REQUEST_OPTIONS = re.compile(r"[?&](replyTo|requestTimeout|exchangePattern=InOut)")


def list_one_way_sinks(design: Design) -> list[str]:
    """Return the names of the JMS sinks from which nothing in `design` expects a reply."""
    replying_sinks = {
        name
        for flow in design.flows.values()
        for example in flow.examples
        for name, replies in example.replies.items()
        if any(reply.body or reply.headers for reply in replies)
    }
    return [
        name
        for name, uri in design.sinks.items()
        if get_effective_scheme(uri, design) in JMS_SCHEMES
        and name not in replying_sinks
        and not _REQUEST_OPTIONS.search(uri)
    ]


def complete_http_request(message: ExampleMessage, design: Design, flow: Flow) -> ExampleMessage:
    """Return `message` with a method and a path, taking those that it lacks from the source of `flow`."""
    method, template = parse_http_operation(resolve_with_defaults(flow.source, design))
    path = message.path or re.sub(
        r"\{(\w+)\}", lambda match: str(message.headers.get(match[1], match[0])), template or "/"
    )
    if path.startswith("?"):
        path = template + path
    method = message.method or method or ("POST" if message.body else "GET")
    return evolve(message, method=method.upper(), path=path if path.startswith("/") else f"/{path}")


def parse_http_operation(source: str) -> tuple[str, str]:
    """Return the HTTP method and the path template of the URI `source`; either may be empty."""
    address, _, query = source.partition("?")
    options = {name: values[0] for name, values in parse_qs(query).items()}
    scheme, _, remainder = address.partition(":")
    remainder = remainder.removeprefix("//")
    method = options.get("httpMethodRestrict", options.get("method", "")).split(",")[0]
    if scheme == "rest":
        verb, *segments = re.split(r"[: ]", remainder)
        segments = [*segments, options.get("path", ""), options.get("uriTemplate", "")]
        return verb or method, "/" + "/".join(segment.strip("/") for segment in segments if segment.strip("/"))
    if scheme in EMBEDDED_HTTP_SCHEMES:
        return method, re.sub(r"^(https?://)?[^/]*", "", remainder)
    return method, remainder if scheme in {"platform-http", "servlet"} else ""
