"""Finds user and password properties that nothing reads. Most test servers accept any login, so examples pass."""

import json
import re
from typing import NamedTuple
lazy from collections.abc import Collection, Iterator, Mapping
lazy from pathlib import Path

from camel_kit_core.api import find_files
from camel_kit_project.dependency_collector import collect_dependencies
from camel_kit_project.runtime_registry import get_runtime
from camel_kit_routes.cli_directory import list_top_level_files
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design

_CREDENTIAL_KEY = re.compile(
    r"(?i:(?:^|[._-])(?:user|user[._-]?name|login|pass|passwd|password|pwd|jaas(?:[._-]?config)?))$"
    r"|[a-z](?:User|User[Nn]ame|Login|Password|JaasConfig)$"
)
# By runtime, the prefixes of the keys that it or one of its starters reads without a placeholder.
_RUNTIME_PREFIXES = {
    "main": ("camel.",),
    "spring-boot": ("camel.", "spring.", "server.", "management.", "jasypt.", "ibm.mq.", "amqphub.", "solace."),
    "quarkus": ("camel.", "quarkus.", "mp.", "%"),
}
_DATABASE_KEY = re.compile(r"(?i)\b(db|database|datasource|jdbc|postgres(ql)?|mysql|mariadb)\b")
_BROKER_KEY = re.compile(r"(?i)\b(jms|artemis|activemq|amqp|broker|mq)\b")
_KAFKA_FIX = (
    "set `camel.component.kafka.security-protocol`, `camel.component.kafka.sasl-mechanism` and "
    "`camel.component.kafka.sasl-jaas-config`, which takes the whole JAAS entry, as in `{{env:KAFKA_JAAS_CONFIG}}`"
)


class UnusedCredential(NamedTuple):
    key: str
    fix: str


class _Connection(NamedTuple):
    key_pattern: re.Pattern[str]  # matches the keys that were probably meant for this connection
    fix: str
    has_login: bool


def find_unused_credentials(
    root: Path, design: Design, catalog: Catalog, context: Context, exempt_keys: Collection[str] = ()
) -> Iterator[UnusedCredential]:
    """Yield each user or password property of `design`, other than `exempt_keys`, that the application would ignore."""
    prefixes = _RUNTIME_PREFIXES.get(catalog.target.runtime)
    keys = [key for key in design.properties if _CREDENTIAL_KEY.search(key) and key not in exempt_keys]
    if not keys or prefixes is None:  # a plugin's runtime may read any key
        return
    dependencies = collect_dependencies(root, root, design, catalog, (), {})
    generated = get_runtime(catalog.target.runtime, context).properties(dependencies)
    prefixes += ("spring.datasource.",) if design.has_cli_layout else ()
    settings = [
        {key: value for key, value in properties.items() if key.startswith(prefixes)}
        for properties in (design.properties, *design.profiles.values())
    ]
    routes = [[flow.source, flow.sinks, flow.steps] for flow in design.flows.values()]
    configuration = json.dumps([routes, design.beans, generated, settings], default=str, ensure_ascii=False)
    configuration = _append_referenced_values(configuration + read_project_text(root, design), design)
    # A worker reads a flow's prose only if it writes the route or another file.
    sections = [flow.section for flow in design.flows.values() if flow.steps is None or flow.files]
    variables = [value for service in design.services for value in service.environment.values()]
    mentions = _append_referenced_values("\n".join([*sections, *variables]), design)
    connections = list(_iterate_connections(generated, dependencies.properties))
    for key in keys:
        connection = next((item for item in connections if item.key_pattern.search(key)), None)
        # Neither prose nor a service's environment passes a login to a generated connection.
        text = configuration if connection and not connection.has_login else f"{configuration}\n{mentions}"
        value = design.properties[key]
        if not (_contains_key(text, key) or (value.startswith("{{env:") and value in text)):
            fixes = [item.fix for item in connections if item is connection or not (connection or item.has_login)]
            if dependencies.uses("kafka") and re.search(r"(?i)kafka|sasl|jaas", key):
                fixes = [_KAFKA_FIX]
            reference_fix = f"refer to `{{{{{key}}}}}` in the URI, step or bean that needs it, or remove it"
            yield UnusedCredential(key, "; otherwise ".join([*fixes, reference_fix]))


def _iterate_connections(generated: Mapping[str, str], properties: Mapping[str, str]) -> Iterator[_Connection]:
    """Yield each connection whose URL the runtime's properties `generated` take from a placeholder."""
    options_by_url_key = {
        value.strip("{}"): option
        for option, value in generated.items()
        if re.search(r"(?i)(url|uri)$", option) and re.fullmatch(r"\{\{[^{}:]+\}\}", value)
    }
    for url_key, option in options_by_url_key.items():
        is_database = bool(re.search(r"(?i)datasource|jdbc", option))
        prefix, rename = url_key.rpartition(".")[0], ""
        if not prefix:
            prefix = "db" if is_database else "jms"
            rename = f", and rename `{url_key}` to `{prefix}.url`"
        has_user = f"{prefix}.username" in properties or f"{prefix}.user" in properties
        yield _Connection(
            _DATABASE_KEY if is_database else _BROKER_KEY,
            f"for the login at `{url_key}`, use the keys `{prefix}.username` and `{prefix}.password`{rename}",
            has_login=has_user and f"{prefix}.password" in properties,
        )


def _append_referenced_values(text: str, design: Design) -> str:
    """Return `text` with the value of each property of `design` that it refers to, directly or indirectly."""
    pending = [item for properties in (design.properties, *design.profiles.values()) for item in properties.items()]
    while referenced := [(key, value) for key, value in pending if _contains_key(text, key)]:
        text = "\n".join([text, *(value for _, value in referenced)])
        pending = [item for item in pending if item not in referenced]
    return text


def _contains_key(text: str, key: str) -> bool:
    return key in text and bool(re.search(rf"(?<![\w.-]){re.escape(key)}(?![.-]?\w)", text))


def read_project_text(root: Path, design: Design) -> str:
    """Return the text of the application's existing sources in `root`, and of the `resources` of `design`."""
    sources = list_top_level_files(root) if design.has_cli_layout else find_files(root / "src/main")
    return "\n".join(map(read_text_or_empty, [*sources, *(root / name for name in design.resources)]))
