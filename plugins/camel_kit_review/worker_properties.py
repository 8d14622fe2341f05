"""Decides which `properties` a worker may add. A property applies to every route, so examples cannot verify it."""

import json
import re
from typing import NamedTuple
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_core.api import Finding, find_files
from camel_kit_project.configuration.production import list_optional_references, list_referenced_keys
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.layout import find_route_files
from camel_kit_review.context import SPEC_CHECK_ID
from camel_kit_review.options.allow_list import is_harmless
from camel_kit_review.safety import find_unsafe_properties
from camel_kit_routes.cli_directory import list_top_level_files
from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_design.model import Design, Flow

_RULE = "spec-property"
_SOURCE_SUFFIXES = frozenset({".yaml", ".yml", ".xml", ".java", ".kt", ".groovy", ".properties", ".sql"})
_COMPONENT_KEY = re.compile(r"camel\.component\.([\w-]+)\.(?:configuration\.)?(.+)", re.IGNORECASE)
# The examples observe what these do to the design's flows.
_OBSERVED_KEY = re.compile(
    r"camel\.(dataformat\.|resilience4j\.|rest\.(bindingmode|clientrequestvalidation|skipbindingonerrorcode"
    r"|jsondataformat|xmldataformat|dataformatpropert))"
)
# A runtime, a client library or the generated connections read these, though no placeholder refers to them.
_SETTING_KEY = re.compile(
    r"%|camel[._]|server\.|kafka\.(?:bootstrap|security|sasl|ssl)|config[._]ordinal|.*\b(db|database|datasource|jdbc|jms|artemis|activemq"
    r"|broker)\b.*url$"
)
_BOUND_PREFIX = re.compile(r'@Config(?:urationProperties|Mapping)\([^"()]*"([\w.-]+)')


class _PropertyReferences(NamedTuple):
    keys: frozenset[str]
    prefixes: tuple[str, ...]


class PropertyPolicy:
    """Checks workers' properties against `design` and the unchanged project in `base`."""

    def __init__(self, base: Path, design: Design) -> None:
        self._design = design
        self._configured = {_normalize_key(key): key for key in (*read_project_properties(base), *design.properties)}
        flow_files = {base / name for flow in list_generated_flows(design) for name in _list_files(flow)}
        self._has_user_routes = bool(set(find_route_files(base)) - flow_files - {base / design.beans_file})
        self._references = {
            path.relative_to(base).as_posix(): _find_references(read_text_or_empty(path))
            for path in (list_top_level_files(base) if design.has_cli_layout else find_files(base / "src/main"))
            if path.suffix in _SOURCE_SUFFIXES
        }
        self._design_defaults: dict[str, set[str | None]] = {}
        for key, default in list_optional_references(_join_design_values(design)):
            self._design_defaults.setdefault(key, set()).add(default)

    def check_property(self, flow_id: str, key: str, value: str) -> Finding | None:
        """Return a finding if the worker of `flow_id` may not set `key` to `value`, else None."""
        if self._design.properties.get(key) == value:
            return None
        if unsafe := find_unsafe_properties(self._design, {key: value}):
            return unsafe[0]
        reason = self._find_setting_conflict(key, value) or self._find_capture(flow_id, key, value)
        fix = "leave it out; for a value of your own, use a new key that starts with the flow's id"
        return Finding(SPEC_CHECK_ID, "critical", f"the property {key} {reason}", _RULE, fix=fix) if reason else None

    def _find_setting_conflict(self, key: str, value: str) -> str:
        """Return why `key` conflicts with the existing configuration or changes delivery, or "" if it does not."""
        normalized = normalize_option_name(key.strip())
        if (existing := self._configured.get(_normalize_key(key), key)) != key:
            return f"is another spelling of {existing}, which is already set"
        if value.strip().startswith("jdbc:"):
            return "chooses the database, which only the design may do"
        if not _SETTING_KEY.match(normalized):
            return ""
        component = _COMPONENT_KEY.fullmatch(key.strip())
        if not (is_harmless(component[1], component[2], value) if component else _OBSERVED_KEY.match(normalized)):
            return "can change where messages go or whether they arrive, which only the design may do"
        is_generated_too = normalized.endswith(".automaticretriesdisabled")
        return (
            "would also apply to the project's other routes" if self._has_user_routes and not is_generated_too else ""
        )

    def _find_capture(self, flow_id: str, key: str, value: str) -> str:
        """Return why `key` would change a placeholder outside the files of `flow_id`, or "" if it would not."""
        if self._design_defaults.get(key, {value}) != {value}:
            return "would replace the default of a placeholder in the design"
        if _normalize_key(key) in self._configured:
            return ""  # its value cannot change
        normalized, flow_files = _normalize_key(key), _list_files(self._design.flows[flow_id])
        for name, (keys, prefixes) in self._references.items():
            if (name not in flow_files or self._design.flows[flow_id].is_in_place) and (
                normalized in keys or normalized.startswith(prefixes)
            ):
                return f"would change {name}, which reads that key"
        return ""


def _list_files(flow: Flow) -> tuple[str, ...]:
    return (flow.route_file, *flow.files)


def _join_design_values(design: Design) -> str:
    flows: Iterable[object] = ([flow.source, flow.sinks, flow.steps] for flow in design.flows.values())
    return json.dumps([design.properties, design.beans, *flows], default=str, ensure_ascii=False)


def _find_references(text: str) -> _PropertyReferences:
    prefixes = tuple(f"{_normalize_key(prefix)}." for prefix in _BOUND_PREFIX.findall(text))
    return _PropertyReferences(keys=frozenset(map(_normalize_key, list_referenced_keys(text))), prefixes=prefixes)


def _normalize_key(key: str) -> str:
    """Return `key` in one spelling. Spring and Camel ignore letter case and dashes when they bind a key."""
    return normalize_option_name(key.strip()).replace(".configuration.", ".")
