"""Defaults with which a flow splits a file of any size without loading it."""

lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import FILE_SCHEMES, REMOTE_FILE_SCHEMES
from camel_kit_project.defaults.model import DefaultOption
from camel_kit_routes.nodes import NodeKind
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

_REASON = "a large file is read part by part"
_BODY_EXPRESSIONS = {("simple", "${body}"), ("simple", "body")}
# The steps that leave the body as it is.
_NEUTRAL_STEPS = frozenset(
    [
        "log",
        "onCompletion",
        "removeHeader",
        "removeHeaders",
        "setHeader",
        "setHeaders",
        "setProperty",
        "setVariable",
        "transacted",
    ]
)


def list_streaming_options(element: RouteNode, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the default of `element`, if it is the split of the source's file or the CSV data format before that."""
    if element.name in {"split", "csv"} and element in _find_streamed_elements(scope):
        yield DefaultOption("streaming" if element.name == "split" else "lazyLoad", "true", _REASON)


def list_download_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the option with which the remote source `uri` stores a file that the flow streams on disk."""
    is_in_memory = uri.scheme in REMOTE_FILE_SCHEMES and not scope.has_option(uri, "streamDownload")
    if is_in_memory and scope.is_supported(uri, "localWorkDirectory") and _find_streamed_elements(scope):
        directory = f"{{{{state.directory:.state}}}}/{scope.flow.id}-downloads"
        yield DefaultOption("localWorkDirectory", directory, "a large file is downloaded to disk, not into memory")


def _find_streamed_elements(scope: FlowScope) -> list[RouteNode]:
    """Return the split of the source's file and its CSV data format, if streaming leaves their results the same."""
    if scope.source.scheme not in FILE_SCHEMES or "SplitSize" in scope.usage.text:
        return []
    steps = [
        step
        for route in scope.usage.routes
        if route.source and scope.parse_uri(route.source.uri_text).scheme == scope.source.scheme
        for step in route.element.children
        if step.is_step
    ]
    index = next((index for index, step in enumerate(steps) if step.name not in _NEUTRAL_STEPS), 0)
    match steps[index:]:
        case [split, *_] if _can_stream(split) and _get_language(split)[0] in {"tokenize", "xtokenize"}:
            return [split]
        case [unmarshal, split, *later_steps] if unmarshal.name == "unmarshal" and _can_stream(split):
            # After the split, the body is an exhausted iterator instead of the list of rows.
            is_body_unused = split.has_key("aggregationStrategy") or not any(map(_may_read_body, later_steps[:1]))
            data_format = unmarshal.find_child("csv")
            if data_format and is_body_unused and _get_language(split) in _BODY_EXPRESSIONS:
                return [data_format, split]
    return []


def _can_stream(step: RouteNode) -> bool:
    """Return whether `step` is a split that may stream. A parallel one would then aggregate in another order."""
    is_reordered = step.has_key("aggregationStrategy") and step.get_text("parallelProcessing") not in {"", "false"}
    return step.name == "split" and step.get_text("streaming") != "false" and not is_reordered


def _get_language(step: RouteNode) -> tuple[str, str]:
    """Return the name and the text of the expression of `step`, or empty texts if its input is not the body."""
    children = (step.find_child("expression") or step).children
    language = next((child for child in children if child.kind is NodeKind.LANGUAGE), None)
    if language is None or language.has_key("source"):
        return "", ""
    return language.name, language.get_text("expression").strip()


def _may_read_body(step: RouteNode) -> bool:
    return step.name != "setBody" or any("body" in value.text for _, value in step.iter_values())
