"""Decides which options of an endpoint URI need `RAW()`, for both `validate` and the route generator."""

lazy from camel_kit_catalog.catalog import CatalogEntry
lazy from camel_kit_core.api import is_secret_name
lazy from camel_kit_routes.placeholders import find_placeholders


def needs_raw(name: str, value: str, resolved_value: str, option: CatalogEntry, *, for_generation: bool) -> bool:
    """Return whether the option `name` holds a secret that Camel would URL-decode.

    `value` is the text as written, `resolved_value` has its placeholders resolved, and `option` is the catalog's entry.
    With `for_generation`, the catalog's `secret` flag counts too. It also marks user names, which `validate` accepts.
    """
    if resolved_value.startswith(("RAW(", "RAW{", "#")) or option.get("type", "string") != "string":
        return False
    if is_secret_name(name) or (for_generation and option.get("secret")):
        return True
    keys = (placeholder.key for text in (value, resolved_value) for placeholder in find_placeholders(text, 0))
    # A key such as `aws:db/password` has a function and its arguments, and any of them can name a secret.
    return any(is_secret_name(part) for key in keys for part in _split_key(key))


def _split_key(key: str) -> list[str]:
    """Return the parts of the placeholder `key`, without the default of `env:` or `sys:`."""
    parts = key.split(":")
    return parts[1:2] if parts[0] in {"env", "sys"} else parts
