"""The catalog's part of a worker's brief. It is short, because it counts against the model's context."""

import re
lazy from collections.abc import Iterable

from camel_kit_catalog.catalog import ENTRY_KINDS
from camel_kit_catalog.samples import build_sample, is_required_option
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry

_MAX_HEADERS = 6
_MAX_ALTERNATIVES = 5
# The headers that routes most often read or set, whatever prefix a version gives them.
_COMMON_HEADER = re.compile(
    r"(kafka\.?key|Http(Method|Path|Query|ResponseCode)|CamelFileName(Only)?|CorrelationID)$", re.IGNORECASE
)


def format_catalog_summary(catalog: Catalog, uris: Iterable[str], names: Iterable[str]) -> str:
    """Return a line for each component in `uris`, and a sample of each EIP, language and data format in `names`."""
    schemes = dict.fromkeys(uri.partition(":")[0] for uri in uris)
    lines = [_format_component_line(entry) for scheme in schemes if (entry := catalog.get_component(scheme))]
    for name in names:
        kind = next((kind for kind in ENTRY_KINDS[1:] if catalog.get_presence(kind, name) != "absent"), "")
        if kind and (entry := catalog.get_entry(kind, name)) and (sample := build_sample(catalog, kind, entry)):
            lines.append(f"- `{sample}`")
    return "\n".join(dict.fromkeys(lines))


def find_alternative_schemes(catalog: Catalog, scheme: str) -> list[str]:
    """Return the components of the runtime that could replace `scheme`, the most similar first."""
    summaries = catalog.get_summaries("component")
    labels = _parse_labels(summaries.get(scheme, {}))
    stem = re.sub(r"\d+$", "", scheme)

    def compute_similarity(name: str) -> float:
        other_labels = _parse_labels(summaries[name])
        is_successor = re.sub(r"\d", "", name) == re.sub(r"\d", "", scheme)
        is_related = stem in name or name in scheme.split("-")
        name_score = (3 if is_successor else 0) + (2 if is_related else 0)
        return name_score + len(labels & other_labels) / (len(labels | other_labels) or 1)

    ranked = sorted(summaries, key=lambda name: (-compute_similarity(name), len(name)))
    available = [
        name
        for name in ranked
        if name != scheme and compute_similarity(name) > 0 and not summaries[name]["deprecated"]
        if catalog.get_presence("component", name) != "absent"
    ]
    related = [name for name in available if compute_similarity(name) >= 2]  # these outweigh a shared label
    return (related or available)[:_MAX_ALTERNATIVES]


def _parse_labels(summary: CatalogEntry) -> set[str]:
    return set(filter(None, summary.get("label", "").split(",")))


def _format_component_line(entry: CatalogEntry) -> str:
    """Return the syntax, the role, the required options and the main headers of the component `entry`."""
    parts = [f"`{entry['syntax']}`"]
    if entry["consumerOnly"] or entry["producerOnly"]:
        parts.append("from only" if entry["consumerOnly"] else "to only")
    if required_options := [
        name for name, option in entry["properties"].items() if option["kind"] != "path" and is_required_option(option)
    ]:
        parts.append(f"needs {', '.join(required_options)}")
    headers = entry.get("headers", {})
    header_names = [
        *filter(_COMMON_HEADER.search, headers),
        *(name for name in headers if headers[name].get("important")),
    ]
    header_names = [name for name in dict.fromkeys(header_names or headers) if not name.startswith("CamelRest")]
    if header_names:
        parts.append(f"headers {', '.join(header_names[:_MAX_HEADERS])}")
    return f"- {'; '.join(parts)}"
