"""The allow-list of options that a route may add to an endpoint beyond the design's. See docs/verify.md."""

import re
lazy from collections.abc import Collection

from camel_kit_catalog.schemes import (
    FILE_PRODUCER_SCHEMES,
    HTTP_SERVER_SCHEMES,
    HTTP_URL_SCHEMES,
    JMS_SCHEMES,
    MAIL_SCHEMES,
    SQL_SCHEMES,
)
from camel_kit_design.infrastructure import ServerUsage
from camel_kit_project.defaults.endpoints import get_default_options
from camel_kit_project.serialization.sources import DESERIALIZER_CLASS
from camel_kit_review.options.consumer_groups import is_group_allowed
from camel_kit_review.options.file_options import is_file_option_covered
from camel_kit_review.options.http_options import is_http_option_covered
from camel_kit_review.uri_matcher import list_added_options, normalize_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_catalog.catalog import CatalogEntry
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.uri_matcher import EndpointUse

_ANY_VALUE = r"(?s).*"
_POSITIVE_NUMBER = r"[1-9]\w*"
_MAX_ONE_MINUTE = r"[0-5]?\d{1,4}(ms)?|60000|[0-5]?\ds|60s|1m"
_TIMEOUT = r"[1-9]\d{2,}(ms)?|[1-9]\d*[sm]"  # neither infinite (0) nor below 100 ms


def _build_allow_list(names: str, pattern: str = _ANY_VALUE) -> dict[str, str]:
    """Map each option in the space-separated `names` to the `pattern` that its value must match."""
    return dict.fromkeys(map(normalize_option_name, names.split()), pattern)


# Options, each with a pattern for its value, that cannot change where a message goes or whether it arrives.
_HARMLESS_EVERYWHERE = _build_allow_list("lazyStartProducer bridgeErrorHandler synchronous")
_HARMLESS_BY_SCHEMES: tuple[tuple[Collection[str], dict[str, str]], ...] = (
    ({"direct"}, _build_allow_list("block timeout")),
    ({"seda"}, _build_allow_list("size concurrentConsumers blockWhenFull offerTimeout timeout waitForTaskToComplete")),
    ({"seda"}, _build_allow_list("failIfNoConsumers", "true")),
    ({"timer"}, _build_allow_list("includeMetadata")),
    (
        {"kafka"},
        _build_allow_list("clientId compressionCodec")
        | _build_allow_list("maxPollRecords", _POSITIVE_NUMBER)
        | _build_allow_list("lingerMs", _MAX_ONE_MINUTE)
        | _build_allow_list("requestRequiredAcks", "all|-1"),
    ),
    (
        JMS_SCHEMES,
        _build_allow_list("concurrentConsumers maxConcurrentConsumers requestTimeout", _POSITIVE_NUMBER)
        | _build_allow_list("testConnectionOnStartup")
        | _build_allow_list("transacted", "true")
        | _build_allow_list("acknowledgementModeName", "CLIENT_ACKNOWLEDGE|SESSION_TRANSACTED"),
    ),
    (
        FILE_PRODUCER_SCHEMES,
        _build_allow_list(
            "charset tempPrefix tempFileName sortBy bufferSize keepLastModified binary passiveMode disconnect"
        )
        | _build_allow_list("maxMessagesPerPoll", _POSITIVE_NUMBER)
        | _build_allow_list("delay initialDelay readLockCheckInterval readLockMinAge", _MAX_ONE_MINUTE)
        | _build_allow_list("readLock", "changed")
        | _build_allow_list("readLockMinLength", "0")
        | _build_allow_list("connectTimeout soTimeout timeout", _TIMEOUT),
    ),
    (
        HTTP_URL_SCHEMES,
        _build_allow_list(
            "bridgeEndpoint connectionClose copyHeaders disableStreamCache userAgent contentTypeCharsetEnabled"
        )
        | _build_allow_list("skipControlHeaders skipRequestHeaders skipResponseHeaders getWithBody deleteWithBody")
        | _build_allow_list("multipartUpload multipartUploadName maxTotalConnections connectionsPerRoute")
        | _build_allow_list("authMethod authUsername authPassword authBearerToken authenticationPreemptive")
        | _build_allow_list("automaticRetriesDisabled oauth2CacheTokens", "true")
        | _build_allow_list("connectTimeout connectionRequestTimeout responseTimeout soTimeout", _TIMEOUT)
        | _build_allow_list("timeout requestTimeout httpConnection.soTimeout httpClient.responseTimeout", _TIMEOUT)
        | _build_allow_list("httpClient.connectTimeout httpClient.connectionRequestTimeout", _TIMEOUT),
    ),
    (MAIL_SCHEMES, _build_allow_list("subject contentType") | _build_allow_list("connectionTimeout", _TIMEOUT)),
)
# The examples run these endpoints for real, and so observe what the options do.
_REST_SOURCE_OPTIONS = _build_allow_list(
    "httpMethodRestrict consumes produces matchOnUriPrefix muteException returnHttpRequestHeaders useStreaming"
    " populateBodyWithForm routeId description inType outType bindingMode consumerComponentName"
)
_SQL_OPTIONS = _build_allow_list(
    "dataSource outputType outputHeader outputClass noop batch separator allowNamedParameters usePlaceholder"
    " alwaysPopulateStatement useHeadersAsParameters useJDBC4ColumnNameAndLabelSemantics resetAutoCommit fetchSize"
    " useIterator transacted"
)
_SQL_CONSUMER_STATEMENTS = _build_allow_list("onConsume onConsumeFailed onConsumeBatchComplete")
_JMS_OPTIONS = _build_allow_list("connectionFactory jmsMessageType")
_JMS_PRODUCER_OPTIONS = _build_allow_list("exchangePattern disableReplyTo replyToType useMessageIDAsCorrelationID")


def list_rejected_options(review: ReviewContext, use: EndpointUse) -> list[str]:
    """Return the names of the options that the route adds to `use.designed`, and that nothing allows."""
    names = list_added_options(use.actual, use.designed)
    return [name for name in names if not _is_allowed(review, use, name)]


def is_harmless(scheme: str, name: str, value: str) -> bool:
    """Return whether the option `name` with `value` cannot change a message's destination or delivery on `scheme`."""
    tables = (_HARMLESS_EVERYWHERE, *(table for schemes, table in _HARMLESS_BY_SCHEMES if scheme in schemes))
    patterns = (table.get(normalize_option_name(name)) for table in tables)
    return any(re.fullmatch(pattern, normalize_value(value)) for pattern in patterns if pattern)


def _is_allowed(review: ReviewContext, use: EndpointUse, name: str) -> bool:
    """Return whether the added option `name` of `use` is generated, harmless, configured or covered by examples."""
    scheme, key, value = use.actual.scheme, normalize_option_name(name), normalize_value(use.actual.options[name])
    defaults = get_default_options(use.designed, use.role, review.scope)
    generated = {normalize_option_name(option.name): normalize_value(option.value) for option in defaults}
    if review.position is None and generated.get(key) == value == "latest":
        # A run writes this for a user who declines a replay, and only together with its other defaults.
        # DESERIALIZER_CLASS is optional: a route in the user's own build lacks it.
        required = (option for option in defaults if option.value != DESERIALIZER_CLASS)
        return all(review.scope.has_option(use.actual, option.name) for option in required)
    configured = review.scope.get_option(use.designed, name)
    if value == generated.get(key) or is_harmless(scheme, name, value) or _is_in_steps(review, use, key, value):
        return True
    if configured is not None:
        return value == normalize_value(configured)
    if scheme == "kafka" and key == "groupid":
        return is_group_allowed(review, use.actual.path, value)
    metadata = _find_option(review, scheme, name)
    is_camel_default = metadata is not None and value.lower() == str(metadata.get("defaultValue", "\0")).lower()
    return (is_camel_default and key not in generated) or _is_covered_by_examples(
        review, use, name, is_known=metadata is not None
    )


def _is_in_steps(review: ReviewContext, use: EndpointUse, key: str, value: str) -> bool:
    """Return whether the design's `steps` give the sink of `use` the option `key` with `value`."""
    return not use.is_source and any(
        normalize_option_name(name) == key and normalize_value(designed_value) == value
        for _, uri in review.designed_route_file.resolve_endpoints(review.properties, review.catalog)
        if uri[:2] == use.actual[:2]
        for name, designed_value in uri.options.items()
    )


def _find_option(review: ReviewContext, scheme: str, name: str) -> CatalogEntry | None:
    """Return the catalog entry of the option `name` of the component `scheme`, or None."""
    options: dict[str, CatalogEntry] = (review.catalog.get_component(scheme) or {}).get("properties", {})
    matches = (
        metadata
        for option_name, metadata in options.items()
        if normalize_option_name(option_name) == normalize_option_name(name)
        or name.startswith(metadata.get("prefix") or "\0")
    )
    return next(matches, None)


def _is_covered_by_examples(review: ReviewContext, use: EndpointUse, name: str, *, is_known: bool) -> bool:
    """Return whether the flow's examples observe the effect of the option `name` of `use`.

    `is_known` says that the catalog has the option; on HTTP, any other name is a query parameter.
    """
    scheme, key, servers = use.actual.scheme, normalize_option_name(name), ServerUsage.from_design(review.design)
    if scheme in FILE_PRODUCER_SCHEMES:
        return is_file_option_covered(review, use, name)
    if scheme in HTTP_SERVER_SCHEMES and use.is_source:
        return key in _REST_SOURCE_OPTIONS
    if scheme in HTTP_URL_SCHEMES:
        return is_http_option_covered(review, use, name, is_query_parameter=not is_known)
    if scheme in SQL_SCHEMES and servers.has_database:
        checks_rows = any(example.rows_after for example in review.flow.examples)
        return key in _SQL_OPTIONS or (key in _SQL_CONSUMER_STATEMENTS and checks_rows)
    if scheme in JMS_SCHEMES:
        has_ignored_message = any(not example.expect for example in review.flow.examples)
        if use.role == "producer":
            return key in _JMS_OPTIONS or key in _JMS_PRODUCER_OPTIONS
        return key in _JMS_OPTIONS or (key == "selector" and has_ignored_message)
    return False
