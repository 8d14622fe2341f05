"""The `.kaoto` file, through which Kaoto's DataMapper finds the stylesheet of each mapping step."""

import json
from typing import Any
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, read_text
from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Flow
lazy from camel_kit_routes.model import RouteEndpoint

KAOTO_FILE = ".kaoto"
STEP_PREFIX = "kaoto-datamapper"


def build_kaoto_file(root: Path, base: Path, flows: Iterable[Flow], catalog: Catalog) -> str:
    """Return the `.kaoto` of `base` with an entry for each new mapping step in `root`, or "" if none is new."""
    mappings: dict[str, Any] = {}
    for flow in flows:
        path = root / flow.route_file
        if path.is_file() and STEP_PREFIX.encode() in path.read_bytes():
            endpoints = parse_route_file(path, catalog).endpoints
            mappings |= {
                _get_mapping_step_id(endpoint): _build_mapping(endpoint, endpoints)
                for endpoint in endpoints
                if _get_mapping_step_id(endpoint)
            }
    existing = _read_entries(base / KAOTO_FILE) if mappings else {}
    added = {step: mapping for step, mapping in mappings.items() if step not in existing}
    return json.dumps(existing | added, indent=2, ensure_ascii=False) + "\n" if added else ""


def _get_mapping_step_id(endpoint: RouteEndpoint) -> str:
    step = endpoint.element.parent
    step_id = step.get_text("id") if step and endpoint.scheme.startswith("xslt") else ""
    return step_id if step_id.startswith(STEP_PREFIX) else ""


def _build_mapping(stylesheet: RouteEndpoint, endpoints: list[RouteEndpoint]) -> dict[str, Any]:
    """Return the entry for `stylesheet`. The validators next to it in `endpoints` give its two schemas."""
    index = endpoints.index(stylesheet)
    return {
        "sourceBody": _build_document(endpoints[index - 1 : index]),
        "sourceParameters": {},
        "targetBody": _build_document(endpoints[index + 1 : index + 2]),
        "xsltPath": _get_resource_path(stylesheet),
    }


def _build_document(neighbours: list[RouteEndpoint]) -> dict[str, Any]:
    kinds = {"validator": "XML Schema", "json-validator": "JSON Schema"}
    schemas = [endpoint for endpoint in neighbours if endpoint.scheme in kinds]
    return {
        "type": kinds[schemas[0].scheme] if schemas else "Primitive",
        "filePath": list(map(_get_resource_path, schemas)),
    }


def _get_resource_path(endpoint: RouteEndpoint) -> str:
    return endpoint.path.removeprefix("classpath:").lstrip("/")


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        entries = json.loads(read_text(path).strip() or "{}") if path.is_file() else {}
    except ValueError:
        entries = None
    if not isinstance(entries, dict):
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{KAOTO_FILE} is not a JSON object, so it stays as it was; correct or remove it"
        )
    return entries
