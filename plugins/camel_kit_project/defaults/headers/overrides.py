"""The headers with which a producer sends a message elsewhere, or otherwise, than its URI says."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple
lazy from collections.abc import Iterator, Mapping

from camel_kit_catalog.schemes import JMS_SCHEMES
from camel_kit_project.defaults.headers.tracer import trace_headers
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.uris import parse_uri, unwrap_raw_value
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design, Example, Flow
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.model import RouteEndpoint
lazy from camel_kit_routes.uris import EndpointUri

# These patterns match the end of a name that `_split_words` has normalised.
# A header or a URI must give these values, so the header is legitimate where the design's URI gives none.
_ADDRESSES = (
    r"topic|queue|bucket|container|exchange|collection|database|table|index|stream|channel|chat id|namespace|uri|url"
    r"|(?<!reply )(?<!fault )(?<!response )to|recipient phone number id|s3 key|cos key|blob|object"
    r"|operation|action|command|query|statement"
)
# These have a default that the design relies on where it says nothing.
_REDIRECTIONS = (
    r"cc|bcc|destination|routing key|data source|kafka partition key|overrule file|destination url|endpoint uri"
    r"|expiration|delivery mode|qos|delay seconds|deliver at|deliver after|scheduled enqueue time"
)
_OPTION_ALIASES = {"s3 key": "key", "cos key": "key", "kafka partition key": "partition key", "overrule file": "file"}
# Headers that report a result, switch a feature on, or name the two ends of a copy operation.
_UNRELATED = re.compile(r"\b(produced|result|response|lease|create|link|sts)\b|\bsource |destination (?!url)")


class OverrideHeader(NamedTuple):
    name: str  # as the catalog spells it
    meaning: str  # such as `topic`, `bcc` or `operation`
    option: str  # the endpoint option or path part that it overrides; empty if there is none
    has_default: bool


class InboundOverride(NamedTuple):
    """Headers that a message's sender can set, and with which the sender would redirect `endpoint`."""

    endpoint: RouteEndpoint
    names: tuple[str, ...]


@lru_cache(maxsize=128)
def get_override_headers(catalog: Catalog, scheme: str) -> Mapping[str, OverrideHeader]:
    """Return the override headers of the component `scheme` by lower-case name, derived from the catalog."""
    component = catalog.get_component(scheme) or {}
    options = {_split_words(name): name for name in component.get("properties", ())}
    headers = {}
    for name, metadata in component.get("headers", {}).items():
        words, label = _split_words(name), metadata.get("label", "")
        if ("consumer" in label and "producer" not in label) or name == "JMSDestination":
            continue
        redirection = re.search(rf"\b({_REDIRECTIONS})$", words)
        match = redirection or re.search(rf"\b({_ADDRESSES})$", words)
        if match and not _UNRELATED.search(words):
            option = options.get(_OPTION_ALIASES.get(match[1], match[1]), "")
            option = option or ("httpUri" if match[1] == "uri" and "http uri" in options else "")
            has_default = bool(redirection) or "override" in name.lower()
            headers[name.lower()] = OverrideHeader(name, match[1], option, has_default)
    if scheme in JMS_SCHEMES:  # sjms does not list all that it reads
        headers.setdefault(
            "cameljmsdestinationname",
            OverrideHeader("CamelJmsDestinationName", "destination", "destinationName", has_default=True),
        )
    return headers


def get_stated_value(scope: FlowScope, uri: EndpointUri, header: OverrideHeader) -> str | None:
    """Return the value that `uri` or its component's properties give to the option that `header` overrides."""
    if not header.option:
        return None
    is_in_path = (scope.catalog.get_component(uri.scheme) or {})["properties"][header.option]["kind"] == "path"
    return uri.path if is_in_path else scope.get_option(uri, header.option)


def list_designed_sinks(scope: FlowScope, uri: EndpointUri) -> Iterator[tuple[str, EndpointUri]]:
    """Yield the name and URI of each sink of the flow, or of a flow that it calls, that has the scheme of `uri`."""
    for flow in scope.design.get_reachable_flows(scope.flow.id):
        for name, text in flow.sinks.items():
            sink = parse_uri(resolve_placeholders(text, scope.properties), {}, scope.catalog)
            if sink.scheme == uri.scheme:
                yield name, sink


def list_exercising_examples(design: Design, flow: Flow) -> list[Example]:
    """Return the examples that run the route of `flow`: its own, and those of the flows that call it."""
    callers = (other for other in design.flows.values() if other.calls and other.id != flow.id)
    reaching = (
        caller for caller in callers if any(reached.id == flow.id for reached in design.get_reachable_flows(caller.id))
    )
    return [example for owner in (flow, *reaching) for example in owner.examples]


def is_expected(scope: FlowScope, uri: EndpointUri, header: OverrideHeader) -> bool:
    """Return whether an example expects `header` at the sink `uri`, which makes the header part of the design."""
    examples = list_exercising_examples(scope.design, scope.flow)
    examples += [
        example for called in scope.design.get_reachable_flows(scope.flow.id)[1:] for example in called.examples
    ]
    return any(
        name.lower() == header.name.lower() and value not in ("@absent@", "@ignore@", "@present@")
        for sink_name, sink in list_designed_sinks(scope, uri)
        if fnmatchcase(uri.path, sink.path)
        and all(
            fnmatchcase(scope.get_option(uri, key) or "", unwrap_raw_value(text)) for key, text in sink.options.items()
        )
        for example in examples
        for message in example.expect.get(sink_name, ())
        for name, value in message.headers.items()
    )


def list_inbound_overrides(scope: FlowScope) -> list[InboundOverride]:
    """Return each producer of the flow that a header of an inbound message can redirect."""
    schemes = {uri.scheme for _, uri in scope.usage.resolve_endpoints(scope.properties, scope.catalog)}
    names = {name for scheme in schemes for name in get_override_headers(scope.catalog, scheme)}
    overrides = []
    for endpoint, uri, values in trace_headers(scope, names):
        inbound = {value.name for value in values if value.expression is None}
        headers = [
            header for name, header in get_override_headers(scope.catalog, uri.scheme).items() if name in inbound
        ]
        if found := tuple(header.name for header in headers if _can_redirect(scope, uri, header)):
            overrides.append(InboundOverride(endpoint, found))
    return overrides


def _can_redirect(scope: FlowScope, uri: EndpointUri, header: OverrideHeader) -> bool:
    if header.name.startswith("JMS"):
        return False  # read only with preserveMessageQos, which only the design can set
    has_switch = "useHeaderRecipients" in (scope.catalog.get_component(uri.scheme) or {})["properties"]
    if has_switch and (scope.get_option(uri, "useHeaderRecipients") or "").lower() != "true":
        return False
    stated = get_stated_value(scope, uri, header)
    return (header.has_default or stated is not None) and not is_expected(scope, uri, header)


def _split_words(name: str) -> str:
    """Return `CamelAwsS3OverrideBucketName` as `camel aws s3 bucket`, and `bucketNameOrArn` as `bucket`."""
    words = (word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*", name))
    return " ".join(word for word in words if word not in {"override", "name", "or", "arn"})
