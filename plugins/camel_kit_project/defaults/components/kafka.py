"""Defaults of Kafka endpoints."""

import re
from typing import Any
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import FILE_SCHEMES
from camel_kit_catalog.versions import parse_release
from camel_kit_design.delivery import accepts_loss
from camel_kit_project.defaults.examples import (
    find_sink_names,
    has_binary_body,
    list_expected_messages,
    list_given_messages,
)
from camel_kit_project.defaults.model import DefaultOption, KafkaPosition
from camel_kit_project.serialization.sources import DESERIALIZER_CLASS, SERIALIZER_CLASS
from camel_kit_routes.parsers.yaml.source_tree import YamlRouteNode
from camel_kit_syntax.yaml_tree import YamlNode, convert_to_data
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

COMMIT_REASON = "an offset is committed only after its record is processed"
_COMMIT_OPTIONS = ("autoCommitEnable", "allowManualCommit", "offsetRepository")
_COMMIT_PROCESSORS_RELEASE = (4, 14)
_RECORD_COMMIT = {"process": {"ref": "#class:org.apache.camel.component.kafka.ManualCommit"}}
_BATCH_COMMIT = {"process": {"ref": "#class:org.apache.camel.component.kafka.BatchManualCommit"}}
_HEADER_COMMIT = {"script": {"expression": {"simple": {"expression": "${header.CamelKafkaManualCommit.commit}"}}}}
_SERIALIZATION = "org.apache.kafka.common.serialization"
_BYTES_REASON = "bytes that are not UTF-8 text stay unchanged"
# Steps that leave the body as the source gave it.
_BODY_PRESERVING_STEPS = frozenset(
    {"to", "toD", "log", "choice", "filter", "idempotentConsumer", "stop", "setProperty", "removeProperty"}
    | {"setHeader", "setHeaders", "removeHeader", "removeHeaders"}
)
# Steps of a generated handler that restore the original message or end its transaction.
_HANDLER_STEPS = frozenset({"claimCheck", "rollback"})
_KEY_HEADERS = frozenset({"camelkafkakey", "kafka.key"})
_CUSTOM_SERIALIZATION = re.compile(r"serializer|schema-?registry", re.IGNORECASE)


def list_source_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the options with which a consumer misses no record."""
    position = scope.position or _get_accepted_position(uri, scope)
    yield DefaultOption("groupId", position.group, "a restart resumes at the committed offset")
    if has_binary_body(list_given_messages(scope)):
        yield DefaultOption("valueDeserializer", f"{_SERIALIZATION}.ByteArrayDeserializer", _BYTES_REASON)
    if not accepts_loss(scope.design, scope.flow):
        yield from _list_offset_options(uri, position, scope)
    sinks = map(scope.parse_uri, scope.flow.sinks.values())
    for part in sorted({part for sink in sinks for part in _list_forwarded_parts(sink, scope)}):
        yield DefaultOption(f"{part}Deserializer", DESERIALIZER_CLASS, _BYTES_REASON)


def _list_offset_options(uri: EndpointUri, position: KafkaPosition, scope: FlowScope) -> Iterator[DefaultOption]:
    if position.offset_reset == "earliest":
        yield DefaultOption("autoOffsetReset", "earliest", "records sent before the first start are read")
    else:
        yield DefaultOption("autoOffsetReset", "latest", "the published flow does not replay its topic")
    yield DefaultOption("breakOnFirstError", "true", "a failed record is read again, not skipped")
    if needs_manual_commit(uri, scope):
        yield DefaultOption("autoCommitEnable", "false", COMMIT_REASON)
        yield DefaultOption("allowManualCommit", "true", COMMIT_REASON)


def list_sink_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the byte serializer for a sink that is certain to get bytes."""
    if has_binary_body(list_expected_messages(uri, scope)) or _gets_source_bytes(uri, scope):
        yield DefaultOption("valueSerializer", f"{_SERIALIZATION}.ByteArraySerializer", _BYTES_REASON)
    for part in _list_forwarded_parts(uri, scope):
        yield DefaultOption(f"{part}Serializer", SERIALIZER_CLASS, _BYTES_REASON)


def _list_forwarded_parts(uri: EndpointUri, scope: FlowScope) -> list[str]:
    """Return which of "key" and "value" the sink `uri` is certain to get as the flow's Kafka source read them.

    Camel converts a body or key only for Kafka's own serializers, so no other sink can use SERIALIZER_CLASS.
    """
    if not (uri.scheme == scope.source.scheme == "kafka") or _may_have_custom_serialization(scope):
        return []
    producers = [endpoint for endpoint in scope.usage.endpoints if endpoint.role == "producer"]
    sends = [endpoint for endpoint in producers if scope.parse_uri(endpoint.uri_text)[:2] == uri[:2]]
    if not sends or "aggregate" in scope.usage.eips or scope.has_value(scope.source, "batching", "true"):
        return []
    steps = [element for element in scope.usage.elements if element.is_step and not is_in_commit_step(element)]
    allowed_names = _BODY_PRESERVING_STEPS
    is_dead_letter = any(policy.dead_letter in find_sink_names(uri, scope) for policy in scope.flow.on_error)
    if is_dead_letter and all(_is_in_handler(send.element) for send in sends):
        steps = list(filter(_is_in_handler, steps))
        producers = [endpoint for endpoint in producers if _is_in_handler(endpoint.element)]
        # A claim check that is used once sets a marker body before it restores the message.
        allowed_names |= _HANDLER_STEPS | ({"setBody"} if any(step.name == "claimCheck" for step in steps) else set())
    if any(step.name not in allowed_names for step in steps) or any(
        scope.parse_uri(endpoint.uri_text).scheme not in {"kafka", "log", "file"} for endpoint in producers
    ):
        return []
    sets_key = any(step.name == "setHeaders" or step.get_text("name").lower() in _KEY_HEADERS for step in steps)
    is_binary = has_binary_body([*list_given_messages(scope), *list_expected_messages(uri, scope)])
    return [part for part, is_excluded in (("key", sets_key), ("value", is_binary)) if not is_excluded]


def _is_in_handler(element: RouteNode) -> bool:
    return any(ancestor.name == "onException" for ancestor in element.iter_ancestors())


def _may_have_custom_serialization(scope: FlowScope) -> bool:
    """Return whether the design or the user's project may choose a serializer, a deserializer or their encoding."""
    flow = scope.flow
    settings = (flow.source, flow.sinks, flow.steps, scope.design.beans, scope.properties)
    return scope.has_user_build or any(_CUSTOM_SERIALIZATION.search(str(setting)) for setting in settings)


def _gets_source_bytes(uri: EndpointUri, scope: FlowScope) -> bool:
    source = scope.source
    is_file = source.scheme in FILE_SCHEMES and not scope.has_option(source, "charset")
    if not (is_file or has_binary_body(list_given_messages(scope))):
        return False
    dead_letters = {policy.dead_letter for policy in scope.flow.on_error}
    if "aggregate" not in scope.usage.eips and not dead_letters.isdisjoint(find_sink_names(uri, scope)):
        return True
    steps = {element.name for element in scope.usage.elements if element.is_step and not is_in_commit_step(element)}
    schemes = {endpoint.scheme for endpoint in scope.usage.endpoints if endpoint.role == "producer"}
    return steps <= _BODY_PRESERVING_STEPS and schemes <= {"kafka", "log", "file"}


def get_position(uri: EndpointUri, scope: FlowScope) -> KafkaPosition:
    """Return where the consumer `uri` starts with no default added."""
    return KafkaPosition(
        topics=frozenset(topic.strip() for topic in uri.path.split(",")),
        group=scope.get_option(uri, "groupId") or "",
        offset_reset=(scope.get_option(uri, "autoOffsetReset") or "").lower(),
    )


def get_route_position(scope: FlowScope) -> KafkaPosition | None:
    """Return the position of the Kafka consumer in `scope.usage`, or None if it has none."""
    sources = (route.source for route in scope.usage.routes if route.source)
    uris = (scope.parse_uri(source.uri_text, source.parameters) for source in sources)
    return next((get_position(uri, scope) for uri in uris if uri.scheme == "kafka"), None)


def choose_position(scope: FlowScope, published: KafkaPosition | None) -> KafkaPosition:
    """Return the position of the flow's source: what the design states, else the `published` one, else the default."""
    stated = get_position(scope.source, scope)
    group = stated.group
    if not group and published and (_is_generated_group(published.group, scope) or _is_named(published.group, scope)):
        group = published.group
    group = group or _format_group(scope)
    is_latest = accepts_loss(scope.design, scope.flow) or (
        published is not None and (published.group, published.offset_reset) == (group, "latest")
    )
    return KafkaPosition(stated.topics, group, stated.offset_reset or ("latest" if is_latest else "earliest"))


def _get_accepted_position(uri: EndpointUri, scope: FlowScope) -> KafkaPosition:
    """Return the route's own position where an earlier run could have chosen it, else the default one."""
    actual = get_route_position(scope) or get_position(uri, scope)
    group = actual.group if _is_generated_group(actual.group, scope) else _format_group(scope)
    is_replay_declined = bool(actual.group) and actual.offset_reset == "latest"
    return KafkaPosition(actual.topics, group, "latest" if is_replay_declined else "earliest")


def _format_group(scope: FlowScope) -> str:
    return f"{scope.design.name}.{scope.flow.id}"


def _is_generated_group(group: str, scope: FlowScope) -> bool:
    """Return whether `group` is the flow's default under any project name."""
    return group.endswith(f".{scope.flow.id}")


def _is_named(group: str, scope: FlowScope) -> bool:
    """Return whether the flow's section of the design contains `group` as a word."""
    return bool(group) and re.search(rf"(?<![\w.-]){re.escape(group)}(?![\w-])", scope.flow.section) is not None


def needs_manual_commit(uri: EndpointUri, scope: FlowScope) -> bool:
    """Return whether the designed source `uri` gets the commit step.

    Camel's automatic commit loses a record that fails while the application stops. A route's own `onCompletion`
    would disable one at the top of the file, so such a file keeps the automatic commit.
    """
    has_global_completion = any(
        element.name == "onCompletion" and all(parent.name != "from" for parent in element.iter_ancestors())
        for element in scope.usage.elements
    )
    is_exempt = accepts_loss(scope.design, scope.flow) or scope.has_option(uri, *_COMMIT_OPTIONS)
    return uri.scheme == "kafka" and not is_exempt and not has_global_completion


def build_commit_step(scope: FlowScope) -> dict[str, Any]:
    """Return the step that commits the offset of a record that did not fail."""
    if parse_release(scope.catalog.target.camel_version) < _COMMIT_PROCESSORS_RELEASE:
        return {"onCompletion": _build_completion(_HEADER_COMMIT)}
    is_batching = scope.has_value(scope.source, "batching", "true")
    return {"onCompletion": _build_completion(_BATCH_COMMIT if is_batching else _RECORD_COMMIT)}


def _build_completion(commit: object) -> dict[str, Any]:
    message = "The Kafka offset was not committed; the record may be delivered again"
    # Without the catch, the flow's own handler would retry a failed commit or send the record to the dead letter.
    catch = {"exception": ["java.lang.Exception"], "steps": [{"log": {"message": message, "loggingLevel": "WARN"}}]}
    # The original message still has the commit header after `removeHeaders`.
    return {
        "onCompleteOnly": True,
        "useOriginalMessage": True,
        "steps": [{"doTry": {"steps": [commit], "doCatch": [catch]}}],
    }


def is_in_commit_step(element: RouteNode) -> bool:
    """Return whether `element` is the generated commit step or a part of it."""
    completion = next(
        (candidate for candidate in (element, *element.iter_ancestors()) if candidate.name == "onCompletion"), None
    )
    return isinstance(completion, YamlRouteNode) and _is_generated_completion(completion.mapping)


def _is_generated_completion(node: YamlNode | None) -> bool:
    return convert_to_data(node) in map(_build_completion, (_RECORD_COMMIT, _BATCH_COMMIT, _HEADER_COMMIT))


def has_commit_step(scope: FlowScope) -> bool:
    """Return whether the route file has the generated commit step."""
    return any(element.name == "onCompletion" and is_in_commit_step(element) for element in scope.usage.elements)
