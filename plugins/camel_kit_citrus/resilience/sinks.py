"""Classifies the sinks of a flow for its fault scenarios."""

import re
from collections import defaultdict
lazy from collections.abc import Iterator, Sequence

from camel_kit_catalog.schemes import DISCARDING_SCHEMES, HTTP_CLIENT_SCHEMES, INTERNAL_SCHEMES, SQL_SCHEMES
from camel_kit_citrus.harness_properties import IN_PROCESS_SCHEMES
from camel_kit_citrus.resilience.model import SinkProfile
from camel_kit_design.delivery import accepts_loss
from camel_kit_design.endpoints import get_effective_scheme, resolve_address, resolve_with_defaults
from camel_kit_design.error_policies import build_reply_failure
from camel_kit_design.partial_delivery import is_partial_rejection
lazy from camel_kit_citrus.resilience.model import SinkRole
lazy from camel_kit_design.model import Design, Example, ExampleMessage, Flow

_QUERY = re.compile(r"sql:/*\s*select\b", re.IGNORECASE)
_WRITE_STATEMENT = re.compile(r"sql:/*\s*(insert|update|delete|merge|upsert|replace|truncate)\b", re.IGNORECASE)
_GET_REQUEST = re.compile(r"^rest:/*get:|[?&]httpMethod=GET\b", re.IGNORECASE)


def profile_sinks(design: Design, flow: Flow) -> list[SinkProfile]:
    """Return the profiles of the sinks of `flow` and of the flows that it calls, in the design's order."""
    flows = design.get_reachable_flows(flow.id)
    examples = [example for reachable in flows for example in reachable.examples]
    dead_letters = {policy.dead_letter for reachable in flows for policy in reachable.on_error}
    called_sources = {resolve_address(design, called.source) for called in flows[1:]}
    fallbacks = {name for example in examples for name in _list_fallbacks(design, flows, example)}
    examples_by_sink = defaultdict(list)
    for example in examples:
        for name in {*example.replies, *example.expect}:
            examples_by_sink[name].append(example)
    guaranteed_names = {name for owner in flows if owner.delivery != "at-most-once" for name in owner.sinks}
    is_at_most_once = accepts_loss(design, flow)
    profiles = []
    for name, uri in {name: uri for reachable in flows for name, uri in reachable.sinks.items()}.items():
        scheme = get_effective_scheme(uri, design)
        is_link = resolve_address(design, uri) in called_sources
        can_fail = not is_link if scheme in INTERNAL_SCHEMES else scheme not in IN_PROCESS_SCHEMES | DISCARDING_SCHEMES
        own_examples = examples_by_sink[name]
        replies = [reply for example in own_examples for reply in example.replies.get(name, ())]
        has_reply_body = any(reply.body and reply.body.text and not is_failure(reply) for reply in replies)
        role: SinkRole = "output" if can_fail else "internal"
        if name in dead_letters:
            role = "dead-letter"
        elif can_fail and _is_lookup(design, name, uri, own_examples, has_reply_body=has_reply_body):
            role = "lookup"
        profiles.append(
            SinkProfile(
                name=name,
                scheme=scheme,
                role=role,
                can_fail=can_fail,
                accepts_loss=is_at_most_once or name not in guaranteed_names,
                has_handled_failure=any(
                    _is_unavailable(each, name, scheme) and not each.error for each in own_examples
                ),
                has_reply_body=has_reply_body,
                is_fallback=name in fallbacks,
            )
        )
    return profiles


def is_failure(reply: ExampleMessage) -> bool:
    """Return whether `reply` is an error or has an HTTP error status."""
    return build_reply_failure(reply, "http") is not None


def list_failing_sinks(example: Example) -> list[str]:
    """Return the names of the sinks whose last reply in `example`, which repeats, is a failure."""
    return [name for name, replies in example.replies.items() if replies and is_failure(replies[-1])]


def has_unknown_outputs(example: Example) -> bool:
    """Return whether `example`, after `remove_call_expectations`, has an unchecked sink or stubs a flow."""
    has_stubbed_flow = not example.record and not example.replies.keys() <= example.expect.keys()
    return has_stubbed_flow or bool(example.unchecked)


def list_changed_tables(design: Design, uri: str, example: Example) -> list[str]:
    """Return the tables that `example` changes and the SQL sink `uri` may write; all if its statement is elsewhere."""
    tables = [table for table, rows in example.rows_after.items() if rows != example.rows_before.get(table, ())]
    statement = resolve_with_defaults(uri, design)
    if not re.match(r"sql:/*\s*\w+\s", statement):
        return tables
    return [table for table in tables if re.search(rf"\b{re.escape(table)}\b", statement, re.IGNORECASE)]


def _list_fallbacks(design: Design, flows: Sequence[Flow], example: Example) -> Iterator[str]:
    """Yield the sinks that `example` reaches although another sink keeps failing."""
    failing_names = [
        name
        for name in list_failing_sinks(example)
        if not is_partial_rejection(design, design.sinks.get(name, ""), example.replies[name][-1])
    ]
    if failing_names:
        yield from (name for name, messages in example.expect.items() if messages and name not in failing_names)
        for flow in flows:
            for name, uri in flow.sinks.items():
                if get_effective_scheme(uri, design) in SQL_SCHEMES and list_changed_tables(design, uri, example):
                    yield name


def _is_unavailable(example: Example, sink_name: str, scheme: str) -> bool:
    replies = example.replies.get(sink_name)
    failure = build_reply_failure(replies[-1], scheme) if replies else None
    return failure is not None and not failure.is_rejection


def _is_lookup(design: Design, name: str, uri: str, examples: Sequence[Example], *, has_reply_body: bool) -> bool:
    """Return whether the sink `name` only reads: it is an SQL query, an HTTP GET, or it only answers in `examples`."""
    resolved_uri = resolve_with_defaults(uri, design)
    if _WRITE_STATEMENT.match(resolved_uri):
        return False
    requests = [message for example in examples for message in example.expect.get(name, ())]
    has_request_body = any(request.body or request.body_parts for request in requests)
    if get_effective_scheme(uri, design) not in HTTP_CLIENT_SCHEMES:
        return bool(_QUERY.match(resolved_uri)) or (has_reply_body and not has_request_body)
    if methods := {request.method.upper() for request in requests if request.method}:
        return methods == {"GET"} and has_reply_body
    return has_reply_body and (bool(_GET_REQUEST.search(resolved_uri)) or not has_request_body)
