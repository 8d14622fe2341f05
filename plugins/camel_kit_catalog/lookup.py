"""Searching the catalog and describing an entry, as plain data for the command and for the MCP server."""

from typing import Any
lazy from collections.abc import Mapping, Sequence

from camel_kit_catalog.catalog import ENTRY_KINDS
from camel_kit_catalog.samples import build_sample, format_block_style
from camel_kit_core.api import ErrorCode, Refusal, find_closest_match
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry

_OPTION_FIELDS = (
    "kind",
    "type",
    "javaType",
    "required",
    "defaultValue",
    "enum",
    "group",
    "secret",
    "deprecated",
    "examples",
)
_SECTIONS = {
    "options": "properties",
    "componentOptions": "componentProperties",
    "headers": "headers",
    "exchangeProperties": "exchangeProperties",
    "functions": "functions",
    "operators": "operators",
}


def search_entries(catalog: Catalog, query: str, kinds: Sequence[str] = ENTRY_KINDS) -> list[dict[str, Any]]:
    """Return the entries of `kinds` that contain every word of `query`, those that have it in their name first."""
    words = query.lower().split()
    ranked_results = []
    for kind in kinds:
        for name, summary in catalog.get_summaries(kind).items():
            title = f"{name} {summary['title']} {' '.join(summary['aliases'])}".lower()
            text = f"{title} {summary['label']} {summary['description']}".lower()
            if all(word in text for word in words):
                rank = (name.lower() != "".join(words), -sum(word in title for word in words), name.lower())
                result = {"kind": kind, "name": name} | {
                    key: summary[key] for key in ("title", "description", "deprecated")
                }
                ranked_results.append((rank, result))
    return [result for _, result in sorted(ranked_results, key=lambda ranked: ranked[0])]


def find_entries(catalog: Catalog, name: str, kinds: Sequence[str] = ENTRY_KINDS) -> list[tuple[str, CatalogEntry]]:
    """Return each kind in `kinds` and its entry `name`, ignoring case and dashes. A URI stands for its scheme."""
    scheme = name.partition(":")[0].strip()
    entries = []
    for kind in kinds:
        catalog_name = next(
            (known for known in catalog.list_names(kind) if _normalize_name(known) == _normalize_name(scheme)),
            scheme.lower(),
        )
        if entry := catalog.get_entry(kind, scheme) or catalog.get_entry(kind, catalog_name):
            entries.append((kind, entry))
    return entries


def describe_entry(
    catalog: Catalog, name: str, kinds: Sequence[str] = ENTRY_KINDS, option_filter: str = ""
) -> dict[str, Any]:
    """Return the first entry `name` of `kinds`, with only the options and headers that contain `option_filter`."""
    entries = find_entries(catalog, name, kinds)
    if not entries:
        raise build_not_found_error(catalog, name, kinds)
    kind, entry = entries[0]
    artifact = catalog.get_artifact(kind, entry["name"])
    group, _, artifact_id = artifact.partition(":")
    sample = build_sample(catalog, kind, entry)
    summary_fields = (
        "name",
        "title",
        "description",
        "syntax",
        "consumerOnly",
        "producerOnly",
        "lenientProperties",
        "deprecated",
    )
    return {
        "kind": kind,
        **{key: entry[key] for key in summary_fields if key in entry},
        "camelVersion": catalog.target.camel_version,
        "runtime": catalog.target.runtime,
        "presence": catalog.get_presence(kind, entry["name"]),
        "maven": {"groupId": group, "artifactId": artifact_id, "version": catalog.get_artifact_version(artifact)},
        "sample": sample and format_block_style(sample),
        **{
            title: _describe_items(entry[key], option_filter.lower())
            for title, key in _SECTIONS.items()
            if key in entry
        },
        "otherKinds": [other_kind for other_kind, _ in entries[1:]],
    }


def build_not_found_error(catalog: Catalog, name: str, kinds: Sequence[str]) -> Refusal:
    """Return the refusal for the unknown `name`, with the closest name of `kinds`."""
    kind_name = kinds[0] if len(kinds) == 1 else "component, EIP, language or data format"
    suggestion = find_closest_match(name, (known for kind in kinds for known in catalog.list_names(kind)))
    advice = f"the nearest is {suggestion}" if suggestion else "search with other words"
    return Refusal(ErrorCode.NOT_FOUND, f"Camel {catalog.target.camel_version} has no {kind_name} {name!r}; {advice}")


def _describe_items(items_by_name: Mapping[str, CatalogEntry], option_filter: str) -> list[dict[str, Any]]:
    """Return the options, headers or functions in `items_by_name` whose name or description has `option_filter`."""
    return [
        {"name": "steps" if name == "outputs" else name}
        | {key: item[key] for key in (*_OPTION_FIELDS, "description") if key in item}
        for name, item in items_by_name.items()
        if option_filter in f"{name} {item.get('description', '')}".lower()
    ]


def _normalize_name(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
