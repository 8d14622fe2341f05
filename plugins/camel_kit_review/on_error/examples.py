"""The error handling that a flow's examples require beyond its `onError`."""

import re
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import HTTP_SERVER_SCHEMES, SCHEDULER_SCHEMES
from camel_kit_design.endpoints import get_declared_scheme
from camel_kit_design.error_policies import build_reply_failure, select_policy
from camel_kit_design.model import LOG_STEP_PREFIX, UNLIMITED_RETRIES, ErrorPolicy, ExampleMessage
from camel_kit_design.partial_delivery import is_partial_rejection
lazy from camel_kit_design.error_policies import ExchangeFailure
lazy from camel_kit_design.model import Design, Example, Flow

_EXPRESSION = re.compile(r"\$\{(?:[^{}]|\{[^{}]*\})*\}")
_WORD = re.compile(r"[^\W\d_]+")


def list_recovered_failures(design: Design, flow: Flow) -> set[tuple[str, ExchangeFailure]]:
    """Return (sink name, failure) for each failure whose outcome in an example of `flow` differs from `onError`."""
    reached_flows = design.get_reachable_flows(flow.id)
    return {
        (sink_name, failure)
        for example in flow.examples
        for name in example.replies
        for owner in [next((other for other in reached_flows if name in other.sinks and other.on_error), flow)]
        for failure in _iterate_recovered_failures(design, owner, example, name)
        for sink_name in _list_replaced_sinks(design, flow, name)
    }


def _list_replaced_sinks(design: Design, flow: Flow, name: str) -> list[str]:
    """Return the sinks for which the replies of `name` stand: `name`, and those that it reaches if it is a flow."""
    if name not in design.flows or name not in design.get_called_flow_ids(flow.id):
        return [name]
    return [name, *(sink_name for called in design.get_reachable_flows(name) for sink_name in called.sinks)]


def _iterate_recovered_failures(design: Design, owner: Flow, example: Example, name: str) -> Iterator[ExchangeFailure]:
    """Replay the calls to the sink `name` under the `onError` of `owner`, and yield where `example` differs."""
    replies, uri = example.replies[name], design.sinks.get(name, "")
    scheme = get_declared_scheme(design, uri)
    is_counted = name in example.expect or example.record  # else it is a stubbed flow or an unchecked sink
    call_count = count_arrivals(example, name) if is_counted else len(replies)
    has_error = example.error or (example.reply is not None and example.reply.status == 500)
    # A source that never redelivers leaves only the route to repeat a call for one message, as in a retried scope.
    is_retry_in_route = len(example.given) == 1 and not owner.on_error and _delivers_once(design, owner)
    attempt_count = 0
    for index in range(call_count):
        reply = replies[min(index, len(replies) - 1)]
        failure = None if is_partial_rejection(design, uri, reply) else build_reply_failure(reply, scheme)
        attempt_count = attempt_count + 1 if failure else 0
        if failure is None:
            continue
        policy = select_policy(owner.on_error, failure) or ErrorPolicy()
        if policy.retries == UNLIMITED_RETRIES or attempt_count <= policy.retries:
            if index == call_count - 1 and not any(other.dead_letter == name for other in owner.on_error):
                yield failure
            continue
        attempt_count = 0
        if policy.dead_letter and count_arrivals(example, policy.dead_letter):
            continue
        if not has_error or (is_retry_in_route and index < call_count - 1):
            yield failure


def _delivers_once(design: Design, flow: Flow) -> bool:
    return get_declared_scheme(design, flow.source) in {"direct", *HTTP_SERVER_SCHEMES, *SCHEDULER_SCHEMES}


def count_arrivals(example: Example, name: str) -> int:
    """Return the number of messages that `example` expects at the sink `name`."""
    return sum(message.times for message in example.expect.get(name, ()))


def expects_log_line(flow: Flow, template: str) -> bool:
    """Return whether an example of `flow` expects, with no error, a log line with the literal words of `template`."""
    words = set(_WORD.findall(_EXPRESSION.sub(" ", template)))
    names = [name for name, uri in flow.sinks.items() if uri.startswith(LOG_STEP_PREFIX)]
    examples = (example for example in flow.examples if not example.error)
    bodies = (message.body for example in examples for name in names for message in example.expect.get(name, ()))
    return bool(words) and any(body and all(word in body.text for word in words) for body in bodies)


def may_drop_message(example: Example) -> bool:
    """Return whether `example` gives more messages than one of its sinks receives."""
    given_count = sum(isinstance(item, ExampleMessage) for item in example.given)
    return min((count_arrivals(example, name) for name in example.expect), default=0) < given_count and not (
        example.error
    )


def defines_dead_letter_body(flow: Flow, name: str) -> bool:
    """Return whether an example expects another body at the dead letter `name` than one that it gives."""
    return any(
        message.body not in [item.body for item in example.given if isinstance(item, ExampleMessage)]
        for example in flow.examples
        for message in example.expect.get(name, ())
        if message.body and not message.body.text.startswith("@")
    )
