"""Defaults of HTTP clients."""

lazy from collections.abc import Iterator

from camel_kit_project.defaults.model import DefaultOption
from camel_kit_project.defaults.shared_properties import (
    CONNECT_TIMEOUT_MILLIS,
    CONNECT_TIMEOUT_REASON,
    NO_RETRIES_REASON,
    RESPONSE_TIMEOUT_MILLIS,
    RESPONSE_TIMEOUT_REASON,
)
lazy from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointUri

NO_RETRIES_OPTION = "httpClient.retryStrategy"
# The catalog does not list these as endpoint options, so an optimised `toD` sends them as query parameters.
UNLISTED_TIMEOUTS = ("connectTimeout", "responseTimeout", "soTimeout", "connectionRequestTimeout")
_URL_HEADERS = frozenset({"camelhttpuri", "camelhttppath", "camelhttpquery"})
_RESPONSE_TIMEOUT_OPTIONS = {"netty-http": "requestTimeout", "vertx-http": "timeout"}


def list_client_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the timeouts of the producer `uri`."""
    if scope.has_option(uri, "httpClient", "clientBuilder"):
        return
    if uri.scheme in APACHE_HTTP_SCHEMES:
        yield from _list_apache_options(uri, scope)
        if _should_cache_tokens(uri, scope):
            yield DefaultOption("oauth2CacheTokens", "true", "a token is reused until it expires", only_for="static")
        return
    # `rest:` passes on the options of a client that its URI names, and sends all others as query parameters.
    client = uri.options.get("producerComponentName", "") if uri.scheme == "rest" else uri.scheme
    if client in _RESPONSE_TIMEOUT_OPTIONS:
        options = (
            DefaultOption("connectTimeout", CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_REASON),
            DefaultOption(_RESPONSE_TIMEOUT_OPTIONS[client], RESPONSE_TIMEOUT_MILLIS, RESPONSE_TIMEOUT_REASON),
        )
        yield from (option for option in options if not scope.has_option(uri._replace(scheme=client), option.name))


def _should_cache_tokens(uri: EndpointUri, scope: FlowScope) -> bool:
    """Return whether `uri` fetches OAuth2 tokens that no example counts, for a URL that no header changes.

    Camel caches one token for each request URL and never evicts it, so a varying URL would only leak memory.
    """
    token_url = scope.get_option(uri, "oauth2TokenEndpoint")
    if not token_url or not scope.is_supported(uri, "oauth2CacheTokens"):
        return False
    token_path = scope.parse_uri(token_url).path
    is_token_sink = any(scope.parse_uri(sink).path == token_path for sink in scope.flow.sinks.values())
    return not is_token_sink and _URL_HEADERS.isdisjoint(scope.assigned_headers)


def _list_apache_options(uri: EndpointUri, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the timeouts and the retry strategy of the Apache HttpClient producer `uri`."""
    timeouts = (
        ("connectTimeout", CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_REASON, ()),
        ("responseTimeout", RESPONSE_TIMEOUT_MILLIS, RESPONSE_TIMEOUT_REASON, ("soTimeout",)),
    )
    for name, value, reason, alternatives in timeouts:
        if not scope.has_option(uri, name, f"httpClient.{name}", *alternatives):
            yield DefaultOption(name, value, reason, only_for="static")
            yield DefaultOption(f"httpClient.{name}", value, reason, only_for="dynamic")
    if not scope.has_option(uri, "automaticRetriesDisabled"):
        name = f"{scope.flow.id}-no-http-retries"
        bean = {
            "name": name,
            "type": "org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy",
            "constructors": {0: 0, 1: "#class:org.apache.hc.core5.util.TimeValue#ofSeconds(1)"},
        }
        yield DefaultOption(NO_RETRIES_OPTION, f"#{name}", NO_RETRIES_REASON, beans=(bean,))
