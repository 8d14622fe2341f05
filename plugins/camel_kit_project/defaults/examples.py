"""What a design's examples show about the messages at an endpoint."""

import mimetypes
lazy from collections.abc import Iterable

from camel_kit_design.model import ExampleMessage, RestartAction
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointUri


def find_sink_names(uri: EndpointUri, scope: FlowScope) -> set[str]:
    """Return the names in the flow's `to` that can stand for `uri`."""
    sinks = {name: scope.parse_uri(text) for name, text in scope.flow.sinks.items()}
    of_scheme = {name: sink for name, sink in sinks.items() if sink.scheme == uri.scheme}
    at_path = {name: sink for name, sink in of_scheme.items() if sink.path == uri.path}
    with_options = {name for name, sink in at_path.items() if sink.options == uri.options}
    return with_options or set(at_path) or {name for name, sink in of_scheme.items() if "*" in sink.path}


def list_expected_messages(uri: EndpointUri, scope: FlowScope) -> list[ExampleMessage]:
    """Return the messages that any example expects at the sink `uri`."""
    names = find_sink_names(uri, scope)
    examples = (example for flow in scope.design.flows.values() for example in flow.examples)
    return [message for example in examples for name in names for message in example.expect.get(name, ())]


def list_given_messages(scope: FlowScope) -> list[ExampleMessage]:
    """Return the messages that the flow's examples give to its source."""
    return [item for example in scope.flow.examples for item in example.given if isinstance(item, ExampleMessage)]


def expects_duplicate_after_restart(scope: FlowScope) -> bool:
    """Return whether an example of the flow repeats an input around a restart, and expects an output for each input."""
    for example in scope.flow.examples:
        inputs = [item for item in example.given if isinstance(item, ExampleMessage)]
        if RestartAction() in example.given and any(inputs.count(message) > 1 for message in inputs):
            output_counts = (sum(message.times for message in messages) for messages in example.expect.values())
            if max(output_counts, default=0) >= len(inputs):
                return True
    return False


def has_binary_body(messages: Iterable[ExampleMessage]) -> bool:
    """Return whether a message has a `bodyBase64`, or a `bodyFile` whose suffix names a binary format."""
    bodies = (message.body for message in messages if message.body)
    return any(body.kind == "binary" or (body.kind == "file" and _is_binary_name(body.text)) for body in bodies)


def _is_binary_name(path: str) -> bool:
    # The built-in table, unlike `guess_type`, is the same on every machine.
    media_type = mimetypes.MimeTypes().guess_type(path)[0] or "text/plain"
    return not (media_type.startswith(("text/", "message/")) or media_type.endswith(("json", "xml", "yaml")))
