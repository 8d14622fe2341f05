"""The schemes of a design's endpoints."""

from collections.abc import Iterable

from camel_kit_design.model import ExampleMessage, Flow
from camel_kit_routes.placeholders import apply_environment_defaults, resolve_placeholders
lazy from camel_kit_catalog.schemes import HTTP_SERVER_SCHEMES
lazy from camel_kit_design.model import Design


def get_declared_scheme(design: Design, uri: str) -> str:
    """Return the scheme of `uri`, or "" if it comes from a placeholder that `design` does not resolve."""
    scheme = resolve_placeholders(uri, design.properties).partition(":")[0]
    return "" if "{" in scheme else scheme


def get_effective_scheme(uri: str, design: Design) -> str:
    """Return the scheme that `uri` has in tests, where a URI from the environment gets a dummy HTTP value."""
    uri = resolve_with_defaults(uri, design)
    return "http" if uri.startswith(("{{", "${")) else uri.partition(":")[0].strip()


def resolve_with_defaults(text: str, design: Design) -> str:
    """Return `text` as tests see it: with the design's properties, and the defaults of environment variables."""
    return apply_environment_defaults(resolve_placeholders(text, design.properties))


def resolve_address(design: Design, uri: str) -> str:
    """Return `uri` as tests see it, without its options and the slashes after its scheme."""
    return resolve_with_defaults(uri, design).partition("?")[0].replace("://", ":", 1)


def collect_flow_schemes(design: Design, flows: Iterable[Flow]) -> set[str]:
    """Return the effective schemes of the sources and sinks of `flows`."""
    return {get_effective_scheme(uri, design) for flow in flows for uri in (flow.source, *flow.sinks.values())}


def is_called_over_http(design: Design, flow: Flow) -> bool:
    """Return whether `flow` has an HTTP source, or a `direct:` source whose examples are HTTP requests."""
    scheme = get_effective_scheme(flow.source, design)
    given = (item for example in flow.examples for item in example.given)
    return scheme in HTTP_SERVER_SCHEMES or (
        scheme == "direct" and any(isinstance(item, ExampleMessage) and item.path for item in given)
    )
