"""Linking the routes of a project through the endpoints that they share."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from itertools import islice, takewhile
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import (
    DATABASE_SCHEMES,
    DURABLE_SCHEMES,
    FILE_PRODUCER_SCHEMES,
    INTERNAL_SCHEMES,
    JMS_SCHEMES,
    MAILBOX_SCHEMES,
)
from camel_kit_graph.model import Channel, EndpointUse, GraphRoute, Module, ProjectGraph
from camel_kit_graph.reading.endpoints import split_query

_CROSS_CONTEXT_SCHEMES = frozenset({"vm", "direct-vm", "disruptor-vm"})  # of Camel 3 and older
_APPLICATION_SCHEMES = INTERNAL_SCHEMES | {"kamelet", "vertx", "reactive-streams"}
_SYNCHRONOUS_SCHEMES = frozenset({"direct", "direct-vm", "kamelet"})
_LINKING_SCHEMES = (
    (DURABLE_SCHEMES - DATABASE_SCHEMES - MAILBOX_SCHEMES)
    | _APPLICATION_SCHEMES
    | _CROSS_CONTEXT_SCHEMES
    | {"rabbitmq", "nats", "paho", "paho-mqtt5", "aws2-kinesis", "aws-sqs", "aws-s3", "azure-eventhubs", "knative"}
    | {
        "azure-storage-blob",
        "google-storage",
        "hazelcast-seda",
        "hazelcast-queue",
        "hazelcast-topic",
        "stomp",
        "rocketmq",
    }
)
_VARIABLE_PART = re.compile(r"\$(?:simple)?\{|\{\{")


def link_routes(graph: ProjectGraph) -> None:
    """Fill the `channels` of `graph`, and the `inputs`, `outputs` and `handler_outputs` of its routes."""
    index = _ChannelIndex()
    for route in graph.routes:
        for use in (route.source, *(use for use in route.uses if use.is_consumer)):
            for channel in index.add_consumed(use, route):
                _connect_route(route, channel, route.inputs, channel.consumers)
    index.sort_keys()
    for route in graph.routes:
        for uses, channels in ((route.uses, route.outputs), (route.handler_uses, route.handler_outputs)):
            for use in uses:
                for channel in () if use.is_consumer else index.find_targets(use, route.file.module, route):
                    _connect_route(route, channel, channels, channel.producers)
    for origin in graph.origins:
        for channel in index.find_targets(origin.target, origin.file.module, None):
            channel.origins.append(origin)
    graph.channels = list(index.channels.values())


def get_literal_prefix(address: str) -> str | None:
    """Return `address` up to its first expression or unresolved placeholder, or None if it has neither."""
    match = _VARIABLE_PART.search(address)
    return address[: match.start()] if match else None


def _connect_route(
    route: GraphRoute, channel: Channel, route_channels: list[Channel], channel_routes: list[GraphRoute]
) -> None:
    if channel not in route_channels:
        route_channels.append(channel)
    if channel_routes[-1:] != [route]:
        channel_routes.append(route)


class _ChannelIndex:
    """The channels by key and by the module that they are limited to, if any."""

    def __init__(self) -> None:
        self.channels: dict[tuple[str, Module | None], Channel] = {}
        self._consumed_keys: defaultdict[Module | None, list[str]] = defaultdict(list)

    def add_consumed(self, use: EndpointUse, route: GraphRoute) -> Iterator[Channel]:
        """Yield the channels from which `route` consumes with `use`."""
        for key, uri in _list_keys(use, route):
            scope = route.file.module if _is_limited_to_application(key) else None
            channel = self._get_channel(key, scope, uri)
            if not channel.consumers:
                self._consumed_keys[scope].append(key)
            yield channel

    def sort_keys(self) -> None:
        """Prepare for `find_targets`, once all consumers are added."""
        for keys in self._consumed_keys.values():
            keys.sort()

    def find_targets(self, use: EndpointUse, module: Module, route: GraphRoute | None) -> Iterator[Channel]:
        """Yield the channels that `use` of `module` sends to. A consumer in `module` hides those of its peers."""
        for key, uri in _list_keys(use, route):
            scopes: list[Module | None] = [*module.peers] if _is_limited_to_application(key) else [None]
            if use.is_dynamic and _VARIABLE_PART.search(key):
                yield self._get_pattern_channel(key, scopes, uri)
                continue
            consumed = [
                channel for scope in scopes if (channel := self.channels.get((key, scope))) and channel.consumers
            ]
            own_channel = self.channels.get((key, scopes[0]))
            yield from (
                consumed if consumed and own_channel not in consumed else [self._get_channel(key, scopes[0], uri)]
            )

    def _get_channel(self, key: str, scope: Module | None, uri: str) -> Channel:
        if (key, scope) not in self.channels:
            scheme = key.partition(":")[0]
            is_internal = scheme in INTERNAL_SCHEMES
            is_linking = scheme in _LINKING_SCHEMES or key.startswith("{{")
            self.channels[key, scope] = Channel(uri, is_internal, is_linking, scheme in _SYNCHRONOUS_SCHEMES)
        return self.channels[key, scope]

    def _get_pattern_channel(self, key: str, scopes: list[Module | None], uri: str) -> Channel:
        """Return the channel of the dynamic `key`, with the consumers that match the literal start of its path."""
        channel = self._get_channel(key, scopes[0], uri)
        prefix = get_literal_prefix(key) or ""
        if (
            not channel.is_pattern
            and channel.is_linking
            and re.search(r"\w", prefix.removeprefix("jms:").partition(":")[2])
        ):
            for scope in scopes:
                keys = self._consumed_keys[scope]
                for match in takewhile(
                    lambda other: other.startswith(prefix), islice(keys, bisect_left(keys, prefix), None)
                ):
                    for consumer in self.channels[match, scope].consumers if match != key else ():
                        _connect_route(consumer, channel, consumer.inputs, channel.consumers)
        channel.is_pattern = True
        return channel


def _is_limited_to_application(key: str) -> bool:
    """Return whether `key` means another thing in another application, as a relative directory does."""
    scheme, _, path = key.partition(":")
    is_relative_directory = scheme == "file" and not re.match(r"/|[A-Za-z]:", path)
    return scheme in _APPLICATION_SCHEMES or scheme not in _LINKING_SCHEMES or is_relative_directory or "{{" in key


def _list_keys(use: EndpointUse, route: GraphRoute | None) -> list[tuple[str, str]]:
    """Return a key and a URI to show for each queue, topic or directory of `use`. All its URIs have one key."""
    if not use.address:
        return []
    uri = split_query(use.uri)[0]
    scheme, _, path = use.address.partition(":")
    if scheme == "master" and path.count(":") > 1:
        _, scheme, path = path.replace("://", ":", 1).split(":", 2)
    if scheme == "kamelet":
        return _list_kamelet_keys(path, uri, route)
    if scheme == "kafka" and "," in path:
        topics, shown_topics = path.split(","), uri.partition(":")[2].removeprefix("//").split(",")
        uris = (
            [f"kafka:{topic.strip()}" for topic in shown_topics]
            if len(shown_topics) == len(topics)
            else [uri] * len(topics)
        )
        return [(f"kafka:{topic.strip()}", topic_uri) for topic, topic_uri in zip(topics, uris, strict=True)]
    # Applications often register the JMS component under a name of their own.
    if scheme in JMS_SCHEMES or (scheme not in _LINKING_SCHEMES and path.startswith(("queue:", "topic:"))):
        return [(f"jms:{path if path.startswith(('queue:', 'topic:')) else f'queue:{path}'}", uri)]
    if scheme in FILE_PRODUCER_SCHEMES and path:
        path = posixpath.normpath(path.replace("\\", "/").rpartition("@")[2])
    return [(f"{scheme}:{path}" if path else use.address, uri)]


def _list_kamelet_keys(path: str, uri: str, route: GraphRoute | None) -> list[tuple[str, str]]:
    """Return the key of `kamelet:path`. In a template, `source` and `sink` stand for the routes that use it."""
    if route and route.template_name and path in {"source", "sink"}:
        is_reply = path == "sink" and route.source.address == "kamelet:source"
        return [] if is_reply else [(f"kamelet:{route.template_name}", f"kamelet:{route.template_name}")]
    return [(f"kamelet:{path.partition('/')[0]}", uri.partition("/")[0])]
