"""The values of the static fields of Camel and the JDK that routes use."""

import re

from camel_kit_routes.parsers.java.values import Constant, Unknown, Value
lazy from camel_kit_catalog.catalog import Catalog

_ENUM_TYPES = frozenset(
    {"LoggingLevel", "ExchangePattern", "BeanScope", "ShutdownRoute", "ShutdownRunningTask", "ClaimCheckOperation"}
    | {"JsonLibrary", "BindyType", "YAMLLibrary", "AvroLibrary", "ProtobufLibrary", "SagaPropagation"}
    | {"SagaCompletionMode", "ThreadPoolRejectedPolicy", "ThrottlingMode", "RestBindingMode", "RestParamType"}
    | {"RestHostNameResolver", "CollectionFormat", "TimeUnit", "HttpMethods"}
)
# The other constants of `Exchange` follow one rule: `FILE_NAME` is `CamelFileName`.
_IRREGULAR_EXCHANGE_CONSTANTS = {
    "BREADCRUMB_ID": "breadcrumbId",
    "CONTENT_ENCODING": "Content-Encoding",
    "CONTENT_LENGTH": "Content-Length",
    "CONTENT_TYPE": "Content-Type",
    "DATASET_INDEX": "CamelDataSetIndex",
    "DEFAULT_CHARSET_PROPERTY": "org.apache.camel.default.charset",
    "ERRORHANDLER_BRIDGE": "CamelErrorHandlerBridge",
    "ERRORHANDLER_CIRCUIT_DETECTED": "CamelErrorHandlerCircuitDetected",
    "ERRORHANDLER_HANDLED": "CamelErrorHandlerHandled",
    "INTERCEPTED_ROUTE_ENDPOINT_URI": "CamelInterceptedParentEndpointUri",
    "JPA_ENTITY_MANAGER": "CamelEntityManager",
    "LOG_DEBUG_BODY_STREAMS": "CamelLogDebugStreams",
    "OTEL_ACTIVE_SPAN": "OpenTracing.activeSpan",
    "OTEL_CLOSE_CLIENT_SCOPE": "OpenTracing.closeClientScope",
    "REST_OPENAPI": "CamelRestOpenAPI",
    "SAGA_LONG_RUNNING_ACTION": "Long-Running-Action",
    "SKIP_WWW_FORM_URLENCODED": "CamelSkipWwwFormUrlEncoding",
    "TRANSFER_ENCODING": "Transfer-Encoding",
    "TRY_ROUTE_BLOCK": "TryRouteBlock",
}
_MEDIA_TYPE = re.compile(r"(APPLICATION|TEXT)_(JSON|XML|PLAIN|HTML|PDF|OCTET_STREAM)(_VALUE)?")
_COMPONENT_PACKAGE = "org.apache.camel.component."


def find_library_constant(owner: str, field: str, catalog: Catalog) -> Value:
    """Return the value of the static `field` of the type `owner`, whose source is not in the project."""
    simple_name = owner.rpartition(".")[2]
    is_camel_type = owner == simple_name or owner.startswith("org.apache.camel.")
    if simple_name in _ENUM_TYPES and (is_camel_type or owner.startswith("java.")):
        return Constant("enum", field)
    if simple_name == "Exchange" and is_camel_type and field.isupper():
        return Constant("string", _IRREGULAR_EXCHANGE_CONSTANTS.get(field) or f"Camel{field.title().replace('_', '')}")
    if owner == "java.lang.Boolean" and field in {"TRUE", "FALSE"}:
        return Constant("boolean", field.lower())
    if simple_name == "MediaType" and (match := _MEDIA_TYPE.fullmatch(field)):
        return Constant("string", f"{match[1]}/{match[2]}".lower().replace("_", "-"))
    if owner.startswith(_COMPONENT_PACKAGE) and (header := _find_component_header(owner, field, catalog)):
        return Constant("string", header)
    return Unknown(field_name=field)


def _find_component_header(owner: str, field: str, catalog: Catalog) -> str:
    """Return the header that `catalog` documents for the constant `field` of `owner`, or ""."""
    stem = owner.removeprefix(_COMPONENT_PACKAGE).partition(".")[0]
    for scheme in catalog.list_names("component"):
        if stem in scheme.replace("-", "") or (stem == "file" and "ftp" in scheme):
            for name, header in (catalog.get_component(scheme) or {}).get("headers", {}).items():
                if header.get("constantName") == f"{owner}#{field}":
                    return str(name)
    return ""
