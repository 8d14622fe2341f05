"""Resolving an endpoint's URI twice: with every known value to link it, and with the public ones to show it."""

import re
from functools import lru_cache

from camel_kit_core.api import MASK, find_literal_secret, is_secret_name, mask_secrets
from camel_kit_graph.model import EndpointUse
from camel_kit_graph.reading.text_scan import mask_generated_keys
from camel_kit_routes.placeholders import convert_simple_references, resolve_placeholders
from camel_kit_routes.uris import mask_opaque_spans, split_outside_braces
lazy from camel_kit_graph.reading.configuration import PropertyValues
lazy from camel_kit_routes.model import RouteEndpoint

MAX_SHOWN_LENGTH = 300
_MAX_MASKED_LENGTH = 5000
_USER_PASSWORD = re.compile(r"(?<=//)([^/\s:@?]*):[^\s@?]*@")


def format_written_uri(endpoint: RouteEndpoint) -> str:
    """Return the URI of `endpoint` as its source has it, with any separate parameters as options."""
    return endpoint.uri if endpoint.parameters else endpoint.uri_text.strip()


def create_endpoint_use(
    written_uri: str,
    line: int,
    values: PropertyValues,
    *,
    is_private: bool,
    is_consumer: bool = False,
    is_dynamic: bool = False,
) -> EndpointUse:
    """Return the use of `written_uri` at `line`. If `is_private`, it is from a git-ignored file and is not shown."""
    address, query = split_query(convert_simple_references(written_uri) if is_dynamic else written_uri)
    resolved_address = split_query(resolve_placeholders(address, values.private))[0].replace("://", ":", 1)
    if is_private:
        shown_uri = written_uri and re.sub(r"(?s)(^[\w+-]+:)?.+", rf"\1{MASK}", written_uri, count=1)
    else:
        # The defaults of placeholders are masked first, as their keys are gone once they are resolved.
        shown_address = resolve_placeholders(_mask_address(address), values.public) if "{{" in address else address
        shown_uri = _mask_uri(shown_address + (query.replace("?", "&", 1) if split_query(shown_address)[1] else query))
    is_dynamic = not written_uri or (is_dynamic and bool(re.search(r"\$(?:simple)?\{", resolved_address)))
    return EndpointUse(shown_uri, written_uri, resolved_address, line, is_consumer, is_dynamic)


def split_query(uri: str) -> tuple[str, str]:
    """Return `uri` up to its options, and the rest including the `?`."""
    index = mask_opaque_spans(uri).find("?") if "?" in uri else -1
    return (uri, "") if index < 0 else (uri[:index], uri[index:])


def shorten_text(text: str) -> str:
    """Return `text` on one line, without control characters, and truncated to MAX_SHOWN_LENGTH."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return text if len(text) <= MAX_SHOWN_LENGTH else f"{text[: MAX_SHOWN_LENGTH - 3]}..."


def mask_text(text: str) -> str:
    """Return the source fragment or description `text` with its secrets masked, as `shorten_text` returns it."""
    return shorten_text(mask_generated_keys(mask_secrets(text[:_MAX_MASKED_LENGTH]))) if text else ""


@lru_cache(maxsize=4096)
def _mask_uri(uri: str) -> str:
    address, query = split_query(uri[:_MAX_MASKED_LENGTH])
    options = map(_mask_option, split_outside_braces(query[1:], "&")) if query else ()
    return shorten_text(mask_generated_keys(_mask_address(address) + query[:1] + "&".join(options)))


def _mask_address(address: str) -> str:
    return mask_secrets(_USER_PASSWORD.sub(rf"\1:{MASK}@", address) if "@" in address else address)


def _mask_option(option: str) -> str:
    name, _, value = option.partition("=")
    is_reference = bool(re.fullmatch(r"(?:RAW[({])?\{\{(?:env:|sys:)?[\w.?-]+\}\}[)}]?", value))
    is_secret = is_secret_name(name) or "RAW" in value or find_literal_secret(name, value)
    return f"{name}={MASK}" if is_secret and value and not is_reference else option
