"""Selects the application-wide defaults that a project needs."""

lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES
from camel_kit_project.defaults.shared_properties import (
    INLINE_ROUTES,
    LOG_SUMMARY,
    SENSITIVE_KEYWORDS,
    SHARED_DEFAULTS,
    get_http_key,
)
from camel_kit_routes.uris import unwrap_raw_value
lazy from camel_kit_project.model import ProjectDependencies

_ENVIRONMENT = "{{env:"


def select_shared_properties(dependencies: ProjectDependencies) -> dict[str, str]:
    """Return the properties that the flows need, without those that would change the user's own routes."""
    properties = {key: SHARED_DEFAULTS[key].value for key in _list_needed_keys(dependencies)}
    if names := _list_secret_parameters(dependencies):
        properties[SENSITIVE_KEYWORDS] = ",".join(names)
    return {key: value for key, value in properties.items() if key in dependencies.shared_keys}


def _list_needed_keys(dependencies: ProjectDependencies) -> Iterator[str]:
    """Yield the keys of SHARED_DEFAULTS that the endpoints in `dependencies` need."""
    if dependencies.producers & APACHE_HTTP_SCHEMES:
        yield get_http_key("http", "automatic-retries-disabled")
    # On Spring Boot the properties of `http` configure `https` too.
    schemes = ("http",) if dependencies.target.runtime == "spring-boot" else ("http", "https")
    if "https" in dependencies.producers and "https" in schemes:
        yield get_http_key("https", "automatic-retries-disabled")
    has_client = dependencies.catalog.get_artifact("component", "http") in dependencies.artifacts | dependencies.listed
    if has_client and dependencies.producers & {"rest", "rest-openapi"}:
        # In a URI of these components a timeout would be sent as a query parameter.
        yield from (get_http_key(scheme, f"{name}-timeout") for scheme in schemes for name in ("connect", "response"))
    if dependencies.serves_rest:
        yield INLINE_ROUTES
    if dependencies.target.runtime == "main" and any(
        _ENVIRONMENT in value for value in dependencies.design.properties.values()
    ):
        yield LOG_SUMMARY


def _list_secret_parameters(dependencies: ProjectDependencies) -> list[str]:
    """Return the query parameters of HTTP sinks that come from the environment. A failed call logs its URL."""
    if dependencies.target.runtime != "main":
        return []
    known = (dependencies.catalog.get_component("http") or {}).get("properties", ())
    options = (
        option for uri in dependencies.uris if uri.scheme in APACHE_HTTP_SCHEMES for option in uri.options.items()
    )
    return sorted(
        {name.lower() for name, value in options if name not in known and _ENVIRONMENT in unwrap_raw_value(value)}
    )
