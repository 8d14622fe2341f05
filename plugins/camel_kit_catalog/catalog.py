"""Queries on the catalog of one Camel version and one runtime."""

from typing import Any, Literal
lazy from collections.abc import Mapping

from camel_kit_catalog.index_cache import get_bom_index_path, get_camel_index_path, open_cached_index
from camel_kit_catalog.index_file import CorruptIndexError, IndexFile
from camel_kit_catalog.versions import (
    CAMEL_GROUP,
    CAMEL_QUARKUS_GROUP,
    CAMEL_SPRING_BOOT_GROUP,
    CamelTarget,
    get_plain_artifacts,
    get_runtime_bom,
    parse_release,
)
from camel_kit_core.api import ErrorCode, Refusal
lazy from camel_kit_catalog import downloader
lazy from camel_kit_core.api import Context

# Camel's JSON, with the fields of its header object (`syntax`, `artifactId`, ...) beside `properties` and `headers`.
type CatalogEntry = dict[str, Any]

type Presence = Literal["present", "absent", "unknown"]
ENTRY_KINDS = ("component", "eip", "language", "dataformat")  # what a route is made of

# Where the YAML DSL's key differs from the catalog's name.
_LANGUAGE_ALIASES = {"method": "bean"}
# A key that stands for several data formats: the option that chooses, and each choice in lower case.
DATAFORMAT_CHOICES = {
    "json": ("library", {"jackson": "jackson", "gson": "gson", "fastjson": "fastjson", "jsonb": "jsonb"}),
    "yaml": ("library", {"snakeyaml": "snakeYaml"}),
    "bindy": ("type", {"csv": "bindyCsv", "fixed": "bindyFixed", "keyvalue": "bindyKvp"}),
    "avro": ("library", {"apacheavro": "avro", "jackson": "avroJackson", "avrojackson": "avroJackson"}),
    "protobuf": ("library", {"googleprotobuf": "protobuf", "jackson": "protobufJackson"}),
}
# Every Camel application has these, whatever its runtime.
CORE_ARTIFACTS = frozenset({"camel-core-languages", "camel-core-model", "camel-core-processor", "camel-support"})


def open_catalog(target: CamelTarget, context: Context) -> Catalog:
    """Return the catalog of `target`.

    Maven runs, with the settings of `context`, only the first time that a version is requested. Raises a `Refusal` with
    the code `catalog-unavailable`.
    """
    managed_versions: Mapping[str, str] = {}
    if bom := get_runtime_bom(target):
        index = open_cached_index(get_bom_index_path(bom)) or downloader.fetch_bom_index(bom, context)
        managed_versions = _load_record(index, "document", "versions")
    version = target.camel_version or managed_versions.get(f"{CAMEL_GROUP}:camel-api")
    if not version:
        raise Refusal(
            ErrorCode.CATALOG_UNAVAILABLE, f"your Maven repositories have no {bom}; give the Camel version yourself"
        )
    index = open_cached_index(get_camel_index_path(version)) or downloader.fetch_camel_index(version, context)
    return Catalog(target._replace(camel_version=version), index, managed_versions)


def _load_record(index: IndexFile, section: str, name: str) -> Any:
    """Return the record `name` in `section` of `index`. A corrupt index is deleted, so that it is fetched again."""
    try:
        return index.load_record(section, name)
    except CorruptIndexError:
        index.path.unlink(missing_ok=True)
        raise Refusal(
            ErrorCode.CATALOG_UNAVAILABLE, f"{index.path} was damaged and is removed; run the command again"
        ) from None


class Catalog:
    """The entries of the kinds component, eip, language, dataformat, bean and other. Do not modify an entry."""

    def __init__(self, target: CamelTarget, index: IndexFile, managed_versions: Mapping[str, str]) -> None:
        self.target = target
        self.cache_directory = index.path.parent / target.runtime  # for indexes that are derived from this one
        self._index = index
        self._managed_versions = managed_versions
        self._records: dict[tuple[str, str], Any] = {}

    def list_names(self, kind: str) -> list[str]:
        return list(self._index.get_names(kind))

    def get_entry(self, kind: str, name: str) -> CatalogEntry | None:
        """Return the entry of `kind` whose catalog name or YAML DSL key is `name`, or None."""
        if name in self._index.get_names(kind):
            return self._get_record(kind, name)
        if kind == "language":
            name = _LANGUAGE_ALIASES.get(name, name)
        elif kind == "dataformat":
            name = self.resolve_dataformat_name(name, {})
        return self._get_record(kind, name) if name in self._index.get_names(kind) else None

    def get_component(self, scheme: str) -> CatalogEntry | None:
        return self._records.get(("component", scheme)) or self.get_entry("component", scheme)

    def get_eip(self, name: str) -> CatalogEntry | None:
        return self.get_entry("eip", name)

    def get_language(self, name: str) -> CatalogEntry | None:
        return self.get_entry("language", name)

    def get_dataformat(self, name: str) -> CatalogEntry | None:
        return self.get_entry("dataformat", name)

    def get_model(self, key: str) -> CatalogEntry | None:
        """Return the model of the YAML DSL's `key`: an EIP, a language or a data format."""
        return self.get_eip(key) or self.get_entry("model", key)

    def resolve_dataformat_name(self, key: str, options: Mapping[str, object]) -> str:
        """Return the catalog's name for the data format `key` with `options`: `json` with `library: Gson` is `gson`."""
        if key not in DATAFORMAT_CHOICES:
            return key
        option, choices = DATAFORMAT_CHOICES[key]
        selected = options.get(option) or self._get_record("model", key)["properties"][option].get("defaultValue", "")
        return choices.get(str(selected).lower()) or next(iter(choices.values()))

    def get_presence(self, kind: str, name: str) -> Presence:
        """Return whether the runtime has the entry `name` of `kind`.

        The result is `unknown` if the runtime's BOM is unavailable, or lists a component that Camel does not describe.
        """
        entry = self.get_entry(kind, name)
        if entry is None:
            return (
                "unknown"
                if kind == "component" and self.get_wrapper_artifact(f"camel-{name}") in self._managed_versions
                else "absent"
            )
        artifact = entry.get("artifactId", "camel-core-model")
        if self.target.runtime == "main" or artifact in CORE_ARTIFACTS:
            return "present"
        if not self._managed_versions:
            return "unknown"
        return "present" if self.get_wrapper_artifact(artifact) in self._managed_versions else "absent"

    def get_artifact(self, kind: str, name: str) -> str:
        """Return `group:artifact` of the jar, starter or extension for `name` of `kind`, or "" if it is unknown."""
        entry = self.get_entry(kind, name)
        return self.get_runtime_artifact(entry.get("artifactId", "camel-core-model")) if entry else ""

    def get_runtime_artifact(self, artifact: str) -> str:
        """Return the runtime's equivalent of Camel's `artifact`, such as `camel-kafka`, or else Camel's jar."""
        wrapper = self.get_wrapper_artifact("camel-core" if artifact in CORE_ARTIFACTS else artifact)
        is_plain = artifact in get_plain_artifacts(self.target.runtime) or (
            self._managed_versions and wrapper not in self._managed_versions
        )
        return f"{CAMEL_GROUP}:{artifact}" if is_plain else wrapper

    def get_artifact_version(self, artifact: str) -> str:
        """Return the version of `artifact`, a `group:artifact`, or "" for an extension of an unknown release."""
        return self._managed_versions.get(artifact) or (
            "" if artifact.startswith(CAMEL_QUARKUS_GROUP) else self.target.camel_version
        )

    def get_main_options(self) -> Mapping[str, CatalogEntry]:
        """Return the `camel.*` options of Camel Main, by their full names."""
        return self._get_document("main")

    def get_simple_functions(self) -> Mapping[str, CatalogEntry]:
        """Return Simple's functions by signature, such as `abs(exp)`. Early releases of Camel 4 list none."""
        functions: Mapping[str, CatalogEntry] = self._get_record("language", "simple").get("functions", {})
        return functions

    def get_schemes_by_header(self) -> Mapping[str, list[str]]:
        """Return the schemes of the components that document each header."""
        return self._get_document("headers")

    def get_summaries(self, kind: str) -> Mapping[str, CatalogEntry]:
        """Return the title, description, label, aliases and deprecation of each name of `kind`, without its entry."""
        summaries: Mapping[str, CatalogEntry] = self._get_document("summaries")[kind]
        return summaries

    def get_yaml_schema(self) -> dict[str, Any]:
        """Return the YAML DSL's JSON schema, which allows both the canonical and the compact notation."""
        return self._get_document("schema")

    def get_wrapper_artifact(self, artifact: str) -> str:
        """Return the name that the runtime's starter or extension for Camel's `artifact` would have."""
        if self.target.runtime == "spring-boot":
            return f"{CAMEL_SPRING_BOOT_GROUP}:{artifact}-starter"
        if self.target.runtime == "quarkus":
            return f"{CAMEL_QUARKUS_GROUP}:camel-quarkus-{artifact.removeprefix('camel-')}"
        return f"{CAMEL_GROUP}:{artifact}"

    def _get_document(self, name: str) -> dict[str, Any]:
        return self._get_record("document", name)

    def _get_record(self, section: str, name: str) -> dict[str, Any]:
        if (section, name) not in self._records:
            self._records[section, name] = _load_record(self._index, section, name)
        record: dict[str, Any] = self._records[section, name]
        return record


def get_camel_release(catalog: Catalog) -> tuple[int, ...]:
    """Return the major and minor Camel version of `catalog`, such as (4, 22)."""
    return parse_release(catalog.target.camel_version)
