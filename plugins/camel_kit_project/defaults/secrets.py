"""Keeps Camel from decoding a secret that a placeholder puts into a URI."""

import re
lazy from collections.abc import Mapping

from camel_kit_routes.placeholders import convert_simple_references, resolve_placeholders
from camel_kit_routes.raw_values import needs_raw
from camel_kit_routes.uris import mask_opaque_spans, parse_uri, split_outside_braces
from camel_kit_routes.values import to_camel_case
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design

RAW_REASON = "characters that a URI decodes reach the server unchanged"
_USER_INFO = re.compile(r"[^?/]*://[^/?:@]*:([^/?@]*)@")


def should_wrap_option(name: str, value: str, scheme: str, properties: Mapping[str, str], catalog: Catalog) -> bool:
    """Return whether the option `name`, written as `value`, gets a secret from a placeholder without `RAW()`."""
    value = convert_simple_references(value)
    # An optional placeholder removes its option, which it cannot do from inside `RAW()`.
    if "{{" not in value or "{{?" in value:
        return False
    option = (catalog.get_component(scheme) or {}).get("properties", {}).get(to_camel_case(name), {})
    resolved_value = resolve_placeholders(value, properties)
    return option.get("kind") != "path" and needs_raw(name, value, resolved_value, option, for_generation=True)


def find_user_info_password(text: str) -> tuple[int, int] | None:
    """Return the span of the password in `scheme://user:password@host`, if a placeholder supplies it."""
    match = _USER_INFO.match(mask_opaque_spans(text))
    return match.span(1) if match and "{{" in text[slice(*match.span(1))] else None


def extract_password(text: str, scheme: str, catalog: Catalog) -> tuple[str, dict[str, str]]:
    """Return the URI `text` without the password in its user information, and the option that replaces it.

    `RAW()` has no effect there, and `%`, `/`, `@` or `?` alters the password or the host.
    """
    span = find_user_info_password(text)
    if span is None or "password" not in (catalog.get_component(scheme) or {}).get("properties", ()):
        return text, {}
    return text[: span[0] - 1] + text[span[1] :], {"password": f"RAW({text[slice(*span)]})"}


def wrap_secrets(text: str, scheme: str, properties: Mapping[str, str], catalog: Catalog) -> str:
    """Return the URI `text` with `RAW()` around each secret in its query."""
    start = mask_opaque_spans(text).find("?") + 1
    if not start:
        return text
    pairs = []
    for pair in split_outside_braces(text[start:], "&"):
        name, _, value = pair.partition("=")
        should_wrap = should_wrap_option(name, value, scheme, properties, catalog)
        pairs.append(f"{name}=RAW({value})" if should_wrap else pair)
    return text[:start] + "&".join(pairs)


def append_options(text: str, options: Mapping[str, str], properties: Mapping[str, str]) -> str:
    """Return the URI `text` with `options` appended. A placeholder in `text` may already supply a query."""
    if not options:
        return text
    has_query = "?" in mask_opaque_spans(resolve_placeholders(text, properties))
    separator = "" if text.endswith(("?", "&")) else "&" if has_query else "?"
    return text + separator + "&".join(f"{name}={value}" for name, value in options.items())


def wrap_uri_properties(design: Design, properties: Mapping[str, str], catalog: Catalog) -> dict[str, str]:
    """Return `properties` with `RAW()` in each value that is a whole endpoint URI of a flow."""
    uris = (uri for flow in design.flows.values() for uri in (flow.source, *flow.sinks.values()))
    keys = {match[1] for uri in uris if (match := re.fullmatch(r"\{\{([^{}:]+)\}\}(?:[?&].*)?", uri))}
    wrapped = dict(properties)
    for key in keys & properties.keys():
        scheme = parse_uri(resolve_placeholders(properties[key], properties), {}, catalog).scheme
        text, password = extract_password(properties[key], scheme, catalog)
        wrapped[key] = append_options(wrap_secrets(text, scheme, properties, catalog), password, properties)
    return wrapped
