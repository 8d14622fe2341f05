"""Search results and entries as text."""

from textwrap import indent, shorten
from typing import Any
lazy from collections.abc import Mapping, Sequence

_SECTION_TITLES = {
    "options": "Options",
    "headers": "Headers",
    "exchangeProperties": "Exchange properties",
    "functions": "Functions",
    "operators": "Operators",
}
_FLAG_NOTES = {
    "deprecated": "Deprecated.",
    "consumerOnly": "It can only be a source (`from`).",
    "producerOnly": "It can only be sent to.",
    "lenientProperties": "It passes unknown options on rather than refusing them.",
}
_PRESENCE_NOTES = {"absent": "Not available on this runtime.", "unknown": "Whether this runtime has it is unknown."}


def format_search_results(results: Sequence[Mapping[str, Any]]) -> str:
    """Return one aligned line for each of `results`."""
    width = max((len(result["name"]) for result in results), default=0)
    lines = []
    for result in results:
        note = "(deprecated) " if result["deprecated"] else ""
        lines.append(f"{result['kind']:<10}  {result['name']:<{width}}  {note}{_shorten_description(result)}")
    return "\n".join(lines)


def format_entry(entry: Mapping[str, Any], *, is_verbose: bool = False) -> str:
    """Return `entry`, from `describe_entry`, as text. Unless `is_verbose`, descriptions end after one sentence."""
    lines = [
        f"{entry['name']} ({entry['kind']}, Camel {entry['camelVersion']}, {entry['runtime']}): {entry['description']}",
        *(note for key, note in _FLAG_NOTES.items() if entry.get(key)),
        *filter(None, [_PRESENCE_NOTES.get(entry["presence"])]),
        f"Maven: {':'.join(filter(None, entry['maven'].values()))}",
    ]
    if "syntax" in entry:
        lines.append(f"Syntax: {entry['syntax']}")
    if entry["sample"]:
        lines += ["", "Sample:", indent(entry["sample"].rstrip(), "  ")]
    for key, title in _SECTION_TITLES.items():
        if entry.get(key):
            lines += ["", f"{title}:", *(_format_item(item, is_verbose) for item in entry[key])]
    endpoint_option_names = {option["name"] for option in entry["options"]}
    if component_options := [
        option for option in entry.get("componentOptions", ()) if option["name"] not in endpoint_option_names
    ]:
        lines += [
            "",
            f"Only as camel.component.{entry['name']}.NAME:",
            *(_format_item(item, is_verbose) for item in component_options),
        ]
    if entry["otherKinds"]:
        lines += ["", f"Also the name of: {', '.join(entry['otherKinds'])}."]
    return "\n".join(lines)


def _format_item(item: Mapping[str, Any], is_verbose: bool) -> str:
    """Return one line for `item`, which is an option, a header or a function."""
    details = ["|".join(item.get("enum", ())) or item.get("type") or item.get("javaType", "")]
    details += [role for role in ("consumer", "producer") if role in item.get("group", "")]
    if item.get("kind") == "path":
        details.append("in the path")
    details += [flag for flag in ("required", "secret", "deprecated") if item.get(flag)]
    if "defaultValue" in item:
        default = item["defaultValue"]
        details.append(f"default {str(default).lower() if isinstance(default, bool) else default}")
    summary = ", ".join(filter(None, details))
    description = item.get("description", "") if is_verbose else _shorten_description(item)
    return f"  {item['name']}{f' ({summary})' if summary else ''}: {description}"


def _shorten_description(item: Mapping[str, Any]) -> str:
    return shorten(item.get("description", "").partition(". ")[0], 100, placeholder="...")
