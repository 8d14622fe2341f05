"""Building index files from Camel's jars and from a runtime's BOM."""

import io
import json
import sys
import zlib
from typing import Any
from zipfile import BadZipFile, ZipFile

from camel_kit_catalog.index_file import serialize_index
from camel_kit_catalog.versions import CAMEL_GROUP
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_maven.pom import parse_pom

_CATALOG_ROOT = "org/apache/camel/catalog"
_DIRECTORIES_BY_KIND = {
    "component": "components",
    "language": "languages",
    "dataformat": "dataformats",
    "model": "models",
    "bean": "beans",
    "other": "others",
}
_UNUSED_FIELDS = frozenset({"index", "displayName", "configurationClass", "configurationField"})
_SUMMARY_FIELDS = ("title", "description", "label", "deprecated", "aliases")
_NON_EIP_PACKAGES = tuple(f"{CAMEL_GROUP}.model.{package}." for package in ("dataformat", "language"))


def build_camel_index(catalog_jar: bytes, dsl_jar: bytes) -> bytes:
    """Return the index of `catalog_jar` and `dsl_jar`, the contents of camel-catalog and camel-yaml-dsl."""
    try:
        with ZipFile(io.BytesIO(catalog_jar)) as catalog, ZipFile(io.BytesIO(dsl_jar)) as dsl:
            sections = {kind: _read_entries(catalog, kind) for kind in _DIRECTORIES_BY_KIND}
            documents = _read_documents(catalog, dsl)
    except (BadZipFile, KeyError, ValueError, zlib.error) as error:
        cause = f"camel-catalog or camel-yaml-dsl is damaged, or older than Camel 3 ({error})"
        raise Refusal(
            ErrorCode.CATALOG_UNAVAILABLE, f"{cause}; delete a damaged jar from Maven's local repository"
        ) from None
    models = sections["model"]
    sections["eip"] = {name: models.pop(name) for name in list(models) if _is_eip(models[name])}
    documents["summaries"] = {
        kind: {name: {key: entry.get(key, "") for key in _SUMMARY_FIELDS} for name, entry in entries.items()}
        for kind, entries in sections.items()
    }
    documents["headers"] = _group_schemes_by_header(sections["component"])
    return serialize_index({**sections, "document": documents})


def build_bom_index(content: bytes | None, coordinates: str) -> bytes:
    """Return the index of the Camel versions that the BOM `content` manages. It is empty if `content` is None."""
    managed = parse_pom(content, coordinates).managed if content else ()
    versions = {
        dependency.key: dependency.version for dependency in managed if dependency.group.startswith(CAMEL_GROUP)
    }
    return serialize_index({"document": {"versions": versions}})


def _read_entries(jar: ZipFile, kind: str) -> dict[str, Any]:
    """Return Camel's JSON for each name of `kind` in `jar`, with the fields of its header object at the top level."""
    name_list = f"{_CATALOG_ROOT}/{_DIRECTORIES_BY_KIND[kind]}.properties"
    if kind == "bean" and name_list not in jar.namelist():
        return {}  # the first releases of Camel 4 list no beans
    entries = {}
    for name in jar.read(name_list).decode().split():
        document = _read_json(jar, f"{_CATALOG_ROOT}/{_DIRECTORIES_BY_KIND[kind]}/{name}.json")
        entries[name] = {"properties": {}, **document.pop(kind), **document}
    return entries


def _read_documents(catalog: ZipFile, dsl: ZipFile) -> dict[str, Any]:
    main = _read_json(catalog, f"{_CATALOG_ROOT}/main/camel-main-configuration-metadata.json")
    return {
        "main": {option["name"]: option for option in main["properties"]},
        "schema": json.loads(dsl.read("schema/camelYamlDsl.json")),
    }


def _read_json(jar: ZipFile, name: str) -> Any:
    return json.loads(jar.read(name), object_hook=_compact_mapping)


def _compact_mapping(mapping: dict[str, Any]) -> dict[str, Any]:
    """Return `mapping` without the unused fields, and with its strings interned."""
    # An option may itself be called `index`; interned text is stored once for each entry.
    return {
        key: sys.intern(value) if isinstance(value, str) else value
        for key, value in mapping.items()
        if key not in _UNUSED_FIELDS or isinstance(value, dict)
    }


def _is_eip(model: dict[str, Any]) -> bool:
    return not model["javaType"].startswith(_NON_EIP_PACKAGES)


def _group_schemes_by_header(components: dict[str, Any]) -> dict[str, list[str]]:
    schemes_by_header: dict[str, list[str]] = {}
    for scheme, component in components.items():
        for header in component.get("headers", ()):
            schemes_by_header.setdefault(header, []).append(scheme)
    return schemes_by_header
