"""Defaults that Camel takes only as properties, which apply to every route of the application."""

import re
from typing import NamedTuple
lazy from pathlib import Path

from camel_kit_project.configuration.properties import normalize_property_key, read_project_properties
from camel_kit_project.layout import find_route_files
lazy from camel_kit_design.model import Design

CONNECT_TIMEOUT_MILLIS = "10000"
RESPONSE_TIMEOUT_MILLIS = "30000"
CONNECT_TIMEOUT_REASON = "a server that does not accept the connection fails the call after 10 s"
RESPONSE_TIMEOUT_REASON = "a server that does not answer fails the call after 30 s"
NO_RETRIES_REASON = "the HTTP client does not repeat a call on top of the flow's own retries"
INLINE_ROUTES = "camel.rest.inlineRoutes"
LOG_SUMMARY = "camel.main.autoConfigurationLogSummary"
SENSITIVE_KEYWORDS = "camel.main.additionalSensitiveKeywords"


class SharedDefault(NamedTuple):
    value: str  # empty where it depends on the design
    reason: str


def get_http_key(scheme: str, option: str) -> str:
    """Return the property that sets `option` for the component `scheme`."""
    return f"camel.component.{scheme}.{option}"


_HTTP_OPTIONS = {
    "automatic-retries-disabled": SharedDefault("true", NO_RETRIES_REASON),
    "connect-timeout": SharedDefault(CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_REASON),
    "response-timeout": SharedDefault(RESPONSE_TIMEOUT_MILLIS, RESPONSE_TIMEOUT_REASON),
}
SHARED_DEFAULTS = {
    INLINE_ROUTES: SharedDefault("false", "other flows can call the direct: route behind a REST operation"),
    LOG_SUMMARY: SharedDefault("false", "the log does not list the values of placeholders at the start"),
    SENSITIVE_KEYWORDS: SharedDefault("", "the log masks these query parameters"),
    **{get_http_key(scheme, name): value for scheme in ("http", "https") for name, value in _HTTP_OPTIONS.items()},
}


def is_shared_default(key: str, value: str) -> bool:
    """Return whether Camel-Kit generates the property `key` with `value`."""
    return key in SHARED_DEFAULTS and SHARED_DEFAULTS[key].value == value


def find_allowed_keys(base: Path, design: Design) -> frozenset[str]:
    """Return the keys of SHARED_DEFAULTS that change none of the user's own routes in the project `base`.

    A key that the project already has is allowed, because removing it would change those routes.
    """
    flows = (flow for flow in design.flows.values() if not flow.is_in_place)
    generated = {base / name for flow in flows for name in (flow.route_file, *flow.files)}
    user_routes = set(find_route_files(base)) - generated - {base / design.beans_file}
    if not user_routes:
        return frozenset(SHARED_DEFAULTS)
    present = set(map(normalize_property_key, read_project_properties(base)))
    allowed = {key for key in SHARED_DEFAULTS if normalize_property_key(key) in present}
    if not any(re.search(rb"\brest\b", path.read_bytes()) for path in user_routes):
        allowed.add(INLINE_ROUTES)
    return frozenset(allowed)
