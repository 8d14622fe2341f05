"""The fixtures that send requests to the application's REST sources, and that serve the routes' HTTP calls."""

from camel_kit_catalog.schemes import HTTP_URL_SCHEMES, HTTP_WRAPPER_SCHEMES
from camel_kit_citrus.fixtures import FixtureDescriptor, FixtureSetup
from camel_kit_design.endpoints import get_effective_scheme, is_called_over_http
from camel_kit_fixtures.java_sources import get_java_sources
lazy from camel_kit_design.model import Design


def _configure_rest_client(design: Design) -> FixtureSetup | None:
    has_http_source = any(is_called_over_http(design, flow) for flow in design.flows.values())
    return FixtureSetup() if has_http_source else None


def _configure_http_server(design: Design) -> FixtureSetup | None:
    has_http_sink = any(get_effective_scheme(uri, design) in HTTP_URL_SCHEMES for uri in design.sinks.values())
    return FixtureSetup() if has_http_sink else None


REST_CLIENT_FIXTURE = FixtureDescriptor(
    name="rest",
    schemes=HTTP_WRAPPER_SCHEMES,
    java_class="camelkit.fixtures.RestClientFixture",
    java_sources=get_java_sources("RestClientFixture"),
    configure=_configure_rest_client,
)
HTTP_SERVER_FIXTURE = FixtureDescriptor(
    name="http",
    schemes=HTTP_URL_SCHEMES,
    java_class="camelkit.fixtures.HttpServerFixture",
    java_sources=get_java_sources("HttpServerFixture", "HttpReplyDelayer", "OAuth2TokenServer"),
    configure=_configure_http_server,
)
