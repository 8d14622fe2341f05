"""Endpoint URIs, written as one text or as a scheme with `parameters`."""

import re
from typing import Literal, NamedTuple
lazy from collections.abc import Mapping

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry

type EndpointRole = Literal["consumer", "producer"]

# Separators inside these do not separate.
_OPAQUE_SPAN = re.compile(r"RAW\((?:(?!RAW\().)*?\)(?=&|$)|RAW\{[^{}]*\}|\{\{[^{}]*\}\}|\$(?:simple)?\{[^{}]*\}")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+._-]*")


class EndpointUri(NamedTuple):
    """A parsed URI. If a placeholder or an expression supplies the scheme, `scheme` is "" and `path` is all of it."""

    scheme: str
    path: str
    options: Mapping[str, str]
    path_parameters: Mapping[str, str]  # the options from `parameters` that made the path

    def __str__(self) -> str:
        query = "&".join([f"{name}={value}" for name, value in sorted(self.options.items())])
        slashes = "//" if self.scheme in APACHE_HTTP_SCHEMES else ""
        return f"{self.scheme}{':' if self.scheme else ''}{slashes}{self.path}{'?' if query else ''}{query}"


def mask_opaque_spans(text: str) -> str:
    """Return `text` with `_` for each character of its placeholders, expressions and RAW values."""
    for _ in range(4):
        if "{" not in text and "RAW(" not in text:
            break
        text = _OPAQUE_SPAN.sub(lambda match: "_" * len(match[0]), text)
    return text


def parse_uri(text: str, parameters: Mapping[str, str], catalog: Catalog) -> EndpointUri:
    """Parse `text` and its `parameters`. If it has no path, the component in `catalog` builds one from them."""
    text = text.strip()
    mask = mask_opaque_spans(text) if "?" in text else text
    end = mask.find("?") if "?" in mask else len(mask)
    query = text[end + 1 :]
    if " " in query or "\n" in query:  # Camel joins the lines of a text block or of an XML attribute
        query = re.sub(r"&\s+", "&", "".join(line.strip() for line in query.split("\n")))
    options = dict(pair.partition("=")[::2] for pair in split_outside_braces(query, "&")) if query else {}
    options.update(parameters)
    scheme, _, path = text[:end].partition(":")
    if not _SCHEME.fullmatch(scheme):
        return EndpointUri("", text[:end], options, {})
    path = path.removeprefix("//")
    component = None if path or not parameters else catalog.get_component(scheme)
    if component is None:
        return EndpointUri(scheme, path, options, {})
    parts = {name: options.pop(name) for name in get_path_options(component) if name in parameters}
    return EndpointUri(scheme, _join_path(component, parts), options, parts)


def get_path_options(component: CatalogEntry) -> dict[str, CatalogEntry]:
    """Return the path options of `component`, in the order of its syntax."""
    options = component["properties"]
    names = re.findall(r"\w+", component["syntax"].partition(":")[2])
    ordered_names = (*names, *(name for name, option in options.items() if option["kind"] == "path"))
    return {name: options[name] for name in ordered_names if name in options and options[name]["kind"] == "path"}


def unwrap_raw_value(value: str) -> str:
    """Return `value` without an enclosing `RAW(...)` or `RAW{...}`."""
    return value[4:-1] if value.startswith(("RAW(", "RAW{")) and value.endswith((")", "}")) else value


def split_outside_braces(text: str, separator: str) -> list[str]:
    """Split `text` at each `separator` that is not in a placeholder, an expression or a RAW value."""
    if not separator or separator not in text:
        return [text]
    pieces, start = [], 0
    for piece in mask_opaque_spans(text).split(separator):
        pieces.append(text[start : start + len(piece)])
        start += len(piece) + len(separator)
    return pieces


def _join_path(component: CatalogEntry, parts: Mapping[str, str]) -> str:
    path = ""
    for separator, name in re.findall(r"(\W*)(\w+)", component["syntax"].partition(":")[2]):
        if parts.get(name):
            path += (separator if path else "") + parts[name]
    return path or next(iter(parts.values()), "")
