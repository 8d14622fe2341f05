"""Kafka options whose defaults skip or corrupt records."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import FILE_SCHEMES
from camel_kit_checks.analysis.endpoint_options import select_endpoints
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.analysis.endpoint_options import EndpointOptions
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_SCHEMES = frozenset({"kafka"})
_RANDOM_VALUE = r"(?i)\$\{(random|(quarkus\.)?uuid)"
_BINARY_FORMATS = frozenset(
    {"asn1", "avro", "cbor", "crypto", "fory", "gzipDeflater", "lzf", "parquetAvro", "protobuf", "thrift"}
    | {"tarFile", "zipDeflater", "zipFile"}
)
_BINARY_EXTENSION = r"(?i)(^|[.,(|])(pdf|zip|gz|tar|png|jpe?g|gif|tiff?|docx?|xlsx?|avro|parquet|bin|mp[34])\b"
_BODY_PRESERVING_STEPS = frozenset(
    {"log", "setHeader", "setHeaders", "setProperty", "setVariable", "setVariables", "removeHeader", "removeHeaders"}
    | {"removeProperty", "removeProperties", "removeVariable", "validate", "delay", "throttle", "wireTap"}
    | {"choice", "when", "otherwise", "filter", "doTry", "step", "pipeline", "idempotentConsumer", "transacted"}
    | {"multicast", "onCompletion", "onException", "claimCheck"}
)


class _BinaryBody(NamedTuple):
    cause: str
    is_certain: bool = True  # false for bytes that may be UTF-8 text


def check_kafka(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report Kafka sources that skip records, and binary bodies that a producer serializes as text."""
    producers = {}
    sources = {}
    for options in select_endpoints(route_file, project, _SCHEMES):
        if options.endpoint.step == "from":
            sources[options.endpoint.element] = options
            yield from _check_start_offset(options)
        elif options.endpoint.role == "producer":
            producers[options.endpoint.element] = options
    if producers:
        sources |= {
            options.endpoint.element: options for options in select_endpoints(route_file, project, FILE_SCHEMES)
        }
        problems: list[Problem] = []
        for route in route_file.routes:
            _check_serializers(route.element, _get_source_body(sources.get(route.element)), producers, problems)
        yield from problems


def _check_start_offset(options: EndpointOptions) -> Iterator[Problem]:
    """Report the Kafka consumer with `options` if it has no fixed group or no explicit start offset."""
    if options.may_equal("seekTo", "BEGINNING", "END"):
        return
    group = options.get_value("groupId")
    if (not group or re.search(_RANDOM_VALUE, group)) and not options.is_set("offsetRepository"):
        message = "the consumer group is new at each start, so committed offsets are lost and replicas share no work"
        yield Problem("kafka-group", options.get_line("groupId"), message, "set groupId to a fixed name for this route")
    if not options.is_set("autoOffsetReset", "additionalProperties.auto.offset.reset"):
        message = "autoOffsetReset defaults to latest, so records sent before the group's first commit are skipped"
        fix = "set autoOffsetReset=earliest, or autoOffsetReset=latest to skip them on purpose"
        yield Problem("kafka-offset-reset", options.endpoint.line, message, fix)


def _get_source_body(source: EndpointOptions | None) -> _BinaryBody | None:
    """Return why the body from `source` is binary, or None if that is not known."""
    if source is None:
        return None
    if source.uri.scheme == "kafka":
        is_binary = source.get_value("valueDeserializer").endswith("ByteArrayDeserializer")
        return _BinaryBody("the source reads bytes", is_certain=False) if is_binary else None
    patterns = map(source.get_value, ("antInclude", "include", "includeExt", "fileName"))
    is_binary = any(re.search(_BINARY_EXTENSION, pattern) for pattern in patterns)
    return _BinaryBody("the source reads binary files") if is_binary else None


def _check_serializers(
    block: RouteNode, body: _BinaryBody | None, producers: dict[RouteNode, EndpointOptions], problems: list[Problem]
) -> _BinaryBody | None:
    """Add a problem for each of `producers` in `block` that gets a binary `body`, and return the body after it."""
    entry_body = body
    for step in block.children:
        if producer := producers.get(step):
            serializer = producer.get_value("valueSerializer") or producer.get_value(
                "additionalProperties.value.serializer"
            )
            if (
                body
                and (not serializer or serializer.endswith(".StringSerializer"))
                and not step.get_text("variableSend")
            ):
                message = f"{body.cause}, and the String serializer corrupts or refuses what is not UTF-8 text"
                fix = "set valueSerializer=org.apache.kafka.common.serialization.ByteArraySerializer"
                problems.append(Problem("kafka-binary-body", producer.endpoint.line, message, fix, body.is_certain))
        elif step.name in {"when", "otherwise"}:
            body = body if _check_serializers(step, entry_body, producers, problems) == entry_body else None
        elif step.is_step:
            inner_body = body if step.name in _BODY_PRESERVING_STEPS else _get_step_body(step, body)
            result = _check_serializers(step, inner_body, producers, problems)
            if step.name not in {"onCompletion", "onException"}:
                body = inner_body if result == inner_body else None
    return body


def _get_step_body(step: RouteNode, body: _BinaryBody | None) -> _BinaryBody | None:
    """Return what is known of the body after `step`, which may replace `body`."""
    if step.get_text("variableReceive"):
        return body
    if step.name == "marshal":
        formats = (child.name for child in step.children if child.name in _BINARY_FORMATS)
        return next((_BinaryBody(f"{name} makes the body binary") for name in formats), None)
    if step.name == "convertBodyTo" and step.get_text("type") == "byte[]":
        return body or _BinaryBody("the body is converted to bytes", is_certain=False)
    if step.name == "unmarshal" and step.find_child("base64"):
        return _BinaryBody("base64 is decoded to bytes", is_certain=False)
    return body if step.name == "to" and step.get_text("uri").startswith("log:") else None
