"""A sample of each component, EIP, language and data format: from `samples.toml`, else derived from the catalog."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path
lazy from io import StringIO

lazy from ruamel.yaml import YAML

from camel_kit_catalog.catalog import DATAFORMAT_CHOICES
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry

_SAMPLE_STEPS = '[{to: {uri: "log:next"}}]'
_SAMPLE_EXPRESSION = '{simple: {expression: "${body}"}}'
# These cannot stand alone, and are shown in what holds them.
_ENCLOSING_EIPS = {
    "when": "choice",
    "otherwise": "choice",
    "doCatch": "doTry",
    "doFinally": "doTry",
    "onFallback": "circuitBreaker",
    "deadLetterChannel": "errorHandler",
    "redeliveryPolicy": "onException",
    "from": "route",
}


def build_sample(catalog: Catalog, kind: str, entry: CatalogEntry) -> str:
    """Return a flow-style step or top-level item for `entry` of `kind`, or "" if it cannot stand alone in YAML."""
    name: str = entry["name"]
    if kind == "component":
        uri = json.dumps(_load_samples()[kind].get(name) or _derive_uri(entry))
        return f"from: {{uri: {uri}, steps: {_SAMPLE_STEPS}}}" if entry["consumerOnly"] else f"to: {{uri: {uri}}}"
    if sample := _load_samples()[kind].get(_ENCLOSING_EIPS.get(name, name)):
        return sample
    if kind == "language":
        options = _build_required_options(entry) | {"expression": "body"}
        return f"setBody: {{expression: {{{entry['modelName']}: {_format_flow_mapping(options)}}}}}"
    if kind == "dataformat":
        if entry["modelName"] not in _list_schema_keys(catalog, "UnmarshalDefinition"):
            return ""
        options = _build_required_options(entry) | _find_dataformat_selector(catalog, entry)
        return f"unmarshal: {{{entry['modelName']}: {_format_flow_mapping(options)}}}"
    return _derive_step(entry) if name in list_step_names(catalog) else ""


def format_block_style(line: str) -> str:
    """Return the flow-style sample `line` in block style."""

    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = False, 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = StringIO()
    yaml.dump([yaml.load(line)], text)
    return re.sub(r"(?m)^  ", "", text.getvalue())


def list_step_names(catalog: Catalog) -> list[str]:
    """Return the keys that `catalog` allows in a route's `steps`."""
    return _list_schema_keys(catalog, "ProcessorDefinition")


def _list_schema_keys(catalog: Catalog, definition: str) -> list[str]:
    return list(catalog.get_yaml_schema()["items"]["definitions"][f"org.apache.camel.model.{definition}"]["properties"])


def _derive_step(entry: CatalogEntry) -> str:
    """Return a step for the EIP `entry`, with its required options."""
    options = _build_required_options(entry)
    if "expression" in entry["properties"]:
        options["expression"] = _SAMPLE_EXPRESSION
    if "outputs" in entry["properties"]:
        options["steps"] = _SAMPLE_STEPS
    return f"{entry['name']}: {_format_flow_mapping(options)}"


def _derive_uri(entry: CatalogEntry) -> str:
    """Return a URI for the component `entry`, with a placeholder for each required option."""
    scheme, options = entry["scheme"], entry["properties"]
    parts = [part for part in re.findall(r"(\W*)(\w+)", entry["syntax"].partition(":")[2]) if part[1] in options]
    last_index = max((index for index, (_, name) in enumerate(parts) if options[name]["required"]), default=0)
    path = "".join(f"{separator}{{{{{scheme}.{name}}}}}" for separator, name in parts[: last_index + 1])
    query = "&".join(
        f"{name}={{{{{scheme}.{name}}}}}"
        for name, option in options.items()
        if option["kind"] != "path" and is_required_option(option)
    )
    return f"{scheme}:{path or 'default'}{'?' if query else ''}{query}"


def is_required_option(option: CatalogEntry) -> bool:
    """Return whether a route must set `option`: it is required, and has no default and no autowiring."""
    return bool(option.get("required")) and "defaultValue" not in option and not option.get("autowired")


def _build_required_options(entry: CatalogEntry) -> dict[str, str]:
    return {
        name: option["enum"][0] if "enum" in option else f"my{name[0].upper()}{name[1:]}"
        for name, option in entry["properties"].items()
        if is_required_option(option) and option["kind"] == "attribute"
    }


def _find_dataformat_selector(catalog: Catalog, entry: CatalogEntry) -> dict[str, str]:
    """Return the option and value that select the data format `entry`, if its key stands for several."""
    key = entry["modelName"]
    if key not in DATAFORMAT_CHOICES:
        return {}
    option = DATAFORMAT_CHOICES[key][0]
    values = (catalog.get_model(key) or entry)["properties"][option]["enum"]
    choices = ({option: value} for value in values)
    return next((choice for choice in choices if catalog.resolve_dataformat_name(key, choice) == entry["name"]), {})


def _format_flow_mapping(options: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name}: {value}" for name, value in options.items()) + "}"


@cache
def _load_samples() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("samples.toml").read_text(encoding="utf-8"))
