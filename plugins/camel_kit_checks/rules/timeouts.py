"""HTTP calls that wait for a response without a timeout."""

lazy from collections.abc import Iterator

from camel_kit_checks.analysis.endpoint_options import may_be_true, select_endpoints
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile
lazy from camel_kit_routes.nodes import RouteNode

_HTTP_CLIENT_OPTIONS = (
    *("responseTimeout", "soTimeout", "httpClient.responseTimeout", "httpConnection.soTimeout"),
    *("httpClient", "httpClientConfigurer", "clientBuilder"),  # a bean may set the timeout
)
# The options that bound the wait for a response. A fix names the first.
_TIMEOUT_OPTIONS = {
    "http": _HTTP_CLIENT_OPTIONS,
    "https": _HTTP_CLIENT_OPTIONS,
    "vertx-http": ("timeout", "webClientOptions"),
    "netty-http": ("requestTimeout",),
}


def check_timeouts(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each HTTP producer that has neither a response timeout nor a circuit breaker with one."""
    for options in select_endpoints(route_file, project, _TIMEOUT_OPTIONS, "producer"):
        names = _TIMEOUT_OPTIONS[options.uri.scheme]
        is_apache_client = names is _HTTP_CLIENT_OPTIONS
        if is_apache_client and _is_optimised(options.endpoint):
            # Camel sends these two as query parameters there. On the component they still apply.
            ignored = [name for name in names[:2] if name in options.uri.options]
            names = ("httpClient.responseTimeout", *(name for name in names if name not in ignored))
        if any(options.get_value(name) not in {"", "0", "-1"} for name in names):
            continue
        if not any(_has_timeout(block, project) for block in options.endpoint.element.iter_ancestors()):
            duration = "three minutes" if is_apache_client else "ever"
            message = f"with no {names[0]}, a service that does not answer blocks the route for {duration}"
            yield Problem("http-timeout", options.get_line(names[0]), message, f"set {names[0]}=30000 (milliseconds)")


def _is_optimised(endpoint: RouteEndpoint) -> bool:
    """Return whether Camel rewrites the dynamic `endpoint` to a static URI with the rest in headers."""
    is_dynamic = endpoint.step == "toD" or (endpoint.step in {"enrich", "wireTap"} and "${" in endpoint.uri)
    return is_dynamic and endpoint.element.get_text("allowOptimisedComponents") != "false"


def _has_timeout(block: RouteNode, project: Project) -> bool:
    """Return whether `block` is a circuit breaker whose timeout is enabled."""
    if block.name != "circuitBreaker":
        return False
    keys = ("camel.resilience4j.timeout", "camel.faulttolerance.timeout")
    return (
        bool(block.get_text("configuration"))
        or any(may_be_true(child, "timeoutEnabled", project) for child in block.children)
        or any(entry.key.startswith(keys) and entry.value == "true" for entry in project.configuration)
    )
